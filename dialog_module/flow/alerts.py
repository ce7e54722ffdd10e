"""Watches a session for the trouble that the flow file's alerts describe.

A watch is one integer for each rule. For a rule that counts, its bits are the latest units, set where they counted;
they are cleared when it fires, so the same units never raise it twice. For a required step it is 1 once settled.
"""

from functools import lru_cache

from dialog_module.flow.definition import FlowDefinition, Rule, among
from dialog_module.units.unit import UnitRecord

Watch = tuple[int, ...]
_SETTLED = 1


class Alerts:
    """`silence` holds the rules that need a clock, which the engine has."""

    start: Watch = ()

    def __init__(self, definition: FlowDefinition) -> None:
        self.silence = tuple(rule for rule in definition.alerts if rule.when == "silence")
        self._rules = tuple(rule for rule in definition.alerts if rule.when != "silence")
        self._observe = lru_cache(maxsize=1 << 13)(self._apply)

    def observe(self, watch: Watch, unit: UnitRecord) -> tuple[Watch, tuple[Rule, ...]]:
        """The watch after this unit, and the rules that it fired. An uncertain unit's act counts for nothing."""
        return self._observe(watch, "" if unit.uncertain else unit.act, unit.verdict == "reset")

    def closing(self, watch: Watch) -> tuple[Rule, ...]:
        """The required steps that are still missing. A session in which nobody spoke has skipped nothing."""
        marks = zip(self._rules, watch, strict=False)
        return tuple(rule for rule, mark in marks if rule.when == "skipped" and mark != _SETTLED)

    def _apply(self, watch: Watch, act: str, reset: bool) -> tuple[Watch, tuple[Rule, ...]]:
        marks = zip(self._rules, watch or [0] * len(self._rules), strict=True)
        outcomes = [_mark(rule, mark, act, reset) for rule, mark in marks]
        fired = tuple(rule for rule, (_, fires) in zip(self._rules, outcomes, strict=True) if fires)
        return tuple(mark for mark, _ in outcomes), fired


def _mark(rule: Rule, mark: int, act: str, reset: bool) -> tuple[int, bool]:
    if rule.when == "skipped":
        if mark == _SETTLED or among(act, rule.acts):
            return _SETTLED, False
        return (_SETTLED, True) if among(act, rule.before) else (0, False)
    counts = reset if rule.when == "resets" else among(act, rule.acts)
    window = (mark << 1 | counts) & ((1 << rule.within) - 1)
    return (0, True) if window.bit_count() >= rule.count else (window, False)
