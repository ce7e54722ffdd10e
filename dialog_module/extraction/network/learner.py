"""The network's loss on several dialogues at once, and its rounds of learning.

A batch is time-major: row `t * lanes + lane`. Prefixes of some of its units follow, for the partial head.
"""

from collections.abc import Sequence
from functools import partial
from random import Random
from typing import Any, NamedTuple

import numpy as np
from autograd.tracer import getval

from dialog_module.arrays import Floats, Ints
from dialog_module.extraction.network.augmentation import Augmenter
from dialog_module.extraction.network.examples import Example
from dialog_module.extraction.network.inputs import MARKS, Sentences, lay_out
from dialog_module.extraction.network.layers import POOLS, LabelFactors, factor_scores, pool, recur
from dialog_module.extraction.network.model import NetworkWeights
from dialog_module.neural.autodiff import AUTOGRAD, cross_entropy, logistic_loss
from dialog_module.neural.parameters import Layers, Parameters
from dialog_module.neural.trainer import ADAPTING, Trainer, dropout, random_layer
from dialog_module.neural.vocabulary import RESERVED
from dialog_module.neural.word_training import Pretrained, WordComposer
from dialog_module.units.labels import Labels
from dialog_module.units.wording import Wording

WIDTH, HIDDEN, STATE = 64, 192, 96
HISTORY_LIMIT = 2.0
RATE, ROW_RATE = 0.003, 0.25
MIN_BATCH, MAX_BATCH = 40, 480  # units
MIN_MOMENTS, MAX_MOMENTS, LANES = 2, 10, 24  # a batch has so many units of each of about so many dialogues
MIN_STEPS, USUAL_STEPS = 15, 40  # in a round; otherwise a round is one pass over the corpus
DROP_POOLED, DROP_HIDDEN, DROP_STATE, HIDE_WORD = 0.1, 0.2, 0.1, 0.1
NEXT_WEIGHT, WORDS_WEIGHT, PARTIAL_WEIGHT, TURN_WEIGHT = 0.5, 0.3, 0.3, 0.3
EMPHASIS = 4  # the few marks are shown this much larger in training, or the many words would drown them out


class Regularisation(NamedTuple):
    """The dense weights' decay, and the chances of dropping a phrase and a whole word."""

    decay: float
    drop_phrase: float
    drop_word: float


class UnitBatch(NamedTuple):
    """`continues` is 0 where a lane starts a new dialogue. `cut` are the rows of the units that have a prefix."""

    sentences: Sentences
    pretrained: Pretrained
    given: Floats
    continues: Floats
    cut: Ints
    following: Ints
    pairs: Ints
    ends_turn: Ints


def first_layers(rng: np.random.Generator, factors: LabelFactors, labels: Labels) -> Layers:
    pooled, (count, pairs), ahead = POOLS * WIDTH + MARKS, factors.of_pairs.shape, len(labels.acts) + 1
    shapes = {"input": (pooled, HIDDEN), "direct": (pooled, count), "recurrent": (STATE, HIDDEN)}
    shapes |= {"gates": (HIDDEN, 2 * STATE), "recurrent_gates": (STATE, 2 * STATE), "label_input": (count, 2 * STATE)}
    shapes |= {"words_head": (HIDDEN, count), "context_head": (HIDDEN, count), "partial_head": (HIDDEN, count + 1)}
    layers = {name: random_layer(rng, *shape) for name, shape in shapes.items()}
    layers["direct"][-MARKS:] = 0
    zeros = {"gate_bias": 2 * STATE, "pair_bias": pairs, "partial_bias": count + 1, "next_act_bias": ahead}
    return layers | {
        name: np.zeros(shape, np.float32) for name, shape in (zeros | {"next_act_head": (STATE, ahead)}).items()
    }


def _emphasised(layers: Layers, factor: float) -> Layers:
    for name in ("input", "direct"):
        layers[name][-MARKS:] *= factor
    return layers


