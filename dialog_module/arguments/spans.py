"""Finds the runs of words that are arguments, from the words around them and from the unit's context.

Tag 0 is outside any argument; tags 2n+1 and 2n+2 begin and continue an argument of the nth name.
A unit's gist is the maximum of its words' embeddings, beside a vector for its act and concept. The hidden layer sees
this unit's gist, the speaker's role and the previous unit's gist, which is all the state that there is.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import inf

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Floats, Ints, stack, unstack
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation
from dialog_module.units.windows import Vocabulary, WindowWeights, checked, classify, ready

Run = tuple[int, int, str]  # first, stop, name: an argument that covers words[first:stop]


class SpanWeights(Struct, frozen=True):
    """`candidates` marks the embeddings that can be part of an argument; the others are never classified.

    `pairs` and `roles` end with a row for "unknown".
    """

    names: tuple[str, ...]
    windows: WindowWeights
    candidates: Ints
    pairs: Floats
    roles: Floats
    context: Floats


def gists(vectors: Floats, starts: Ints, pairs: Floats) -> Floats:
    return np.concatenate([np.maximum.reduceat(vectors, starts), pairs], 1)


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
    def __init__(self, weights: SpanWeights, labels: Labels) -> None:
        self._names = weights.names
        self._windows = ready(weights.windows, 1 + 2 * len(weights.names))
        self._vocabulary = Vocabulary(weights.windows.spellings, weights.windows.words)
        (rows, width), size = self._windows.embeddings.shape, len(self._windows.hidden_bias)
        self._candidates = checked(weights.candidates, rows) > 0
        self._candidates[0] = False
        self._pairs = checked(weights.pairs, len(labels.pairs) + 1, width)
        self._roles = checked(weights.roles, len(labels.roles) + 1, size)
        self._context = checked(weights.context, 4 * width, size)
        self.start = np.zeros(2 * width, np.float32).tobytes()

    def find(
        self, states: Sequence[bytes], units: Sequence[Observation], pairs: Sequence[int]
    ) -> tuple[dict[int, list[Run]], list[bytes]]:
        """The runs of each unit that has any, by its index, and every unit's new state."""
        rows, starts = self._vocabulary.encode([unit.words for unit in units])
        vectors = self._windows.embeddings.take(rows, 0)
        own = gists(vectors, starts, self._pairs.take(pairs, 0))
        (places,) = self._candidates.take(rows).nonzero()
        if not len(places):
            return {}, unstack(own)
        context = np.concatenate([own, stack(states)], 1).dot(self._context)
        context += self._roles.take([unit.role for unit in units], 0)
        owners = starts.searchsorted(places, "right") - 1
        scores = classify(self._windows, vectors, places, context.take(owners, 0))
        return self._decode(scores, owners, places - starts.take(owners)), unstack(own)

    def _decode(self, scores: Floats, owners: Ints, positions: Ints) -> dict[int, list[Run]]:
        """Each word's best tag nearly always fits its neighbours', so few units pay for a search."""
        tags = scores.argmax(1)
        (inside,) = tags.nonzero()
        found: dict[int, list[Run]] = {}
        broken = set()
        for owner, position, tag in zip(*np.array((owners, positions, tags)).take(inside, 1).tolist(), strict=True):
            if not self._extend(found.setdefault(owner, []), position, tag):
                broken.add(owner)
        for owner in broken:
            unit = slice(*owners.searchsorted([owner, owner + 1]))
            found[owner] = []
            for position, tag in best_tags(scores[unit].tolist(), positions[unit].tolist(), set(tags[unit].tolist())):
                self._extend(found[owner], position, tag)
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
