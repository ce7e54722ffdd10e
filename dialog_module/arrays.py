"""The array types that stages hand to each other, and the few operations on rows that they all need."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool]

T = TypeVar("T")

DECIMALS = 4
_STEPS = 10.0**DECIMALS
_FLOAT = np.dtype(np.float32)


def stack(rows: Sequence[bytes]) -> Floats:
    """The read-only float32 matrix whose rows these are. Sessions keep rows as bytes: small, immutable and storable."""
    return np.ndarray((len(rows), len(rows[0]) // 4), _FLOAT, b"".join(rows))


def unstack(matrix: Floats) -> list[bytes]:
    data, size = matrix.astype(_FLOAT, copy=False).tobytes(), matrix.shape[1] * 4
    return [data[start : start + size] for start in range(0, len(data), size)]


def rounded(probability: float) -> float:
    """To DECIMALS places, in a third of the time that `round` takes for them."""
    return round(probability * _STEPS) / _STEPS


def top(probabilities: Floats, n: int, names: Sequence[tuple[str, ...]], make: Callable[..., T]) -> list[list[T]]:
    """For each row, `make(*name, p)` of its `n` likeliest columns. Ties go to the first column.

    >>> top(np.array([[0.25, 0.5, 0.25], [0, 1 / 3, 2 / 3]]), 2, [("a",), ("b",), ("c",)], "{} {}".format)
    [['b 0.5', 'a 0.25'], ['c 0.6667', 'b 0.3333']]
    """
    left = probabilities.copy()
    cells: Any = left.data  # one cell is reached sooner through this than through the array
    ranked: list[list[T]] = [[] for _ in range(len(left))]
    for _ in range(min(n, len(names))):
        for row, column in enumerate(left.argmax(1).tolist()):
            ranked[row].append(make(*names[column], round(cells[row, column] * _STEPS) / _STEPS))
            cells[row, column] = -1
    return ranked


def quantiser(bits: int) -> Callable[[Floats], Floats]:
    """Rounds small float32 values to multiples of 2**-bits. Sums of their products are exact, in any order.

    >>> quantiser(2)(np.array([0.3, -0.7], np.float32)).tolist()
    [0.25, -0.75]
    """
    large = np.array(1.5 * 2.0 ** (23 - bits), np.float32)  # beside it, float32 has no room for finer bits

    def quantise(values: Floats) -> Floats:
        snapped: Floats = values + large
        snapped -= large
        return snapped

    return quantise
