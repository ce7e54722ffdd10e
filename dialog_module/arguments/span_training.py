"""Trains the BIO tagger on what a recognizer might make of the corpus.

Each pass takes a dialogue in one of four forms: as written, with its punctuation deleted, with numbers spelled out, or
with fillers and repetitions. In all but the first, its dates move to other months.
Words are hidden, and the act, role and earlier units withheld or falsified, so that no one of them is relied on.
"""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import numpy as np

from dialog_module.arguments.examples import Example
from dialog_module.arguments.spans import SpanWeights, context_input, summaries, token_vectors
from dialog_module.arguments.values import pair_features
from dialog_module.arrays import Floats, Ints
from dialog_module.neural.autodiff import AUTOGRAD, cross_entropy
from dialog_module.neural.parameters import BITS, Layers, Parameters
from dialog_module.neural.trainer import random_layer
from dialog_module.neural.vocabulary import END, PAD, UNKNOWN
from dialog_module.neural.window_training import SentenceBatch, WindowTrainer, window_layers
from dialog_module.neural.windows import window_scores
from dialog_module.progress import track
from dialog_module.units.labels import Labels
from dialog_module.units.wording import Wording
from dialog_module.units.words import unpunctuated, words

WIDTH, HIDDEN = 32, 96
MIN_PASSES, PASSES = 6, 35
BATCH_UNITS = 128
MIN_STEPS, MAX_STEPS = 300, 4_000
DROPOUT = 0.1
PLAIN_USES = 50  # a word used this often, and never in an argument, is not classified
HIDE_ANY = 0.04
HIDE_ARGUMENT = 0.2  # all of its words at once
WITHHOLD, FALSIFY = 0.1, 0.1


def misrecognised(pairs: Ints, rng: np.random.Generator) -> Ints:
    """The units' act-concept pairs, with some unknown and some taken from other units."""
    chance = rng.random(len(pairs))
    return np.where(chance < WITHHOLD, -1, np.where(chance > 1 - FALSIFY, rng.permutation(pairs), pairs))


def span_layers(rng: np.random.Generator, labels: Labels, names: int) -> Layers:
    layers = window_layers(rng, WIDTH, HIDDEN, 1 + 2 * names) | {"context": random_layer(rng, 6 * WIDTH, HIDDEN, 0.5)}
    zeros = {"pairs": (len(labels.pairs) + 1, WIDTH), "roles": (len(labels.roles) + 1, HIDDEN)}
    return layers | {name: np.zeros(shape, np.float32) for name, shape in zeros.items()}


def _forms(wording: Wording, random: Random) -> list[Callable[[str], str]]:
    def disfluent(text: str) -> str:
        return " ".join(wording.disfluent(text.split(), random))

    def any_month(form: Callable[[str], str]) -> Callable[[str], str]:
        return lambda text: form(wording.in_another_month(text, random))

    return [str, any_month(unpunctuated), any_month(wording.spell_numbers), any_month(disfluent)]


