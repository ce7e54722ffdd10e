"""History from a journal, which a node may still be writing. Its open sessions stay open.

The store remembers how far it has read each log. When a log is no longer what was read, the store begins anew.
"""

import asyncio
import math
import sqlite3
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from dialog_module.errors import InputError
from dialog_module.journal import entries
from dialog_module.journal.folder import Folder, read_entries
from dialog_module.monitor.history.index import Index, KeptIndex
from dialog_module.monitor.history.replay import FIRST_SLICE, PAUSE, SLICE, Replay, work_for
from dialog_module.monitor.records import LOST
from dialog_module.monitor.store import SessionStore
from dialog_module.playback.recording import Recording
from dialog_module.protocol.events import Act, FlowStatus, Source
from dialog_module.protocol.wire import encode

POLL, RETRY = 0.1, 2.0  # seconds
BEHIND_AFTER = 1.5  # seconds since the store last held everything
MESSAGES_BETWEEN_CHECKPOINTS = 10_000
CHECKPOINT_BYTES_FOR_EACH_MESSAGE = 1000  # a large state is saved less often

T = TypeVar("T")
Mark = tuple[int, int]  # the end of what was read of a log, and a checksum of the bytes just before
Place = tuple[str, int]  # a log's name, and an offset in it


class Progress(Struct):
    logs: dict[str, Mark] = {}
    behind: bool = True

    @property
    def place(self) -> Place:
        return max(((name, end) for name, (end, _) in self.logs.items()), default=("", 0))


class Checkpoint(Struct):
    """The engine's state at a place that the store has reached or passed."""

    place: Place
    snapshot: entries.Snapshot


