"""The trained network as an extractor. A session's state is one row of the recurrent layer.

A unit that is stranger than nearly all held-out units is uncertain. One that is stranger still is nonsense: its
probabilities are flattened, and the state, and with it the next act, stay as they were.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Floats, Ints, stack, unstack
from dialog_module.extraction.extractor import Extraction, pairs_allowed
from dialog_module.extraction.network import layers as forward
from dialog_module.extraction.network.layers import Layers, Traits
from dialog_module.extraction.network.phrases import (
    LONGEST,
    RESERVED,
    SPELT_LETTERS,
    Phrases,
    Sentences,
    Vocabulary,
    spell,
)
from dialog_module.extraction.network.strangeness import LENIENT, Strangeness
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation

CACHED = 4096


class NetworkWeights(Struct, frozen=True):
    """`rows` times `row_scale` is what each word and phrase adds to its parent's vector, and then each spelling's.

    `layers` count steps of the grid. The sharpnesses calibrate probabilities, and the limits apply to strangeness.
    """

    vocabulary: Vocabulary
    rows: Ints
    row_scale: float
    layers: tuple[Ints, ...]
    pair_sharpness: float = 1.0
    next_sharpness: float = 1.0
    uncertain_above: float = LENIENT
    nonsense_above: float = LENIENT


class Network:
    def __init__(self, weights: NetworkWeights, labels: Labels) -> None:
        self._labels = labels
        self._traits = Traits(labels)
        _check_vocabulary(weights.vocabulary)
        _check_numbers(weights, self._traits, labels)
        self._weights = weights
        self._layers = Layers(*(layer.astype(np.float32) / 2**forward.BITS for layer in weights.layers))
        self._phrases = Phrases(weights.vocabulary)
        self._strangeness = Strangeness(weights.vocabulary)
        self._vectors = _vectors(weights)
        self._spellings = {run: row for row, run in enumerate(weights.vocabulary.spellings, weights.vocabulary.size)}
        self._guess = lru_cache(CACHED)(self._from_spelling)
        self._allowed = lru_cache(CACHED // 4)(self._allowed_by)
        self.start = bytes(4 * len(self._layers.recall))

    def extract(self, states: Sequence[bytes], units: Sequence[Observation]) -> Extraction:
        layers, weights = self._layers, self._weights
        if not units:
            return Extraction(np.empty((0, len(layers.pair_bias))), [], np.empty((0, len(layers.next_bias))), [])
        sentences = self._phrases.find(units)
        pooled = forward.pool(self._look_up(sentences), sentences, units)
        given = [row for row, unit in enumerate(units) if unit.act is not None or unit.concept is not None]
        told = forward.gate_input(layers, self._traits.given(units) if given else None)
        before = stack(states)
        reading, _, after = forward.step(layers, pooled.dot(layers.hear), told, before)
        pairs = forward.softmax(forward.pair_scores(layers, self._traits, pooled, reading), weights.pair_sharpness)
        strangeness = self._strangeness(sentences, pairs)
        if given:
            left = pairs[given] * stack([self._allowed(units[row].act, units[row].concept) for row in given])
            pairs[given] = forward.normalised(left)
            strangeness[given] = -np.inf
        uncertain = (strangeness > weights.uncertain_above).tolist()
        if any(uncertain):
            nonsense = strangeness > weights.nonsense_above
            after[nonsense] = before[nonsense]
            pairs[nonsense] = forward.normalised(np.sqrt(pairs[nonsense]))
        following = forward.softmax(forward.next_scores(layers, after), weights.next_sharpness)
        return Extraction(pairs, uncertain, following, unstack(after))

    def _look_up(self, sentences: Sentences) -> Floats:
        rows = sentences.rows[-1]
        vectors = self._vectors.take(rows, 0)
        if unknown := (rows == 0).nonzero()[0].tolist():
            vectors[unknown] = stack([self._guess(sentences.words[at][:SPELT_LETTERS]) for at in unknown])
        return vectors

    def _from_spelling(self, word: str) -> bytes:
        rows = [self._spellings[run] for run in spell(word) if run in self._spellings]
        vector: Floats = self._vectors.take(rows, 0).sum(0)
        return vector.tobytes()

    def _allowed_by(self, act: str | None, concept: str | None) -> bytes:
        return pairs_allowed(self._labels, Observation("", [], act=act, concept=concept)).tobytes()


def _vectors(weights: NetworkWeights) -> Floats:
    """Add its parent's vector to each phrase's row, so that a word costs one look-up."""
    vectors = weights.rows * np.float32(weights.row_scale)
    first = word_count = len(weights.vocabulary.words)
    for keys in weights.vocabulary.keys:
        vectors[first : first + len(keys)] += vectors.take(keys // word_count, 0)
        first += len(keys)
    return vectors


def _check_vocabulary(vocabulary: Vocabulary) -> None:
    words = vocabulary.words
    ordinary = {*words[len(RESERVED) :], *chain.from_iterable(vocabulary.joined.values())}
    if words[: len(RESERVED)] != RESERVED or not ordinary.isdisjoint(RESERVED) or len(set(words)) < len(words):
        raise ValueError("the network's words are malformed")
    if [(keys.ndim, keys.dtype) for keys in vocabulary.keys] != [(1, np.dtype(np.int64))] * (LONGEST - 1):
        raise ValueError("the network's phrases are malformed")
    if vocabulary.size > 1 << 16:
        raise ValueError("the network has too many words and phrases")
    if not all(((keys >= 0) & (keys < vocabulary.size * len(words))).all() for keys in vocabulary.keys):
        raise ValueError("the network's phrases do not fit its words")


def _check_numbers(weights: NetworkWeights, traits: Traits, labels: Labels) -> None:
    arrays = [weights.rows, *weights.layers]
    if [array.ndim for array in arrays[:3]] != [2, 2, 2] or any(a.dtype.char not in "bh" or not a.size for a in arrays):
        raise ValueError("the network's layers are malformed")
    (_, width), (_, reading), (state, _) = (array.shape for array in arrays[:3])
    rows = weights.vocabulary.size + len(weights.vocabulary.spellings)
    if [array.shape for array in arrays] != [(rows, width), *forward.shapes(width, reading, state, traits, labels)]:
        raise ValueError("the network's weights do not fit its vocabulary and labels")
    scales = weights.row_scale, weights.pair_sharpness, weights.next_sharpness
    if not all(0 < scale < 100 for scale in (*scales, weights.uncertain_above, weights.nonsense_above)):
        raise ValueError("the network's scales are out of range")
