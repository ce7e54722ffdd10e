"""Trains a window classifier on a corpus that is encoded once."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from dialog_module.arrays import Floats, Ints
from dialog_module.neural.parameters import Layers, Parameters
from dialog_module.neural.trainer import ADAPTING, Trainer, dropout, random_layer
from dialog_module.neural.vocabulary import MARGIN
from dialog_module.neural.windows import OFFSETS, VECTOR_BITS
from dialog_module.neural.word_training import WordComposer, WordFeatures

RATE, ROW_RATE, DECAY = 0.004, 0.15, 0.1


class SentenceBatch(NamedTuple):
    """Some of the sentences, laid out as `Vocabulary.encode` would. `places` index the whole corpus."""

    sentences: Ints
    places: Ints
    starts: Ints


def window_layers(rng: np.random.Generator, width: int, hidden: int, classes: int) -> Layers:
    return {
        "hidden": random_layer(rng, len(OFFSETS) * width, hidden, 1),
        "hidden_bias": np.full(hidden, 0.01, np.float32),
        "output": random_layer(rng, hidden, classes, 1),
        "output_bias": np.zeros(classes, np.float32),
    }


class WindowTrainer:
    """`start` is a trained table to go on from, with `layers`."""

    def __init__(
        self, features: WordFeatures, sentences: Sequence[list[str]], layers: Layers, start: Floats | None = None
    ) -> None:
        tokens = features.vocabulary.encode(sentences)
        self.ids, self.starts = np.array(tokens.ids), np.array(tokens.starts)
        self.counts = np.bincount(self.ids, minlength=len(features.vocabulary.words))
        self._lettered = np.array([word.isalpha() for word in features.vocabulary.words])
        self._donors = self._lettered.nonzero()[0]
        self._lengths = np.diff(self.starts, append=len(self.ids))
        self._words = WordComposer(features, len(layers["hidden"]) // len(OFFSETS), start=start)
        self.layers = layers
        pace = 1 if start is None else ADAPTING
        self._trainer = Trainer(self._words.table, layers | self._words.layers, RATE * pace, ROW_RATE * pace, pace < 1)

    def batches(self, order: Ints, count: int) -> Iterator[SentenceBatch]:
        for sentences in np.array_split(order, min(count, len(order))):
            lengths = self._lengths[sentences]
            starts = lengths.cumsum() - lengths
            places = np.arange(lengths.sum()) + np.repeat(self.starts[sentences] - starts, lengths)
            yield SentenceBatch(sentences, np.concatenate([np.arange(MARGIN), places]), starts + MARGIN)

    def step(
        self,
        batch: SentenceBatch,
        loss: Callable[[Layers, Floats], Any],
        hiding: Floats,
        drop: float,
        rng: np.random.Generator,
    ) -> None:
        """`hiding` is each token's chance of being hidden, and `drop` the dropout on its vector."""
        ids = self.ids[batch.places, None]
        unseen = rng.random(len(ids)) < hiding
        unknown = unseen & (rng.random(len(ids)) < 0.5)
        # Its subwords would still give a hidden word away, and a new name may be spelled like anything.
        respelled = unknown & self._lettered[ids[:, 0]]
        ids[respelled, 0] = rng.choice(self._donors, respelled.sum())
        factors, pretrained = self._words.inputs(ids, np.ones(ids.shape), unseen, unknown)

        def whole(layers: Layers, vectors: Floats) -> Any:
            kept = dropout(rng, drop, *vectors.shape)
            return loss(layers, (vectors + pretrained.through(layers)) * kept)

        self._trainer.step(whole, factors, DECAY)

    def export(self) -> Parameters:
        return self._words.export(*self._trainer.averaged(), step=2**-VECTOR_BITS)
