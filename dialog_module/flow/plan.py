"""Builds the intentional structure: the dialogue, its phases, their exchanges, their units.

The tree grows from left to right, and its leaves are always all the units, in order. No unit is refused: one that
did not fit the flow is marked as repaired, and so is the exchange that is made up for a reply to nothing.
"""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from dialog_module.flow.definition import FlowDefinition
from dialog_module.protocol.events import PlanNode
from dialog_module.units.unit import UnitRecord

_LOOK_BACK = 8  # how many later exchanges and units may stand between an exchange and its reply
_MAX_EXCHANGE_DEPTH = 3


class _Branch(Struct, gc=False):
    """A node that can still grow. `speaker` opened it, and `replier` answered it."""

    kind: Literal["dialogue", "phase", "exchange", "clarification"]
    name: str
    children: list["_Branch | PlanNode"]
    speaker: str | None = None
    replier: str | None = None
    repaired: bool = False
    depth: int = 1

    def frozen(self) -> PlanNode:
        children = [child.frozen() if isinstance(child, _Branch) else child for child in self.children]
        return PlanNode(self.kind, self.name, tuple(children), None, None, self.repaired)


class Planner:
    """Takes units one at a time. `tree()` may be asked for at any point."""

    def __init__(self, definition: FlowDefinition) -> None:
        self._definition = definition
        self._root = self._phase = _Branch("dialogue", "dialogue", [])
        self._exchange: _Branch | None = None
        self._clarifications: list[_Branch] = []
        self._deviation: tuple[str, str, _Branch] | None = None
        self._count = 0

    def tree(self) -> PlanNode:
        return self._root.frozen()

    def add(self, unit: UnitRecord) -> None:
        leaf = PlanNode("unit", unit.act, (), self._count, unit.speaker, unit.verdict == "reset")
        self._count += 1
        if unit.verdict == "deviation":
            self._add_deviation(unit, leaf)
            return
        if self._deviation or self._clarifications:
            self._deviation, self._clarifications = None, []
        self._place(unit, leaf).children.append(leaf)

    def _place(self, unit: UnitRecord, leaf: PlanNode) -> _Branch:
        opens, answers = self._definition.in_exchanges(unit.act)
        current = self._exchange
        if current is not None:
            if current.replier is None and current.name == opens and current.speaker == unit.speaker != "":
                return current
            if current.name in answers and (current.replier is None or (current.replier == unit.speaker and not opens)):
                current.replier = unit.speaker
                return current
        if answers and not opens and (resumed := self._resume(answers)):
            resumed.replier = unit.speaker
            return resumed
        if opens:
            return self._open(unit, _Branch("exchange", opens, [], unit.speaker))
        if leaf.repaired and answers:
            return self._open(unit, _Branch("exchange", min(answers), [], None, unit.speaker, repaired=True))
        if current is not None and current.replier is None and self._stays(unit):
            return current
        self._exchange = None
        return self._enter_phase(unit)

    def _resume(self, answers: frozenset[str]) -> _Branch | None:
        """Go back to an exchange that still waits for this reply. What came in between becomes part of it."""
        siblings = self._phase.children
        depth = 0
        for place in reversed(range(max(len(siblings) - _LOOK_BACK, 0), len(siblings))):
            branch = siblings[place]
            if not isinstance(branch, _Branch) or branch.kind != "exchange":
                continue
            if branch.replier is None and branch.name in answers and depth < _MAX_EXCHANGE_DEPTH:
                branch.children += siblings[place + 1 :]
                branch.depth = depth + 1
                del siblings[place + 1 :]
                self._exchange = branch
                return branch
            depth = max(depth, branch.depth)
        return None

    def _open(self, unit: UnitRecord, exchange: _Branch) -> _Branch:
        self._enter_phase(unit).children.append(exchange)
        self._exchange = exchange
        return exchange

    def _stays(self, unit: UnitRecord) -> bool:
        name = self._definition.phase_of.get(unit.state)
        return name is None or (self._phase is not self._root and name == self._phase.name)

    def _enter_phase(self, unit: UnitRecord) -> _Branch:
        if not self._stays(unit):
            self._phase = _Branch("phase", self._definition.phase_of[unit.state], [])
            self._root.children.append(self._phase)
        return self._phase

    def _add_deviation(self, unit: UnitRecord, leaf: PlanNode) -> None:
        """Clarifications nest here as they do in the automaton."""
        if self._deviation and self._deviation[:2] == (unit.speaker, unit.act) and not unit.uncertain:
            self._deviation[2].children.append(leaf)
            return
        stack = self._clarifications
        host = stack[-1] if stack else self._exchange or self._enter_phase(unit)
        names = tuple(branch.name for branch in stack)
        pending = None if unit.uncertain else self._definition.clarifying(names, unit.act)
        if pending is None:
            host.children.append(PlanNode("deviation", "uncertain" if unit.uncertain else unit.act, (leaf,)))
            self._deviation = None
            return
        if len(pending) > len(stack):
            stack.append(_Branch("clarification", pending[-1], []))
            host.children.append(stack[-1])
        stack[-1].children.append(leaf)
        self._deviation = (unit.speaker, unit.act, stack[-1])
        del stack[len(pending) :]


def plan(definition: FlowDefinition, units: Sequence[UnitRecord]) -> PlanNode:
    planner = Planner(definition)
    for unit in units:
        planner.add(unit)
    return planner.tree()
