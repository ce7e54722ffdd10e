"""The trained network as an extractor. A session's state is one row of the recurrent layer.

A unit is uncertain if it is out of domain: its wording is less familiar than that of nearly all held-out units.
Further out it is nonsense: its probabilities are flattened, and the state stays as it was.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import tanh

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Floats, Ints, rounded, stack, unstack
from dialog_module.extraction.extractor import Extraction, pair_mask
from dialog_module.extraction.network.inputs import Sentences, lay_out
from dialog_module.extraction.network.layers import UNLIMITED, LabelFactors, factor_scores, pool, recur
from dialog_module.extraction.network.linear import Linear
from dialog_module.neural.encoder import Encoder
from dialog_module.neural.ops import NUMPY, normalised, softmax
from dialog_module.neural.parameters import Embedding, Parameters
from dialog_module.neural.vocabulary import GAP, PAD, RESERVED, UNKNOWN, Vocabulary
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation

LENIENT = 4.0  # above the out-of-domain score of any sentence with a known word
WHOLLY_UNKNOWN = 4.5
MAX_UNKNOWN_NAME = 2  # words; more with no known one among them are nonsense
NAME_DISCOUNT = 5  # what a name adds: it is unknown, and so are the phrases that end in the next two words
PRIOR_WORDS = 3  # familiar ones that every unit is taken to have, so that a short one is not judged by a single word


class Calibration(Struct, frozen=True, kw_only=True):
    """Inverse temperatures, and the limits on a unit's out-of-domain score.

    A partial's scores are a blend of those that it would have as a whole unit and of the partial head's.
    """

    network: float = 1.0
    linear: float = 0.0
    next_act: float = 1.0
    partial: tuple[float, float] = (1.0, 0.0)
    complete: float = 1.0
    uncertain_above: float = LENIENT
    nonsense_above: float = LENIENT

    def __post_init__(self) -> None:
        scales = self.network, self.linear, self.next_act, *self.partial, self.uncertain_above, self.nonsense_above
        if not (self.network > 0 and all(0 <= scale < 100 for scale in (*scales, self.complete))):
            raise ValueError("the network's scales are out of range")


class NetworkWeights(Struct, frozen=True):
    """`history_limit` is the most, in nats, that history can add to an act or take from it."""

    parameters: Parameters
    linear: Parameters | None = None
    calibration: Calibration = Calibration()
    history_limit: float = UNLIMITED


class Network:
    def __init__(
        self, weights: NetworkWeights, labels: Labels, vocabulary: Vocabulary, encoder: Encoder | None = None
    ) -> None:
        self._vocabulary, self._calibration = vocabulary, weights.calibration
        self._layers = layers = weights.parameters.dense(2)
        self._embedding = Embedding(vocabulary, weights.parameters, phrases=True)
        self._linear = Linear(weights.linear, vocabulary, encoder) if weights.linear else None
        self._factors = LabelFactors(labels)
        self._limits = self._factors.limits(weights.history_limit)
        self._allowed = lru_cache(1024)(lambda act, concept: pair_mask(labels, act, concept).tobytes())
        self._familiarity = _familiarity(vocabulary)
        self._predicts_turns = "partial_head" in layers
        self.start = bytes(4 * len(layers["recurrent"]))
        outputs = len(labels.pairs), len(labels.acts) + self._predicts_turns
        if (layers["pair_bias"].size, layers["next_act_bias"].size) != outputs:
            raise ValueError("the network's weights do not fit its labels")
        self.extract([self.start], [Observation("", [], given_act="", partial=True)])  # ill-fitting layers fail here

    def extract(self, states: Sequence[bytes], units: Sequence[Observation]) -> Extraction:
        layers, scales, factors = self._layers, self._calibration, self._factors
        sentences = lay_out(self._vocabulary, units)
        pooled = pool(NUMPY, self._embedding(sentences.tokens, sentences.rows), sentences)
        given = [row for row, unit in enumerate(units) if unit.given_act is not None or unit.given_concept is not None]
        from_labels = layers["gate_bias"]
        if given:
            from_labels = factors.given(units).dot(layers["label_input"]) + from_labels
        before, projected = stack(states), pooled.dot(layers["input"])
        hidden, after = recur(NUMPY, layers, projected, from_labels, before)
        _, scores = factor_scores(NUMPY, layers, pooled, projected, hidden, self._limits)
        if self._linear:
            scores += self._linear.factor_scores(sentences, units) * (scales.linear / scales.network)
        pairs = softmax(NUMPY.quantise(scores).dot(factors.of_pairs) + layers["pair_bias"], scales.network)
        if partials := [row for row, unit in enumerate(units) if unit.partial and self._predicts_turns]:
            head = NUMPY.quantise(hidden[partials].dot(layers["partial_head"]) + layers["partial_bias"])
            as_whole, as_prefix = scales.partial
            pairs[partials] = softmax(
                as_whole * np.log(pairs[partials]) + as_prefix * head[:, :-1].dot(factors.of_pairs)
            )
        ood_scores = self.ood_scores(sentences, units, pairs)
        if given:
            pairs[given] = normalised(
                pairs[given] * stack([self._allowed(units[r].given_act, units[r].given_concept) for r in given])
            )
        uncertain = [False] * len(units)
        for row, score in enumerate(ood_scores):
            if score > scales.uncertain_above and row not in given:
                uncertain[row] = True
                if score > scales.nonsense_above:
                    after[row], pairs[row] = before[row], normalised(np.sqrt(pairs[row : row + 1]))
        ahead = after.dot(layers["next_act_head"]) + layers["next_act_bias"]
        if not self._predicts_turns:
            return Extraction(pairs, uncertain, softmax(ahead, scales.next_act), unstack(after))
        if partials:
            ahead[partials, -1] = head[:, -1] * scales.complete
        turn_ends = [rounded(0.5 + 0.5 * tanh(odds / 2)) for odds in ahead[:, -1].tolist()]
        return Extraction(pairs, uncertain, softmax(ahead[:, :-1], scales.next_act), unstack(after), turn_ends)

    def ood_scores(self, sentences: Sentences, units: Sequence[Observation], pairs: Floats) -> list[float]:
        """The words' mean unfamiliarity, damped for short units, plus the chance that the best pair is wrong."""
        sums = np.add.reduceat(self._familiarity.take(sentences.rows, 0), sentences.starts).tolist()
        scores = [short / (size + PRIOR_WORDS) if known else WHOLLY_UNKNOWN for short, known, size in sums]
        if sentences.shares is not None:
            scores = sentences.by_unit(NUMPY, np.array(scores)[:, None])[:, 0].tolist()
        for row, (unit, best) in enumerate(zip(units, pairs.argmax(1).tolist(), strict=True)):
            scores[row] += 1 - pairs.item(row, best)
            if unit.named and (scores[row] < WHOLLY_UNKNOWN or len(unit.words) <= MAX_UNKNOWN_NAME):
                scores[row] = min(scores[row], 2) - NAME_DISCOUNT * unit.named / (len(unit.words) + 1 + PRIOR_WORDS)
        return scores


def _familiarity(vocabulary: Vocabulary) -> Ints:
    """For each row: by how many words it falls short of a known trigram, whether it is known, and whether it counts."""
    counts = vocabulary.seen, len(vocabulary.words) - vocabulary.seen, len(vocabulary.bigrams), len(vocabulary.trigrams)
    table = np.array([[2, 1, 1], [3, vocabulary.pretrained, 1], [1, 1, 1], [0, 1, 1]], np.int16).repeat(counts, 0)
    table[: len(RESERVED), 1] = table[PAD] = 0
    table[[UNKNOWN, GAP], 0] = 3, -2  # a spotter's hit is not expected to continue a phrase
    return table
