"""The operations and losses for `autograd`. Its own gradients of products, slices and maxima are too slow."""

from collections.abc import Callable
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd.extend import SparseObject, defvjp, primitive, vspace
from autograd.tracer import getval
from scipy.sparse import csc_array
from scipy.special import expit

from dialog_module.arrays import Floats, Ints
from dialog_module.neural.ops import NUMPY, Ops, softmax

UNLABELLED = -1  # a target that costs nothing


def _differentiable(forward: Callable[..., Any], backward: Callable[..., Any]) -> Any:
    """`backward(gradient, result, *arguments)` is the gradient for the first argument."""
    wrapped = primitive(lambda *arguments: forward(*arguments))
    defvjp(wrapped, lambda *seen: lambda gradient: backward(gradient, *seen))
    return wrapped


def _into_part(gradient: Floats, _: Floats, whole: Floats, index: Any) -> Any:
    def add(total: Floats) -> Floats:
        total[index] += gradient
        return total

    return SparseObject(vspace(whole), add)


def _into_rows(gradient: Floats, _: Floats, matrix: Floats, rows: Ints) -> Any:
    ones = np.ones(rows.size, gradient.dtype)
    scatter = csc_array((ones, rows.ravel(), np.arange(rows.size + 1)), (len(matrix), rows.size))
    return scatter @ gradient.reshape(rows.size, matrix.shape[1])


def _spread(values: Floats, matrix: Floats, starts: Ints) -> Floats:
    """Each segment's row, for every row of the segment. The rows before the first segment get zeros."""
    return np.concatenate([np.zeros_like(values[:1]), values]).repeat(np.diff(starts, prepend=0, append=len(matrix)), 0)


def cross_entropy(scores: Floats, targets: Ints) -> Any:
    errors, right = softmax(getval(scores)), (np.arange(len(targets)), targets)
    loss = -np.log(errors[right])[targets != UNLABELLED].sum()
    errors[right] -= 1
    errors[targets == UNLABELLED] = 0
    return _with_gradient(scores, loss, errors)


def logistic_loss(scores: Floats, targets: Ints) -> Any:
    odds, known = getval(scores), targets != UNLABELLED
    loss = ((np.logaddexp(0, odds) - odds * targets) * known).sum()
    return _with_gradient(scores, loss, ((expit(odds) - targets) * known).astype(odds.dtype))


_with_gradient = _differentiable(lambda _, loss, __: loss, lambda g, *seen: np.float32(g) * seen[-1])
sparse_dot = _differentiable(lambda dense, sparse: sparse @ dense, lambda g, _, __, sparse: sparse.T @ g)
_dot = primitive(NUMPY.dot)
defvjp(_dot, lambda _, a, b: lambda g: g.dot(b.T), lambda _, a, b: lambda g: a.T.dot(g))

AUTOGRAD = Ops(
    _dot,
    _differentiable(NUMPY.part, _into_part),
    _differentiable(NUMPY.take, _into_rows),
    anp.concatenate,
    _differentiable(NUMPY.segment_sum, lambda g, _, x, starts: _spread(g, x, starts)),
    _differentiable(
        NUMPY.segment_max, lambda g, y, x, starts: _spread(g * (y > 0), x, starts) * (_spread(y, x, starts) == x)
    ),
    _differentiable(NUMPY.relu, lambda g, y, _: g * (y > 0)),
    _differentiable(NUMPY.tanh, lambda g, y, _: g * (1 - y * y)),
    # A value beyond its limit may still be pulled back.
    _differentiable(NUMPY.clip, lambda g, y, x, _: g * ((x - y) * g >= 0)),
    lambda values: values,
)
