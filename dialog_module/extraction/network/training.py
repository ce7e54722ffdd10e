"""Trains the network: rounds over the corpus until the averaged weights stop improving on held-out dialogues.

The same corpus and seed give the same weights. Nothing here reads a clock.
"""

from collections.abc import Sequence
from math import inf

import numpy as np
from msgspec.structs import replace

from dialog_module.arrays import Floats
from dialog_module.corpus.dialogue import Dialogue
from dialog_module.extraction.network.calibration import Fit, calibrate, sharpen, try_out
from dialog_module.extraction.network.gradients import NEXT_WEIGHT, Batch
from dialog_module.extraction.network.learner import Learner, Restraint
from dialog_module.extraction.network.lessons import Stretch, stretches
from dialog_module.extraction.network.model import Network, NetworkWeights
from dialog_module.extraction.network.phrases import Phrases
from dialog_module.extraction.network.rehearsal import Rehearsal
from dialog_module.extraction.network.vocabulary import choose_vocabulary
from dialog_module.progress import track
from dialog_module.units.labels import Labels

MOMENTS = 12  # how many units of each dialogue a step learns from
MIN_LANES, MAX_LANES = 4, 40
MIN_STEPS = 40  # in a round; otherwise a round is one pass over the corpus
USUAL_ROUNDS, MAX_ROUNDS, PATIENCE = 12, 36, 3
PLENTY = 1_300_000  # units learned from, after which no more than the usual rounds are spent
FEW_UNITS = 400  # fewer held-out units choose the round by chance
MAX_HELD_OUT = 20_000
EASED, USUAL, STRICT = Restraint(0.07, 0.14, 0.04), Restraint(0.2, 0.4, 0.12), Restraint(0.7, 0.55, 0.12)


def train_network(train: Sequence[Dialogue], dev: Sequence[Dialogue], labels: Labels, seed: int = 0) -> NetworkWeights:
    course = _Course(stretches(train, labels), labels, seed)
    held_out = stretches(dev, labels)
    held_out = held_out[:: 1 + sum(map(len, held_out)) // MAX_HELD_OUT]
    weights = _usual_rounds(course) if are_few(dev) else _best_round(course, held_out, labels)
    return calibrate(weights, labels, held_out)


def are_few(held_out: Sequence[Dialogue]) -> bool:
    return sum(unit.act is not None for dialogue in held_out for unit in dialogue.units) < FEW_UNITS


def relearn(tried: NetworkWeights, whole: Sequence[Dialogue], labels: Labels, seed: int) -> NetworkWeights:
    """A small corpus cannot spare its held-out dialogues. Learn anew with them, and keep the calibration they gave."""
    new = _usual_rounds(_Course(stretches(whole, labels), labels, seed))
    return replace(tried, vocabulary=new.vocabulary, rows=new.rows, row_scale=new.row_scale, layers=new.layers)


class _Course:
    def __init__(self, taught: list[Stretch], labels: Labels, seed: int) -> None:
        rehearsal = Rehearsal(taught, labels, seed)
        vocabulary = choose_vocabulary(rehearsal.wordings())
        self.units = sum(map(len, taught))
        lanes = min(max(self.units // (MOMENTS * MIN_STEPS), MIN_LANES), MAX_LANES)
        self._steps = max(MIN_STEPS, self.units // (MOMENTS * lanes))
        self._phrases = Phrases(vocabulary)
        self._learner = Learner(vocabulary, labels, lanes, seed)
        self._time_major = [rehearsal.lane() for _ in range(lanes)] * MOMENTS

    def round(self, restraint: Restraint) -> NetworkWeights:
        """Learn on, and return the averaged weights."""
        for steps_left in reversed(range(self._steps)):
            units, pairs, following, continues = zip(*map(next, self._time_major), strict=True)
            carried: Floats = np.array(continues, np.float32)[:, None]
            batch = Batch(units, self._phrases.find(units), np.array(pairs), np.array(following), carried)
            self._learner.learn(batch, restraint)
            if steps_left % (self._steps // 8) == 0:
                self._learner.average()
        return self._learner.averaged()


def _usual_rounds(course: _Course) -> NetworkWeights:
    for _ in track(range(USUAL_ROUNDS), "network"):
        weights = course.round(USUAL)
    return weights


def _best_round(course: _Course, held_out: Sequence[Stretch], labels: Labels) -> NetworkWeights:
    least_loss, best_number, restraint = inf, 0, USUAL
    for number in track(range(min(max(PLENTY // course.units, USUAL_ROUNDS), MAX_ROUNDS)), "network"):
        weights = course.round(restraint)
        trial = try_out(Network(weights, labels), held_out)
        pairs, following = sharpen(trial.pairs, trial.right_pairs), sharpen(trial.following, trial.right_following)
        if (loss := pairs.loss + NEXT_WEIGHT * following.loss) < least_loss:
            best, least_loss, best_number = weights, loss, number
        if number - best_number == PATIENCE:
            break
        restraint = _adjusted(restraint, pairs)
    return best


def _adjusted(restraint: Restraint, fit: Fit) -> Restraint:
    """Overconfidence on held-out units means learning by heart. Modesty about clear-cut labels means too much noise."""
    if restraint == STRICT or fit.sharpness < 0.85:
        return STRICT
    return EASED if fit.accuracy > 0.9 and fit.sharpness > 1 else USUAL
