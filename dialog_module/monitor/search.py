"""Finds sessions, and counts across them."""

import csv
import datetime
import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from dialog_module.monitor.records import EXCERPT, Session, Tally, Trouble
from dialog_module.monitor.store import SessionStore
from dialog_module.monitor.words import terms
from dialog_module.protocol.messages import Name, Number

PAGE = 100
LEADERS = 10
Clause = tuple[str, *tuple[object, ...]]  # SQL, and its values
Words = Annotated[str, Meta(max_length=300)]

_UNITS = "FROM units WHERE session = sessions.id AND"
_HAS_WORD = f"(instr(words, ?) OR open AND EXISTS (SELECT 1 {_UNITS} (instr(units.words, ?) OR instr(labels, ?))))"
_STATUSES = {"open": "open", "closed": "NOT open", "alerted": f"open AND trouble = {Trouble.ALERT}"}


class Search(Struct, frozen=True):
    """`resets` is the least number. With `origin`, it is a reset from that state that must have the `act`."""

    search: Words = ""
    status: Literal["open", "closed", "alerted"] | None = None
    alert: Name | None = None
    act: Name | None = None
    origin: Name | None = None
    resets: Number = 0
    agreed: Words = ""
    sort: Literal["attention", "session", "began", "units", "resets", "alerts", "act", "agreed"] = "attention"
    reverse: bool = False
    page: Number = 0


class Row(Struct):
    """`text` is the latest unit, or the first that has a word searched for. `acts` counts the act searched for."""

    session: str
    number: int
    closed: str | None
    trouble: Trouble
    alert: str | None
    alerts: dict[str, int]
    units: int
    resets: int
    acts: int | None
    state: str
    text: str
    began: float | None
    heard: float | None
    agreed: dict[str, str]


class Listing(Struct):
    """`rows` are those of the `matches` from number `first` on."""

    rows: list[Row]
    first: int
    matches: int
    page_size: int = PAGE


class Overview(Struct):
    """`resets` counts by the state left, the act, and the state chosen."""

    open: int
    closed: int
    alerted: int
    silent: int
    tally: Tally
    acts: dict[str, Tally]
    resets: list[tuple[str, str, str, int]]
    alerts: dict[str, int]