class JournalHistory(Replay):
    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        self._folder = folder = Folder(recording.path)
        self._index = KeptIndex(folder) if KeptIndex.is_possible(folder) and not recording.models else Index()
        self.store = SessionStore()
        self._opened = False
        self._inodes: dict[Path, int] = {}
        self._advance(FIRST_SLICE)
        if not self._opened:  # a damaged index has just been dropped
            self._advance(FIRST_SLICE)

    async def follow(self) -> None:
        try:
            while True:
                await asyncio.sleep(self._advance(SLICE))
        finally:
            self._index.close()

    def _advance(self, seconds: float) -> float:
        """Returns how long to wait."""
        try:
            self._check()
            more = self._index.writing and self._work(seconds)
            if not self._index.writing:
                self._progress = self._recall("progress", Progress) or Progress()
            done = sum(end for end, _ in self._progress.logs.values())
            size = sum(log.stat().st_size for log in self._folder.logs())
        except (InputError, OSError) as error:
            self.behind, self.problem = True, f"{error}. The journal cannot be read any further."
            return RETRY
        except (sqlite3.Error, msgspec.DecodeError) as error:
            self.behind, self.problem, self._opened = True, f"The index of the journal has failed: {error}", False
            self._index.drop()  # it was damaged, or has filled the disk, where the node needs the room
            return RETRY
        self.behind, self.share, self.problem = self._progress.behind, done / max(size, 1), None
        return PAUSE if more else POLL

    def _check(self) -> None:
        """Make sure that the store holds nothing that the journal does not."""
        if not self._opened:
            self._open()
        logs = self._folder.logs()
        kept = {name: mark for name, mark in self._progress.logs.items() if logs and name >= logs[0].name}
        expired = len(kept) < len(self._progress.logs)
        if self._index.writing and (self._was_rewritten(logs, kept) or (expired and not kept)):
            self._index.drop()
            self._open()
        elif self._index.writing and expired:
            self._progress.logs = kept
            self._expire(logs[0])
        elif self._index.is_stale():
            self._open()

    def _was_rewritten(self, logs: list[Path], read: dict[str, Mark]) -> bool:
        """The inodes also tell of a log that was replaced while it was being read."""
        before, self._inodes = self._inodes, {log: log.stat().st_ino for log in logs}
        replaced = any(before.get(log, inode) != inode for log, inode in self._inodes.items())
        return replaced or any(_mark(self._folder.path / name, mark[0]) != mark for name, mark in read.items())

    def _expire(self, oldest: Path) -> None:
        """Carry the rest over to a new index, which takes seconds where reading it all again would take minutes."""
        opening, _ = next(read_entries(oldest))
        assert isinstance(opening, entries.Snapshot)
        self.store.run("DELETE FROM bookmarks")
        self._keep("progress", self._progress)
        if self._place[0] in self._progress.logs:
            self._keep_checkpoint()
        self.store.expire(opening.state.time)
        self._index.drop()
        self._open(self.store)

    def _open(self, seed: SessionStore | None = None) -> None:
        self._opened, old = False, self.store
        self._start(self._index.open(seed))
        if old is not self.store:
            old.close()
        self._progress = self._recall("progress", Progress) or Progress()
        self._place: Place = ("", 0)
        self._steps: Iterator[None] | None = None
        self._newly_read: dict[str, int] = {}
        self._complete_at, self._checkpoint_in = -math.inf, MESSAGES_BETWEEN_CHECKPOINTS
        checkpoint = self._recall("checkpoint", Checkpoint) if self._index.writing else None
        if checkpoint and checkpoint.place[0] in self._progress.logs:
            self._step(checkpoint.snapshot)
            self._place = checkpoint.place
        self._opened = True

    def _work(self, seconds: float) -> bool:
        """Whatever goes wrong with the journal, the store is left at the end of an entry, and knows which."""
        steps, self._steps = self._steps or self._read(), None
        try:
            if work_for(steps, seconds):
                self._steps = steps
        except (InputError, OSError):
            self._save()
            raise
        self._save()
        return self._steps is not None

    def _read(self) -> Iterator[None]:
        """Play the entries that there are now. Those that the store already has only bring the engine up to date."""
        started, stored = time.monotonic(), self._progress.place
        name, offset = self._place
        previous = int(Path(name).stem) if name else None
        for log in (log for log in self._folder.logs() if log.name >= name):
            follows, previous = previous == int(log.stem) - 1, int(log.stem)
            for entry, end in read_entries(log, offset if log.name == name else 0):
                opening = isinstance(entry, entries.Snapshot)
                events = [] if opening and follows else self._step(entry)
                self._place = log.name, end
                if self._place > stored:
                    self._newly_read[log.name] = end
                    self._writer.take(events, self._player.engine.state.time)
                    if opening and not follows:
                        self._carry_over()
                self._checkpoint_in -= 1 + len(entry.messages) if isinstance(entry, entries.Inputs) else 1
                yield
        self._complete_at = started

    def _save(self) -> None:
        self._progress.behind = time.monotonic() - self._complete_at > BEHIND_AFTER
        self._progress.logs |= {name: _mark(self._folder.path / name, end) for name, end in self._newly_read.items()}
        self._newly_read.clear()
        if self._progress != self._recall("progress", Progress):
            self._keep("progress", self._progress)
        if self._checkpoint_in <= 0:
            self._keep_checkpoint()
        self._commit()

    def _keep_checkpoint(self) -> None:
        size = self._keep("checkpoint", Checkpoint(self._place, entries.Snapshot(self._player.engine.state)))
        self._checkpoint_in = max(MESSAGES_BETWEEN_CHECKPOINTS, size // CHECKPOINT_BYTES_FOR_EACH_MESSAGE)

    def _carry_over(self) -> None:
        """Take in the sessions that began in a log that is gone. The snapshot has their units, without the words."""
        writer = self._writer
        for session in list(writer.open.values()):
            writer.close(session, LOST)
        for live in self._player.engine.state.sessions.values():
            session = writer.begin(live.id, live.generation)
            session.model, session.flow = live.model_name, live.model_hash
            for number, unit in enumerate(live.units):
                event = Act(
                    live.id, number, unit.speaker, "", unit.act, unit.concept, 0.0, unit.uncertain,
                    Source((0, 0), True), [], unit.arguments, FlowStatus(unit.state, unit.verdict),
                )  # fmt: skip
                writer.note(event, unit)
                writer.apply(session, event, None)

    def _keep(self, name: str, bookmark: Progress | Checkpoint) -> int:
        self.store.run("REPLACE INTO bookmarks VALUES (?, ?)", name, body := encode(bookmark))
        return len(body)

    def _recall(self, name: str, kind: type[T]) -> T | None:
        body = self.store.value("SELECT body FROM bookmarks WHERE name = ?", name)
        return msgspec.msgpack.decode(body, type=kind) if body else None


def _mark(log: Path, end: int) -> Mark:
    """Erasing anything before the last bytes that were read moves them."""
    try:
        with log.open("rb") as file:
            start = file.seek(max(0, end - 64))
            return end, zlib.crc32(file.read(end - start))
    except FileNotFoundError:
        return end, -1
