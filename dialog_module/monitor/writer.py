"""Writes events into the store, whether they come from a node or from a replay.

A unit undoes every later one, so the end of a session's events may be taken twice: what a node kept can be laid over
what came live.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar

from dialog_module.monitor.records import EXCERPT, LOST, UNKNOWN_GENERATION, Session, Snapshot, Unit
from dialog_module.monitor.store import SessionStore
from dialog_module.monitor.trouble import judge
from dialog_module.protocol.events import Act, Alert, Clarify, Event, Next, Partial, Retract, Summary
from dialog_module.protocol.wire import encode
from dialog_module.units.unit import NO_CUES, Cues, UnitRecord

MAX_PARTIALS = 4


class StoreWriter:
    """`models` gives the name to show and the hash for each name that a new session may open with.

    `changed` holds the sessions that the next `commit` saves.
    """

    def __init__(self, store: SessionStore) -> None:
        self.store = store
        self.open = {session.name: session for session in store.sessions("open")}
        self.models: dict[str, tuple[str, str]] = {}
        self.changed: dict[int, Session] = {}
        self._cues: dict[tuple[str, int, int], Cues] = {}
        self._last_id: int = store.value("SELECT max(id) FROM sessions") or 0

    def take(self, events: Iterable[Event], time: float | None) -> None:
        for event in events:
            if type(event) in self.HANDLERS:
                self.apply(self._session_of(event), event, time)

    def apply(self, session: Session, event: Event, time: float | None) -> None:
        self.changed[session.id] = session
        self.HANDLERS[type(event)](self, session, event, time)

    def note(self, event: Act, record: UnitRecord) -> None:
        """Before a unit is taken: the memory needs its cues, which the event leaves out."""
        self._cues[event.session, event.generation, event.unit] = record.cues

    def overlay(self, session: Session, kept: Sequence[Event]) -> None:
        """Take a session's events again. Its units keep the times that they have, and no others are known."""
        if kept and session.generation == UNKNOWN_GENERATION:
            session.generation = kept[0].generation
        times = dict(self.store.run("SELECT unit, time FROM units WHERE session = ?", session.id))
        for event in kept:
            early = isinstance(event, Summary) and not session.closed  # it is on its way, and must close it only once
            if type(event) in self.HANDLERS and event.generation == session.generation and not early:
                self.apply(session, event, times.get(getattr(event, "unit", None)))

    def begin(self, name: str, generation: int) -> Session:
        if name in self.open:
            self.close(self.open[name], LOST)
        number = self.store.value("SELECT max(number) + 1 FROM sessions WHERE name = ?", name) or 0
        self._last_id += 1
        self.open[name] = self.changed[self._last_id] = session = Session(self._last_id, name, number, generation)
        return session

    def set_model(self, session: Session, name: str) -> None:
        session.model, session.flow = self.models.get(name, (name, None))

    def close(self, session: Session, reason: str) -> None:
        session.closed, session.partials, session.expected = reason, [], None
        self.changed.pop(session.id, None)
        if self.open.get(session.name) is session:
            del self.open[session.name]
        self._save(session)

    def commit(self) -> None:
        for session in self.changed.values():
            self._save(session)
        self.changed.clear()
        self._cues.clear()
        self.store.commit()

    def _save(self, session: Session) -> None:
        judge(self.store, session)
        self.store.save(session)

    def _session_of(self, event: Event) -> Session:
        opening = type(event) is Next and event.model is not None
        session = self.open.get(event.session)
        if session is None and not opening and (ended := self.store.find(event.session)) and ended.closed == LOST:
            session = ended  # it may only have been the control socket that told of its end first
        if session and session.generation == UNKNOWN_GENERATION:
            session.generation = event.generation
        if session is None or session.generation != event.generation or (opening and session.began):
            return self.begin(event.session, event.generation)
        session.closed, self.open[session.name] = None, session
        return session

    def _add(self, session: Session, event: Act, time: float | None) -> None:
        if event.unit < session.units:
            self._undo(session, event)
        self._reach(session, event.unit)
        if event.unit == 0:
            flow = self.store.flow(session)
            session.state = flow.start if flow else ""
        predicted = session.expected.acts if session.expected and session.expected.unit == event.unit else []
        cues = self._cues.get((event.session, event.generation, event.unit), NO_CUES)
        self.store.add_unit(session, Unit(event, predicted, session.state, time, cues))
        self._hear(session, event.speaker, event.source.id, time)
        session.units, session.state, session.text = event.unit + 1, event.flow.state, event.text[:EXCERPT]

    def _undo(self, session: Session, event: Act | Retract, _: object = None) -> None:
        first = self.store.unit(session, event.unit)
        if first and not (session.expected and session.expected.unit == event.unit):  # it is not predicted again
            session.expected = Next(session.name, event.unit, first.predicted)
        for table in ("units", "alerts", "doubts"):
            self.store.run(f"DELETE FROM {table} WHERE session = ? AND unit >= ?", session.id, event.unit)
        session.units = min(session.units, event.unit)
        last = self.store.unit(session, session.units - 1)
        session.state, session.text = (last.event.flow.state, last.event.text[:EXCERPT]) if last else ("", "")

    def _predict(self, session: Session, event: Next, time: float | None) -> None:
        self._reach(session, event.unit)
        session.expected = event
        if event.model is not None:
            self.set_model(session, event.model)
            session.began, session.heard = session.began or time, session.heard or time

    def _show_partial(self, session: Session, event: Partial, time: float | None) -> None:
        self._hear(session, event.speaker, event.id, time)
        if event.text.strip():
            session.partials = [*session.partials[1 - MAX_PARTIALS :], (event, time)]

    def _doubt(self, session: Session, event: Clarify, _: object) -> None:
        if event.reason != "uncertain":  # the unit says that itself
            self.store.run("INSERT OR IGNORE INTO doubts VALUES (?, ?, ?)", session.id, event.unit, encode(event))

    def _alert(self, session: Session, event: Alert, _: object) -> None:
        if (event.unit or 0) >= session.units - 1:  # else it comes a second time
            row = session.id, event.unit, event.name, event.message, session.speeches
            self.store.run("INSERT OR IGNORE INTO alerts VALUES (?, ?, ?, ?, ?)", *row)

    def _summarise(self, session: Session, event: Summary, time: float | None) -> None:
        self._reach(session, event.counts.units)
        session.snapshot, session.date, session.heard = Snapshot.of(event), event.date, time
        self.close(session, event.reason)

    def _hear(self, session: Session, speaker: str, message: str | int | None, time: float | None) -> None:
        """New speech takes the place of the same speaker's partial, and of one with the same id."""
        session.speeches += 1
        session.heard = session.heard if time is None else time
        session.partials = [
            (partial, since)
            for partial, since in session.partials
            if partial.speaker != speaker and (message is None or partial.id != message)
        ]

    def _reach(self, session: Session, unit: int) -> None:
        if unit > session.units:
            session.missing = session.units if session.missing is None else min(session.missing, session.units)
            session.units, session.state = unit, ""

    HANDLERS: ClassVar[dict[type[Event], Callable[["StoreWriter", Session, Any, float | None], None]]] = {
        Act: _add,
        Retract: _undo,
        Next: _predict,
        Partial: _show_partial,
        Clarify: _doubt,
        Alert: _alert,
        Summary: _summarise,
    }