class SpanLearner:
    def __init__(
        self, dialogues: Sequence[list[Example]], labels: Labels, wording: Wording, seed: int, start: SpanWeights | None
    ) -> None:
        examples, self._rng = [example for dialogue in dialogues for example in dialogue], np.random.default_rng(seed)
        names = sorted({argument.name for example in examples for argument in example.quoted})
        self._names = start.names if start else tuple(names)
        self._lengths = np.array([len(dialogue) for dialogue in dialogues])
        self._opens = np.isin(np.arange(len(examples)), self._lengths.cumsum() - self._lengths)
        facts = [(e.pair, e.unit.role, e.unit.same_speaker, e.annotated) for e in examples]
        self._pairs, self._roles, self._same_speaker, self._annotated = np.array(facts).T
        forms = _forms(wording, Random(seed))
        tagged, self._forms = [example.tagged(form) for form in forms for example in examples], len(forms)
        # A rare pair is understood from its parts. The last row is for "unknown".
        features = [pair_features(pair) for pair in labels.pairs] + [["unknown"]]
        self._parts = np.array([[part in row for part in sorted(set().union(*features))] for row in features], "f")
        layers = span_layers(self._rng, labels, len(self._names)) | (start.parameters.dense() if start else {})
        self._fixed_pairs, layers["parts"] = layers.pop("pairs"), np.zeros((self._parts.shape[1], WIDTH), np.float32)
        texts, table = [text for text, _ in tagged], start.parameters.rows() if start else None
        self._encoded = token_vectors(wording.encoder, texts, np.float16) if wording.encoder else None
        if wording.encoder:
            layers.setdefault("encoder", np.zeros((wording.encoder.width, WIDTH), np.float32))
        self._windows = windows = WindowTrainer(wording.features, list(map(words, texts)), layers, table)
        self._tags = np.zeros(len(windows.ids), np.int16)
        for offset, (_, runs) in zip(windows.starts.tolist(), tagged, strict=True):
            for first, stop, name in runs:
                self._tags[offset + first : offset + stop] = 2 * self._names.index(name) + 2
                self._tags[offset + first] -= 1
        uses = windows.counts / len(forms)
        self._hiding = HIDE_ANY + 1 / (uses + 2)  # a word is hidden about once, however often it is used
        self._candidates = start.candidates > 0 if start else uses < PLAIN_USES
        self._candidates[windows.ids[self._tags > 0]] = self._candidates[UNKNOWN] = True
        self._candidates[[PAD, END]] = False

    def learn(self) -> SpanWeights:
        count, rng = len(self._pairs), self._rng
        batches = -(-count // BATCH_UNITS)
        for _ in track(
            range(max(MIN_STEPS // batches, min(PASSES, MAX_STEPS // batches), MIN_PASSES)), "argument spans"
        ):
            firsts = self._opens.nonzero()[0] + rng.choice(self._forms, len(self._lengths)) * count
            order = [np.arange(firsts[d], firsts[d] + self._lengths[d]) for d in rng.permutation(len(firsts))]
            for batch in self._windows.batches(np.concatenate(order), batches):
                self._step(batch)
        trained = self._windows.export()
        pairs = self._fixed_pairs * 2**BITS + self._parts @ trained.layers.pop("parts")
        parameters = Parameters(trained.table, trained.scale, trained.layers | {"pairs": pairs.astype(np.int16)})
        return SpanWeights(self._names, parameters, self._candidates.astype(np.uint8))

    def _step(self, batch: SentenceBatch) -> None:
        ops, rng, units = AUTOGRAD, self._rng, batch.sentences % len(self._pairs)
        ids, tags = self._windows.ids[batch.places], self._tags[batch.places]
        owners = np.maximum(batch.starts.searchsorted(np.arange(len(ids)), "right") - 1, 0)
        (places,) = (self._candidates[ids] & (self._annotated[units][owners] > 0)).nonzero()
        pairs = misrecognised(self._pairs[units], rng)
        roles = np.where(rng.random(len(units)) < WITHHOLD, -1, self._roles[units]) % len(self._windows.layers["roles"])
        # The unit before each, and the other speaker's last one. Row 0 stands for none.
        rows, opens = np.arange(len(units)), self._opens[units]
        last_turn = np.maximum.accumulate(np.where(self._same_speaker[units], 0, rows))
        earlier = [np.where(opens[row] | (rng.random(len(rows)) < WITHHOLD), 0, row) for row in (rows, last_turn)]

        def loss(layers: Layers, vectors: Floats) -> Any:
            if self._encoded is not None:
                vectors = vectors + ops.dot(self._encoded[batch.places].astype(np.float32), layers["encoder"])
            own = summaries(
                ops, vectors, batch.starts, self._fixed_pairs[pairs] + ops.dot(self._parts[pairs], layers["parts"])
            )
            past = ops.concatenate([np.zeros((1, 2 * WIDTH), np.float32), own], 0)
            context = context_input(ops, layers, [own, *(ops.take(past, row) for row in earlier)], roles)
            return cross_entropy(
                window_scores(ops, layers, vectors, places, ops.take(context, owners[places])), tags[places]
            )

        novel = (tags > 0) & (rng.random(len(ids)) < HIDE_ARGUMENT)[np.cumsum(tags % 2)]
        self._windows.step(batch, loss, self._hiding[ids] + novel, DROPOUT, rng)
