"""Chooses a few mixtures of acts, so that one of them is close to whatever is predicted.

The candidates are the distributions of the next act after each pair of acts. They are clustered as by k-means, with
cross-entropy as the distance.
"""

import numpy as np

from dialog_module.arrays import Floats

BLENDS = 12
_ROUNDS = 10
_MIN_GAIN = 0.005  # nats a unit; a blend that gains less is not worth loading


def choose_blends(rows: Floats, weights: Floats) -> Floats:
    """Up to BLENDS mixtures for these distributions, whose `weights` sum to one. Each new one serves the worst off."""
    blends: Floats = (weights @ rows)[None]
    ideal = (rows * np.log(rows)).sum(1)
    while len(blends) < BLENDS:
        losses = weights * (ideal - (rows @ np.log(blends).T).max(1))
        grown = _settle(np.vstack([blends, rows[losses.argmax()]]), rows, weights)
        gain = losses.sum() - weights @ (ideal - (rows @ np.log(grown).T).max(1))
        if gain < _MIN_GAIN:
            break
        blends = grown
    return blends


def _settle(blends: Floats, rows: Floats, weights: Floats) -> Floats:
    for _ in range(_ROUNDS):
        nearest = (rows @ np.log(blends).T).argmax(1)
        members = (nearest == np.unique(nearest)[:, None]) * weights
        blends = members @ rows / members.sum(1, keepdims=True)
    return blends
