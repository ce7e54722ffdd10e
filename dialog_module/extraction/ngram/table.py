"""Sparse counts, as the n-gram models of words and of acts store them."""

from typing import Self

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Floats, Ints

MAX_CELLS = 1 << 27


class Table(Struct, frozen=True):
    """`cells` has one row of indices for each count. Counts may be fractions."""

    cells: Ints
    counts: Floats

    @classmethod
    def tally(cls, cells: Ints, counts: Floats) -> Self:
        """The table in which equal cells are added up.

        >>> Table.tally(np.array([[1, 0], [0, 2], [1, 0]]), np.ones(3)).counts
        array([1., 2.], dtype=float32)
        """
        keys = np.ravel_multi_index(tuple(cells.T), tuple(cells.max(0, initial=0) + 1))
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        return cls(cells[first].astype(np.int32), np.bincount(group, counts).astype(np.float32))

    def plus(self, other: "Table", weight: float) -> Self:
        return self.tally(np.vstack([self.cells, other.cells]), np.hstack([self.counts, weight * other.counts]))

    def check(self, *shape: int) -> None:
        """Raise ValueError unless these are finite counts within `shape`."""
        if self.counts.ndim != 1 or self.cells.shape != (len(self.counts), len(shape)) or self.cells.dtype.kind != "i":
            raise ValueError("a table of counts has the wrong shape")
        if not (((self.cells >= 0) & (self.cells < shape)).all() and ((self.counts >= 0) & (self.counts < 1e15)).all()):
            raise ValueError("a table of counts has an entry out of range")

    def dense(self, axes: list[int], *shape: int) -> Floats:
        """The counts along `axes`, summed over the others."""
        size = np.prod(shape, dtype=float)
        if size > MAX_CELLS:
            raise ValueError(f"an n-gram table would have more than {MAX_CELLS:,} cells")
        keys = np.ravel_multi_index(tuple(self.cells[:, axes].T), shape)
        return np.bincount(keys, self.counts, int(size)).astype(float, copy=False).reshape(shape)


def ranges(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Every index in the given ranges, after the number of the range that it is in.

    >>> ranges(np.array([5, 0]), np.array([2, 1]))
    (array([0, 0, 1]), array([5, 6, 0]))
    """
    groups = np.repeat(np.arange(len(starts)), lengths)
    return groups, np.arange(len(groups)) + (starts - np.cumsum(lengths) + lengths)[groups]


class SparseRows:
    """A matrix of `width` columns, with rows known by integer keys. Values at the same place add up."""

    def __init__(self, keys: Ints, columns: Ints, values: Floats, width: int) -> None:
        places, group = np.unique(keys.astype(np.int64) * width + columns, return_inverse=True)
        self.keys, self.columns = np.divmod(places, width)
        self.values: Floats = np.bincount(group, values).astype(float, copy=False)
        self._width = width

    def __getitem__(self, keys: Ints) -> Floats:
        """These rows in full; an unknown key gives zeros."""
        starts = self.keys.searchsorted(keys)
        groups, places = ranges(starts, self.keys.searchsorted(keys, "right") - starts)
        rows = np.zeros((len(keys), self._width))
        rows[groups, self.columns[places]] = self.values[places]
        return rows
