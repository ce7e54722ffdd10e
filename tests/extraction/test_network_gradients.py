"""Backpropagation against central differences, in float64 and without rounding to the grid."""

import numpy as np
import pytest
from scipy.special import log_softmax

from dialog_module.extraction.network import layers as forward
from dialog_module.extraction.network.gradients import NEXT_WEIGHT, Batch, Dropout, backpropagate, unroll
from dialog_module.extraction.network.layers import Layers, Traits
from dialog_module.extraction.network.phrases import Phrases
from dialog_module.extraction.network.vocabulary import choose_vocabulary
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation

WIDTH, READING, STATE, LANES = 4, 5, 3, 2
LABELS = Labels(("a", "a+b", "b"), (("a", ""), ("a", "x"), ("a+b", "x+y"), ("b", "y")), ("one", "two"))
UNITS = [
    Observation("", ["p", "q", "r"], 0),
    Observation("", [], 1, act="a", concept="x"),
    Observation("", ["p"], 1, True, ((["p"], 0.6), (["q", "r", "p"], 0.4))),
    Observation("", ["r", "p"], spotted=True),
    Observation("", ["q"], 0, act="b"),
    Observation("", ["q", "q", "p", "r"], 1),
]


def test_every_gradient_agrees_with_central_differences(monkeypatch):
    monkeypatch.setattr(forward, "BITS", 60)
    random, traits = np.random.default_rng(0), Traits(LABELS)
    layers = Layers(*(random.normal(0, 0.4, shape) for shape in forward.shapes(WIDTH, READING, STATE, traits, LABELS)))
    sentences = Phrases(choose_vocabulary(UNITS)).find(UNITS)
    continues = np.array([[1.0], [0], [1], [1], [0], [1]])
    batch = Batch(UNITS, sentences, np.array([0, 1, -1, 3, 3, 2]), np.array([2, 0, 1, -1, 0, 1]), continues)
    vectors, state = random.normal(size=(len(sentences.words), WIDTH)), random.normal(size=(LANES, STATE))
    kept = Dropout(*(random.choice([0, 1.25, 1.25], (6, width)) for width in (len(layers.hear), READING, STATE)))

    def cross_entropy(scores, right):
        return -sum(row[column] for row, column in zip(log_softmax(scores, 1), right, strict=True) if column >= 0)

    def loss():
        trace = unroll(layers, traits, vectors, batch, state, kept)
        pairs, following = (
            cross_entropy(trace.pair_scores, batch.pairs),
            cross_entropy(trace.next_scores, batch.following),
        )
        return pairs + NEXT_WEIGHT * following

    def slope(weights, place):
        weights[place] += 1e-6
        above = loss()
        weights[place] -= 2e-6
        below = loss()
        weights[place] += 1e-6
        return (above - below) / 2e-6

    trace = unroll(layers, traits, vectors, batch, state, kept)
    d_layers, d_vectors = backpropagate(layers, traits, batch, LANES, kept, trace)
    for weights, gradient in zip((*layers, vectors), (*d_layers, d_vectors), strict=True):
        assert gradient.any()
        assert gradient.ravel() == pytest.approx(
            [slope(weights, place) for place in np.ndindex(weights.shape)], abs=1e-6
        )
