"""The operations of a forward pass. Each pass is written once, and runs on `NUMPY` or, to learn, on `AUTOGRAD`."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dialog_module.arrays import Floats, quantiser
from dialog_module.neural.parameters import BITS

# In a batch of one the calls cost more than the arithmetic, and arrays are quicker than Python numbers.
ZERO, HALF, _FLOOR = (np.array(value, np.float32) for value in (0, 0.5, -50))


class Ops(NamedTuple):
    """`part` takes a slice, `take` takes rows, and segments begin at the given rows. Each has a row of zeros."""

    dot: Callable[[Floats, Floats], Floats]
    part: Callable[[Floats, Any], Floats]
    take: Callable[[Floats, Any], Floats]
    concatenate: Callable[[Any, int], Floats]
    segment_sum: Callable[[Floats, Any], Floats]
    segment_max: Callable[[Floats, Any], Floats]
    relu: Callable[[Floats], Floats]
    tanh: Callable[[Floats], Floats]
    clip: Callable[[Floats, Floats], Floats]
    quantise: Callable[[Floats], Floats]


NUMPY = Ops(
    np.ndarray.dot,
    operator.getitem,
    lambda matrix, rows: matrix.take(rows, 0),
    np.concatenate,
    np.add.reduceat,
    # As integers, floats of 0 and more keep their order and are compared in half the time.
    lambda matrix, starts: np.maximum.reduceat(matrix.view(np.int32), starts).view(np.float32),
    partial(np.maximum, ZERO),
    np.tanh,
    lambda values, limit: np.minimum(np.maximum(values, -limit), limit),
    quantiser(BITS),
)


def softmax(scores: Floats, inverse_temperature: float = 1.0) -> Floats:
    """Scores are floored far below the best, so that no probability is zero or subnormal."""
    scores = scores - np.maximum.reduce(scores, 1, keepdims=True)
    scores *= inverse_temperature
    return normalised(np.exp(np.maximum(scores, _FLOOR, out=scores), out=scores))


def normalised(weights: Floats) -> Floats:
    weights /= np.add.reduce(weights, 1, keepdims=True)
    return weights
