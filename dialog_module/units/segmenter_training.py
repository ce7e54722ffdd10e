"""Learns where units start from each speaker's turns, joined as a recognizer would send them.

Words and pauses are learned apart. Times never reach the word classifier, and a pause counts only by its length:
so a corpus that times whole units, and thus only boundaries, cannot teach that having a time means a boundary.
"""

from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise

import numpy as np

from dialog_module.arrays import Floats
from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.progress import track
from dialog_module.units.segmenter import SegmenterWeights, pause_class
from dialog_module.units.window_training import WindowLearner, optimiser, softmax_error
from dialog_module.units.windows import WindowWeights, forward
from dialog_module.units.words import words

WIDTH = 32
HIDDEN = 128
PASSES = 4
BATCH_WORDS = 1024
MIN_STEPS = 200
HIDE = 0.02
DROPOUT = 0.3
MIN_BOUNDARIES = 20
SPLIT_SHARE = 0.02  # with fewer boundaries for each turn than this, units are whole turns
THRESHOLD = -0.75  # log-odds of about a third: F1 is best at about half the F1 that can be reached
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
    units = [said for unit in turn if (said := words(unit.text))]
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


def _train_windows(texts: list[tuple[list[str], list[int]]], rng: np.random.Generator) -> WindowWeights:
    learner = WindowLearner([said for said, _ in texts], (WIDTH, HIDDEN, 2), 2, rng)
    begins = np.zeros(len(learner.rows), np.int8)
    begins[[start + cut for start, (_, cuts) in zip(learner.starts.tolist(), texts, strict=True) for cut in cuts]] = 1
    asked = learner.rows > 0
    asked[learner.starts] = False
    hiding = HIDE + 1 / (2 + learner.counts)
    batches = -(-int(asked.sum()) // BATCH_WORDS)
    passes = max(PASSES, MIN_STEPS // batches)
    adam = optimiser(learner.parameters, passes * batches)
    for _ in track(range(passes), "unit boundaries"):
        for batch in learner.batches(rng.permutation(len(texts)), batches):
            (places,) = asked[batch.places].nonzero()
            embedded = learner.embed(batch, hiding[learner.rows[batch.places]], DROPOUT, rng)
            windows, hidden, scores = forward(learner.weights, embedded.vectors, places)
            _, of_scores = softmax_error(scores, begins[batch.places[places]])
            errors = np.zeros_like(embedded.vectors), learner.hidden_error(hidden, of_scores), of_scores
            adam.step(learner.gradients(embedded, places, (windows, hidden), errors))
    return learner.export()


def train_segmenter(train: Sequence[Dialogue], dev: Sequence[Dialogue], seed: int = 0) -> SegmenterWeights:
    """Nothing is chosen on `dev`, which every part's training is given."""
    spoken = turns(train)
    pauses = _pause_odds(spoken)
    needed = max(MIN_BOUNDARIES, SPLIT_SHARE * len(spoken))
    several = sum(len(turn) - 1 for turn in spoken) >= needed
    texts = [text for text in map(joined, spoken) if len(text[0]) > 1] if several else []
    if not any(cuts for _, cuts in texts):
        return SegmenterWeights(None, pauses, UNSPLIT_THRESHOLD)
    return SegmenterWeights(_train_windows(texts, np.random.default_rng(seed)), pauses, THRESHOLD)
