"""Learns where units start from each speaker's turns, joined as a recognizer would send them.

Words and pauses are learned apart. Times never reach the word classifier, and a pause counts only by its length:
so a corpus that times whole units, and thus only boundaries, cannot teach that having a time means a boundary.
"""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, groupby, pairwise
from random import Random
from typing import Any

import numpy as np
from msgspec.structs import replace

from dialog_module.arrays import Floats
from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.neural.autodiff import AUTOGRAD, cross_entropy
from dialog_module.neural.parameters import Layers, Parameters
from dialog_module.neural.vocabulary import END, PAD
from dialog_module.neural.window_training import SentenceBatch, WindowTrainer, window_layers
from dialog_module.neural.windows import window_scores
from dialog_module.progress import track
from dialog_module.units.segmenter import Segmenter, SegmenterWeights, pause_class
from dialog_module.units.wording import Wording
from dialog_module.units.words import words

WIDTH = 32
HIDDEN = 128
MIN_PASSES, PASSES = 4, 16
BATCH_WORDS = 1024
MIN_STEPS, MAX_STEPS = 200, 5_000
HIDE = 0.02
DROPOUT = 0.3
MIN_BOUNDARIES = 20
SPLIT_SHARE = 0.02  # with fewer boundaries for each turn than this, units are whole turns
THRESHOLDS = -0.5, -1.25, -1.0, -0.75, -0.25, 0.0, 0.25  # log-odds; F1 is best at about half the F1 that can be reached
SLACK = 0.007  # the F1 that is given up for fewer cuts, since a false cut makes a false act
UNSPLIT_THRESHOLD = 3.5  # where words say nothing, only the longest class of pause passes it

# The share of each class of pause that is assumed until a corpus has shown PRIOR_PAUSES of them.
INSIDE_UNITS = np.array([0.85, 0.04, 0.04, 0.03, 0.028, 0.011, 0.001])
BETWEEN_UNITS = np.array([0.35, 0.06, 0.1, 0.13, 0.18, 0.12, 0.06])
PRIOR_PAUSES = 200


def turns(dialogues: Sequence[Dialogue]) -> list[list[Unit]]:
    """The runs of units that one speaker said with nobody else between."""
    return [list(turn) for d in dialogues for _, turn in groupby(d.units, lambda unit: unit.speaker)]


def joined(turn: list[Unit]) -> tuple[list[str], list[int]]:
    """A turn's words, and the index of each that starts a unit other than the first."""
    return _joined(_words(turn))


def _words(turn: list[Unit]) -> list[list[str]]:
    return [said for unit in turn if (said := words(unit.text))]


def _joined(units: list[list[str]]) -> tuple[list[str], list[int]]:
    return [word for said in units for word in said], list(accumulate(map(len, units[:-1])))


def _times(unit: Unit) -> tuple[float | None, float | None]:
    return (unit.words[0].start, unit.words[-1].end) if unit.words else (unit.start, unit.end)


def _shares(classes: list[int | None], prior: Floats) -> Floats:
    counts = np.bincount(np.array([kind for kind in classes if kind is not None], np.intp), minlength=len(prior))
    shares: Floats = (counts + PRIOR_PAUSES * prior) / (counts.sum() + PRIOR_PAUSES)
    return shares


def _pause_odds(spoken: list[list[Unit]]) -> Floats:
    """The log of how much likelier each class of pause is between units than inside one."""
    between = [pause_class(_times(a)[1], _times(b)[0]) for turn in spoken for a, b in pairwise(turn)]
    inside = [pause_class(a.end, b.start) for turn in spoken for unit in turn for a, b in pairwise(unit.words)]
    odds: Floats = np.log(_shares(between, BETWEEN_UNITS) / _shares(inside, INSIDE_UNITS))
    # A unit's own times may take in the silence around it, so without word times a gap is only the least it can be.
    return odds if inside else np.maximum(odds, np.log(BETWEEN_UNITS / INSIDE_UNITS))


def _train_windows(turns: list[list[list[str]]], wording: Wording, seed: int, start: Parameters | None) -> Parameters:
    """Each turn is a list of units. It is learned as it is, and with fillers."""
    rng, random = np.random.default_rng(seed), Random(seed)
    texts = [*map(_joined, turns), *(_joined([wording.disfluent(said, random) for said in turn]) for turn in turns)]
    layers = start.dense() if start else window_layers(rng, WIDTH, HIDDEN, 2)
    trainer = WindowTrainer(wording.features, [said for said, _ in texts], layers, start.rows() if start else None)
    begins = np.zeros(len(trainer.ids), np.int8)
    begins[[start + cut for start, (_, cuts) in zip(trainer.starts.tolist(), texts, strict=True) for cut in cuts]] = 1
    asked = ~np.isin(trainer.ids, (PAD, END))
    asked[trainer.starts] = False
    hiding, batches = HIDE + 1 / (2 + trainer.counts / 2), -(-int(asked.sum()) // (2 * BATCH_WORDS))

    def loss(batch: SentenceBatch, layers: Layers, vectors: Floats) -> Any:
        (places,) = asked[batch.places].nonzero()
        return cross_entropy(window_scores(AUTOGRAD, layers, vectors, places), begins[batch.places[places]])

    for _ in track(range(max(MIN_PASSES, min(PASSES, MAX_STEPS // batches), MIN_STEPS // batches)), "unit boundaries"):
        for batch in trainer.batches(
            rng.permutation(len(turns)) + len(turns) * (rng.random(len(turns)) < 0.3), batches
        ):
            trainer.step(batch, partial(loss, batch), hiding[trainer.ids[batch.places]], DROPOUT, rng)
    return trainer.export()


def _best_threshold(segmenter: Segmenter, dev: Sequence[Dialogue]) -> float:
    """The highest of THRESHOLDS with nearly the best F1 on `dev`, or the first if that has too few boundaries."""
    texts = list(map(joined, turns(dev)))
    every = segmenter.log_odds([said for said, _ in texts])
    odds = np.array([one for own in every for one in own[1:]])
    at_cuts = np.array([own[cut] for own, (_, cuts) in zip(every, texts, strict=True) for cut in cuts])
    if len(at_cuts) < 10 * MIN_BOUNDARIES:
        return THRESHOLDS[0]
    f1 = {limit: 2 * (at_cuts > limit).sum() / ((odds > limit).sum() + len(at_cuts)) for limit in THRESHOLDS}
    return max(limit for limit in THRESHOLDS if f1[limit] >= max(f1.values()) - SLACK)


def splits_turns(dialogues: Sequence[Dialogue]) -> bool:
    spoken = turns(dialogues)
    return sum(len(joined(turn)[1]) for turn in spoken) >= max(MIN_BOUNDARIES, SPLIT_SHARE * len(spoken))


def train_segmenter(
    train: Sequence[Dialogue], dev: Sequence[Dialogue], wording: Wording, seed: int = 0, start: Parameters | None = None
) -> SegmenterWeights:
    """`start` is a trained classifier to go on from."""
    spoken = turns(train)
    if not splits_turns(train):
        return SegmenterWeights(None, _pause_odds(spoken), UNSPLIT_THRESHOLD)
    said = [units for turn in spoken if sum(map(len, units := _words(turn))) > 1]
    weights = SegmenterWeights(_train_windows(said, wording, seed, start), _pause_odds(spoken), 0)
    return replace(weights, threshold=_best_threshold(Segmenter(weights, wording.features.vocabulary), dev))
