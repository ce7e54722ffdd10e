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

from dialog_module.arrays import Floats
from dialog_module.neural.ops import NUMPY, Ops
from dialog_module.neural.parameters import Layers, Parameters
from dialog_module.protocol.messages import Argument
from dialog_module.units.labels import Labels, parts
from dialog_module.units.unit import Observation
from dialog_module.units.words import words

REMEMBERED_WORDS = 40
MAX_FEATURES = 8_000
THRESHOLD = -0.4  # log-odds of 0.4: F1 is best when a value is given at about half the F1 that can be reached


class ValueWeights(Struct, frozen=True):
    """The table has a row for each of `features`. The output has a column for each of `values`, and two more that weigh
    a mention by its strength and at all.
    """

    values: tuple[Argument, ...]
    features: tuple[str, ...]
    parameters: Parameters


def mention(value: Argument) -> str:
    """The feature which says that a value was spoken."""
    return " ".join(words(value.value)[:2])


def _grams(heard: list[str]) -> Iterable[str]:
    return chain(heard, map(" ".join, pairwise(["^", *heard, "$"])))


def heard_features(unit: Observation) -> dict[str, float]:
    """Each word and word pair, with the weight of the hypotheses that hold it."""
    if not unit.hypotheses:
        return dict.fromkeys(_grams(unit.words), 1.0)
    weights: dict[str, float] = {}
    for heard, p in unit.hypotheses:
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
    return NUMPY.quantise(np.cbrt(weights))


def value_scores(ops: Ops, layers: Layers, inputs: Floats, mentions: Floats) -> Floats:
    """Each value's log-odds. `inputs` are the sums of the features' rows."""
    scores = ops.dot(ops.relu(inputs), layers["output"]) + layers["output_bias"]
    own, by_strength, at_all = (ops.part(scores, np.s_[:, part]) for part in np.s_[:-2, -2:-1, -1:])
    return own + mentions * by_strength + (mentions > 0) * at_all


class ValueChooser:
    def __init__(self, weights: ValueWeights, labels: Labels) -> None:
        self._values, self._table, self._layers = weights.values, weights.parameters.rows(), weights.parameters.dense()
        self._layers["output"] = output = self._layers["output"].astype(np.float64)  # so that sums are exact
        fits = self._table.shape == (len(weights.features), len(output)) and 0 < len(self._table) <= MAX_FEATURES
        if not fits or not output.shape[1:] == self._layers["output_bias"].shape == (len(weights.values) + 2,):
            raise ValueError("the value chooser's weights do not fit its features and values")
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
        inputs = np.add.reduceat(self._table.take(rows, 0) * strengths[:, None], counts.cumsum() - counts)
        mentions = np.zeros((len(units), len(self._values) + 1), np.float32)
        mentions[np.arange(len(units)).repeat(counts), self._mention_of_row.take(rows)] = strengths
        scores = value_scores(NUMPY, self._layers, inputs, mentions.take(self._mention_of_value, 1))
        owners, columns = (scores > THRESHOLD).nonzero()
        chosen: list[dict[str, Argument]] = [{} for _ in units]
        for _, owner, column in sorted(
            zip((-scores[owners, columns]).tolist(), owners.tolist(), columns.tolist(), strict=True)
        ):
            value = self._values[column]
            chosen[owner].setdefault(value.name, value)
        return chosen, [array("H", self._rows(remembered_features(unit))).tobytes() for unit in units]

    def _features(self, state: bytes, unit: Observation, pair: int) -> dict[int, float]:
        """The weight of each row of the table. Row 0 is always there, so that no unit's sum is empty."""
        index = self._index
        weights = {index[feature]: weight for feature, weight in heard_features(unit).items() if feature in index}
        cues = chain(array("H", state), self._pairs[pair], self._rows([role_feature(unit.role)]))
        return {0: 0.0} | weights | dict.fromkeys(cues, 1.0)
