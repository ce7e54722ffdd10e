"""The BIO tagger: finds the runs of words that are arguments, from the words around them and from the unit's context.

Tag 0 is outside any argument; tags 2n+1 and 2n+2 begin and continue an argument of the nth name.
A unit's summary is the maximum of its words' vectors, beside a vector for its act and concept. The hidden layer sees
the role, this unit's summary and the state: the summaries of the previous unit and of the other speaker's last one.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import compress, pairwise
from math import inf
from typing import Any

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Floats, Ints, quantiser, stack, unstack
from dialog_module.neural.encoder import Encoder
from dialog_module.neural.ops import NUMPY, Ops
from dialog_module.neural.parameters import Embedding, Layers, Parameters
from dialog_module.neural.vocabulary import MARGIN, Vocabulary
from dialog_module.neural.windows import VECTOR_BITS, classify, exact_layers
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation
from dialog_module.units.words import spans

Run = tuple[int, int, str]  # first, stop, name: an argument that covers words[first:stop]


class SpanWeights(Struct, frozen=True):
    """`candidates` marks the words that can be part of an argument; the others are never classified.

    The layers `pairs` and `roles` end with a row for "unknown".
    """

    names: tuple[str, ...]
    parameters: Parameters
    candidates: Ints


def summaries(ops: Ops, vectors: Floats, starts: Ints, pairs: Floats) -> Floats:
    return ops.concatenate([ops.segment_max(vectors, starts), pairs], 1)


def context_input(ops: Ops, layers: Layers, summarised: list[Floats], roles: Any) -> Floats:
    context = ops.dot(ops.concatenate(summarised, 1), layers["context"])
    return context + ops.take(layers["roles"], roles) + layers["hidden_bias"]


def token_vectors(encoder: Encoder, texts: Sequence[str], kind: type = np.float32) -> Floats:
    """The encoder's vector for each token, as `Vocabulary.encode` lays the texts' words out."""
    margin: Floats = np.zeros((MARGIN, encoder.width), kind)
    return np.concatenate(
        [margin, *(part for t in texts for part in (encoder.words(t, spans(t)).astype(kind), margin))]
    )


def best_tags(scores: list[list[float]], positions: list[int], seen: set[int]) -> list[tuple[int, int]]:
    """The position and tag of each word inside an argument, on the best path that continues only what it began.

    A Viterbi search over the names of the tags `seen`.

    >>> best_tags([[1, 0, 0], [0, -3, 2], [1, 0, 0]], [0, 1, 2], {0, 2})
    [(0, 1), (1, 2)]
    """
    begins = sorted({tag - 1 + tag % 2 for tag in seen if tag})
    totals = [{0: 0.0}]
    for row, (before, position) in zip(scores, pairwise([-2, *positions]), strict=True):
        last = totals[-1]
        best = max(last.values())
        now = {0: best + row[0]}
        for tag in begins:
            now[tag] = best + row[tag]
            if position == before + 1:
                now[tag + 1] = max(last[tag], last.get(tag + 1, -inf)) + row[tag + 1]
        totals.append(now)
    path = []
    tag = 0
    for position, now in zip(reversed(positions), reversed(totals), strict=False):
        allowed = now.keys() & {tag - 1, tag} if tag and tag % 2 == 0 else now.keys()
        if tag := max(allowed, key=now.__getitem__):
            path.append((position, tag))
    return path[::-1]


class SpanFinder:
    def __init__(self, weights: SpanWeights, labels: Labels, vocabulary: Vocabulary, encoder: Encoder | None) -> None:
        self._names, self._vocabulary, self._candidates = weights.names, vocabulary, weights.candidates > 0
        self._embedding = Embedding(vocabulary, weights.parameters)
        self._layers = layers = exact_layers(weights.parameters, 1 + 2 * len(weights.names))
        self._encoder = encoder if "encoder" in layers else None
        sizes = len(vocabulary.words), len(labels.pairs) + 1, len(labels.roles) + 1
        if (len(self._candidates), len(layers["pairs"]), len(layers["roles"])) != sizes:
            raise ValueError("the tagger's weights do not fit its vocabulary and labels")
        self.start = bytes(4 * (len(layers["context"]) - 2 * layers["pairs"].shape[1]))
        self.find([self.start], [Observation("zzz", ["zzz"])], [-1])  # layers that do not fit fail here

    def find(
        self, states: Sequence[bytes], units: Sequence[Observation], pairs: Sequence[int]
    ) -> tuple[dict[int, list[Run]], list[bytes]]:
        """The runs of each unit that has any, by its index, and every unit's new state."""
        layers, tokens = self._layers, self._vocabulary.encode([unit.words for unit in units])
        ids, starts = np.array(tokens.ids, np.intp), np.array(tokens.starts, np.intp)
        vectors = self._embedding(tokens, ids)
        if self._encoder:
            encoded = token_vectors(self._encoder, [unit.text for unit in units])
            vectors += quantiser(VECTOR_BITS)(encoded.dot(layers["encoder"]))
        own = summaries(NUMPY, vectors, starts, layers["pairs"].take(pairs, 0))
        pasts, after, roles = [], [], []
        for old, new, unit in zip(states, unstack(own), units, strict=True):
            pasts.append(past := old if unit.same_speaker else (old[: len(new)] * 2)[: len(old)])
            after.append(new + past[len(new) :])
            roles.append(unit.role)
        (places,) = self._candidates.take(ids).nonzero()
        if not len(places):
            return {}, after
        context = context_input(NUMPY, layers, [own, stack(pasts)], roles)
        owners = starts[1:].searchsorted(places, "right")
        scores = classify(layers, vectors, places, context.take(owners, 0))
        return self._decode(scores, owners.tolist(), places.tolist(), tokens.starts), after

    def _decode(self, scores: Floats, owners: list[int], places: list[int], starts: list[int]) -> dict[int, list[Run]]:
        """Each word's best tag nearly always fits its neighbours', so few units pay for a search."""
        tags: list[int] = scores.argmax(1).tolist()
        found: dict[int, list[Run]] = {}
        broken = set()
        for row in compress(range(len(tags)), tags):
            if not self._extend(found.setdefault(owner := owners[row], []), places[row] - starts[owner], tags[row]):
                broken.add(owner)
        for owner in broken:
            unit, found[owner] = slice(bisect_left(owners, owner), bisect_left(owners, owner + 1)), []
            for place, tag in best_tags(scores[unit].tolist(), places[unit], set(tags[unit])):
                self._extend(found[owner], place - starts[owner], tag)
        return found

    def _extend(self, runs: list[Run], position: int, tag: int) -> bool:
        """Add a tagged word, unless it continues an argument that is not there."""
        name = self._names[(tag - 1) // 2]
        if tag % 2:
            runs.append((position, position + 1, name))
        elif runs and runs[-1][1] == position and runs[-1][2] == name:
            runs[-1] = runs[-1][0], position + 1, name
        else:
            return False
        return True
