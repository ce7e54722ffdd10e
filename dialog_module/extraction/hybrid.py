"""Combines a grammar's readings with the statistics (Fukada, section 4.2.3).

Each side gives a probability to each act-concept pair, and `trust` is the grammar's share in their mixture. So the
statistics choose among the parses, overrule them when none fits, and give way to a sure parse that they never learned.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from dialog_module.arrays import DECIMALS, Floats
from dialog_module.corpus.dialogue import Unit
from dialog_module.protocol.events import Reading
from dialog_module.protocol.messages import Parse
from dialog_module.units.labels import Labels, parts

Pair = tuple[str, str]
Winner = Literal["grammar", "statistics", "both"]

DEFAULT_TRUST = 0.5
_MIN_UNITS = 20


class Choice(NamedTuple):
    """`parse` is the grammar's best one with the chosen pair, if it has any.

    `winner` is `statistics` when their first reading won, `both` when it was the grammar's first too, else `grammar`.
    """

    readings: list[Reading]
    parse: Parse | None
    winner: Winner


class Hybrid:
    def __init__(self, labels: Labels, trust: float) -> None:
        if not 0 <= trust <= 1:
            raise ValueError("the trust in a grammar must be between 0 and 1")
        self._labels, self._trust = labels, trust
        self._spelling = {_unordered(*pair): pair for pair in labels.pairs}

    def combine(self, pairs_row: Floats, parses: Sequence[Parse], n: int = 3) -> Choice:
        """The `n` best readings, from one row over `Labels.pairs` and at least one parse."""
        shares, best_parses = self.grammar(parses)
        likeliest = [self._labels.pairs[index] for index in np.argsort(-pairs_row, kind="stable")[:n].tolist()]
        mixed = {
            pair: self._trust * shares.get(pair, 0) + (1 - self._trust) * self.statistics(pairs_row, pair)
            for pair in (*shares, *likeliest)
        }
        ranked = sorted(mixed, key=lambda pair: -mixed[pair])[:n]
        winner: Winner = "grammar"
        if ranked[0] == likeliest[0]:
            winner = "both" if ranked[0] == next(iter(shares)) else "statistics"
        readings = [Reading(act, concept, round(mixed[act, concept], DECIMALS)) for act, concept in ranked]
        return Choice(readings, best_parses.get(ranked[0]), winner)

    def statistics(self, pairs_row: Floats, pair: Pair) -> float:
        index = self._labels.pair_index.get(pair)
        return 0 if index is None else float(pairs_row[index])

    def grammar(self, parses: Sequence[Parse]) -> tuple[dict[Pair, float], dict[Pair, Parse]]:
        """Each pair's probability and best parse. Unless all have a `p`, each parse weighs half of the one before."""
        weights = [parse.p for parse in parses if parse.p is not None]
        if len(weights) < len(parses) or not any(weights):
            weights = [0.5**rank for rank in range(len(parses))]
        total = sum(weights)
        shares: dict[Pair, float] = {}
        best: dict[Pair, Parse] = {}
        for weight, parse in sorted(zip(weights, parses, strict=True), key=lambda entry: -entry[0]):
            pair = self._spelling.get(_unordered(parse.act, parse.concept), (parse.act, parse.concept))
            shares[pair] = shares.get(pair, 0) + weight / total
            best.setdefault(pair, parse)
        return shares, best


def _unordered(act: str, concept: str) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(parts(act)), frozenset(parts(concept))


def fit_trust(labels: Labels, rows: Sequence[Floats], units: Sequence[Unit]) -> float:
    """The trust under which the true pairs of held-out units with parses are most likely."""
    hybrid = Hybrid(labels, DEFAULT_TRUST)
    truths = [
        (hybrid.grammar(unit.parses)[0].get(pair, 0), hybrid.statistics(row, pair))
        for row, unit in zip(rows, units, strict=True)
        if unit.parses and unit.act is not None
        for pair in [(unit.act, unit.concept)]
    ]
    if len(truths) < _MIN_UNITS:
        return DEFAULT_TRUST
    trusts = np.linspace(0.02, 0.98, 49)
    likelihoods = np.log(np.array(truths) @ np.array([trusts, 1 - trusts]) + 1e-6).sum(0)
    return round(float(trusts[likelihoods.argmax()]), 2)
