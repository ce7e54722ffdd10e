"""Reithinger's interpolated trigram: P(s | s1, s2) = q1 f(s) + q2 f(s | s1) + q3 f(s | s1, s2).

Two more terms have the same contexts together with their speakers' roles. A term whose context never occurred is left
out and the other weights grow in proportion, so for speakers of unknown role this is the paper's formula.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Floats, Ints
from dialog_module.extraction.ngram.table import SparseRows, Table
from dialog_module.units.labels import MAX_ROLES

# A token is one unit of a history, its act and role as one number. Token 0 stands before the dialogue.
ROLES = MAX_ROLES + 1
START = 0
NO_TOKEN = -1  # as the earlier token, it leaves the bigram terms
TERMS = 5
_FLOOR = 1e-5
_EM_ROUNDS = 50


class TrigramWeights(Struct, frozen=True):
    """`counts` is by (earlier token, last token, next act), and `q` holds the weight of each term."""

    counts: Table
    q: tuple[float, ...]


def token_of(act: int, role: int) -> int:
    return (act + 1) * ROLES + role + 1


def act_of(token: int) -> int:
    return token // ROLES - 1


def role_of(token: int) -> int:
    return token % ROLES - 1


def _contexts(earlier: Ints, last: Ints, acts: int) -> list[Ints]:
    """For each term, a number for each context; -1 where the term needs a role and there is none."""
    earlier, last, size = earlier.astype(np.int64), last.astype(np.int64), token_of(acts, -1)
    by_role = [np.where(last % ROLES > 0, context, -1) for context in (last, earlier * size + last)]
    return [0 * last, last // ROLES, earlier // ROLES * size + last // ROLES, *by_role]


class Trigram:
    def __init__(self, weights: TrigramWeights, acts: int) -> None:
        weights.counts.check(token_of(acts, -1), token_of(acts, -1), acts)
        if len(weights.q) != TERMS or not all(0 <= q <= 1 for q in weights.q):
            raise ValueError(f"a trigram needs {TERMS} weights between 0 and 1")
        earlier, last, next_acts = weights.counts.cells.T
        self._acts, self._q, self._counts = acts, weights.q, weights.counts
        self._terms = [
            SparseRows(context, next_acts, weights.counts.counts * (context >= 0), acts)
            for context in _contexts(earlier, last, acts)
        ]

    def probs(self, earlier: int, last: int) -> Floats:
        """The probability of each act after these two tokens. None is quite zero."""
        probs: Floats = np.full(self._acts, _FLOOR / self._acts)
        contexts = _contexts(np.array([earlier]), np.array([last]), self._acts)
        for q, term, context in zip(self._q, self._terms, contexts, strict=True):
            counts = term[context][0]
            if total := counts.sum():
                probs += q * counts / total
        probs /= probs.sum()
        return probs

    def support(self, earlier: int, last: int) -> tuple[float, float]:
        """How often the last act, and the two acts together, were followed by another in training."""
        contexts = _contexts(np.array([earlier]), np.array([last]), self._acts)
        return float(self._terms[1][contexts[1]].sum()), float(self._terms[2][contexts[2]].sum())

    def bigrams(self) -> Floats:
        """How often each act (column) followed each other (row), whoever spoke. The last row is a dialogue's start."""
        _, last, next_acts = self._counts.cells.T
        counts = np.zeros((self._acts + 1,) * 2)
        np.add.at(counts, (last // ROLES - 1, next_acts), self._counts.counts)
        return counts

    def distributions(self) -> tuple[Floats, Floats]:
        """The prediction after each context of the corpus, and how common that context is."""
        contexts = Table.tally(self._counts.cells[:, :2], self._counts.counts)
        if not len(contexts.counts):
            return self.probs(START, START)[None], np.ones(1)
        rows = [self.probs(earlier, last) for earlier, last in contexts.cells.tolist()]
        return np.array(rows), contexts.counts / contexts.counts.sum(dtype=float)


def fit_trigram(trigrams: Iterable[Sequence[int]], acts: int) -> TrigramWeights:
    """Count (earlier token, last token, next act), and estimate the weights by deleted interpolation.

    Each occurrence in turn is deleted from the counts and predicted by the rest; the weights make that most likely.
    """
    cells = np.array(list(trigrams), np.int64).reshape(-1, 3)
    tallied = Table.tally(cells, np.ones(len(cells)))
    earlier, last, next_acts = tallied.cells.T
    seen, frequencies = np.zeros((2, TERMS, len(next_acts)))
    for term, context in enumerate(_contexts(earlier, last, acts)):
        others = _totals(context, tallied.counts) - 1
        seen[term] = (others > 0) & (context >= 0)
        frequencies[term] = seen[term] * (_totals(context * acts + next_acts, tallied.counts) - 1) / others.clip(1)
    usable = frequencies.any(0)
    seen, frequencies, counts = seen[:, usable], frequencies[:, usable], tallied.counts[usable]
    q = np.full(TERMS, 1 / TERMS)
    for _ in range(_EM_ROUNDS):  # EM, with one imagined success for each term so that a tiny corpus silences none
        explained = q * (frequencies @ (counts / (q @ frequencies))) + 1
        q = explained / (seen @ (counts / (q @ seen)) + TERMS)
        q /= q.sum()
    return TrigramWeights(tallied, tuple(q.tolist()))


def _totals(keys: Ints, counts: Floats) -> Floats:
    _, group = np.unique(keys, return_inverse=True)
    return np.bincount(group, counts)[group].astype(float)
