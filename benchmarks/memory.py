"""Measures normal values, and what the memory holds as agreed, on the Schema-Guided Dialogue corpora.

python benchmarks/memory.py CORPORA [--split dev] [--model MODEL]
"""

import argparse
import datetime
import gzip
import json
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.corpus.reading import read_corpus
from dialog_module.engine.engine import Engine
from dialog_module.engine.settings import Settings
from dialog_module.languages import language
from dialog_module.memory.inference import infer_moves
from dialog_module.memory.tracker import Tracker
from dialog_module.model.model import Model
from dialog_module.model.store import load_model
from dialog_module.model.training import train_model
from dialog_module.playback.dialogues import Staging, replay
from dialog_module.protocol.events import Summary
from dialog_module.protocol.messages import Argument
from dialog_module.units.labels import Labels
from dialog_module.units.words import unpunctuated

TODAY = datetime.date(2019, 3, 1)
Writing = Callable[[str], str]


def spaced(text: str) -> str:
    return " ".join(re.sub(r"[^\w\s]", " ", text).lower().split())


WRITINGS: dict[str, Writing] = {
    "as written": str,
    "punctuation as spaces": spaced,
    "punctuation deleted": lambda text: unpunctuated(text).lower(),
    "numbers as words": lambda text: spaced(language("en").spell_numbers(text)),
}


def corpus(folder: Path, split: str) -> list[Dialogue]:
    return list(read_corpus(folder / f"{split}.jsonl.gz"))


def normal_values(tracker: Tracker, dialogues: list[Dialogue], write: Writing) -> Counter[str]:
    """From the true spans and acts, with every normal value withheld."""
    counts: Counter[str] = Counter()
    for dialogue in dialogues:
        memory = tracker.start
        for unit in dialogue.units:
            true = sorted(unit.arguments or (), key=lambda argument: argument.span or (0, 0))
            bare = tuple(Argument(argument.name, write(argument.value)) for argument in true)
            memory, read, doubts = tracker.update(memory, unit.speaker, unit.act or "", unit.concept, bare, TODAY)
            counts.update(["units", *{doubt.reason for doubt in doubts}])
            for expected, found in zip(true, read, strict=True):
                if expected.normal:
                    verdict = "right" if found.normal == expected.normal else "wrong" if found.normal else "none"
                    counts.update(["values", verdict])
    return counts


def first_bookings(path: Path) -> dict[str, tuple[int, dict[str, str]]]:
    """For each dialogue, the number of its first `booked` unit and what was booked there."""
    units: Counter[str] = Counter()
    bookings: dict[str, tuple[int, dict[str, str]]] = {}
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            if row.get("booked"):
                bookings.setdefault(row["dialogue"], (units[row["dialogue"]], row["booked"]))
            units[row["dialogue"]] += 1
    return bookings


def agreements(model: Model, dialogues: list[Dialogue], staging: Staging) -> Iterator[Summary]:
    events = replay(Engine({"model": model}, Settings()), dialogues, staging)
    return (event for event in events if isinstance(event, Summary))


def report_normal_values(folder: Path, split: str) -> None:
    train, dialogues = corpus(folder, "train"), corpus(folder, split)
    labels = Labels.of(train)
    tracker = Tracker(infer_moves(train, labels), labels)
    for name, write in WRITINGS.items():
        counts = normal_values(tracker, dialogues, write)
        shares = [f"{verdict} {counts[verdict] / counts['values']:.2%}" for verdict in ("right", "none", "wrong")]
        doubts = [f"{reason} {counts[reason] / counts['units']:.2%}" for reason in ("impossible", "conflict")]
        print(f"{folder.name}, {name}: {counts['values']} values, {', '.join(shares)}; of units, {', '.join(doubts)}")


def report_agreed(folder: Path, split: str, model: Model) -> None:
    bookings = first_bookings(folder / f"{split}.jsonl.gz")
    booked = [dialogue for dialogue in corpus(folder, split) if dialogue.name in bookings]
    speakers = {unit.speaker for dialogue in booked for unit in dialogue.units}
    trials = [(name, write, Staging(date=TODAY)) for name, write in WRITINGS.items()]
    for name, write, staging in [*trials, ("true labels", str, Staging(given=speakers, date=TODAY))]:
        shares = []
        for included in (1, 0):
            cut = [replace(d, units=d.units[: bookings[d.name][0] + included]) for d in booked]
            heard = [replace(d, units=[replace(unit, text=write(unit.text)) for unit in d.units]) for d in cut]
            right = [bookings[s.session][1].items() <= s.agreed.items() for s in agreements(model, heard, staging)]
            shares.append(sum(right) / len(booked))
        print(f"agreed, {name}: {len(booked)} dialogues, {shares[0]:.1%} with the booked unit, {shares[1]:.1%} before")


def report_negotiations(model: Model) -> None:
    """The dialogues that the rule "the last value mentioned is the agreed one" gets wrong."""
    cases = tomllib.loads(Path(__file__).with_name("negotiations.toml").read_text(encoding="utf-8"))["negotiation"]
    for case in cases:
        for version in ("english", "german"):
            units = [Unit(*line.split(": ", 1)) for line in case[version].splitlines()]
            [summary] = agreements(model, [Dialogue("case", units)], Staging(date=TODAY))
            verdict = "right" if summary.agreed == case["agreed"] else f"wrong: {summary.agreed}"
            print(f"{case['name']}, {version}: {verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--model", help="a model of `appointments`; by default one is trained")
    args = parser.parse_args()
    for name in ("appointments", "travel"):
        report_normal_values(args.corpora / name, args.split)
    folder = args.corpora / "appointments"
    model = load_model(args.model) if args.model else train_model(corpus(folder, "train"), corpus(folder, "dev"))
    report_agreed(folder, args.split, model)
    report_negotiations(load_model("scheduling"))


if __name__ == "__main__":
    main()
