"""Chooses a vocabulary, and composes each word's vector while it is learned.

A word's vector is its own row, its subwords' rows and a projection of its pretrained vector. Hiding the first, or the
first and the last, teaches a network to read the words that its corpus lacks.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from dialog_module.arrays import Bools, Floats, Ints
from dialog_module.neural.autodiff import AUTOGRAD, sparse_dot
from dialog_module.neural.parameters import Layers, Parameters
from dialog_module.neural.vocabulary import EMPTY, END, PAD, RESERVED, UNKNOWN, Vocabulary, as_ids, subwords

MAX_WORDS, MAX_BIGRAMS, MAX_TRIGRAMS, MAX_SUBWORDS = 16_000, 24_000, 16_000, 8_000
FEW_WORDS = 20_000  # in a corpus this small, even a bigram that occurs once is kept
SUBWORD_SHARE = 0.5


@cache
def pretrained_vectors() -> tuple[dict[str, int], Floats]:
    """English words and their rows, of about unit length. The last row is zero."""
    with np.load(Path(__file__).with_name("word_vectors.npz")) as stored:
        words, vectors = stored["words"].tobytes().decode().split(), stored["vectors"] * stored["scale"]
    return {word: row for row, word in enumerate(words)}, np.vstack([vectors, np.zeros_like(vectors[:1])])


def choose_vocabulary(
    sentences: Sequence[list[str]],
    more: Sequence[str] = (),
    aliases: dict[str, tuple[str, ...]] | None = None,
    negators: Sequence[str] = (),
    pretrained: bool = False,
    base: Vocabulary = EMPTY,
) -> Vocabulary:
    """All that `base` has, and the commonest of the rest. `more` words occur only in augmented text.

    The caps bound a model's size, whatever the corpus.
    """
    counts = Counter(chain.from_iterable(sentences))
    commonest = dict.fromkeys([*negators, *(word for word, _ in counts.most_common()), *more])
    seen = tuple(dict.fromkeys([*base.words[: base.seen], *islice(commonest, MAX_WORDS)]))
    words = tuple(dict.fromkeys([*seen, *base.words, *(pretrained_vectors()[0] if pretrained else ())]))
    pieces = Counter(chain.from_iterable(map(subwords, seen[len(RESERVED) :])))
    vocabulary = Vocabulary(
        words, len(seen), base.bigrams, base.trigrams,
        tuple(dict.fromkeys([*base.subwords, *(piece for piece, _ in pieces.most_common(MAX_SUBWORDS))])),
        base.aliases | (aliases or {}), tuple(sorted({*base.negators, *negators})), pretrained or base.pretrained,
    )  # fmt: skip
    ids = [row if row < len(seen) else UNKNOWN for row in vocabulary.encode(map(vocabulary.respell, sentences)).ids]
    bigrams = _commonest(ids, base.bigrams, MAX_BIGRAMS, 1 + (counts.total() > FEW_WORDS), None)
    trigrams = _commonest(ids, base.trigrams, MAX_TRIGRAMS, 3, set(map(tuple, bigrams.tolist())))
    return replace(vocabulary, bigrams=bigrams, trigrams=trigrams)


def _commonest(ids: list[int], known: Ints, most: int, times: int, parents: set[tuple[int, ...]] | None) -> Ints:
    length = known.shape[1]
    counts = Counter(zip(*(islice(ids, start, None) for start in range(length)), strict=False))
    usable = (
        phrase
        for phrase, count in counts.most_common()
        if count >= times
        and PAD not in phrase[1:]
        and UNKNOWN not in phrase
        and (parents is None or phrase[1:] in parents)
    )
    return as_ids(dict.fromkeys([*map(tuple, known.tolist()), *islice(usable, most)]), length)


def sparse_rows(columns: Sequence[Collection[int]], width: int) -> sparse.csr_array:
    """A matrix with a 1 for each of the columns that are listed for a row."""
    flat = np.fromiter(chain.from_iterable(columns), np.int32)
    ends = np.cumsum([0, *map(len, columns)])
    return sparse.csr_array((np.ones(len(flat), np.float32), flat, ends), (len(columns), width))


class WordFeatures:
    """Each word's subwords and pretrained vector."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        ordinary = vocabulary.words[len(RESERVED) :]
        self.spelling = sparse_rows([()] * len(RESERVED) + [*map(vocabulary.spell, ordinary)], len(vocabulary.subwords))
        self.pretrained: Floats = np.zeros((len(vocabulary.words), 0), np.float32)
        if vocabulary.pretrained:
            rows, vectors = pretrained_vectors()
            self.pretrained = vectors[[rows.get(word, -1) for word in vocabulary.words]]


