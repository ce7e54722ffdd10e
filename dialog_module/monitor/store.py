"""Every session and the units that stand, in SQLite. All that the monitor shows is read from here."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from dialog_module.flow.definition import FlowDefinition
from dialog_module.flow.file import parse_flow
from dialog_module.monitor.records import Session, Unit
from dialog_module.monitor.words import fold
from dialog_module.protocol.wire import encode
from dialog_module.units.unit import UnitRecord

SCHEMA = (Path(__file__).parent / "schema.sql").read_text()
IN_MEMORY, TEMPORARY = ":memory:", ""  # SQLite's temporary file is private, and has no name

_session = msgspec.msgpack.Decoder(Session).decode
_unit = msgspec.msgpack.Decoder(Unit).decode
_parse_flow = lru_cache(maxsize=64)(parse_flow)


class SessionStore:
    def __init__(self, path: Path | str = IN_MEMORY) -> None:
        self._db = sqlite3.connect(path)
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -64000")
        if not self.value("SELECT count(*) FROM sqlite_master"):
            self._db.executescript(SCHEMA)
        self.commit, self.close = self._db.commit, self._db.close

    def run(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._db.execute(statement, values)

    def value(self, query: str, *values: object) -> Any:
        row = self.run(query, *values).fetchone()
        return row and row[0]

    @property
    def version(self) -> tuple[int, int]:
        """Changes with every write, by this process or another."""
        return self._db.total_changes, self.value("PRAGMA data_version")

    @property
    def size(self) -> int:
        pages: int = self.value("PRAGMA page_count") - self.value("PRAGMA freelist_count")
        return pages * int(self.value("PRAGMA page_size"))

    @contextmanager
    def unchanging(self) -> Iterator[Self]:
        """Hides what another process writes meanwhile."""
        self.run("SAVEPOINT unchanging")
        try:
            yield self
        finally:
            self.run("RELEASE unchanging")

    def sessions(self, condition: str, *values: object) -> Iterator[Session]:
        return (_session(body) for (body,) in self.run(f"SELECT body FROM sessions WHERE {condition}", *values))

    def find(self, name: str, number: int | None = None) -> Session | None:
        """With no number, the latest session of this name."""
        latest = "name = ? AND number = coalesce(?, number) ORDER BY number DESC LIMIT 1"
        return next(self.sessions(latest, name, number), None)

    def units(self, session: Session, condition: str, *values: object) -> list[Unit]:
        query = f"SELECT body FROM units JOIN bodies ON id = body_id WHERE session = ? AND {condition}"
        return [_unit(body) for (body,) in self.run(query, session.id, *values)]

    def unit(self, session: Session, number: int) -> Unit | None:
        return next(iter(self.units(session, "unit = ?", number)), None)

    def records(self, session: Session, count: int) -> list[UnitRecord]:
        """The first units, as the plan and the memory take them."""
        return [unit.record for unit in self.units(session, "unit < ? ORDER BY unit", count)]

    def flow(self, session: Session) -> FlowDefinition | None:
        text = self.value("SELECT text FROM flows WHERE hash = ?", session.flow)
        return _parse_flow(text, "the model's flow") if text else None

    def add_flow(self, digest: str, text: str) -> None:
        self.run("INSERT OR IGNORE INTO flows VALUES (?, ?)", digest, text)

    def add_unit(self, session: Session, unit: Unit) -> None:
        event = unit.event
        names = words = ""
        for argument in event.arguments:
            names += f"{argument.name}\n"
            words += f"\n{argument.value} {argument.normal or ''}"
        self.run(
            "INSERT INTO units VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            session.id, event.unit, unit.time, event.speaker, event.act, names, event.flow.verdict, event.uncertain,
            unit.rank, unit.origin, event.flow.state,
            fold(event.text + words), fold(f"{event.speaker} {event.act} {event.concept}"),
            self.run("INSERT INTO bodies (body) VALUES (?)", encode(unit)).lastrowid,
        )  # fmt: skip

    def save(self, session: Session) -> None:
        agreed = session.snapshot.agreed if session.snapshot else {}
        words = [fold(" ".join([session.name, session.model or "", *session.alerts]))]
        if session.closed:  # one long text is searched three times as fast as its units
            rows = self.run("SELECT words, labels FROM units WHERE session = ?", session.id)
            words += dict.fromkeys(text for row in rows for text in row)
        self.run(
            "REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            session.id, session.name, session.number, not session.closed, int(session.trouble),
            session.heard if session.closed else None, session.began, session.units, session.resets,
            sum(session.alerts.values()), fold("\n".join(f"{name}={value}" for name, value in agreed.items())),
            "\n".join(words), encode(session),
        )  # fmt: skip

    def expire(self, time: float) -> None:
        """Forget what was said until then. Of a session that went on, keep what the journal's snapshot keeps."""
        self.run("DELETE FROM sessions WHERE NOT open AND coalesce(ended, 0) <= ?", time)
        for session in list(self.sessions("coalesce(began, 0) <= ?", time)):
            for unit in self.units(session, "time <= ?", time):
                self.run("DELETE FROM units WHERE session = ? AND unit = ?", session.id, unit.event.unit)
                self.add_unit(session, replace(unit, event=replace(unit.event, text=""), time=None))
            last = self.unit(session, session.units - 1)
            self.save(replace(session, text=session.text if last and last.event.text else "", partials=[]))
        self.commit()