class Learner:
    """`start` is a trained network to go on from."""

    def __init__(
        self, sequences: Sequence[list[Example]], labels: Labels, wording: Wording, seed: int, start: Parameters | None
    ) -> None:
        self._vocabulary, self._factors = wording.features.vocabulary, LabelFactors(labels)
        self._rng, self._random = np.random.default_rng(seed), Random(seed)
        self._words = WordComposer(wording.features, WIDTH, phrases=True, start=start.rows() if start else None)
        layers = first_layers(self._rng, self._factors, labels) | (start.dense() if start else {})
        layers, pace = _emphasised(layers, 1 / EMPHASIS) | self._words.layers, ADAPTING if start else 1
        self._trainer = Trainer(self._words.table, layers, RATE * pace, ROW_RATE * pace, anchored=bool(start))
        self.units = sum(map(len, sequences))
        batch = min(max(self.units // USUAL_STEPS, MIN_BATCH), MAX_BATCH)
        moments = min(MIN_MOMENTS + batch // LANES, MAX_MOMENTS, max(map(len, sequences)) + 1)
        lanes = batch // moments
        self._steps = max(MIN_STEPS, min(USUAL_STEPS, self.units // 4), self.units // (moments * lanes))
        augmenter = Augmenter(sequences, labels, wording, self._random)
        self._time_major = [augmenter.lane() for _ in range(lanes)] * moments
        self._state: Floats = np.zeros((lanes, STATE), np.float32)

    def round(self, regularisation: Regularisation) -> NetworkWeights:
        """Learn on, and return the averaged weights."""
        for _ in range(self._steps):
            self._step(regularisation)
        table, layers = self._trainer.averaged()
        return NetworkWeights(self._words.export(table, _emphasised(layers, EMPHASIS)), history_limit=HISTORY_LIMIT)

    def _step(self, regularisation: Regularisation) -> None:
        examples, following, continues = zip(*map(next, self._time_major), strict=True)
        prefixes = {row: prefix for row, example in enumerate(examples) if (prefix := example.prefix(self._random))}
        both = [*examples, *prefixes.values()]
        sentences = lay_out(self._vocabulary, [example.unit for example in both])
        factors, pretrained = self._word_inputs(sentences, regularisation)
        batch = UnitBatch(
            sentences, pretrained, self._factors.given([example.unit for example in examples]),
            np.array(continues, np.float32)[:, None], np.array(list(prefixes), np.intp), np.array(following),
            np.array([example.pair for example in both]), np.array([example.ends_turn for example in both]),
        )  # fmt: skip
        self._trainer.step(partial(self._loss, batch), factors, regularisation.decay)

    def _loss(self, batch: UnitBatch, layers: Layers, vectors: Floats) -> Any:
        ops, rng, count = AUTOGRAD, self._rng, len(batch.following)
        units, prefixes, of_pairs = np.s_[:count], np.s_[count:], self._factors.of_pairs
        kept = dropout(rng, DROP_POOLED, len(batch.pairs), len(layers["input"]))
        kept[:, -MARKS:] = EMPHASIS
        pooled = pool(ops, vectors + batch.pretrained.through(layers), batch.sentences) * kept
        projected = ops.dot(pooled, layers["input"])
        from_labels = ops.dot(batch.given, layers["label_input"]) + layers["gate_bias"]
        before, hidden, after = self._unroll(layers, projected, from_labels, batch.continues)
        inputs = ops.part(pooled, units), ops.part(projected, units) * dropout(rng, DROP_HIDDEN, count, HIDDEN)
        alone, in_context = (
            cross_entropy(ops.dot(scores, of_pairs) + layers["pair_bias"], batch.pairs[units])
            for scores in factor_scores(ops, layers, *inputs, hidden, self._factors.limits(HISTORY_LIMIT))
        )
        after = after * dropout(rng, DROP_STATE, count, STATE)
        ahead = ops.dot(after, layers["next_act_head"]) + layers["next_act_bias"]
        cut_short = ops.relu(ops.part(projected, prefixes) + ops.dot(ops.take(before, batch.cut), layers["recurrent"]))
        head = ops.dot(cut_short, layers["partial_head"]) + layers["partial_bias"]
        labels, turn_end = np.s_[:, :-1], np.s_[:, -1]
        turn_ends = ops.concatenate([ops.part(ahead, turn_end), ops.part(head, turn_end)], 0)
        return (
            in_context
            + WORDS_WEIGHT * alone
            + NEXT_WEIGHT * cross_entropy(ops.part(ahead, labels), batch.following)
            + PARTIAL_WEIGHT * cross_entropy(ops.dot(ops.part(head, labels), of_pairs), batch.pairs[prefixes])
            + TURN_WEIGHT * logistic_loss(turn_ends, batch.ends_turn)
        )

    def _unroll(self, layers: Layers, projected: Floats, from_labels: Floats, continues: Floats) -> list[Floats]:
        """The state before each unit, its hidden layer and the state after it. A lane goes on from its last state."""
        ops, state, steps = AUTOGRAD, self._state, []
        for now in (np.s_[start : start + len(state)] for start in range(0, len(continues), len(state))):
            before, kept = state * continues[now], dropout(self._rng, DROP_HIDDEN, len(state), HIDDEN)
            hidden, state = recur(ops, layers, ops.part(projected, now), ops.part(from_labels, now), before, kept)
            steps.append((before, hidden, state))
        self._state = getval(state)
        return [ops.concatenate(each, 0) for each in zip(*steps, strict=True)]

    def _word_inputs(self, sentences: Sentences, regularisation: Regularisation) -> tuple[Any, Pretrained]:
        """A dropped word takes the phrases that hold it along. A negator stays, or the sense would turn."""
        ids, rng = sentences.tokens.ids, self._rng
        rows = np.column_stack([ids, self._vocabulary.shorter[sentences.rows], sentences.rows])
        weights, chance = dropout(rng, regularisation.drop_phrase, *rows.shape), rng.random(len(ids))
        negators = self._vocabulary.negated(ids)
        weights[negators, 0] = chance[negators] = chance[rows[:, 0] < len(RESERVED)] = 1
        present, own = chance >= regularisation.drop_word, chance >= regularisation.drop_word + HIDE_WORD
        weights *= np.column_stack([present, own & np.roll(own, 1), own & np.roll(own, 1) & np.roll(own, 2)])
        return self._words.inputs(rows, weights, ~own, ~own & (rng.random(len(ids)) < 0.3))
