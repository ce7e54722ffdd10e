"""One session as the monitor has seen it.

Taking an event twice does no harm, and neither does missing one: so what the node kept can be laid over what came live.
"""

from copy import copy
from typing import Self

from msgspec import Struct, field
from msgspec.structs import replace

from dialog_module.monitor.totals import Tally, Totals, Turn
from dialog_module.protocol.control import Question, Value
from dialog_module.protocol.events import Act, Alert, Clarify, Event, Next, Partial, PlanNode, Retract, Summary
from dialog_module.protocol.wire import encode

MAX_UNITS = 1000
MAX_NOTES = 100
MAX_PARTIALS = 4
PARTIAL_CHARACTERS = 300
LONGEST_PLAN = 5000  # units; a plan is built anew each time that it is asked for
ALERT_LASTS = 10  # units for which an alert keeps an open session at the top
RESET_LASTS = 4
OBJECT_BYTES = 2000  # roughly what the objects of one unit take, besides their text

Key = tuple[str, int]  # a session's id, and how many had that id before it


class Standing(Struct, frozen=True):
    """The plan and the memory, as of `units` units."""

    units: int
    plan: PlanNode
    agreed: dict[str, str]
    values: list[Value] = []
    questions: list[Question] = []

    def since(self, first: int) -> "Standing":
        """Without the parts of the plan that lie before this unit, and with only the latest values and questions."""
        latest = slice(-MAX_NOTES, None)
        return replace(
            self, plan=_pruned(self.plan, first), values=self.values[latest], questions=self.questions[latest]
        )


class Conversation(Struct):
    """`missing` is the first unit that the node may know better. `closed` is the reason, once it has ended.

    The control socket may tell of the end early. It is `summarised` once the summary itself has come, the last event.
    """

    key: Key
    generation: int
    heard: float
    model: str | None = None
    closed: str | None = None
    summarised: bool = False
    units: int = 0
    missing: int | None = None
    turns: dict[int, Turn] = {}
    tally: Tally = field(default_factory=Tally)
    expected: Next | None = None
    partials: dict[str, str] = {}
    alerts: list[Alert] = []
    doubts: list[Clarify] = []
    standing: Standing | None = None
    changes: int = 0
    weight: int = OBJECT_BYTES
    last_reset: int = -RESET_LASTS - 1
    words: str | None = None

    def take(self, event: Event, totals: Totals) -> None:
        if isinstance(event, Act):
            self._add(event, totals)
        elif isinstance(event, Next):
            self._reach(event.unit)
            self.expected, self.model = event, event.model or self.model
        elif isinstance(event, Partial):
            self.partials[event.speaker] = event.text[-PARTIAL_CHARACTERS:]
            self.partials = dict([*self.partials.items()][-MAX_PARTIALS:])
        elif isinstance(event, Retract):
            self.undo(event.unit, totals)
        elif isinstance(event, Alert) and event not in self.alerts:
            self.alerts = [*self.alerts[1 - MAX_NOTES :], event]
            totals.alerts[event.name] += 1
        elif isinstance(event, Clarify) and event.reason != "uncertain" and event not in self.doubts:
            self.doubts = [*self.doubts[1 - MAX_NOTES :], event]
        elif isinstance(event, Summary):
            self._reach(event.counts.units)
            self.closed, self.partials = event.reason, {}
            self.standing = Standing(self.units, event.plan, event.agreed).since(self.units - MAX_UNITS)
        self.words = None

    def undo(self, first: int, totals: Totals) -> None:
        if first in self.turns and not (self.expected and self.expected.unit == first):  # it is not predicted again
            self.expected = Next(self.key[0], first, self.turns[first].predicted)
        for number in [number for number in self.turns if number >= first]:
            totals.count(self._drop(number), -1)
        self.alerts = [alert for alert in self.alerts if alert.unit is None or alert.unit < first]
        self.doubts = [doubt for doubt in self.doubts if doubt.unit < first]
        resets = (number for number, turn in self.turns.items() if turn.event.flow.verdict == "reset")
        self.last_reset = max(resets, default=-RESET_LASTS - 1)
        self.units = min(self.units, first)
        self.changes += 1

    def doubt_from(self, unit: int) -> None:
        self.missing = max(0, unit if self.missing is None else min(self.missing, unit))

    @property
    def current_alerts(self) -> list[Alert]:
        return [alert for alert in self.alerts if self.closed or (alert.unit or 0) >= self.units - ALERT_LASTS]

    @property
    def trouble(self) -> int:
        """2 for an alert, 1 for a reset, else 0. An open session gets over them; a closed one is judged as a whole."""
        if self.alerts and self.current_alerts:
            return 2
        return int(self.tally.resets > 0 if self.closed else self.last_reset >= self.units - RESET_LASTS)

    def matches(self, terms: list[str]) -> bool:
        """Whether each of these case-folded terms is in its id, model, alerts, speakers, speech, acts or states."""
        if self.words is None:
            events = (turn.event for turn in self.turns.values())
            lines = [f"{event.speaker} {event.text} {event.act} {event.concept} {event.flow.state}" for event in events]
            self.words = " ".join([self.key[0], self.model or "", *(a.name for a in self.alerts), *lines]).casefold()
        return all(term in self.words for term in terms)

    def fork(self) -> Self:
        """A copy that later events do not touch."""
        return replace(self, turns=dict(self.turns), tally=copy(self.tally), partials=dict(self.partials))

    def _add(self, event: Act, totals: Totals) -> None:
        number, expected = event.unit, self.expected
        self._reach(number)
        self.partials.pop(event.speaker, None)
        before, known = self.turns.get(number - 1), self.turns.get(number)
        predicted = expected.acts if expected and expected.unit == number else known.predicted if known else []
        origin = before.event.flow.state if before else "" if number == 0 else None
        turn = Turn(event, predicted, origin, len(encode(event)))
        if known and known.event == event:
            if turn == known:
                return
            totals.count(self._drop(number), -1)
        elif known:  # its retraction was missed
            self.undo(number, totals)
        self.turns[number] = turn
        self.tally.count(turn)
        totals.count(turn, 1)
        self.weight += _weight(turn)
        self.units = max(self.units, number + 1)
        self.changes += 1
        if event.flow.verdict == "reset":
            self.last_reset = max(self.last_reset, number)
        if len(self.turns) > MAX_UNITS:
            self._drop(number - MAX_UNITS if number - MAX_UNITS in self.turns else min(self.turns))

    def _drop(self, number: int) -> Turn:
        turn = self.turns.pop(number)
        self.tally.count(turn, -1)
        self.weight -= _weight(turn)
        return turn

    def _reach(self, unit: int) -> None:
        if unit > self.units:
            self.doubt_from(self.units)
            self.units = unit


def _weight(turn: Turn) -> int:
    return OBJECT_BYTES + 2 * turn.size  # its text is held a second time for searching


def _pruned(node: PlanNode, first: int) -> PlanNode:
    if first <= 0 or not node.children:
        return node
    children = (_pruned(child, first) for child in node.children)
    return replace(node, children=tuple(c for c in children if c.children or (c.unit is not None and c.unit >= first)))
