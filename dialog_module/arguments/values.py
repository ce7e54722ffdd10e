"""Chooses among the values that a corpus gave without spans, from all of a recognizer's hypotheses.

One hidden layer reads the words and word pairs of the n best, the previous unit's words, the role, act and concept.
Each value has its own output, and all share a bonus for being mentioned, so that a rare value is found too.
The state is the previous unit's words, as features.
"""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Floats, quantise
from dialog_module.protocol.messages import Argument
from dialog_module.units.labels import Labels, parts
from dialog_module.units.unit import Observation
from dialog_module.units.windows import checked
from dialog_module.units.words import words

REMEMBERED_WORDS = 40
MAX_FEATURES = 8_000
STRENGTH_BITS = 8
THRESHOLD = -0.4  # log-odds of 0.4: F1 is best when a value is given at about half the F1 that can be reached


class ValueWeights(Struct, frozen=True):
    """`output` has a column for each of `values`, and two more that weigh a mention by its strength and at all."""

    values: tuple[Argument, ...]
    features: tuple[str, ...]
    embeddings: Floats
    output: Floats
    output_bias: Floats


def mention(value: Argument) -> str:
    """The feature which says that a value was spoken."""
    return " ".join(words(value.value)[:2])


def _grams(heard: list[str]) -> Iterable[str]:
    return chain(heard, map(" ".join, pairwise(["^", *heard, "$"])))


def heard_features(unit: Observation) -> dict[str, float]:
    """Each word and word pair, with the weight of the hypotheses that hold it."""
    if not unit.alternatives:
        return dict.fromkeys(_grams(unit.words), 1.0)
    weights: dict[str, float] = {}
    for heard, p in unit.alternatives:
        for feature in dict.fromkeys(_grams(heard)):
            weights[feature] = weights.get(feature, 0.0) + p
    return weights


def remembered_features(unit: Observation) -> list[str]:
    return [f"<{word}" for word in dict.fromkeys(unit.words[-REMEMBERED_WORDS:])]


def pair_features(pair: tuple[str, str]) -> list[str]:
    return [f"act:{part}" for part in parts(pair[0])] + [f"concept:{part}" for part in parts(pair[1])]


def role_feature(role: int) -> str:
    return f"role:{role}"


def strength(weights: Floats) -> Floats:
    """Recognizers are too sure of their first hypothesis, so a root evens the weights out."""
    return quantise(np.cbrt(weights), STRENGTH_BITS)


def forward(weights: ValueWeights, inputs: Floats, mentions: Floats) -> tuple[Floats, Floats]:
    """The hidden layer and each value's log-odds. `inputs` are the sums of the features' embeddings."""
    hidden = np.maximum(inputs, 0)
    scores = hidden @ weights.output + weights.output_bias
    return hidden, scores[:, :-2] + mentions * scores[:, -2:-1] + (mentions > 0) * scores[:, -1:]


class ValueChooser:
    def __init__(self, weights: ValueWeights, labels: Labels) -> None:
        if not 0 < len(weights.features) <= MAX_FEATURES:
            raise ValueError(f"a model of values needs 1 to {MAX_FEATURES} features")
        size, outputs = weights.embeddings.size // len(weights.features), len(weights.values) + 2
        self._weights = ValueWeights(  # float64 sums of numbers on a binary grid are exact, in any batch
            weights.values,
            weights.features,
            checked(weights.embeddings, len(weights.features), size),
            checked(weights.output, size, outputs).astype(np.float64),
            checked(weights.output_bias, outputs),
        )
        self._index = {feature: row for row, feature in enumerate(weights.features)}
        self._pairs = [self._rows(pair_features(pair)) for pair in labels.pairs] + [[]]
        columns = {mention(value): column for column, value in enumerate(weights.values)}
        self._mention_of_row = np.array([columns.get(feature, -1) for feature in weights.features], np.intp)
        self._mention_of_value = np.array([columns[mention(value)] for value in weights.values], np.intp)

    def _rows(self, features: list[str]) -> list[int]:
        return [self._index[feature] for feature in features if feature in self._index]

    def choose(
        self, states: Sequence[bytes], units: Sequence[Observation], pairs: Sequence[int]
    ) -> tuple[list[dict[str, Argument]], list[bytes]]:
        """For each unit, the best value of each name that has a likely one; and the new states."""
        features = list(map(self._features, states, units, pairs))
        counts = np.array([len(weights) for weights in features])
        rows = np.fromiter(chain.from_iterable(features), np.intp)
        strengths = strength(np.fromiter(chain.from_iterable(map(dict.values, features)), np.float32))
        inputs = np.add.reduceat(self._weights.embeddings.take(rows, 0) * strengths[:, None], counts.cumsum() - counts)
        mentions = np.zeros((len(units), len(self._weights.values) + 1), np.float32)
        mentions[np.arange(len(units)).repeat(counts), self._mention_of_row.take(rows)] = strengths
        _, scores = forward(self._weights, inputs, mentions.take(self._mention_of_value, 1))
        owners, columns = (scores > THRESHOLD).nonzero()
        chosen: list[dict[str, Argument]] = [{} for _ in units]
        for _, owner, column in sorted(
            zip((-scores[owners, columns]).tolist(), owners.tolist(), columns.tolist(), strict=True)
        ):
            value = self._weights.values[column]
            chosen[owner].setdefault(value.name, value)
        return chosen, [array("H", self._rows(remembered_features(unit))).tobytes() for unit in units]

    def _features(self, state: bytes, unit: Observation, pair: int) -> dict[int, float]:
        """The weight of each row of the embeddings. Row 0 is always there, so that no unit's sum is empty."""
        index = self._index
        weights = {index[feature]: weight for feature, weight in heard_features(unit).items() if feature in index}
        cues = chain(array("H", state), self._pairs[pair], self._rows([role_feature(unit.role)]))
        return {0: 0.0} | weights | dict.fromkeys(cues, 1.0)
