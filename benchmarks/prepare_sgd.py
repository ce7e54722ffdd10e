"""Makes the `travel` and `appointments` corpora from the Schema-Guided Dialogue download.

    git clone https://github.com/google-research-datasets/dstc8-schema-guided-dialogue sgd
    python benchmarks/prepare_sgd.py sgd CORPORA

A dialogue belongs to a corpus when all its services do. A hash of its name picks the split, so SGD's own
splits are mixed, and published figures on them are not comparable.
"""

import argparse
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from splits import write_splits

from dialog_module.corpus.formats.sgd import WITH_NORMAL, SgdDialogue, argument_and_concept, from_sgd

SERVICES = {
    "travel": {"Flights", "Hotels", "Buses", "Trains", "RentalCars", "Travel", "Weather"},
    "appointments": {"Services", "Calendar"},
}
SPLITS = {"train": 70, "dev": 80, "test": 90}  # the last tenth is left out
# The files whose dialogues the shipped models and the published figures were made from.
FILES = {
    "train": "15-19 21-30 32-36 38-43 46-49 51 57 59 61-62 69 88-92 95 98 101 105 109-111 119-122",
    "dev": "1-3 5-6 8 12-14 16 20",
    "test": "1-11 15 17-18 20 24 33-34",
}


def is_listed(folder: str, number: int) -> bool:
    ranges = [span.split("-") for span in FILES[folder].split()]
    return any(int(span[0]) <= number <= int(span[-1]) for span in ranges)


def split_of(name: str) -> str | None:
    lot = int(hashlib.sha256(name.encode()).hexdigest(), 16) % 100
    return next((split for split, bound in SPLITS.items() if lot < bound), None)


def booked(turn: dict[str, Any]) -> dict[str, str]:
    """The dates and times of a booking that this turn confirms."""
    values = {
        argument_and_concept(frame["service"], slot)[0]: value
        for frame in turn["frames"]
        if any(action["act"] == "NOTIFY_SUCCESS" for action in frame["actions"])
        for slot, value in frame.get("service_call", {}).get("parameters", {}).items()
    }
    return {name: value for name, value in values.items() if name in WITH_NORMAL}


def rows(name: str, record: dict[str, Any]) -> Iterator[dict[str, object]]:
    dialogue = from_sgd(msgspec.convert(record, SgdDialogue))
    for unit, turn in zip(dialogue.units, record["turns"], strict=True):
        row = {"dialogue": name, **msgspec.to_builtins(unit), "concept": unit.concept}
        yield row | {"booked": values} if (values := booked(turn)) else row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sgd", type=Path, help="the folder that holds SGD's train, dev and test")
    parser.add_argument("corpora", type=Path, help="where to write")
    parser.add_argument("--all-files", action="store_true", help="also use the files that the shipped models did not")
    args = parser.parse_args()
    found: dict[tuple[str, str], list[dict[str, object]]] = defaultdict(list)
    for folder in FILES:
        for path in sorted((args.sgd / folder).glob("dialogues_*.json")):
            if not args.all_files and not is_listed(folder, int(path.stem.removeprefix("dialogues_"))):
                continue
            for record in msgspec.json.decode(path.read_bytes()):
                name = f"{folder}-{record['dialogue_id']}"
                domains = {service.partition("_")[0] for service in record["services"]}
                corpus = next((corpus for corpus, services in SERVICES.items() if domains <= services), None)
                if corpus and (split := split_of(name)):
                    found[corpus, split] += rows(name, record)
    if not found:
        parser.error(f"{args.sgd} holds no train/dialogues_*.json with travel or appointments")
    write_splits(args.corpora, found)


if __name__ == "__main__":
    main()
