"""Sets each alternative turn of a contrast set after a context, and chains them into dialogues.

Its written context would come up dozens of times. So most alternatives follow a stretch of a whole dialogue instead,
one that has the same topic and ends in the same acts by the same speakers.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from msgspec.structs import replace
from output import is_dev
from written import Script, Units

from dialog_module.units.words import words

CONTEXT_UNITS = 3
IN_A_DIALOGUE = 12
MIN_CONTEXTS = 4
OWN_CONTEXT = 0.15
COPIES_BY_WORDS = {1: 5, 2: 2}  # people say a bare yes far more often than any one idiom


def _key(context: Units, alternative: Units) -> tuple[object, ...]:
    """A bare yes or okay says little of where the talk stands, so the act before it counts too."""
    last = context[-2:] if context and context[-1][1].act in ("affirm", "accept", "acknowledge") else context[-1:]
    return alternative[0][0], alternative[0][1].speaker, *((unit.speaker, unit.act) for _, unit in last)


def _concessions(script: Script, random: Random) -> Iterator[tuple[Units, Units]]:
    """ "Sounds nice, but I can't" is one refusal."""
    lone = [(context, *turn[0]) for context, turn in script.alternatives if len(turn) == 1 and not turn[0][1].arguments]
    praise = [unit for *_, unit in lone if unit.act in ("select", "accept") and 1 < len(unit.text.split()) < 6]
    refusals = [one for one in lone if one[2].act in ("request-alts", "reject") and len(one[2].text.split()) > 2]
    for context, topic, unit in random.sample(refusals, len(refusals) // 6) if praise else ():
        text = f"{random.choice(praise).text} {'aber' if topic == 'de' else 'but'} {unit.text}"
        yield context, [(topic, replace(unit, text=text))]


def without(scripts: Sequence[Script], test_cases: Path | None) -> list[Script]:
    """Leave out the alternatives that say, word for word, one of the lines in `test_cases`."""
    barred = {tuple(words(line)) for line in test_cases.read_text().splitlines()} if test_cases else set()

    def is_barred(turn: Units) -> bool:
        return tuple(words(" ".join(unit.text for _, unit in turn))) in barred

    return [s._replace(alternatives=[one for one in s.alternatives if not is_barred(one[1])]) for s in scripts]


def chained(scripts: Sequence[Script], random: Random) -> Iterator[tuple[str, Units]]:
    """Each dialogue is named after a script of its split. No context crosses from one split to the other."""
    contexts = defaultdict(list)
    for script in scripts:
        for end in range(1, len(script.units)):
            context = script.units[max(0, end - CONTEXT_UNITS) : end]
            contexts[is_dev(script.name), _key(context, script.units[end:])].append(context)
    groups: dict[tuple[bool, str], list[tuple[str, Units, Units]]] = defaultdict(list)
    for script in scripts:
        for context, turn in [*script.alternatives, *_concessions(script, random)]:
            copies = COPIES_BY_WORDS.get(sum(len(unit.text.split()) for _, unit in turn), 1)
            groups[is_dev(script.name), turn[0][0]] += [(script.name, context, turn)] * copies
    for (dev, _), group in groups.items():
        random.shuffle(group)
        for start in range(0, len(group), IN_A_DIALOGUE):
            (name, opening, turn), *others = group[start : start + IN_A_DIALOGUE]
            units = [*opening[:8], *(_after(opening[8:][-CONTEXT_UNITS:])), *turn]
            for _, context, turn in others:
                fitting = contexts[dev, _key(context, turn)]
                borrowed = len(fitting) >= MIN_CONTEXTS and random.random() > OWN_CONTEXT
                units += _after(random.choice(fitting) if borrowed else context[-CONTEXT_UNITS:]) + turn
            yield f"{name}#{start}", units


def _after(context: Units) -> Units:
    """The first unit loses its act, since nothing before it leads up to it."""
    return [(topic, replace(unit, act=None)) for topic, unit in context[:1]] + context[1:]
