"""Measures over scored units, each with a 95% interval from resampling whole dialogues.

Units of one dialogue are not independent, so it is dialogues that are drawn. Every measure is a function of sums over
units; so each dialogue is summed once, and time grows with the corpus and not faster.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from dialog_module.arrays import Floats, Ints

RESAMPLES = 1000
CALIBRATION_BINS = 10
_MAX_BLOCKS = 2000


class Figure(Struct, frozen=True):
    """A fraction between 0 and 1, and its interval. One dialogue gives no interval."""

    value: float
    low: float | None = None
    high: float | None = None


class Measures:
    """`dialogues` numbers, from 0, the dialogue of each unit. Every method takes one value for each unit."""

    def __init__(self, dialogues: Sequence[int]) -> None:
        _, numbers = np.unique(dialogues, return_inverse=True)
        # Beyond a few thousand, dialogues are drawn in blocks, which gives the same interval in bounded memory.
        self._blocks = numbers % _MAX_BLOCKS
        count = int(self._blocks.max()) + 1
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        self._draws = np.vstack([np.ones(count), draws])

    def share(self, hits: ArrayLike) -> Figure:
        """
        >>> Measures([0, 0, 1, 1]).share([True, True, True, False])
        Figure(value=0.75, low=0.5, high=1.0)
        """
        return self.ratio(hits, 1)

    def ratio(self, above: ArrayLike, below: ArrayLike) -> Figure:
        """One sum over another. Where nothing is counted below, it is 0."""
        sums, totals = self._sums(above)[:, 0], self._sums(below)[:, 0]
        return self._figure(np.divide(sums, totals, out=np.zeros_like(sums), where=totals != 0))

    def f1(self, matched: ArrayLike, true: ArrayLike, found: ArrayLike) -> Figure:
        return self.ratio(np.multiply(2, matched), np.add(true, found))

    def macro_f1(self, true: Sequence[str], found: Sequence[str]) -> Figure:
        """The mean F1 of the labels that are true or found at least once."""
        names, numbers = np.unique([*true, *found], return_inverse=True)
        truths, finds = numbers.reshape(2, -1)
        both = self._sums(1, truths, len(names)) + self._sums(1, finds, len(names))
        scores = 2 * self._sums(truths == finds, truths, len(names)) / both.clip(1)
        return self._figure(scores.sum(1) / (both > 0).sum(1))

    def calibration_error(self, confidences: ArrayLike, hits: ArrayLike) -> Figure:
        """The expected gap between confidence and accuracy, over bins of equal width."""
        gaps = self._sums(np.subtract(confidences, hits), calibration_bins(confidences), CALIBRATION_BINS)
        return self._figure(abs(gaps).sum(1) / self._sums(1)[:, 0])

    def _sums(self, values: ArrayLike, columns: ArrayLike = 0, width: int = 1) -> Floats:
        """The sum of the values in each column: first over the corpus, then over each resampled corpus."""
        values, blocks, columns = np.broadcast_arrays(np.asarray(values, float), self._blocks, columns)
        sums: Floats = self._draws @ csr_array((values, (blocks, columns)), (self._draws.shape[1], width))
        return sums

    def _figure(self, values: Floats) -> Figure:
        interval = np.quantile(values[1:], (0.025, 0.975)).tolist() if self._draws.shape[1] > 1 else []
        return Figure(*(round(float(value), 4) for value in (values[0], *interval)))


def calibration_bins(confidences: ArrayLike) -> Ints:
    bins: Ints = (np.asarray(confidences, float) * CALIBRATION_BINS).clip(0, CALIBRATION_BINS - 1).astype(int)
    return bins
