"""Trains any network: Adam for its dense layers, Adagrad for the rows of its table, and a running mean of both.

Rows start at zero and move in proportion to the evidence for them, so a rare phrase stays close to its parent.
The same seed gives the same weights.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from autograd import grad
from scipy.sparse import csr_array

from dialog_module.arrays import Floats
from dialog_module.neural.parameters import Layers

ROW_INERTIA = 30.0  # until a row's squared gradients outweigh this, its steps are plain descent
ADAPTING = 0.3  # the share of its usual rates at which a trained network goes on
STEPS_BETWEEN_MEANS = 10
_MEAN_SHARE, _SQUARE_SHARE, _EPSILON = 0.1, 0.001, 1e-3
_FLOOR = 1e-15  # keeps the moments of unused weights from decaying into subnormal numbers, which are slow


def random_layer(rng: np.random.Generator, rows: int, columns: int, gain: float = 0.7) -> Floats:
    return rng.standard_normal((rows, columns), np.float32) * np.float32(gain * rows**-0.5)


def dropout(rng: np.random.Generator, chance: float, *shape: int) -> Floats:
    kept = np.frombuffer(rng.bytes(int(np.prod(shape))), np.uint8).reshape(shape) >= round(chance * 256)
    factors: Floats = kept * np.float32(1 / (1 - chance))
    return factors


class Trainer:
    """Weights decay towards zero, or if they are `anchored` towards where they began."""

    def __init__(self, table: Floats, layers: Layers, rate: float, row_rate: float, anchored: bool = False) -> None:
        self._table, self._layers = table.copy(), {name: layer.astype(np.float32) for name, layer in layers.items()}
        self._rates = rate, row_rate
        self._anchors = layers if anchored else {}
        self._row_power = np.full(len(table), ROW_INERTIA, np.float32)
        self._moments = {name: np.zeros((2, *layer.shape), np.float32) for name, layer in layers.items()}
        self._means = [weights.copy() for weights in (self._table, *self._layers.values())]
        self._steps = 0

    def step(self, loss: Callable[[Layers, Floats], Any], factors: Sequence[csr_array], decay: float) -> None:
        """Lower `loss(layers, vectors)`, where the vectors are the product of the sparse `factors` and the table."""
        compact, used = [], None
        for factor in factors:
            rows = factor if used is None else factor[used]
            used = np.flatnonzero(np.bincount(rows.indices, minlength=1))
            compact.append(rows[:, used])
        assert used is not None
        vectors = self._table.take(used, 0)
        for factor in reversed(compact):
            vectors = factor @ vectors
        of_layers, of_rows = grad(lambda both: loss(dict(both[0].items()), both[1]))((self._layers, vectors))
        for factor in compact:
            of_rows = factor.T @ of_rows
        self._row_power[used] += np.einsum("ij,ij->i", of_rows, of_rows) / of_rows.shape[1]
        self._table[used] -= of_rows * (self._rates[1] / np.sqrt(self._row_power[used, None]))
        self._steps += 1
        self._adam(of_layers, decay)
        if self._steps % STEPS_BETWEEN_MEANS == 0:
            for mean, present in zip(self._means, (self._table, *self._layers.values()), strict=True):
                mean += 3 / (self._steps // STEPS_BETWEEN_MEANS + 2) * (present - mean)

    def averaged(self) -> tuple[Floats, Layers]:
        """The table and the layers, as a mean that favours the recent steps."""
        table, *layers = (mean.copy() for mean in self._means)
        return table, dict(zip(self._layers, layers, strict=True))

    def _adam(self, gradients: Layers, decay: float) -> None:
        """Kingma and Ba (2015). The squares have a plain mean at first, so there is no bias to correct."""
        rate, square_share = self._rates[0], max(_SQUARE_SHARE, 1 / self._steps)
        for name, layer in self._layers.items():
            (mean, square), gradient = self._moments[name], gradients[name] + _FLOOR
            mean += _MEAN_SHARE * (gradient - mean)
            square += square_share * (gradient * gradient - square)
            layer -= rate * (mean / (np.sqrt(square) + _EPSILON) + decay * (layer - self._anchors.get(name, 0)))
