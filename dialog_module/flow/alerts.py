"""Watches a session for the trouble that the flow file's alert rules describe.

A session keeps one integer for each rule, its memo, which starts at 0. `KINDS` says how a unit changes it.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from dialog_module.flow.definition import AlertRule, FlowDefinition, matches_act
from dialog_module.protocol.events import Verdict
from dialog_module.units.unit import UnitRecord

AlertState = tuple[int, ...]
_SETTLED = 1


class UnitFacts(NamedTuple):
    """What a rule sees of a unit: few enough values that results can be cached. An uncertain unit's `act` is empty."""

    act: str
    verdict: Verdict
    uncertain: bool


Update = Callable[[AlertRule, int, UnitFacts], tuple[int, bool]]
"""From a rule's memo before a unit to its memo after it, and whether the rule fires."""


class Kind(NamedTuple):
    """`keys` are the fields of `AlertRule` that a flow file may set, and `message` is the default one."""

    keys: tuple[str, ...]
    message: str
    update: Update | None


def counting(test: Callable[[AlertRule, UnitFacts], bool]) -> Update:
    """The memo has a bit for each of the latest units. Firing clears it, so the same units never fire twice."""

    def update(rule: AlertRule, memo: int, unit: UnitFacts) -> tuple[int, bool]:
        window = (memo << 1 | bool(test(rule, unit))) & ((1 << rule.within) - 1)
        return (0, True) if window.bit_count() >= rule.count else (window, False)

    return update


def _skipped(rule: AlertRule, memo: int, unit: UnitFacts) -> tuple[int, bool]:
    if memo == _SETTLED or matches_act(unit.act, rule.acts):
        return _SETTLED, False
    return (_SETTLED, True) if matches_act(unit.act, rule.before) else (0, False)


KINDS = {
    "resets": Kind(
        ("count", "within"),
        "The dialogue keeps leaving the flow.",
        counting(lambda rule, unit: unit.verdict == "reset"),
    ),
    "loop": Kind(
        ("acts", "count", "within"),
        "The dialogue is going in circles.",
        counting(lambda rule, unit: matches_act(unit.act, rule.acts)),
    ),
    "skipped": Kind(("acts", "before"), "A required step was skipped.", _skipped),
    "silence": Kind(("seconds",), "Nobody has spoken for a while.", None),
}


class Alerts:
    """`silence` holds the rules that need a clock, which the engine has."""

    start: AlertState = ()

    def __init__(self, definition: FlowDefinition) -> None:
        self.silence = tuple(rule for rule in definition.alerts if rule.when == "silence")
        self._rules = [(rule, update) for rule in definition.alerts if (update := KINDS[rule.when].update)]
        self._observe = lru_cache(maxsize=1 << 13)(self._update)

    def observe(self, state: AlertState, unit: UnitRecord) -> tuple[AlertState, tuple[AlertRule, ...]]:
        """The memos after this unit, and the rules that it fired."""
        return self._observe(state, "" if unit.uncertain else unit.act, unit.verdict, unit.uncertain)

    def closing(self, state: AlertState) -> tuple[AlertRule, ...]:
        """The required steps that are still missing. A session in which nobody spoke has skipped nothing."""
        memos = zip(self._rules, state, strict=False)
        return tuple(rule for (rule, _), memo in memos if rule.when == "skipped" and memo != _SETTLED)

    def _update(
        self, state: AlertState, act: str, verdict: Verdict, uncertain: bool
    ) -> tuple[AlertState, tuple[AlertRule, ...]]:
        unit, memos, fired = UnitFacts(act, verdict, uncertain), [], []
        for (rule, update), before in zip(self._rules, state or [0] * len(self._rules), strict=True):
            memo, fires = update(rule, before, unit)
            memos.append(memo)
            fired += [rule] * fires
        return tuple(memos), tuple(fired)
