"""The array types that stages hand to each other, and the few operations on rows that they all need."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool]

DECIMALS = 4
_STEPS = np.float64(10**DECIMALS)


def stack(rows: Sequence[bytes]) -> Floats:
    """The read-only float32 matrix whose rows these are. Sessions keep rows as bytes: small, immutable and storable."""
    return np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), -1)


def unstack(matrix: Floats) -> list[bytes]:
    rows: list[bytes] = np.frombuffer(
        matrix.astype(np.float32, copy=False).tobytes(), f"V{matrix.shape[1] * 4}"
    ).tolist()
    return rows


def top(probabilities: Floats, n: int) -> tuple[list[int], list[float]]:
    """The columns of each row's `n` largest values, best first and row after row, and those values rounded.

    Ties go to the first column.

    >>> top(np.array([[0.25, 0.5, 0.25], [0, 1 / 3, 2 / 3]]), 2)
    ([1, 0, 2, 1], [0.5, 0.25, 0.6667, 0.3333])
    """
    count, width = probabilities.shape
    left = probabilities.copy()
    rows = np.arange(0, count * width, width)
    places = np.empty((count, n), np.intp)
    for rank in range(n):
        places[:, rank] = best = left.argmax(1) + rows
        left.put(best, -1)
    chosen = places.ravel()
    values = np.rint(probabilities.take(chosen) * _STEPS) / _STEPS
    return (chosen % width).tolist(), values.tolist()


def quantise(values: Floats, bits: int) -> Floats:
    """Round small values to multiples of 2**-bits. Sums of their products are exact, in whatever order they are added.

    >>> quantise(np.array([0.3, -0.7]), 2).tolist()
    [0.25, -0.75]
    """
    large = _too_large_for(bits, values.dtype)
    snapped: Floats = values + large
    snapped -= large
    return snapped


@cache
def _too_large_for(bits: int, kind: np.dtype[np.floating]) -> Floats:
    """A number beside which this type has no room for finer bits."""
    return np.array(1.5 * 2.0 ** (np.finfo(kind).nmant - bits), kind)
