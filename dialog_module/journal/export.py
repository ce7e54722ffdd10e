"""Writes what a journal holds of one session or one owner as lines of messages, which `replay` reads.

A line's `journal` field has what a message cannot say: when it came, the settings of the timers, an owner's habits.
"""

import datetime
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from dialog_module.engine.deferral import in_order
from dialog_module.engine.numbering import Numbering
from dialog_module.engine.session import Session
from dialog_module.engine.settings import Settings
from dialog_module.engine.state import EngineState
from dialog_module.journal.entries import Configuration, Inputs, Snapshot
from dialog_module.journal.expiry import Expiry
from dialog_module.journal.folder import Folder
from dialog_module.journal.owners import Choice, only
from dialog_module.prediction.habits import Habits
from dialog_module.protocol.messages import Close, Message, Open, Refused, Seconds, Speech
from dialog_module.protocol.wire import UNREADABLE

NEVER = 1e9  # seconds; a session that idled out gets a `close`


class Circumstances(msgspec.Struct, omit_defaults=True):
    """`time` is on the clock of the node's timers, which stands still while it is down. `habits` are by model.

    The `settings`, the stream's `rules` and the hashes of the `models` hold from this line on.
    """

    time: Seconds
    settings: Settings | None = None
    rules: int | None = None
    models: dict[str, str] | None = None
    habits: dict[str, Habits] | None = None


_NO_NEWS = Circumstances(0)


class _Line(msgspec.Struct):
    journal: Circumstances


def circumstances_of(line: bytes) -> Circumstances | None:
    """None for a line that was not exported."""
    try:
        return msgspec.json.decode(line, type=_Line).journal if b'"journal"' in line else None
    except UNREADABLE:
        return None


def export(folder: Folder, chosen: Choice) -> Iterator[dict[str, Any]]:
    """The messages that were taken, each once. Every session gets an `open` with its model, owner and date."""
    exporter = _Exporter()
    for entry in only(folder.entries(), chosen):
        match entry:
            case Inputs():
                yield from exporter.inputs(entry)
            case Configuration():
                exporter.configure(entry)
            case Snapshot():
                yield from exporter.snapshot(entry.state, chosen)
            case Expiry():
                exporter.expire(entry)


class _Exporter:
    def __init__(self) -> None:
        self._numbering = Numbering()
        self._open: set[str] = set()
        self._time = self._downtime = 0.0
        self._model: str | None = None
        self._news = _NO_NEWS

    def configure(self, entry: Configuration) -> None:
        self._model = next(iter(entry.names), None)
        self._news = Circumstances(0, replace(entry.settings, idle=NEVER), entry.rules, entry.names)
        if entry.resumed_at is not None:
            self._time, self._downtime = entry.resumed_at, self._downtime + entry.resumed_at - self._time

    def expire(self, entry: Expiry) -> None:
        self._numbering.expire(entry.dated, entry.before, self._open)

    def inputs(self, entry: Inputs) -> Iterator[dict[str, Any]]:
        self._time = max(self._time, entry.time)
        now = self._time - self._downtime
        for name in entry.expired:
            yield from self._taken(Close(name), now, entry.today)
            self._numbering.forget(name)
        for message in entry.messages:
            if message.seq is None or self._numbering.admit(message, message.seq)[0]:
                yield from self._taken(message, now, entry.today)
                if isinstance(message, Close):
                    self._numbering.forget(message.session)

    def snapshot(self, state: EngineState, chosen: Choice) -> Iterator[dict[str, Any]]:
        """What is left of the time before the oldest file."""
        self.configure(Configuration(state.names, state.settings, rules=state.rules))
        self._time, self._downtime, self._numbering = state.time, state.downtime, state.numbering
        for name in state.generations:
            yield from (self._line(message, 0) for message in (Open(name), Close(name)))
        for session in (session for name, session in state.sessions.items() if name not in self._open):
            self._open.add(session.id)
            yield from (self._line(message, session.heard_at) for message in _retold(session))
        for step in in_order(state.deferred):
            if message := Close(step.session) if step.expires else step.message:
                yield from self._taken(message, step.time, step.today)
        for owner, habits in state.owners.items():
            if chosen("", owner):
                yield {"owner": owner, "journal": Circumstances(state.time - state.downtime, habits=habits)}

    def _taken(self, message: Message, time: float, today: datetime.date | None) -> Iterator[dict[str, Any]]:
        if isinstance(message, Open | Speech) and message.session not in self._open:
            self._open.add(message.session)
            opening = message if isinstance(message, Open) else Open(message.session)
            yield self._line(replace(opening, model=opening.model or self._model, date=opening.date or today), time)
        if message.session in self._open and not isinstance(message, Open | Refused):
            yield self._line(message, time)
        if isinstance(message, Close):
            self._open.discard(message.session)

    def _line(self, message: Message, time: float) -> dict[str, Any]:
        news, self._news = self._news, _NO_NEWS
        fields: dict[str, Any] = msgspec.to_builtins(replace(message, seq=None, sender=None, oldest=None))
        return fields | {"journal": replace(news, time=time)}


def _retold(session: Session) -> Iterator[Message]:
    """Of each unit a session keeps the labels and arguments, and only of the last few the words."""
    name = session.id
    yield Open(name, session.model_name, session.owner, session.date, session.timezone, session.roles or None)
    for back, record in enumerate(session.units, -len(session.units)):
        if -back > len(session.recent):
            speech, arguments = Speech(name, record.speaker, ""), tuple(replace(a, span=None) for a in record.arguments)
        else:
            unit, arguments = session.recent[back], record.arguments
            is_whole = unit.first and unit.source.last
            speech = replace(unit.speech, text=unit.text) if is_whole else Speech(name, record.speaker, unit.text)
        yield replace(speech, segmented=True, act=record.act, concept=record.concept, arguments=arguments)
    yield from (waiting.speech for waiting in session.finals + session.partials)
