"""Makes the training corpus of `travel`.

    python training/build_travel.py CORPORA FOLDER [TEST_CASES]

A teacher is trained on the model-labelled turns and the model-written dialogues. It splits and labels further turns of
SGD and MultiWOZ, whose arguments people marked, and adds the kinds of argument that those corpora leave out.
"""

import logging
import re
import sys
from itertools import chain
from pathlib import Path
from random import Random

import polarity
from concepts import TASK_ACTS, with_concepts, without_rare_pairs
from contrasts import chained, without
from msgspec.structs import replace
from output import is_dev, write_corpus
from public import Turn, read_rows, read_turns
from written import Script, read_scripts

from dialog_module import Argument, Dialogue, Engine, Model, Speech, Unit, events, train_model

HERE = Path(__file__).parent
SGD_DIALOGUES = 1200  # more would outweigh the real speech
ASIDES = 2500
SPOKEN_COPIES = 3  # of `tourist`, the only corpus that a real recognizer heard
FRAMES = {
    "proposal": ("agent", "offer", "customer", ("select", "request-alts"), 2000),
    "price": ("agent", "offer", "customer", ("select", "request-alts"), 200),
    "read-back": ("agent", "confirm", "customer", ("affirm", "negate"), 500),
    "result": ("customer", "affirm", "agent", ("notify-success", "notify-failure"), 700),
}
UNMARKED = {"travel": {"count", "name"}, "multiwoz": {"phone", "address", "rating"}}
SGD_ACTS = {"inform-count": "inform", "affirm-intent": "affirm", "negate-intent": "negate"}
_SENTENCE = re.compile(r"\S.*?(?:(?<!\b[ap]\.m)(?<!\b[DSM][rt])[.?!]+(?=\s+[A-Z])|$)", re.DOTALL)

Calls = dict[str, list[Turn]]


def as_dialogues(calls: Calls) -> list[Dialogue]:
    return [with_concepts(name, (unit for turn in turns for unit in turn.units())) for name, turns in calls.items()]


def with_written(calls: Calls, test_cases: Path | None, random: Random) -> list[Dialogue]:
    """The calls, the written dialogues, and the contrast sets in contexts from both."""
    paths = sorted(HERE.glob("travel/dialogues/*.txt"))
    scripts = [script for path in paths for script in read_scripts(path, {"a": "agent", "c": "customer"})]
    for kind, (asker, asked, speaker, acts, count) in FRAMES.items():
        scripts += polarity.scripts(
            "en", kind, acts, polarity.contexts_of(scripts, asker, asked), speaker, count, random
        )
    for name, turns in calls.items():
        scripts.append(Script(name, [(topic or "other", unit) for turn in turns for topic, unit in turn.units()], []))
    named = [
        *((script.name, script.units) for script in scripts if script.units),
        *chained(without(scripts, test_cases), random),
    ]
    return [with_concepts(name, units) for name, units in named]


def taught(teacher: Model, calls: Calls, unmarked: set[str]) -> Calls:
    """The calls with the teacher's units where they have none, and with its arguments of the `unmarked` names."""
    sent = {
        (name, f"{place} {sentence.start()}"): Speech(name, turn.speaker, sentence[0], id=f"{place} {sentence.start()}")
        for name, turns in calls.items()
        for place, turn in enumerate(turns)
        for sentence in _SENTENCE.finditer(turn.text)
    }
    found: dict[tuple[str, int], list[tuple[int, events.Act]]] = {}
    for event in Engine({"teacher": teacher}).process(list(sent.values())):
        if isinstance(event, events.Act):
            place, offset = map(int, str(event.source.id).split())
            found.setdefault((event.session, place), []).append((offset + event.source.span[0], event))
    return {
        name: [_merged(turn, found.get((name, place), []), unmarked) for place, turn in enumerate(turns)]
        for name, turns in calls.items()
    }


