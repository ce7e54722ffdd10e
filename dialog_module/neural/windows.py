"""Classifies a word by the words around it, with one hidden layer. The segmenter and the BIO tagger do so."""

import numpy as np

from dialog_module.arrays import Floats, Ints
from dialog_module.neural.ops import NUMPY, Ops
from dialog_module.neural.parameters import Layers, Parameters
from dialog_module.neural.vocabulary import MARGIN

OFFSETS = np.arange(-MARGIN, MARGIN + 1)
VECTOR_BITS = 5
_AT_ONCE = 256


def window_scores(ops: Ops, layers: Layers, vectors: Floats, places: Ints, context: Floats | None = None) -> Floats:
    """The scores of the tokens at `places`. `context` takes the place of the hidden layer's bias."""
    windows = ops.take(vectors, places[:, None] + OFFSETS).reshape((len(places), len(layers["hidden"])))
    hidden = ops.dot(windows, layers["hidden"]) + (layers["hidden_bias"] if context is None else context)
    return ops.dot(ops.relu(hidden), layers["output"]) + layers["output_bias"]


def classify(layers: Layers, vectors: Floats, places: Ints, context: Floats | None = None) -> Floats:
    """The same, a few windows at a time: small arrays stay in the cache and need no fresh memory."""
    if len(places) <= _AT_ONCE:
        return window_scores(NUMPY, layers, vectors, places, context)
    chunks = [slice(start, start + _AT_ONCE) for start in range(0, len(places), _AT_ONCE)]
    return np.concatenate(
        [classify(layers, vectors, places[c], None if context is None else context[c]) for c in chunks]
    )


def exact_layers(parameters: Parameters, classes: int) -> Layers:
    """The hidden layer's sums fit float32 and the output's fit float64, so they are the same in any batch."""
    layers = parameters.dense(2)
    layers["output"] = layers["output"].astype(np.float64)
    blank = np.zeros((len(OFFSETS), len(parameters.scale)), np.float32)
    if classify(layers, blank, np.array([MARGIN])).shape != (1, classes):
        raise ValueError("a window classifier's weights do not fit its labels")
    return layers
