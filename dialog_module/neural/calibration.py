"""Temperature scaling, for one model's scores or for a weighted sum of several."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dialog_module.arrays import Floats, Ints
from dialog_module.neural.ops import softmax

PRIOR_UNITS = 20
MIN_SCALE = 0.02
_ROUNDS = 8


class Fit(NamedTuple):
    """The inverse temperature of each model, and the mean cross-entropy and the accuracy that they give together."""

    scales: list[float]
    loss: float
    accuracy: float


def calibrate(scores: Sequence[Floats], targets: Ints, prior: Sequence[float]) -> Fit:
    """By Newton's method. Negative targets are left out, and with few others the `prior` scales prevail."""
    if not (known := targets >= 0).any():
        return Fit(list(prior), 0.0, 0.0)
    stacked = np.stack([own[known] for own in scores], 2)
    right, scales = (np.arange(len(stacked)), targets[known]), np.array(prior)
    for _ in range(_ROUNDS):
        weighted = softmax(stacked @ scales.astype(stacked.dtype))[:, :, None] * stacked
        expected = weighted.sum(1, dtype=float)
        slope = (expected - stacked[right]).sum(0) + PRIOR_UNITS * (scales - prior)
        curvature = np.matmul(weighted.mT, stacked).sum(0, dtype=float) - expected.T @ expected
        step = np.linalg.solve(curvature + PRIOR_UNITS * np.eye(len(scales)), slope)
        scales = np.maximum(scales - step / max(1, 3 * np.abs(step).max() / scales.max()), MIN_SCALE)
    p = softmax(stacked @ scales)
    return Fit(scales.tolist(), -float(np.log(p[right]).mean()), float((p.argmax(1) == right[1]).mean()))
