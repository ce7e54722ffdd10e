"""The forward pass, the same for training and for live speech.

    phrase vectors -> pooled -> input --------------------> words head   \\
                                  '-> hidden (with state) -> context head  > act and concept
                                         '-> gates -> new state -> next act

What the context head adds to an act is clipped, so history chooses among the acts that the words allow.
Whatever enters a matrix product is quantised, so a row's result does not depend on its batch.
"""

from collections.abc import Sequence

import numpy as np

from dialog_module.arrays import Floats
from dialog_module.extraction.network.inputs import Sentences
from dialog_module.neural.ops import HALF, Ops
from dialog_module.neural.parameters import Layers
from dialog_module.units.labels import Labels, parts
from dialog_module.units.unit import Observation

POOLS = 6
UNLIMITED = 1e9


class LabelFactors:
    """What pairs have in common: the act, and each part of a compound act or concept.

    A pair's score is the sum of its factors' scores, so a rare pair learns from the common ones that resemble it.
    """

    def __init__(self, labels: Labels) -> None:
        factors = [_factors(act, concept) for act, concept in labels.pairs]
        self.names = sorted(set().union(*factors))
        self._columns = {name: column for column, name in enumerate(self.names)}
        self.of_pairs: Floats = self._marked(factors).T.copy()

    def given(self, units: Sequence[Observation]) -> Floats:
        """A row for each unit, with 1 for each factor that its sender gave as known."""
        return self._marked([_factors(unit.given_act, unit.given_concept) for unit in units])

    def limits(self, for_acts: float) -> Floats:
        """History alone may settle a concept: "which day" is about whatever is being booked."""
        return np.array([for_acts if kind == "act" else UNLIMITED for kind, _ in self.names], np.float32)

    def _marked(self, factors: Sequence[Sequence[tuple[str, str]]]) -> Floats:
        marked, columns = np.zeros((len(factors), len(self.names)), np.float32), self._columns
        marked.put([row * len(columns) + columns[f] for row, own in enumerate(factors) for f in own if f in columns], 1)
        return marked


def _factors(act: str | None, concept: str | None) -> list[tuple[str, str]]:
    acts = () if act is None else (act, *parts(act))
    return [("act", name) for name in acts] + [("concept", name) for name in parts(concept or "")]


def pool(ops: Ops, vectors: Floats, sentences: Sentences) -> Floats:
    """A row for each unit: its vectors' damped sum, their maximum, the negated ones' sum, its edges and its marks."""
    starts, negated = sentences.starts, sentences.negated
    total = ops.segment_sum(vectors, starts) * sentences.damping
    denied = np.zeros(total.shape, np.float32) if negated is None else ops.segment_sum(vectors * negated, starts) * HALF
    edges = ops.take(vectors, sentences.edges).reshape((len(starts), -1))
    pools = total, ops.segment_max(vectors, starts), denied, edges, sentences.marks
    return ops.quantise(sentences.by_unit(ops, ops.concatenate(pools, 1)))


def recur(
    ops: Ops, layers: Layers, projected: Floats, from_labels: Floats, state: Floats, kept: Floats | None = None
) -> tuple[Floats, Floats]:
    """The hidden layer and the new state: a GRU with no reset gate. `kept` is dropout.

    `projected` is the input layer. Given labels reach only the gates, so training can show them and still ask.
    """
    hidden = ops.relu(projected + ops.dot(state, layers["recurrent"]))
    hidden = ops.quantise(hidden if kept is None else hidden * kept)
    gates = ops.tanh(ops.dot(hidden, layers["gates"]) + ops.dot(state, layers["recurrent_gates"]) + from_labels)
    size = state.shape[1]
    update, candidate = ops.part(gates, (..., slice(size))), ops.part(gates, (..., slice(size, None)))
    return hidden, ops.quantise((candidate - state) * (update * HALF + HALF) + state)


def factor_scores(
    ops: Ops, layers: Layers, pooled: Floats, projected: Floats, hidden: Floats, limits: Floats
) -> tuple[Floats, Floats]:
    """From the words alone, and with the history."""
    words = ops.dot(ops.quantise(ops.relu(projected)), layers["words_head"]) + ops.dot(pooled, layers["direct"])
    return words, words + ops.clip(ops.dot(hidden, layers["context_head"]), limits)
