"""One session at one moment, and the units in it that match. A moment is a unit: all is shown as it stood after it."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from dialog_module.flow.definition import FlowDefinition
from dialog_module.flow.drawing import edges
from dialog_module.flow.plan import plan
from dialog_module.monitor import words
from dialog_module.monitor.history.base import MAX_REMEMBERED, History
from dialog_module.monitor.records import Session, Snapshot, Tally, Unit
from dialog_module.monitor.search import Row, Search, Words, row
from dialog_module.monitor.store import SessionStore
from dialog_module.protocol.events import Alert, Clarify, Partial, PlanNode, Prediction
from dialog_module.protocol.messages import Name, Number, Span
from dialog_module.protocol.wire import encode

BLOCK = 50  # lines; the page asks for the blocks that are in sight
MAX_BLOCKS = 8
UNITS_IN_PLAN = 100
UNITS_IN_PATH = 30  # the whole path of a long session would cover every arc
PARTIAL_LASTS = 30.0  # seconds; a node has long since made it a unit, or dropped it
LATEST = -1


class Place(Struct, frozen=True):
    """Without a `unit`, the moment is the first match, or else the latest unit. `only` leaves out the other lines."""

    session: Name | None = None
    number: Number | None = None
    unit: Annotated[int, Meta(ge=LATEST, le=2**53)] | None = None
    find: Words = ""
    speakers: tuple[Name, ...] = ()
    acts: tuple[Name, ...] = ()
    arguments: tuple[Name, ...] = ()
    verdicts: tuple[Name, ...] = ()
    only: bool = False
    blocks: tuple[Number, ...] = ()


class Graph(Struct):
    start: str
    states: tuple[str, ...]
    final: tuple[str, ...]
    phases: dict[str, tuple[str, ...]]
    arcs: list[tuple[str, str, list[str]]]
    anywhere: list[str]
    descriptions: dict[str, str]

    @classmethod
    def of(cls, flow: FlowDefinition) -> "Graph":
        arcs = [(source, target, acts) for (source, target), acts in edges(flow).items()]
        return cls(flow.start, flow.states, flow.final, flow.phases, arcs, sorted(flow.deviations), flow.descriptions)


class Line(Struct):
    """`found` are the places in its text of the words searched for."""

    unit: Unit
    rank: int
    matches: bool
    found: list[Span]
    alerts: list[Alert]
    doubts: list[Clarify]


class Matches(Struct):
    """`place` counts from 1, and is 0 when the moment is not a match. The neighbours wrap around."""

    count: int
    place: int
    previous: int | None
    next: int | None


class Moment(Struct):
    """`first` and `last` are the units at hand. `path` has the latest moves: from, to, and whether by a reset."""

    line: Line
    first: int
    last: int
    next_time: float | None
    path: list[tuple[str, str, bool]]


class Detail(Struct, kw_only=True):
    """`lines` counts those of the whole transcript. `facets` counts the units for each value of each filter."""

    row: Row
    model: str | None
    tally: Tally
    graph: Graph | None
    banner: Alert | None
    lines: int
    block_size: int = BLOCK
    blocks: dict[int, list[Line]]
    partials: list[Partial]
    facets: dict[str, Counter[str]]
    matches: Matches | None
    moment: Moment | None
    end: float | None
    expected: list[Prediction]
    snapshot: Snapshot | None
    plan: PlanNode | None


class _Brief(NamedTuple):
    """The columns of a unit, which are quicker to read than its body."""

    unit: int
    time: float | None
    speaker: str
    act: str
    arguments: str
    verdict: str
    uncertain: bool
    rank: int
    origin: str
    state: str
    words: str


def detail(history: History, session: Session, place: Place, search: Search, now: float) -> Detail:
    store, flow = history.store, history.store.flow(session)
    query = f"SELECT {', '.join(_Brief._fields)} FROM units WHERE session = ? ORDER BY unit"
    briefs = list(map(_Brief._make, store.run(query, session.id)))
    rows = store.run("SELECT name, message, unit FROM alerts WHERE session = ? ORDER BY speeches", session.id)
    alerts = [Alert(session.name, *alert) for alert in rows]
    facets = _facets(briefs, {alert.unit for alert in alerts})
    wanted, matching = _match(briefs, facets, place, search)
    lines = _Lines(store, session, alerts, wanted, set(matching or ()))

    goal = matching[0] if place.unit is None and matching else place.unit
    past = briefs if goal in (None, LATEST) else [brief for brief in briefs if brief.unit <= goal] or briefs[:1]
    at = past[-1].unit if past else LATEST
    units = at + 1 if len(past) < len(briefs) else session.units

    shown = matching if place.only and matching is not None else [brief.unit for brief in briefs]
    own_block = max(bisect_right(shown, at) - 1, 0) // BLOCK
    blocks = dict.fromkeys([own_block, *place.blocks[:MAX_BLOCKS]])
    snapshot, tree = _memory_and_plan(history, session.id, encode(session), units)
    return Detail(
        row=row(store, session, Search()),
        model=session.model,
        tally=Tally.of((brief.verdict, brief.uncertain, brief.rank, 1) for brief in briefs),
        graph=Graph.of(flow) if flow else None,
        banner=next((alert for alert in reversed(alerts) if alert.name == session.alert), None),
        lines=len(shown),
        blocks={block: lines.of(shown[block * BLOCK : (block + 1) * BLOCK]) for block in blocks},
        partials=[partial for partial, since in session.partials if now - (since or now) < PARTIAL_LASTS],
        facets={name: Counter(value for values in column for value in values) for name, column in facets.items()},
        matches=None if matching is None else _around(matching, at),
        moment=_moment(lines.of([at])[0], briefs, len(past)) if past else None,
        end=_end(history, session, briefs),
        expected=_expected(store, session, units),
        snapshot=snapshot,
        plan=tree if len(past) == units else None,
    )


def _facets(briefs: Sequence[_Brief], alerted: set[int | None]) -> dict[str, list[Sequence[str]]]:
    """For each of a place's filters, the values that each unit has."""
    return {
        "speakers": [[brief.speaker] for brief in briefs],
        "acts": [[brief.act] for brief in briefs],
        "arguments": [list(dict.fromkeys(brief.arguments.splitlines())) for brief in briefs],
        "verdicts": [[b.verdict, *["uncertain"] * b.uncertain, *["alert"] * (b.unit in alerted)] for b in briefs],
    }


