"""Fits the wide path. The problem is convex, so a few examples give what a tuned linear classifier would."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import fmin_l_bfgs_b

from dialog_module.arrays import Floats, Ints
from dialog_module.extraction.network.inputs import LENGTH_MARKS, MARKS, lay_out
from dialog_module.extraction.network.linear import dense_features
from dialog_module.neural.encoder import Encoder
from dialog_module.neural.ops import softmax
from dialog_module.neural.parameters import Parameters
from dialog_module.neural.vocabulary import PAD
from dialog_module.neural.word_training import WordFeatures, sparse_rows
from dialog_module.units.unit import Observation

# How much each kind of feature weighs, beside a word or a phrase.
SUBWORD, PRETRAINED, LENGTH, SPEAKER, ENCODER = 0.9, 2.5, 0.1, 0.3, 2.0
ITERATIONS = 40


class LinearProblem:
    """`of_pairs` says which factors each pair has."""

    def __init__(
        self,
        features: WordFeatures,
        units: Sequence[Observation],
        pairs: Ints,
        of_pairs: Floats,
        encoder: Encoder | None,
    ) -> None:
        vocabulary, sentences = features.vocabulary, lay_out(features.vocabulary, units)
        self._pairs, self._of_pairs, size = pairs, of_pairs, vocabulary.size(phrases=True)
        ids = sentences.tokens.ids
        found = zip(ids, vocabulary.shorter[sentences.rows].tolist(), sentences.rows.tolist(), strict=True)
        at_tokens = sparse_rows([set(rows) - {PAD} for rows in found], size)
        counts = _sums(sentences.starts, len(ids)) @ at_tokens
        self._spelling = sparse.vstack(
            [
                features.spelling,
                sparse.csr_array((size - len(vocabulary.words), features.spelling.shape[1]), dtype="f"),
            ],
            "csr",
        )
        both = sparse.hstack([counts, counts @ self._spelling], "csr")
        used = np.bincount(both.indices, minlength=both.shape[1])
        idf = (np.log((1 + both.shape[0]) / (1 + used)) + 1).astype(np.float32)
        self._idf = idf * (used > 0) * np.repeat(np.array([1, SUBWORD], "f"), [size, len(idf) - size])
        self._pretrained = features.pretrained * idf[: len(vocabulary.words), None] * np.float32(PRETRAINED)
        self._squares = self._fold(self._idf[:, None] ** 2, (self._pretrained**2).sum(1, keepdims=True))
        scaled = sparse.diags_array((counts @ self._squares[:size, 0] + 1) ** -0.5)
        if sentences.shares is not None and sentences.firsts is not None:
            scaled = _sums(sentences.firsts, len(sentences.shares)) @ (scaled * sentences.shares)
        self._used = used.nonzero()[0]
        self._sparse = (scaled @ both * self._idf).tocsr()[:, self._used]
        dense = dense_features(sentences, units, encoder)
        widths = LENGTH_MARKS, MARKS - LENGTH_MARKS, dense.shape[1] - MARKS
        self._emphasis = np.repeat(np.array([LENGTH, SPEAKER, ENCODER], "f"), widths)
        self._dense = np.hstack(
            [scaled @ counts[:, : len(vocabulary.words)] @ self._pretrained, dense * self._emphasis]
        )
        self._weights = np.zeros((len(self._used) + self._dense.shape[1]) * len(of_pairs))

    def solve(self, penalty: float) -> Parameters:
        """With this weight on the squared weights, going on from the last solution."""
        self._weights = fmin_l_bfgs_b(self._loss, self._weights, args=(penalty,), m=4, factr=1e12, maxiter=ITERATIONS)[
            0
        ]
        of_used, of_pretrained, of_dense = np.split(
            self._weights.reshape(-1, len(self._of_pairs)), np.cumsum([len(self._used), self._pretrained.shape[1]])
        )
        table = np.zeros((len(self._idf), len(self._of_pairs)), np.float32)
        table[self._used] = of_used * self._idf[self._used, None]
        table = np.hstack([self._fold(table, self._pretrained @ of_pretrained), self._squares])
        dense = of_dense * self._emphasis[:, None]
        dense[LENGTH_MARKS] += self._rarity()  # that mark is always 1
        return Parameters.of(table, {"dense": dense})

    def _rarity(self) -> Floats:
        """The log-odds of a class with no factors against each factor. The network counts them already."""
        rest = (~self._of_pairs.any(0)).take(self._pairs).sum()
        uses = self._of_pairs.take(self._pairs, 1).sum(1)
        rarity: Floats = np.log(np.maximum(rest / np.maximum(uses, 1), 1)) * (uses > 0)
        return rarity

    def _fold(self, table: Floats, of_words: Floats) -> Floats:
        """Add to each word's row those of its subwords, and its own of `of_words`."""
        size = self._spelling.shape[0]
        table[:size] += self._spelling @ table[size:]
        table[: len(of_words)] += of_words
        return table

    def _loss(self, flat: Floats, penalty: float) -> tuple[float, Floats]:
        weights = flat.astype(np.float32).reshape(-1, len(self._of_pairs))
        scores = self._sparse @ weights[: len(self._used)] + self._dense @ weights[len(self._used) :]
        errors, right = softmax(scores @ self._of_pairs), (np.arange(len(scores)), self._pairs)
        loss = penalty * flat.dot(flat) / 2 - np.log(errors[right]).sum(dtype=float)
        errors[right] -= 1
        errors = errors @ self._of_pairs.T
        return loss, np.vstack([self._sparse.T @ errors, self._dense.T @ errors]).ravel() + penalty * flat


def _sums(starts: Ints, length: int) -> sparse.csr_array:
    """The matrix that adds up the rows from each start to the next."""
    places = np.arange(starts[0], length)
    return sparse.csr_array((np.ones(len(places), np.float32), places, np.append(starts, length) - starts[0]))