class Pretrained(NamedTuple):
    """The pretrained vectors of a batch's distinct words, and how much of which each token has."""

    vectors: Floats
    at_tokens: sparse.csr_array

    def through(self, layers: Layers) -> Floats:
        projected: Floats = sparse_dot(AUTOGRAD.dot(self.vectors, layers["pretrained"]), self.at_tokens)
        return projected


class WordComposer:
    """Builds a `Trainer`'s inputs and turns its result into `Parameters`. `start` is a table to go on from."""

    def __init__(self, features: WordFeatures, width: int, phrases: bool = False, start: Floats | None = None) -> None:
        self._features, self._size, self._phrases = features, features.vocabulary.size(phrases), phrases
        self._spelling = features.spelling * np.float32(SUBWORD_SHARE)
        self._composition = sparse.block_diag([sparse.eye_array(self._size, dtype="f"), self._spelling], "csr")
        self._start = np.zeros((self._composition.shape[1], width), np.float32) if start is None else start
        self.table = self._start.copy()
        self.table[self._size :] = 0  # a word's row already holds what its subwords added
        self.layers = {"pretrained": np.zeros((features.pretrained.shape[1], width), np.float32)}

    def inputs(
        self, rows: Ints, weights: Floats, unseen: Bools, unknown: Bools
    ) -> tuple[list[sparse.csr_array], Pretrained]:
        """The trainer's factors, and the tokens' pretrained vectors.

        `rows` and `weights` have a column for each token's word, and one for each longer phrase. An `unseen` word loses
        its own row, and an `unknown` one its pretrained vector too.
        """
        ids = rows[:, 0]
        weights = weights * (ids > (PAD if self._phrases else END))[:, None] + (ids == UNKNOWN)[:, None] * (rows == 0)
        hidden = (unseen | unknown | (ids >= self._features.vocabulary.seen)) & (ids >= len(RESERVED))
        columns = np.column_stack([self._size + ids, np.where(hidden, UNKNOWN, ids), rows[:, 1:]])
        values = np.column_stack([weights[:, 0], weights]).astype(np.float32)
        values[:, 2:] *= np.diff(rows) > 0
        ends = np.arange(0, columns.size + 1, columns.shape[1])
        chosen = sparse.csr_array((values.ravel(), columns.ravel(), ends), (len(ids), self._composition.shape[0]))
        chosen.eliminate_zeros()
        distinct, which = np.unique(ids, return_inverse=True)
        at_tokens = sparse.csr_array((values[:, 0] * ~unknown, which, np.arange(len(ids) + 1)))
        return [chosen, self._composition], Pretrained(self._features.pretrained[distinct], at_tokens)

    def export(self, table: Floats, layers: Layers, step: float | None = None) -> Parameters:
        vocabulary, spelled = self._features.vocabulary, table[self._size :]
        words = table[: len(vocabulary.words)]
        words[vocabulary.seen :] += table[UNKNOWN] - self._start[UNKNOWN]
        words += self._spelling @ spelled + self._features.pretrained @ layers.pop("pretrained")
        spelled *= SUBWORD_SHARE
        spelled += self._start[self._size :]
        return Parameters.of(table, layers, step)
