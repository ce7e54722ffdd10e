"""Temperature scaling, for one model's scores or for a weighted sum of several."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dialog_module.arrays import Floats, Ints
from dialog_module.neural.ops import softmax

PRIOR_UNITS = 20
MIN_SCALE = 0.02
_ROUNDS, _SETTLED = 12, 0.002


class Fit(NamedTuple):
    """The inverse temperature of each model, and the mean cross-entropy and the accuracy that they give together."""

    scales: list[float]
    loss: float
    accuracy: float


def calibrate(scores: Sequence[Floats], targets: Ints, prior: Sequence[float]) -> Fit:
    """By Newton's method. Negative targets are left out, and with few others the `prior` scales prevail."""
    if not (known := targets >= 0).any():
        return Fit(list(prior), 0.0, 0.0)
    stacked = np.stack([own[known] for own in scores])
    rows, right, scales = np.arange(known.sum()), targets[known], np.array(prior)
    for _ in range(_ROUNDS):
        p = softmax(np.tensordot(scales.astype(stacked.dtype), stacked, 1))
        weighted = p * stacked
        expected = weighted.sum(2, dtype=float)
        slope = (expected - stacked[:, rows, right]).sum(1) + PRIOR_UNITS * (scales - prior)
        curvature = np.vecdot(weighted[:, None], stacked).sum(2, dtype=float) - expected @ expected.T
        step = np.linalg.solve(curvature + PRIOR_UNITS * np.eye(len(scales)), slope)
        if np.abs(step).max() < _SETTLED:
            break
        scales = np.maximum(scales - step / max(1, 3 * np.abs(step).max() / scales.max()), MIN_SCALE)
    return Fit(scales.tolist(), -float(np.log(p[rows, right]).mean(dtype=float)), float((p.argmax(1) == right).mean()))
