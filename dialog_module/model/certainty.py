"""Chooses a unit's act, and says whether it is probably wrong.

Doubt between two ways of saying no does little harm, and doubt between a yes and a no does much. So an act's support is
its own probability, plus a share of that of the acts on its side, less a multiple of that of the acts against it.
For a unit with arguments, all the acts that would put them forward are on one side, as are "you're booked" and
"see you at four".
"""

import numpy as np

from dialog_module.arrays import DECIMALS, Floats
from dialog_module.extraction.ngram.weights import NO_TAG
from dialog_module.memory.moves import Moves
from dialog_module.protocol.events import Reading
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation

MIN_SUPPORT = 0.45
MIN_SUPPORT_OF_A_YES = 0.6  # a false yes ends up in `agreed`
ALLIES, OPPONENTS = 0.8, 1.0
SURE = 0.9  # a reading this probable has enough support, whatever the rest is
OUTSIDE_WORDS = 5  # a shorter `no-tag` is a filler or a false start, and a longer one is talk from outside
_YES, _NO = {"accept", "affirm", "book"}, {"reject", "negate", "fail", "cancel", "reason"}
_FORWARD, _ENDING = {"propose", "state", "check", "accept"}, {"book", "close"}


class Certainty:
    def __init__(self, labels: Labels, moves: Moves) -> None:
        sides = np.array([bool(moves.of(act) & _YES) - bool(moves.of(act) & _NO) for act in labels.acts])
        agreement = np.outer(sides, sides)
        plain = np.where(agreement > 0, ALLIES, OPPONENTS * agreement)
        np.fill_diagonal(plain, 1)
        forward, ends, asks = (
            np.array([bool(moves.of(act) & some) for act in labels.acts]) for some in (_FORWARD, _ENDING, {"ask"})
        )
        alike = (np.outer(forward, forward) | np.outer(ends, ends)) & (plain == 0) & ~np.outer(sides > 0, asks)
        self._weights = np.stack([plain, np.where(alike, ALLIES, plain)])
        self._needed = np.where(sides > 0, MIN_SUPPORT_OF_A_YES, MIN_SUPPORT)
        self._labels = labels
        self._starts = np.searchsorted([labels.act_index[act] for act, _ in labels.pairs], range(len(labels.acts) + 1))

    def doubts(self, pairs: Floats, readings: list[list[Reading]], units: list[Observation]) -> list[int]:
        """The rows that are uncertain. An act that is likeliest over all its concepts is moved up to first."""
        outside, rows = [], []
        for row, own in enumerate(readings):
            if own[0].act == NO_TAG and len(units[row].words) >= OUTSIDE_WORDS:
                outside.append(row)
            if own[0].p < SURE:
                rows.append(row)
        if not rows:
            return outside
        acts = np.add.reduceat(pairs.take(rows, 0), self._starts[:-1], 1)
        best = acts.argmax(1)
        named = [int(units[row].named > 0) for row in rows]
        supported = (acts * self._weights[named, best]).sum(1) >= self._needed.take(best)
        for row, act in zip(rows, best.tolist(), strict=True):
            if readings[row][0].act != self._labels.acts[act]:
                pair = self._starts[act] + pairs[row, self._starts[act] : self._starts[act + 1]].argmax()
                first = Reading(
                    self._labels.acts[act], self._labels.pairs[pair][1], round(float(pairs[row, pair]), DECIMALS)
                )
                others = [one for one in readings[row] if (one.act, one.concept) != (first.act, first.concept)]
                readings[row][:] = [first, *others][: len(readings[row])]
        return outside + [row for row, enough in zip(rows, supported.tolist(), strict=True) if not enough]
