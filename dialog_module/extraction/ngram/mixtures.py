"""The probabilities of words under each act, or under each concept: equations 5 and 7, with 10 and 11 for speakers."""

import numpy as np

from dialog_module.arrays import Floats, Ints
from dialog_module.extraction.ngram.table import SparseRows, Table
from dialog_module.extraction.ngram.weights import LabelCounts, NgramWeights, Settings, context

_DISCOUNT = 0.75
_UNSEEN_LABEL = 0.5
_HISTORY_PRIOR_COUNT = 5


def membership(settings: Settings, labels: tuple[str, ...], parts: tuple[str, ...]) -> Floats:
    """1 where a label (row) has a part (column)."""
    index = {part: column for column, part in enumerate(parts)}
    try:
        cells = [(row, index[part]) for row, label in enumerate(labels) for part in settings.members(label)]
    except KeyError as part:
        raise ValueError(f"the n-gram model has no counts for {part}") from None
    return Table(np.array(cells).reshape(-1, 2), np.ones(len(cells))).dense([0, 1], len(labels), len(parts))


def _normalised(counts: Floats) -> Floats:
    rows: Floats = counts / counts.sum(-1, keepdims=True)
    return rows


def _pooled(by_role: Floats) -> Floats:
    """Role 0 stands for a speaker of unknown role, and so gets everybody's counts."""
    by_role[0] = by_role.sum(0)
    return by_role


class Mixtures:
    """Words are given as three arrays: the speaker's role, the previous word (-1 for none) and the word itself."""

    def __init__(self, weights: NgramWeights, counts: LabelCounts) -> None:
        settings = weights.settings
        roles, words, labels, parts = map(len, (weights.roles, weights.vocabulary, counts.labels, counts.parts))
        counts.words.check(roles, words, words, parts)
        counts.shares.check(labels, parts)
        counts.units.check(roles, context(labels, False), labels)
        self._k = settings.speaker_weight
        members = membership(settings, counts.labels, counts.parts)
        self._shares = _normalised(members * (counts.shares.dense([0, 1], labels, parts) + 1)).T

        unigrams = _pooled(counts.words.dense([0, 2, 3], roles, words, parts))
        outcomes = max(1, words - (not settings.bigrams))  # only bigram models predict a unit's edge
        totals = unigrams.sum(1, keepdims=True) + settings.smoothing * outcomes
        self._unigrams = (unigrams + settings.smoothing) / totals
        self._bigrams = Bigrams(counts.words, words, parts) if settings.bigrams else None

        priors = _normalised(_pooled(counts.units.dense([0, 2], roles, labels)) + _UNSEEN_LABEL)
        self._priors = self._k * priors + (1 - self._k) * priors[0]
        _, contexts, label = counts.units.cells.T
        self._history = SparseRows(contexts, label, counts.units.counts, labels) if settings.history else None

    def words(self, roles: Ints, previous: Ints, words: Ints) -> Floats:
        """P(word | label), one row for each word."""
        own, general = self._by_part(roles, previous, words), self._by_part(0 * roles, previous, words)
        return (self._k * own + (1 - self._k) * general) @ self._shares

    def prior(self, roles: Ints, contexts: Ints) -> Floats:
        """P(label), or with a history prior P(label | previous label), one row for each unit."""
        priors: Floats = self._priors[roles]
        if self._history is None:
            return priors
        return _normalised(self._history[contexts] + _HISTORY_PRIOR_COUNT * priors)

    def _by_part(self, roles: Ints, previous: Ints, words: Ints) -> Floats:
        unigrams: Floats = self._unigrams[roles, words]
        return self._bigrams.back_off(roles, previous, words, unigrams) if self._bigrams else unigrams


class Bigrams:
    """P(word | previous word, part). Each count gives up a fixed discount, which goes to the unigram model."""

    def __init__(self, table: Table, words: int, parts: int) -> None:
        own = table.cells[:, 0] > 0
        roles, previous, word, part = np.vstack([table.cells * [0, 1, 1, 1], table.cells[own]]).astype(np.int64).T
        self._words = words
        keys = self._context(roles, previous) * words + word
        self._kept = kept = SparseRows(keys, part, np.hstack([table.counts, table.counts[own]]), parts)
        discounts = _DISCOUNT * np.minimum(kept.values, 1)
        self._totals = SparseRows(kept.keys // words, kept.columns, kept.values, parts)
        self._discounted = SparseRows(kept.keys // words, kept.columns, discounts, parts)
        kept.values = kept.values - discounts

    def _context(self, roles: Ints, previous: Ints) -> Ints:
        return roles * (self._words + 1) + previous + 1

    def back_off(self, roles: Ints, previous: Ints, words: Ints, unigrams: Floats) -> Floats:
        # The 1 leaves an unseen context, or one seen only in fractions, to the unigram model.
        contexts = self._context(roles, previous)
        kept = self._kept[contexts * self._words + words]
        return (kept + (self._discounted[contexts] + 1) * unigrams) / (self._totals[contexts] + 1)
