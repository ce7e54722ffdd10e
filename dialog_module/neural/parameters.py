"""A network's stored weights, and its embedding table at run time.

Weights and activations lie on a binary grid, so sums are exact in any order and no result depends on its batch.
"""

from functools import lru_cache

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Floats, Ints, stack
from dialog_module.neural.vocabulary import UNKNOWN, Tokens, Vocabulary

BITS = 8
CACHED_WORDS = 4096
MAX_CACHED_LETTERS = 64

Layers = dict[str, Floats]


class Parameters(Struct, frozen=True):
    """`table` counts steps of `scale`, which has an entry for each column. `layers` count steps of the grid.

    A phrase's row is what it adds to its parent's vector.
    """

    table: Ints
    scale: Floats
    layers: dict[str, Ints]

    def __post_init__(self) -> None:
        if any(array.dtype.kind != "i" for array in (self.table, *self.layers.values())):
            raise ValueError("a network's weights are not whole numbers")
        if self.table.shape[1:] != self.scale.shape or not ((self.scale > 0) & (self.scale < 1e3)).all():
            raise ValueError("a network's scales are out of range")

    @classmethod
    def of(cls, table: Floats, layers: Layers, step: float | None = None) -> "Parameters":
        """Without a `step`, each column of the table is rounded to seven bits."""
        scale = np.full(table.shape[1], step) if step else np.abs(table).max(0, initial=2**-BITS) / 63
        steps = {name: _whole(layer.astype(np.float32) * 2**BITS) for name, layer in layers.items()}
        return cls(_whole(table / scale), scale.astype(np.float32), steps)

    def rows(self) -> Floats:
        return np.multiply(self.table, self.scale, dtype=np.float32)

    def dense(self, dimensions: int = 1) -> Layers:
        """With two `dimensions` a bias is a row, which NumPy adds to a lone unit in half the time."""
        return {name: np.array(layer, np.float32, ndmin=dimensions) / 2**BITS for name, layer in self.layers.items()}


def _whole(values: Floats) -> Ints:
    return np.rint(values).astype(np.min_scalar_type(-2 - int(np.abs(values).max(initial=0))))


class Embedding:
    """Gives each token its vector with one look-up."""

    def __init__(self, vocabulary: Vocabulary, parameters: Parameters, phrases: bool = False) -> None:
        self._vocabulary, self._size = vocabulary, vocabulary.size(phrases)
        self._vectors = vectors = parameters.rows()
        if len(vectors) != self._size + len(vocabulary.subwords):
            raise ValueError("a network's table does not fit its vocabulary")
        if phrases:
            first, middle = len(vocabulary.words), len(vocabulary.words) + len(vocabulary.bigrams)
            vectors[first:middle] += vectors[vocabulary.bigrams[:, 1]]
            vectors[middle : self._size] += vectors[vocabulary.shorter[middle:]]
        self._cached = lru_cache(CACHED_WORDS)(self._from_subwords)

    def __call__(self, tokens: Tokens, rows: Ints) -> Floats:
        vectors = self._vectors.take(rows, 0)
        if UNKNOWN in tokens.ids:
            places = (rows == UNKNOWN).nonzero()[0].tolist()
            vectors[places] = stack([self._cached(tokens.words[at][:MAX_CACHED_LETTERS]) for at in places])
        return vectors

    def _from_subwords(self, word: str) -> bytes:
        vector: Floats = np.add.reduce(self._vectors[self._size :].take(self._vocabulary.spell(word), 0))
        vector += self._vectors[UNKNOWN]
        return vector.tobytes()


def reindexed(table: Floats, old: Vocabulary, new: Vocabulary, phrases: bool = False) -> Floats:
    """The same table for a larger vocabulary, in which every sentence has the vectors that it had."""
    spelled, zero = table[old.size(phrases) :], len(table)
    rows = [old.ids.get(word, UNKNOWN) for word in new.words]
    if phrases:
        bigrams, trigrams = (np.array(old.phrases(np.take(rows, own).flat), int) for own in (new.bigrams, new.trigrams))
        for found, first in (old.shorter[bigrams[1::2]], len(old.words)), (trigrams[2::3], len(old.longer)):
            rows += np.where(found >= first, found, zero).tolist()
    rows += [old.size(phrases) + old.subword_ids[s] if s in old.subword_ids else zero for s in new.subwords]
    wider = np.vstack([table, np.zeros_like(table[:1])])[rows]
    for row, word in enumerate(new.words):
        if word not in old.ids:
            wider[row] += spelled[old.spell(word)].sum(0)
    return wider