def listing(store: SessionStore, search: Search) -> Listing:
    found = _find(store, store.version, replace(search, page=0))
    first = min(search.page, max(len(found) - 1, 0) // PAGE) * PAGE
    rows = [row(store, session, search) for session in _sessions(store, found[first : first + PAGE])]
    return Listing(rows, first, len(found))


def overview(store: SessionStore) -> Overview:
    groups = defaultdict(list)
    totals = "SELECT act, verdict, uncertain, rank, sum(units) FROM totals WHERE units GROUP BY 1, 2, 3, 4"
    for act, *group in store.run(totals):
        groups[act].append(tuple(group))
    troubles = dict(store.run("SELECT trouble, count(*) FROM sessions WHERE open = 1 GROUP BY 1"))
    resets = """SELECT origin, act, state, sum(units) FROM totals WHERE verdict = 'reset' AND origin != '' AND units
                GROUP BY 1, 2, 3 ORDER BY 4 DESC LIMIT ?"""
    return Overview(
        open=sum(troubles.values()),
        closed=store.value("SELECT count(*) FROM sessions") - sum(troubles.values()),
        alerted=troubles.get(Trouble.ALERT, 0),
        silent=troubles.get(Trouble.SILENCE, 0),
        tally=Tally.of(group for some in groups.values() for group in some),
        acts={act: Tally.of(some) for act, some in groups.items()},
        resets=store.run(resets, LEADERS).fetchall(),
        alerts=dict(store.run("SELECT name, count(*) FROM alerts GROUP BY 1 ORDER BY 2 DESC")),
    )


def row(store: SessionStore, session: Session, search: Search) -> Row:
    text, acts = session.text, None
    for term in terms(search.search)[:1]:
        for unit in store.units(session, "instr(words, ?) ORDER BY unit LIMIT 1", term):
            text = unit.event.text[:EXCERPT]
    if search.act is not None:
        acts = store.value("SELECT count(*) FROM units WHERE session = ? AND act = ?", session.id, search.act)
    return Row(
        session.name, session.number, session.closed, session.trouble, session.alert, session.alerts, session.units,
        session.resets, acts, session.state, text, session.began, session.heard,
        session.snapshot.agreed if session.snapshot else {},
    )  # fmt: skip


def as_csv(store: SessionStore, search: Search) -> str:
    """All the matches. A session's `number` counts from 1, as on the page."""
    file = io.StringIO()
    writer = csv.writer(file)
    counted = [f"units with {search.act}"] * (search.act is not None)
    writer.writerow(["session", "number", "status", "began", "units", "resets", "alerts", "state", "agreed", *counted])
    for session in _sessions(store, _find(store, store.version, search)):
        found = row(store, session, replace(search, search=""))
        began = found.began and datetime.datetime.fromtimestamp(found.began).astimezone().isoformat(" ", "seconds")
        alerts = "; ".join(name for name, count in found.alerts.items() for _ in range(count))
        agreed = "; ".join(f"{name}={value}" for name, value in found.agreed.items())
        status = "closed" if found.closed else "open"
        cells = found.session, found.number + 1, status, began, found.units, found.resets, alerts, found.state, agreed
        writer.writerow([*map(_as_text, cells), *[found.acts] * len(counted)])
    return file.getvalue()


def _as_text(cell: object) -> object:
    """A spreadsheet would take some text for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _sessions(store: SessionStore, keys: Sequence[int]) -> Iterator[Session]:
    return (session for key in keys for session in store.sessions("id = ?", key))


@lru_cache(maxsize=4)
def _find(store: SessionStore, version: object, search: Search) -> list[int]:
    """A page asks again and again, so the answer is kept for as long as the store has this `version`."""
    conditions, order = _conditions(search), _order(search)
    where = " AND ".join(text for text, *_ in conditions) or "1"
    query = f"SELECT id FROM sessions WHERE {where} ORDER BY {', '.join(text for text, *_ in order)}"
    return [key for (key,) in store.run(query, *(value for _, *values in conditions + order for value in values))]


def _conditions(search: Search) -> list[Clause]:
    """The cheap ones come first."""
    clauses: list[Clause] = [("instr(agreed, ?)", term) for term in terms(search.agreed)]
    if search.status:
        clauses.append((_STATUSES[search.status],))
    if search.resets:
        clauses.append(("resets >= ?", search.resets))
    if search.alert is not None:
        clauses.append(("id IN (SELECT session FROM alerts WHERE name = ?)", search.alert))
    if search.origin is not None:
        reset = f"EXISTS (SELECT 1 {_UNITS} verdict = 'reset' AND origin = ? AND act = coalesce(?, act))"
        clauses.append((reset, search.origin, search.act))
    elif search.act is not None:
        clauses.append((f"EXISTS (SELECT 1 {_UNITS} act = ?)", search.act))
    return clauses + [(_HAS_WORD, term, term, term) for term in terms(search.search)]


def _order(search: Search) -> list[Clause]:
    """Numbers begin with the greatest. Agreed values sort by the one that was searched for."""
    up, down = ("DESC", "ASC") if search.reverse else ("ASC", "DESC")
    attention: list[Clause] = [(f"open {down}, trouble {down}, ended {down}, name {up}",)]
    match search.sort:
        case "attention":
            return [("name != ?", search.search.strip()), *attention] if search.search else attention
        case "session":
            return [(f"name {up}, number {up}",)]
        case "act":
            return [(f"(SELECT count(*) {_UNITS} act = ?) {down}, id", search.act)]
        case "agreed":
            return [(f"agreed = '', substr(agreed, instr(agreed, ?)) {up}, id", next(iter(terms(search.agreed)), ""))]
    return [(f"{search.sort} {down}, id {down}",)]