def _merged(turn: Turn, units: list[tuple[int, events.Act]], unmarked: set[str]) -> Turn:
    arguments = list(turn.arguments or ())
    for offset, unit in units:
        for argument in unit.arguments:
            start, end = (offset + edge for edge in argument.span)
            if argument.name in unmarked and not any(start < a.span[1] and a.span[0] < end for a in arguments):
                arguments.append(Argument(argument.name, argument.value, (start, end)))
    allowed = {SGD_ACTS.get(act, act) for act in turn.source_acts}

    def label(unit: events.Act) -> str | None:
        """None if the teacher is unsure, or the corpus's own acts speak against it."""
        if unit.uncertain or unit.act == "no-tag" or (allowed and unit.act in TASK_ACTS - allowed):
            return None
        return f"{unit.act}/{unit.concept}"

    return turn._replace(cuts=turn.cuts or [(offset, label(unit)) for offset, unit in units], arguments=arguments)


def table_bookings(corpora: Path) -> list[Dialogue]:
    """Lone utterances, for their arguments only. Each follows the question that it answered."""
    questions = {"people": "For how many people?", "time": "At what time?", "date": "On which day?"}
    rows, units = read_rows(corpora, "tables"), []
    for name, [turn] in read_turns(corpora, "tables").items():
        asked = [Unit("agent", questions[slot]) for slot in rows[name][0]["asked"] if slot in questions]
        kept = [argument for argument in turn.arguments or () if argument.name in ("count", "date", "time")]
        units.append([*asked[:1], *(unit for _, unit in turn._replace(arguments=kept).units())] if kept else [])
    return [Dialogue(f"tables-{at}", list(chain(*units[at : at + 40]))) for at in range(0, len(units), 40)]


def with_asides(dialogues: list[Dialogue], corpora: Path, random: Random) -> list[Dialogue]:
    """Statements from the AMI meetings come in between turns, as talk from outside the call."""
    rows = [row for meeting in read_rows(corpora, "ami").values() for row in meeting]
    texts = [row["text"] for row in rows if row.get("act") == "inform" and 6 <= len(row["text"].split()) <= 30]
    whole = [d for d in dialogues if len(d.units) > 20 and "#" not in d.name and len({u.speaker for u in d.units}) > 1]
    for text in random.sample(texts, ASIDES):
        units = random.choice(whole).units
        place = random.choice([at for at in range(1, len(units)) if units[at].speaker != units[at - 1].speaker])
        units.insert(place, Unit(units[place - random.randrange(2)].speaker, text, "no-tag", "", ()))
    return dialogues


def main(corpora: Path, folder: Path, test_cases: Path | None = None) -> None:
    random = Random(0)
    public = {name: read_turns(corpora, name) for name in ("errands", "tourist", "star", "multiwoz")}
    public["travel"] = read_turns(corpora, "travel", "sgd")
    labelled = {name: {key: turns for key, turns in calls.items() if turns[0].cuts} for name, calls in public.items()}
    complete = with_written(labelled["errands"] | labelled["tourist"] | labelled["star"], test_cases, random)
    partly_marked = (d for name in ("multiwoz", "travel") for d in as_dialogues(labelled[name]))
    first = without_rare_pairs(
        [*complete, *(replace(d, units=[replace(unit, arguments=None) for unit in d.units]) for d in partly_marked)]
    )
    teacher = train_model([d for d in first if not is_dev(d.name)], [d for d in first if is_dev(d.name)])
    chosen = {*random.sample(sorted(public["travel"]), SGD_DIALOGUES), *labelled["travel"]}
    public["travel"] = {key: turns for key, turns in public["travel"].items() if key in chosen}
    more = [d for name in ("multiwoz", "travel") for d in as_dialogues(taught(teacher, public[name], UNMARKED[name]))]
    every = without_rare_pairs(with_asides([*complete, *more], corpora, random))
    trusted = {dialogue.name for dialogue in first}
    dev = {dialogue.name for dialogue in every if dialogue.name in trusted and is_dev(dialogue.name)}
    train = [*(d for d in every if d.name not in dev), *table_bookings(corpora)]
    spoken = [d for d in train if d.name in labelled["tourist"]]
    train += [replace(d, name=f"{d.name}#copy{copy}") for copy in range(1, SPOKEN_COPIES) for d in spoken]
    write_corpus(folder, train, [d for d in every if d.name in dev])


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    main(*map(Path, sys.argv[1:]))
