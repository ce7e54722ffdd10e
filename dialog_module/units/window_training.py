"""What training any window classifier takes: a vocabulary, batches, word dropout and the backward pass.

While it learns, a word's vector is its own embedding plus that of its spelling. Hiding words now and then teaches
the classifier to read spelling and context, which is all that it will have of a word it never saw.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dialog_module.arrays import Floats, Ints, quantise
from dialog_module.units.optimiser import Adam
from dialog_module.units.windows import BLANK, OFFSETS, REACH, Vocabulary, WindowWeights, spellings

MAX_WORDS = 15_000
WORDS_FOR_A_SPELLING = 8
DISGUISE = 0.5  # a hidden word often gets another ending too, or its own would give it away
RATE, EPSILON, DECAY = 0.01, 1e-4, 0.1
EMBEDDING_BITS = 5
WEIGHT_BITS = 7
_UNKNOWN = -1  # the last row: what a hidden or unknown word has in place of its own embedding


class Batch(NamedTuple):
    """Some of the units, laid out as `Vocabulary.encode` would. `places` index the whole corpus."""

    units: Ints
    places: Ints
    starts: Ints


class Embedded(NamedTuple):
    """A batch's `vectors`: each is the sum of two rows of the embeddings, its `parts`, times what dropout `kept`."""

    parts: Ints
    kept: Floats
    vectors: Floats


def random_weights(rng: np.random.Generator, rows: int, columns: int, scale: float) -> Floats:
    return rng.standard_normal((rows, columns), np.float32) * np.float32(scale)


def optimiser(parameters: list[Floats], steps: int) -> Adam:
    return Adam(parameters, RATE, steps, EPSILON, DECAY)


def stored(weights: Floats, bits: int) -> Floats:
    return quantise(weights, bits).astype(np.float16)


def summed(rows: Ints, values: Floats, size: int) -> Floats:
    """Add each of `values` to the `rows` that are listed for it, in a matrix of `size` rows."""
    ends = np.arange(len(rows) + 1) * rows.shape[1]
    ones = np.ones(rows.size, values.dtype)
    total: Floats = sparse.csc_array((ones, rows.ravel() % size, ends), (size, len(rows))) @ values
    return total


def softmax_error(scores: Floats, targets: Ints) -> tuple[float, Floats]:
    """The mean cross-entropy and its gradient."""
    error: Floats = np.exp(scores - scores.max(1, keepdims=True))
    error /= error.sum(1, keepdims=True)
    right, count = (np.arange(len(targets)), targets), max(len(targets), 1)
    loss = -float(np.log(error[right] + 1e-30).sum()) / count
    error[right] -= 1
    return loss, error / count


class WindowLearner:
    """A corpus of units as rows of embeddings, and the weights that are being fitted to it."""

    def __init__(
        self, units: Sequence[list[str]], shape: tuple[int, int, int], least: int, rng: np.random.Generator
    ) -> None:
        """`shape` is the width of the embeddings, the hidden layer and the output. Words need `least` uses."""
        counts = Counter(chain.from_iterable(units))
        kinds = Counter(chain.from_iterable(map(spellings, counts)))
        classes = tuple(name for name, count in kinds.items() if count >= WORDS_FOR_A_SPELLING or name in ("", "0"))
        words = tuple(word for word, count in counts.most_common(MAX_WORDS) if count >= least)
        self._first_word = 1 + len(classes)
        vocabulary = Vocabulary(classes, words)
        self.rows, self.starts = vocabulary.encode(units)
        self._lengths = np.diff(self.starts, append=len(self.rows))
        self._spelling = np.array([*range(self._first_word), *map(vocabulary.spelling, words)])
        self._is_ending = np.array([False, *("0" not in name for name in classes)])
        self.counts = np.bincount(self.rows, minlength=len(self._spelling))

        width, size, outputs = shape
        self.weights = WindowWeights(
            classes,
            words,
            random_weights(rng, len(self._spelling) + 1, width, 0.1),
            random_weights(rng, len(OFFSETS) * width, size, (len(OFFSETS) * width) ** -0.5),
            np.zeros(size, np.float32),
            random_weights(rng, size, outputs, size**-0.5),
            np.zeros(outputs, np.float32),
        )
        self.weights.embeddings[BLANK] = 0

    @property
    def parameters(self) -> list[Floats]:
        w = self.weights
        return [w.embeddings, w.hidden, w.hidden_bias, w.output, w.output_bias]

    def batches(self, order: Ints, count: int) -> Iterator[Batch]:
        for units in np.array_split(order, min(count, len(order))):
            lengths = self._lengths[units]
            starts = lengths.cumsum() - lengths
            places = np.arange(lengths.sum()) + np.repeat(self.starts[units] - starts, lengths)
            yield Batch(units, np.concatenate([np.arange(REACH), places]), starts + REACH)

    def embed(self, batch: Batch, hiding: Floats, dropout: float, rng: np.random.Generator) -> Embedded:
        """`hiding` is each word's chance of being hidden, and `dropout` that of each number in its vector."""
        rows = self.rows[batch.places]
        unknown = (rows < self._first_word) | (rng.random(len(rows)) < hiding)
        own, spelling = np.where(unknown & (rows != BLANK), _UNKNOWN, rows), self._spelling[rows]
        (disguised,) = (unknown & self._is_ending[spelling] & (rng.random(len(rows)) < DISGUISE)).nonzero()
        spelling[disguised] = rng.choice(self._is_ending.nonzero()[0], len(disguised))
        vectors = self.weights.embeddings.take(own, 0) + self.weights.embeddings.take(spelling, 0)
        kept = (rng.random(vectors.shape, np.float32) >= dropout) / np.float32(1 - dropout)
        return Embedded(np.stack([own, spelling], 1), kept, vectors * kept)

    def hidden_error(self, hidden: Floats, error: Floats) -> Floats:
        back: Floats = error @ self.weights.output.T
        back *= hidden > 0
        return back

    def gradients(
        self, words: Embedded, places: Ints, layers: tuple[Floats, Floats], errors: tuple[Floats, Floats, Floats]
    ) -> list[Floats]:
        """One for each of `parameters`. `errors` are those of the words' vectors, the hidden layer and the scores."""
        (windows, hidden), (of_vectors, of_hidden, of_scores) = layers, errors
        of_windows = (of_hidden @ self.weights.hidden.T).reshape(-1, of_vectors.shape[1])
        of_vectors = of_vectors + summed((places[:, None] + OFFSETS).reshape(-1, 1), of_windows, len(of_vectors))
        of_table = summed(words.parts, of_vectors * words.kept, len(self.weights.embeddings))
        of_table[BLANK] = 0
        return [of_table, windows.T @ of_hidden, of_hidden.sum(0), hidden.T @ of_scores, of_scores.sum(0)]

    def export(self) -> WindowWeights:
        w = self.weights
        own = w.embeddings[:-1].copy()
        own[1 : self._first_word] = w.embeddings[_UNKNOWN]
        embeddings = stored(own + w.embeddings[self._spelling], EMBEDDING_BITS)
        return WindowWeights(w.spellings, w.words, embeddings, *(stored(p, WEIGHT_BITS) for p in self.parameters[1:]))
