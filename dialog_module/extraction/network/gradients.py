"""The loss on a stretch of several dialogues, and its gradient by backpropagation through time.

A batch is time-major: row `t * lanes + lane`. A target of -1 is unlabelled and costs nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dialog_module.arrays import Floats, Ints
from dialog_module.extraction.network import layers as forward
from dialog_module.extraction.network.layers import Layers, Traits
from dialog_module.extraction.network.phrases import Sentences
from dialog_module.units.unit import Observation

NEXT_WEIGHT = 0.5


class Batch(NamedTuple):
    """`continues` is 0 where a lane starts a new dialogue, else 1."""

    units: Sequence[Observation]
    sentences: Sentences
    pairs: Ints
    following: Ints
    continues: Floats


class Dropout(NamedTuple):
    """Factors for the pooled words, the reading, and the state from which the next act is foreseen."""

    pooled: Floats
    reading: Floats
    state: Floats


class Trace(NamedTuple):
    """What the forward pass computed. `before` and `after` are the states around each unit."""

    pooled: Floats
    given: Floats
    before: Floats
    reading: Floats
    gates: Floats
    after: Floats
    pair_scores: Floats
    next_scores: Floats


def unroll(layers: Layers, traits: Traits, vectors: Floats, batch: Batch, state: Floats, kept: Dropout) -> Trace:
    pooled = forward.pool(vectors, batch.sentences, batch.units) * kept.pooled
    given = traits.given(batch.units)
    heard, told = pooled @ layers.hear, forward.gate_input(layers, given)
    steps = []
    for now in _moments(len(pooled), len(state)):
        before = state * batch.continues[now]
        step = forward.step(layers, heard[now], told[now], before, kept.reading[now])
        steps.append((before, *step))
        state = step.state
    before, reading, gates, after = map(np.concatenate, zip(*steps, strict=True))
    pair_scores = forward.pair_scores(layers, traits, pooled, reading)
    next_scores = forward.next_scores(layers, after * kept.state)
    return Trace(pooled, given, before, reading, gates, after, pair_scores, next_scores)


def backpropagate(
    layers: Layers, traits: Traits, batch: Batch, lanes: int, kept: Dropout, trace: Trace
) -> tuple[Layers, Floats]:
    """The gradient of the summed cross-entropy, for the layers and for the phrase vectors. It uses up the trace."""
    d_pairs = _errors(trace.pair_scores, batch.pairs)
    d_next = _errors(trace.next_scores, batch.following) * NEXT_WEIGHT
    d_traits = d_pairs @ traits.of_pairs.T
    d_recalled = _through_time(
        layers, batch, lanes, kept, trace, d_traits @ layers.read.T, d_next @ layers.foresee.T * kept.state
    )
    d_heard, d_gates = np.hsplit(d_recalled, [trace.reading.shape[1]])
    gradient = Layers(
        hear=trace.pooled.T @ d_heard,
        recall=trace.before.T @ d_recalled,
        update=trace.reading.T @ d_gates,
        told=trace.given.T @ d_gates,
        gate_bias=d_gates.sum(0),
        read=trace.reading.T @ d_traits,
        direct=trace.pooled.T @ d_traits,
        pair_bias=d_pairs.sum(0),
        foresee=(trace.after * kept.state).T @ d_next,
        next_bias=d_next.sum(0),
    )
    d_pooled = (d_heard @ layers.hear.T + d_traits @ layers.direct.T) * kept.pooled
    return gradient, _unpool(d_pooled[:, : -forward.MARKS], batch.sentences)


def _moments(rows: int, lanes: int) -> list[slice]:
    return [slice(start, start + lanes) for start in range(0, rows, lanes)]


def _errors(scores: Floats, targets: Ints) -> Floats:
    errors = forward.softmax(scores)
    errors[np.arange(len(targets)), targets] -= 1
    errors[targets < 0] = 0
    return errors


def _through_time(
    layers: Layers, batch: Batch, lanes: int, kept: Dropout, trace: Trace, d_reading: Floats, d_after: Floats
) -> Floats:
    """The gradient at the inputs of the reading and of the gates, side by side as in `layers.recall`."""
    width, size = d_reading.shape[1], d_after.shape[1]
    opening = trace.gates[:, :size] * 0.5 + 0.5
    slopes = np.hstack(((trace.gates[:, size:] - trace.before) * 0.5, opening)) * (1 - trace.gates**2)
    active, staying = (trace.reading > 0) * kept.reading, 1 - opening
    update, recall = layers.update.T.copy(), layers.recall.T.copy()
    d_recalled = np.empty((len(d_after), width + 2 * size), d_after.dtype)
    d_state = np.zeros_like(d_after[:lanes])
    for now in reversed(_moments(len(d_after), lanes)):
        d_state += d_after[now]
        d_recalled[now, width:] = d_gates = np.concatenate((d_state, d_state), 1) * slopes[now]
        d_recalled[now, :width] = (d_gates @ update + d_reading[now]) * active[now]
        d_state = (d_state * staying[now] + d_recalled[now] @ recall) * batch.continues[now]
    return d_recalled


def _unpool(d_said: Floats, sentences: Sentences) -> Floats:
    if sentences.firsts is not None and sentences.shares is not None:
        d_said = d_said.repeat(np.diff(sentences.firsts, append=len(sentences.starts)), 0) * sentences.shares
    d_total, *d_edges = np.hsplit(d_said, forward.POOLS)
    d_vectors = (d_total * forward.damping(sentences)).repeat(sentences.sizes, 0)
    for edge, d_edge in zip(forward.edges(sentences), d_edges, strict=True):
        d_vectors[edge] += d_edge
    return d_vectors
