"""The gradients that are given to autograd, against finite differences."""

import numpy as np
import pytest
from autograd import grad
from scipy import sparse

from dialog_module.neural.autodiff import AUTOGRAD, cross_entropy, logistic_loss, sparse_dot

RNG = np.random.default_rng(0)
X = RNG.permutation(np.linspace(-2, 2, 24, dtype=np.float32)).reshape(6, 4)
OTHER = RNG.standard_normal((4, 6), np.float32)
STARTS = np.array([1, 4])
WITH_ZEROS = np.array([[1], [1], [1], [0], [1], [0]], np.float32)

FUNCTIONS = {
    "dot, left": lambda x: AUTOGRAD.dot(x, OTHER),
    "dot, right": lambda x: AUTOGRAD.dot(OTHER, x),
    "parts": lambda x: AUTOGRAD.part(x, np.s_[:3, 1:]) * AUTOGRAD.part(x, np.s_[2:5, :3]),
    "take": lambda x: AUTOGRAD.take(x, np.array([[0, 1], [1, 5]])),
    "segment sum": lambda x: AUTOGRAD.segment_sum(x, STARTS),
    "segment max": lambda x: AUTOGRAD.segment_max(x * WITH_ZEROS + np.float32(0), STARTS),
    "relu": AUTOGRAD.relu,
    "tanh": AUTOGRAD.tanh,
    "sparse dot": lambda x: sparse_dot(x, sparse.csr_array(OTHER)),
    "cross-entropy": lambda x: cross_entropy(x, np.array([0, 3, -1, 2, 2, -1])),
    "logistic loss": lambda x: logistic_loss(x, np.array([0, 1, -1, 1])),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_gradient_is_the_slope(name):
    weights = np.random.default_rng(1).standard_normal(np.shape(FUNCTIONS[name](X)), np.float32)

    def total(x):
        return (FUNCTIONS[name](x) * weights).sum()

    steps = np.eye(X.size, dtype=np.float32).reshape(-1, *X.shape) * np.float32(0.01)
    slopes = [(total(X + step) - total(X - step)) / 0.02 for step in steps]
    assert grad(total)(X).ravel() == pytest.approx(slopes, abs=0.005)


def test_a_clipped_value_is_pulled_back_but_not_pushed_further():
    beyond, limit = np.array([[3, -3, 0.5]], np.float32), np.ones(3, np.float32)
    assert grad(lambda x: AUTOGRAD.clip(x, limit).sum())(beyond).tolist() == [[1, 0, 1]]
