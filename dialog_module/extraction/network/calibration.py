"""Scores weights on held-out dialogues, and fits the sharpness of their probabilities and the limits on strangeness."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from dialog_module.arrays import Floats, Ints
from dialog_module.extraction.network.layers import softmax
from dialog_module.extraction.network.lessons import UNLABELLED, Stretch
from dialog_module.extraction.network.model import Network, NetworkWeights
from dialog_module.extraction.network.phrases import Phrases
from dialog_module.extraction.network.strangeness import LENIENT, Strangeness
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation

PRIOR_SHARPNESS, PRIOR_UNITS = 0.5, 20  # a corpus too small to spare many units makes an overconfident network
UNCERTAIN_SHARE, NONSENSE_SHARE = 0.01, 0.002
# Held-out units of a formulaic corpus are never strange, but its users will find new wordings.
MIN_UNCERTAIN, MIN_NONSENSE = 1.4, 1.7


class Trial(NamedTuple):
    """The network's answers for held-out units, and the right ones."""

    units: list[Observation]
    pairs: Floats
    right_pairs: Ints
    following: Floats
    right_following: Ints


class Fit(NamedTuple):
    """The best sharpness, and the mean cross-entropy that it leaves."""

    sharpness: float
    loss: float
    accuracy: float


def try_out(network: Network, held_out: Sequence[Stretch]) -> Trial:
    units, pairs, right_pairs, following, right_following = [], [], [], [], []
    going = sorted(held_out, key=len, reverse=True)
    states = [network.start] * len(going)
    for place in range(len(going[0])):
        going = [stretch for stretch in going if place < len(stretch)]
        heard = [stretch[place].heard for stretch in going]
        readings = network.extract(states[: len(going)], heard)
        assert readings.next_acts is not None
        states = readings.states
        units += heard
        pairs.append(readings.pairs)
        following.append(readings.next_acts)
        right_pairs += [stretch[place].pair for stretch in going]
        right_following += [stretch[place + 1].act if place + 1 < len(stretch) else UNLABELLED for stretch in going]
    return Trial(units, np.vstack(pairs), np.array(right_pairs), np.vstack(following), np.array(right_following))


def calibrate(weights: NetworkWeights, labels: Labels, held_out: Sequence[Stretch]) -> NetworkWeights:
    if not held_out:
        return replace(weights, pair_sharpness=PRIOR_SHARPNESS, next_sharpness=PRIOR_SHARPNESS)
    trial = try_out(Network(weights, labels), held_out)
    pair_sharpness = sharpen(trial.pairs, trial.right_pairs).sharpness
    sentences = Phrases(weights.vocabulary).find(trial.units)
    strangeness = Strangeness(weights.vocabulary)(sentences, softmax(np.log(trial.pairs), pair_sharpness))
    return replace(
        weights,
        pair_sharpness=pair_sharpness,
        next_sharpness=sharpen(trial.following, trial.right_following).sharpness,
        uncertain_above=max(_limit(strangeness, UNCERTAIN_SHARE), MIN_UNCERTAIN),
        nonsense_above=max(_limit(strangeness, NONSENSE_SHARE), MIN_NONSENSE),
    )


def sharpen(probabilities: Floats, right: Ints) -> Fit:
    """Temperature scaling by Newton's method. With few units, the prior prevails."""
    scores = np.log(probabilities[right != UNLABELLED])
    if not len(scores):
        return Fit(PRIOR_SHARPNESS, 0.0, 0.0)
    cells = np.arange(len(scores)), right[right != UNLABELLED]
    sharpness = 1.0
    for _ in range(4):
        weighted = softmax(scores.copy(), sharpness) * scores
        expected = weighted.sum(1)
        slope = (expected - scores[cells]).sum() + PRIOR_UNITS * (sharpness - PRIOR_SHARPNESS)
        curvature = np.vdot(weighted, scores) - expected @ expected + PRIOR_UNITS
        sharpness -= float(np.clip(slope / curvature, -sharpness / 3, sharpness / 3))
    accuracy = float((scores.argmax(1) == cells[1]).mean())
    return Fit(sharpness, -float(np.log(softmax(scores, sharpness)[cells]).mean()), accuracy)


def _limit(strangeness: Floats, share: float) -> float:
    """The value that about `share` of new units will pass. With too few units to tell, it errs on the lenient side."""
    ascending = np.sort(strangeness[strangeness < LENIENT])
    if len(ascending) * share < 0.25:
        return LENIENT
    return float(ascending[min(ceil((len(ascending) + 1) * (1 - share)), len(ascending)) - 1])
