"""How well a learned flow tells order from disorder, and how soon it recovers. Every unit's true act is given.

python benchmarks/flow.py CORPORA [--corpus travel] [--split test]
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from dialog_module.corpus.reading import read_corpus
from dialog_module.flow.alerts import Alerts
from dialog_module.flow.automaton import Flow
from dialog_module.flow.learning import learn_flow
from dialog_module.flow.rules import FALLBACKS, Step
from dialog_module.memory.names import trouble_acts
from dialog_module.prediction.predictor import Predictor
from dialog_module.prediction.training import train_predictor
from dialog_module.protocol.events import FlowStatus
from dialog_module.units.labels import Labels, parts
from dialog_module.units.unit import UNKNOWN_ROLE, UnitRecord

Turn = tuple[str, str]  # speaker, act


class StayingPut(Flow):
    """The same automaton, without the rules in which the statistics choose a state."""

    fallbacks = tuple(pair for pair in FALLBACKS if pair[0] not in (Step.follows_unheard_unit, Step.fits_elsewhere))


class Restarting(StayingPut):
    def decide(self, position, act, role, same_speaker, uncertain):
        position, status = super().decide(position, act, role, same_speaker, uncertain)
        if status.verdict == "reset":
            position, _ = super().decide(self.start, act, role, False, uncertain)
        return position, FlowStatus(position.state, status.verdict)


def walk(flow: Flow, labels: Labels, turns: list[Turn], roles: bool = True, cue: bool = True) -> list[FlowStatus]:
    """Without the `cue`, the flow is never told that a speaker goes on, so it cannot excuse a gap as unheard."""
    position, previous, statuses = flow.start, None, []
    for speaker, act in turns:
        role = labels.role(speaker) if roles else UNKNOWN_ROLE
        position, status = flow.advance(position, act, role, cue and speaker == previous, False)
        statuses.append(status)
        previous = speaker
    return statuses


def shuffled(turns: list[Turn], rng: random.Random) -> list[Turn]:
    acts = {speaker: [act for who, act in turns if who == speaker] for speaker, _ in turns}
    for own in acts.values():
        rng.shuffle(own)
    return [(speaker, acts[speaker].pop()) for speaker, _ in turns]


def in_two(turns: list[Turn], rng: random.Random) -> list[Turn]:
    """A compound act is cut at random, its parts in any order; any other act comes twice."""
    halves = []
    for speaker, act in turns:
        pieces = rng.sample(parts(act), len(parts(act)))
        cut = rng.randrange(1, len(pieces)) if len(pieces) > 1 else 0
        halves += [(speaker, "+".join(sorted(half)) if cut else act) for half in (pieces[:cut], pieces[cut:])]
    return halves


def conditions(dialogues: list[list[Turn]], labels: Labels) -> Iterator[tuple[str, list[list[Turn]]]]:
    rng = random.Random(0)
    yield "as spoken", dialogues
    yield "each speaker's units shuffled", [shuffled(turns, rng) for turns in dialogues]
    yield "every turn as two messages, the same act twice", [[t for t in turns for _ in "12"] for turns in dialogues]
    yield "every turn as two messages, compounds in parts", [in_two(turns, rng) for turns in dialogues]
    for role in labels.roles:
        yield f"only the {role} heard", [[t for t in turns if t[0].casefold() == role] for turns in dialogues]
    yield "no speaker names at all", [[("", act) for _, act in turns] for turns in dialogues]


def delays(flow: Flow, labels: Labels, dialogues: list[list[Turn]], cue: bool) -> list[tuple[int, bool]]:
    """For one dropped unit in each dialogue: the units spent in a wrong state, and whether the right one came back."""
    rng = random.Random(0)
    outcomes = []
    for turns in (turns for turns in dialogues if len(turns) > 2):
        gap = rng.randrange(len(turns) - 1)
        whole = walk(flow, labels, turns, cue=cue)[gap + 1 :]
        broken = walk(flow, labels, turns[:gap] + turns[gap + 1 :], cue=cue)[gap:]
        agrees = [a.state == b.state for a, b in zip(whole, broken, strict=True)]
        outcomes.append((agrees.index(True), True) if True in agrees else (len(agrees), False))
    return outcomes


def alerted(alerts: Alerts, turns: list[Turn], statuses: list[FlowStatus]) -> set[str]:
    state, names = alerts.start, set()
    for (speaker, act), status in zip(turns, statuses, strict=True):
        state, fired = alerts.observe(state, UnitRecord(speaker, act, "", (), status.state, status.verdict, False))
        names.update(rule.name for rule in fired)
    return names.union(rule.name for rule in alerts.closing(state))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--corpus", default="travel")
    parser.add_argument("--split", default="test")
    args = parser.parse_args()
    train, test = (list(read_corpus(args.corpora / args.corpus / f"{n}.jsonl.gz")) for n in ("train", args.split))
    labels = Labels.of(train)
    trouble = trouble_acts(labels.acts)
    definition = learn_flow(train, labels, trouble)
    bigrams = Predictor(train_predictor(train, [], labels, clusters=1), labels).bigrams()
    flow, alerts = Flow(definition, bigrams, labels), Alerts(definition)
    dialogues = [[(unit.speaker, unit.act) for unit in d.units if unit.act is not None] for d in test]
    print(f"{args.corpus}: {len(definition.states)} states, {len(definition.transitions)} transitions\n")

    print("| dialogues | units reset | with roles unknown | dialogues with an alert |\n|---|---|---|---|")
    for name, changed in conditions(dialogues, labels):
        known, unknown = ([walk(flow, labels, turns, roles) for turns in changed] for roles in (True, False))
        verdicts = [Counter(status.verdict for run in runs for status in run) for runs in (known, unknown)]
        shares = [counts["reset"] / counts.total() for counts in verdicts]
        shares.append(mean(bool(alerted(alerts, *pair)) for pair in zip(changed, known, strict=True)))
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |")

    print("\n| after a dropped unit | units in a wrong state | right at once | never right again |\n|---|---|---|---|")
    for name, kind, cue in (
        ("statistics", Flow, True),
        ("statistics, as a reset (change of speaker assumed)", Flow, False),
        ("staying put", StayingPut, True),
        ("restarting", Restarting, True),
    ):
        outcomes = delays(kind(definition, bigrams, labels), labels, dialogues, cue)
        at_once, never = mean(o == (0, True) for o in outcomes), mean(not regained for _, regained in outcomes)
        print(f"| {name} | {mean(delay for delay, _ in outcomes):.2f} | {at_once:.1%} | {never:.1%} |")


if __name__ == "__main__":
    main()
