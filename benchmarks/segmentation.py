"""Boundary F1 inside a speaker's joined turns: the engine beside CRFsuite.

    python benchmarks/segmentation.py CORPORA [NAME ...]

Each turn is sent as one utterance, in lower case, with no punctuation and no times. The turn's own ends do not count.
"""

import argparse
import tempfile
from collections import defaultdict
from itertools import accumulate
from pathlib import Path

import pycrfsuite
from accuracy import Corpus

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.engine.engine import Engine
from dialog_module.model.model import Model
from dialog_module.playback.dialogues import replay
from dialog_module.protocol.events import Act
from dialog_module.units.segmenter_training import joined, turns
from dialog_module.units.words import words

Turn = tuple[list[str], list[int]]
Boundaries = set[tuple[int, int]]  # the turn, and the word in it that starts a unit
CRF_THRESHOLDS = (0.2, 0.25, 0.3, 0.35, 0.4, 0.5)


def texts(dialogues: list[Dialogue]) -> list[Turn]:
    return [turn for turn in map(joined, turns(dialogues)) if len(turn[0]) > 1]


def f1(found: Boundaries, spoken: list[Turn]) -> float:
    true = {(number, cut) for number, (_, cuts) in enumerate(spoken) for cut in cuts}
    return 200 * len(found & true) / (len(found) + len(true))


def engine_boundaries(model: Model, spoken: list[Turn]) -> Boundaries:
    sent = [Dialogue(str(n), [Unit("", " ".join(said))], segmented=False) for n, (said, _) in enumerate(spoken)]
    lengths = defaultdict(list)
    for event in replay(Engine({"model": model}), sent):
        if isinstance(event, Act):
            lengths[int(event.session)].append(len(words(event.text)))
    return {(number, cut) for number, units in lengths.items() for cut in accumulate(units[:-1])}


def crf_features(said: list[str]) -> list[list[str]]:
    """The words up to three away, and the word pairs and triples around the gap."""
    padded = ["^"] * 3 + said + ["$"] * 3
    grams = [(offset, 1) for offset in range(7)] + [(offset, 2) for offset in range(1, 5)] + [(2, 3), (3, 3)]
    return [[f"{at}:{' '.join(padded[i + at : i + at + n])}" for at, n in grams] for i in range(len(said))]


def crf_boundaries(train: list[Turn], dev: list[Turn], test: list[Turn]) -> tuple[Boundaries, Boundaries]:
    """By the best path, and by the threshold on marginals that is best on `dev`."""
    trainer = pycrfsuite.Trainer("lbfgs", {"c2": 1.0, "max_iterations": 100, "feature.minfreq": 2}, verbose=False)
    for said, cuts in train:
        trainer.append(crf_features(said), ["first", *("B" if i in cuts else "I" for i in range(1, len(said)))])
    tagger = pycrfsuite.Tagger()
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(f"{folder}/crf")
        tagger.open(f"{folder}/crf")

    def read(spoken: list[Turn]) -> dict[tuple[int, int], tuple[str, float]]:
        return {
            (number, i): (tag, tagger.marginal("B", i))
            for number, (said, _) in enumerate(spoken)
            for i, tag in enumerate(tagger.tag(crf_features(said)))
            if i
        }

    def above(threshold: float, readings: dict[tuple[int, int], tuple[str, float]]) -> Boundaries:
        return {place for place, (_, p) in readings.items() if p > threshold}

    on_dev, on_test = read(dev), read(test)
    best = max(CRF_THRESHOLDS, key=lambda threshold: f1(above(threshold, on_dev), dev))
    return {place for place, (tag, _) in on_test.items() if tag == "B"}, above(best, on_test)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("names", nargs="*", default=["swda", "ami"])
    parser.add_argument("--no-crf", action="store_true", help="skip the baseline, which takes minutes")
    parser.add_argument("--models", type=Path, metavar="FOLDER", help="as for accuracy.py")
    args = parser.parse_intermixed_args()
    for name in args.names:
        corpus = Corpus(args.corpora, name, args.models)
        train, dev, test = map(corpus.split, ("train", "dev", "test"))
        spoken = texts(test)
        found = {"dialog-module": engine_boundaries(corpus.model(), spoken)}
        if not args.no_crf:
            found["CRFsuite"], found["CRFsuite, tuned threshold"] = crf_boundaries(texts(train), texts(dev), spoken)
        for method, boundaries in found.items():
            print(f"{name:8} {method:28} {f1(boundaries, spoken):.1f}", flush=True)


if __name__ == "__main__":
    main()