def _match(
    briefs: Sequence[_Brief], facets: dict[str, list[Sequence[str]]], place: Place, search: Search
) -> tuple[list[str], list[int] | None]:
    """The words to mark, and the matching units; None if nothing is looked for.

    A unit needs all the words of the session's own search, but only one of those that found the session.
    """
    filters = [(column, set(chosen)) for name, column in facets.items() if (chosen := getattr(place, name))]
    own = bool(filters or words.terms(place.find))
    wanted, enough = (words.terms(place.find), all) if own else (words.terms(search.search), any)
    matching = [
        brief.unit
        for number, brief in enumerate(briefs if own or wanted else ())
        if enough(term in brief.words for term in wanted)
        and all(chosen.intersection(column[number]) for column, chosen in filters)
    ]
    return wanted, matching if own or matching else None


class _Lines(NamedTuple):
    store: SessionStore
    session: Session
    alerts: list[Alert]
    wanted: list[str]
    matching: set[int]

    def of(self, numbers: Sequence[int]) -> list[Line]:
        among = f"unit IN ({', '.join(map(str, numbers))})"
        rows = self.store.run(f"SELECT body FROM doubts WHERE session = ? AND {among} ORDER BY rowid", self.session.id)
        doubts = [msgspec.msgpack.decode(body, type=Clarify) for (body,) in rows]
        return [self._line(unit, doubts) for unit in self.store.units(self.session, f"{among} ORDER BY unit")]

    def _line(self, unit: Unit, doubts: Iterable[Clarify]) -> Line:
        number = unit.event.unit
        found = words.find(self.wanted, unit.event.text) if number in self.matching else []
        alerts = [alert for alert in self.alerts if alert.unit == number]
        return Line(unit, unit.rank, number in self.matching, found, alerts, [d for d in doubts if d.unit == number])


def _around(matching: Sequence[int], at: int) -> Matches:
    if not matching:
        return Matches(0, 0, None, None)
    before, after = bisect_left(matching, at), bisect_right(matching, at)
    return Matches(len(matching), after * (after > before), matching[before - 1], matching[after % len(matching)])


def _moment(line: Line, briefs: Sequence[_Brief], count: int) -> Moment:
    past, next_time = briefs[:count][-UNITS_IN_PATH:], briefs[count].time if count < len(briefs) else None
    moves = ((b.origin, b.state, b.verdict == "reset") for b in past if b.verdict != "deviation" and b.origin)
    return Moment(line, briefs[0].unit, briefs[-1].unit, next_time, list(dict.fromkeys(moves)))


def _end(history: History, session: Session, briefs: Sequence[_Brief]) -> float | None:
    """When the speech ends. In a file, the last unit to begin need not be the last to end."""
    times = [brief.time for brief in briefs if brief.time is not None]
    if not history.wall_clock:
        latest = history.store.units(session, "1 ORDER BY unit DESC LIMIT ?", BLOCK)
        times += [unit.event.source.end for unit in latest if unit.event.source.end is not None]
    return max(times, default=None)


def _expected(store: SessionStore, session: Session, number: int) -> list[Prediction]:
    if unit := store.unit(session, number):
        return unit.predicted
    expected = None if session.closed else session.expected
    return expected.acts if expected and expected.unit == number else []


@lru_cache(maxsize=8)
def _memory_and_plan(history: History, key: int, version: bytes, units: int) -> tuple[Snapshot | None, PlanNode | None]:
    """They take as long as the session is, so they are kept for as long as it has this `version`."""
    [session] = history.store.sessions("id = ?", key)
    flow = history.store.flow(session) if units <= MAX_REMEMBERED else None
    tree = _pruned(plan(flow, history.store.records(session, units)), units - UNITS_IN_PLAN) if flow else None
    return history.snapshot(session, units), tree


def _pruned(node: PlanNode, first: int) -> PlanNode:
    if first <= 0 or not node.children:
        return node
    children = (_pruned(child, first) for child in node.children)
    return replace(node, children=tuple(c for c in children if c.children or (c.unit is not None and c.unit >= first)))
