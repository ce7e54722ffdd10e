"""Groups what behaves alike: acts into states, by what follows them, and states into phases, by who visits whom."""

import numpy as np
from scipy.special import gammaln

from dialog_module.arrays import Floats

_PRIOR = 2.0  # how many imagined units, spread as in the whole corpus, follow each state


def merge_alike(next_counts: Floats, limit: int) -> list[int]:
    """Merge rows of counts while one distribution explains two better than two do, and until at most `limit` are left.

    The measure is the Dirichlet-multinomial marginal likelihood, so a small corpus gets few states.
    Each row's group is named by its first row.

    >>> merge_alike(np.array([[9.0, 0], [0, 9], [8, 0]]), 3)
    [0, 1, 0]
    """
    counts = next_counts.astype(np.float64)
    prior = _PRIOR * (counts.sum(0) + 1) / (counts.sum() + counts.shape[1])
    totals = counts.sum(1)
    groups = np.arange(len(counts))

    def gains_with(row: int) -> Floats:
        seen = np.flatnonzero(counts[row])
        others, shared = np.nonzero(counts[:, seen])  # a column that either row lacks adds nothing
        columns = seen[shared]
        terms = _merge_gain(prior[columns], counts[row, columns], counts[others, columns])
        gains: Floats = np.bincount(others, terms, len(counts)) - _merge_gain(_PRIOR, totals[row], totals)
        gains[groups != np.arange(len(groups))] = gains[row] = -np.inf
        return gains.round(6)

    gains = np.array([gains_with(row) for row in range(len(counts))])
    for left in range(len(counts), 1, -1):
        kept, merged = sorted(divmod(int(gains.argmax()), len(gains)))
        if left <= limit and gains[kept, merged] <= 0:
            break
        counts[kept] += counts[merged]
        counts[merged] = 0
        totals[kept] += totals[merged]
        groups[groups == merged] = kept
        gains[merged] = gains[:, merged] = -np.inf
        gains[kept] = gains[:, kept] = gains_with(kept)
    return [int(group) for group in groups]


def _merge_gain(prior: Floats | float, one: Floats, other: Floats) -> Floats:
    gain: Floats = gammaln(prior + one + other) + gammaln(prior) - gammaln(prior + one) - gammaln(prior + other)
    return gain


def communities(visits: Floats) -> tuple[list[int], float]:
    """Greedily merge the nodes of a weighted graph while its modularity rises. Gives their groups and that modularity.

    >>> communities(np.array([[0.0, 5, 0, 0], [5, 0, 0, 0], [0, 0, 0, 5], [0, 0, 5, 0]]))
    ([0, 0, 2, 2], 0.5)
    """
    shares = (visits + visits.T) / (2 * visits.sum())
    surplus = shares - np.outer(shares.sum(1), shares.sum(1))
    groups = np.arange(len(visits))
    while (gains := np.triu(surplus, 1)).max() > 1e-12:
        kept, merged = divmod(int(gains.argmax()), len(gains))
        surplus[kept] += surplus[merged]
        surplus[:, kept] += surplus[:, merged]
        surplus[merged] = surplus[:, merged] = 0
        groups[groups == merged] = kept
    return [int(group) for group in groups], float(surplus.trace())
