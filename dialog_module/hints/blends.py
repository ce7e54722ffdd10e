"""Chooses a few mixtures of acts, so that one of them is close to whatever is predicted.

The candidates are the distributions of the next act after each pair of acts. They are clustered as by k-means, with
cross-entropy as the distance.
"""

import numpy as np

from dialog_module.arrays import Floats

BLENDS = 12
_ROUNDS = 10
_SEEDS = 300  # the commonest distributions, from which a blend may start
_MIN_GAIN = 0.005  # nats a unit; a blend that gains less is not worth loading


def choose_blends(rows: Floats, weights: Floats) -> Floats:
    """Up to BLENDS mixtures for these distributions, whose `weights` sum to one. Each starts where it gains most."""
    blends: Floats = (weights @ rows)[None]
    seeds = rows[np.argsort(-weights, kind="stable")[:_SEEDS]]
    by_seed = rows @ np.log(seeds).T
    while len(blends) < BLENDS:
        fit = (rows @ np.log(blends).T).max(1)
        seed = seeds[(weights @ np.maximum(by_seed, fit[:, None])).argmax()]
        grown = _k_means(np.vstack([blends, seed]), rows, weights)
        if weights @ ((rows @ np.log(grown).T).max(1) - fit) < _MIN_GAIN:
            break
        blends = grown
    return blends


def _k_means(blends: Floats, rows: Floats, weights: Floats) -> Floats:
    for _ in range(_ROUNDS):
        nearest = (rows @ np.log(blends).T).argmax(1)
        members = (nearest == np.unique(nearest)[:, None]) * weights
        blends = members @ rows / members.sum(1, keepdims=True)
    return blends
