"""Scores the partials that a speaker's turn gives at each of its words.

    python benchmarks/partials.py CORPORA [NAME...] [--models FOLDER]

`complete` should be high at a turn's last word only. The baseline is how often that word ended a turn in training.
A partial's act is right if it is that of the unit which is being spoken.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
from accuracy import Corpus
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score

from dialog_module import Dialogue, Engine, Speech, Unit, events
from dialog_module.units.words import unpunctuated

MAX_WORDS = 30_000
PRIOR_WORDS = 5


def turns(dialogue: Dialogue) -> Iterator[tuple[str, list[tuple[str, Unit]]]]:
    for speaker, units in groupby(dialogue.units, lambda unit: unit.speaker):
        if said := [(word, unit) for unit in units for word in unpunctuated(unit.text).lower().split()]:
            yield speaker, said


def partials(corpus: Corpus) -> Iterator[tuple[events.Partial, str, Unit, bool]]:
    """Each with its last word, its unit, and whether the turn ends there."""
    engine, test = Engine({"model": corpus.model()}), corpus.split("test")
    for dialogue in test:
        heard = 0
        for speaker, said in turns(dialogue):
            texts = [" ".join(word for word, _ in said[: end + 1]) for end in range(len(said))]
            for place, text in enumerate(texts):
                answers = engine.process([Speech(dialogue.name, speaker, text, final=False)])
                yield next(e for e in answers if isinstance(e, events.Partial)), *said[place], place == len(said) - 1
            engine.process([Speech(dialogue.name, speaker, texts[-1])])
            if (heard := heard + len(said)) > MAX_WORDS / len(test):
                break


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    return np.abs(np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)).sum() / len(right)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("names", nargs="*", default=["ami", "swda"])
    parser.add_argument("--models", type=Path, metavar="FOLDER", help="as for accuracy.py")
    args = parser.parse_intermixed_args()
    for name in args.names:
        corpus = Corpus(args.corpora, name, args.models)
        spoken = [said for dialogue in corpus.split("train") for _, said in turns(dialogue)]
        seen, last = Counter(word for said in spoken for word, _ in said), Counter(said[-1][0] for said in spoken)
        found, words, units, ends = zip(*partials(corpus), strict=True)
        usual = last.total() / seen.total()
        baseline = [(last[word] + PRIOR_WORDS * usual) / (seen[word] + PRIOR_WORDS) for word in words]
        for method, chances in {"complete": [p.complete for p in found], "last word": baseline}.items():
            measures = {"AUC": roc_auc_score, "average precision": average_precision_score, "Brier": brier_score_loss}
            figures = [f"{title} {measure(ends, chances):.3f}" for title, measure in measures.items()]
            print(f"{name}, {method}:", ", ".join(figures))
        pairs = np.array([(p.confidence, p.act == unit.act) for p, unit in zip(found, units, strict=True) if unit.act])
        print(f"{name}: {len(pairs):,} partials, calibration error {calibration_error(*pairs.T):.3f}", flush=True)


if __name__ == "__main__":
    main()
