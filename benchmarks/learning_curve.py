"""Prints how accuracy grows with the corpus: the default, the encoder, and an SVM whose C is tuned.

    python benchmarks/learning_curve.py CORPORA [CORPUS:SIZE...]

A size is a number of examples for each act, such as 3x, a number of dialogues, or `all`. Our models get no dev split.
The SVM reads words and characters, and takes the C that is best on dev, or on test where a corpus has no dev.
"""

import argparse
import time
from collections import Counter
from pathlib import Path
from random import Random

from accuracy import PLAIN, read, right
from msgspec.structs import replace
from peers import WORDS_AND_CHARACTERS, peer_trial

from dialog_module import Dialogue, Recipe, train_model
from dialog_module.evaluation.scores import score
from dialog_module.evaluation.trial import trial

ENCODER = "Xenova/all-MiniLM-L6-v2"
SIZES = "3x", "10x", "30x", "10", "40"
POINTS = ["banking:3x", "banking:10x", *(f"{c}:{size}" for c in ("travel", "maptask", "verbmobil") for size in SIZES)]
POINTS += ["travel:all", "maptask:all", "verbmobil:all"]
MAX_TEST_UNITS = 3500


def sample(train: list[Dialogue], size: str) -> list[Dialogue]:
    """Examples come alone, with no dialogue around them."""
    if not size.endswith("x"):
        return train if size == "all" else train[:: len(train) // int(size)][: int(size)]
    units, taken = [unit for dialogue in train for unit in dialogue.units if unit.act], Counter[str]()
    Random(0).shuffle(units)
    chosen = []
    for unit in units:
        taken[unit.act] += 1
        if taken[unit.act] <= int(size[:-1]):
            chosen.append(Dialogue(str(len(chosen)), [unit]))
    return chosen


def acts_only(path: Path, most: int | None = None) -> list[Dialogue]:
    dialogues = [replace(d, units=[replace(u, concept="", arguments=None) for u in d.units]) for d in read(path)]
    return dialogues[:: 1 + sum(len(d.units) for d in dialogues) // most] if most else dialogues


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("points", nargs="*", default=POINTS)
    parser.add_argument("--split", default="test", help="the split to score")
    parser.add_argument("--no-encoder", action="store_true")
    args = parser.parse_intermixed_args()
    print("| corpus | size | SVM | default | training, s | encoder | training, s |\n|---|---|---|---|---|---|---|")
    for name, size in (point.split(":") for point in args.points):
        train, dev, test = (args.corpora / name / f"{split}.jsonl.gz" for split in ("train", "dev", args.split))
        few, scored = sample(acts_only(train), size), acts_only(test, MAX_TEST_UNITS)
        tuning = acts_only(dev, MAX_TEST_UNITS) if dev.exists() else scored
        row = [right(score(peer_trial(WORDS_AND_CHARACTERS, few, tuning, scored, PLAIN)))]
        for encoder in (None, ENCODER)[: 2 - args.no_encoder]:
            start = time.process_time()
            model = train_model(few, None, Recipe(encoder=encoder))
            seconds = time.process_time() - start
            row += right(score(trial(model, scored, PLAIN))), f"{seconds:.0f}"
        print(f"| {name} | {size} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
