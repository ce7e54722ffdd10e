"""The forward pass, the same for training and for live speech.

    phrase vectors -> pool -> reading (with the state) -> act and concept
                                 '-> gates -> new state -> next act

Whatever enters a matrix product is snapped to the grid, so a row's result does not depend on its batch.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dialog_module.arrays import Floats, Ints, quantise
from dialog_module.extraction.network.phrases import Sentences
from dialog_module.units.labels import MAX_ROLES, Labels, parts
from dialog_module.units.unit import Observation

BITS = 8
POOLS = 4
# In a batch of one the calls cost more than the arithmetic: arrays are quicker than Python numbers, `dot` than `@`.
_ZERO, _HALF, _FLOOR = (np.array(value, np.float32) for value in (0, 0.5, -50))
_LENGTHS = np.searchsorted([1, 2, 3, 4, 5, 6, 8, 11, 15, 21, 30], np.arange(32))
_LENGTH_MARKS = np.eye(_LENGTHS[-1] + 1, dtype=np.float32)[_LENGTHS]
_SPEAKER_MARKS = np.array(
    [
        [1, same, not same, spotted, *(role == other for other in range(-1, MAX_ROLES))]
        for role in range(-1, MAX_ROLES)
        for same in (0, 1)
        for spotted in (0, 1)
    ],
    np.float32,
)
MARKS = _LENGTH_MARKS.shape[1] + _SPEAKER_MARKS.shape[1]


class Layers(NamedTuple):
    """The dense weights. `shapes` says what each one connects."""

    hear: Floats
    recall: Floats
    update: Floats
    told: Floats
    gate_bias: Floats
    read: Floats
    direct: Floats
    pair_bias: Floats
    foresee: Floats
    next_bias: Floats


class Step(NamedTuple):
    reading: Floats
    gates: Floats
    state: Floats


class Traits:
    """What pairs have in common: the act, and each part of a compound act or concept.

    A pair's score is the sum of its traits' scores, so a rare pair learns from the common ones that resemble it.
    """

    def __init__(self, labels: Labels) -> None:
        names = [_traits(act, concept) for act, concept in labels.pairs]
        self._columns = {name: column for column, name in enumerate(sorted(set().union(*names)))}
        self.of_pairs: Floats = self._marked(names).T.copy()

    def given(self, units: Sequence[Observation]) -> Floats:
        """A row for each unit, with 1 for each trait that its sender gave as known."""
        return self._marked([_traits(unit.act, unit.concept) for unit in units])

    def _marked(self, names: Sequence[Sequence[tuple[str, str]]]) -> Floats:
        width = len(self._columns)
        marked = np.zeros((len(names), width), np.float32)
        marked.put(
            [row * width + self._columns[n] for row, own in enumerate(names) for n in own if n in self._columns], 1
        )
        return marked


def _traits(act: str | None, concept: str | None) -> list[tuple[str, str]]:
    found = []
    if act is not None:
        found += [("act", name) for name in (act, *parts(act))]
    if concept:
        found += [("concept", name) for name in parts(concept)]
    return found


def shapes(width: int, reading: int, state: int, traits: Traits, labels: Labels) -> list[tuple[int, ...]]:
    """The shape of each of `Layers`, given the widths of a phrase's vector, the reading and the state."""
    heard, trait_count = POOLS * width + MARKS, len(traits.of_pairs)
    return [
        (heard, reading),
        (state, reading + 2 * state),
        (reading, 2 * state),
        (trait_count, 2 * state),
        (2 * state,),
        (reading, trait_count),
        (heard, trait_count),
        (len(labels.pairs),),
        (state, len(labels.acts)),
        (len(labels.acts),),
    ]


def edges(sentences: Sentences) -> tuple[Ints, Ints, Ints]:
    """Where each sentence has its first word, its second, and its END."""
    last = sentences.starts + sentences.sizes - 1
    return sentences.starts, np.minimum(sentences.starts + 1, last), last


def damping(sentences: Sentences) -> Floats:
    damped: Floats = sentences.sizes.astype(np.float32)[:, None] ** -0.5
    return damped


def pool(vectors: Floats, sentences: Sentences, units: Sequence[Observation]) -> Floats:
    """A row for each unit: the sum of its phrases' vectors, those at its edges, its length, and who spoke."""
    total = np.add.reduceat(vectors, sentences.starts) * damping(sentences)
    length = _LENGTH_MARKS.take(sentences.sizes, 0, mode="clip")
    said = np.concatenate((total, *(vectors.take(edge, 0) for edge in edges(sentences)), length), 1)
    speaker = _SPEAKER_MARKS.take([4 * unit.role + 4 + 2 * unit.same_speaker + unit.spotted for unit in units], 0)
    return quantise(np.concatenate((sentences.by_unit(said), speaker), 1), BITS)


def step(layers: Layers, heard: Floats, told: Floats, state: Floats, kept: Floats | None = None) -> Step:
    """Read one unit of each dialogue. `heard` is `pooled @ layers.hear`, `told` the gates' input from given labels.

    Given labels reach only the state, so training can show them and still ask for the reading. `kept` is dropout.
    """
    width, size = heard.shape[1], state.shape[1]
    recalled = state.dot(layers.recall)
    reading = np.maximum(heard + recalled[:, :width], _ZERO)
    if kept is not None:
        reading *= kept
    reading = quantise(reading, BITS)
    gates = reading.dot(layers.update)
    gates += recalled[:, width:]
    gates += told
    np.tanh(gates, out=gates)
    change = gates[:, size:] - state
    change *= gates[:, :size] * _HALF + _HALF
    change += state
    return Step(reading, gates, quantise(change, BITS))


def gate_input(layers: Layers, given: Floats | None) -> Floats:
    return layers.gate_bias if given is None else given @ layers.told + layers.gate_bias


def pair_scores(layers: Layers, traits: Traits, pooled: Floats, reading: Floats) -> Floats:
    scores: Floats = quantise(reading.dot(layers.read) + pooled.dot(layers.direct), BITS).dot(traits.of_pairs)
    scores += layers.pair_bias
    return scores


def next_scores(layers: Layers, state: Floats) -> Floats:
    scores: Floats = state.dot(layers.foresee) + layers.next_bias
    return scores


def softmax(scores: Floats, sharpness: float = 1.0) -> Floats:
    """In place. Scores are floored far below the best, so that no probability is zero or subnormal."""
    scores -= np.maximum.reduce(scores, 1, keepdims=True)
    scores *= sharpness
    return normalised(np.exp(np.maximum(scores, _FLOOR, out=scores), out=scores))


def normalised(weights: Floats) -> Floats:
    weights /= np.add.reduce(weights, 1, keepdims=True)
    return weights
