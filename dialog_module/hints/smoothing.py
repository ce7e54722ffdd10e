"""Estimates trigram models: a general one by modified Kneser-Ney, and one adapted to each act or topic.

An act's model gives its discounted mass partly to its own shorter histories, which know the act, and mostly to the
general model's full history, which has seen far more text.
"""

from collections.abc import Sequence

import numpy as np

from dialog_module.arrays import Floats
from dialog_module.hints.trigrams import START, LanguageModel, Mask, Ngrams, Order, sums

MIN_OWN_WEIGHT = 0.25
PRIOR_COUNT = 2.0  # how many observations the general model counts for after each history
SHARED_NGRAMS = 100_000  # of those that an act never had, its model lists only about this many, the commonest


def general_model(ngrams: Ngrams, counts: Sequence[Floats]) -> LanguageModel:
    unigrams, *longer = ngrams.continuations(counts)
    uniform = np.full(len(unigrams), 1 / (len(unigrams) - 1))
    uniform[START] = 0
    p = [_interpolate(ngrams.orders[0], unigrams, uniform, 0)]
    for order, seen in zip(ngrams.orders[1:], longer, strict=True):
        p.append(_interpolate(order, seen, p[-1][order.suffix], 0))
    return LanguageModel(ngrams, p, [np.ones(len(row), bool) for row in p])


def min_shared_count(counts: Sequence[Floats]) -> float:
    """How often an n-gram must occur overall to be listed in every act's model."""
    ranked = np.sort(np.concatenate(counts[1:]))
    return float(ranked[-SHARED_NGRAMS]) + 1 if len(ranked) >= SHARED_NGRAMS else 0


def adapted_model(
    general: LanguageModel, counts: Sequence[Floats], size: float, shared: Sequence[Mask]
) -> LanguageModel:
    """`counts` are the act's own, `size` is its share of all words, and `shared` marks the other n-grams to list."""
    ngrams = general.ngrams
    weight = max(MIN_OWN_WEIGHT, size)  # an act that is most of the corpus has little to gain from the rest
    p: list[Floats] = []
    for order, seen, broad in zip(ngrams.orders, ngrams.continuations(counts), general.p, strict=True):
        if p:
            p.append(_interpolate(order, seen, weight * p[-1][order.suffix] + (1 - weight) * broad, PRIOR_COUNT))
        else:
            p.append((_interpolate(order, seen, broad, PRIOR_COUNT) + broad) / 2)
    return LanguageModel(ngrams, p, [(own > 0) | common for own, common in zip(counts, shared, strict=True)])


def _interpolate(order: Order, counts: Floats, lower: Floats, prior_count: float) -> Floats:
    """Discount the counts, and share what that frees after each history as `lower` does."""
    seen = np.flatnonzero(counts)
    history, times = order.history[seen], counts[seen]
    histories = int(order.history[-1]) + 1
    kept = (times - _discounts(times)) / (sums(history, times, histories) + prior_count)[history]
    p: Floats = (1 - sums(history, kept, histories))[order.history] * lower
    p[seen] += kept
    return p


def _discounts(times: Floats) -> Floats:
    """Chen and Goodman's three discounts. A few imagined n-grams and the bounds keep them sane on tiny corpora."""
    level = np.minimum(times, 5).astype(np.intp)
    n = np.bincount(level, minlength=6)[1:5] + np.array([2, 1, 0.7, 0.5])
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
    each: Floats = np.clip(discounts, 0.1 * k, 0.95 * k)[np.minimum(level, 3) - 1]
    return each
