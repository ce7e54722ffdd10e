"""Appends to a journal, and keeps it quick to recover from.

An entry is in the operating system's hands before `record` returns, so killing the process loses nothing. Whatever
waits for the disk, or reads the whole state, can be done off the loop.
"""

import asyncio
import math
import os
import time
from contextlib import ExitStack
from pathlib import Path

from dialog_module.background import in_child
from dialog_module.engine.engine import Engine
from dialog_module.engine.state import EngineState
from dialog_module.journal.backlog import Backlog
from dialog_module.journal.entries import Entry, Snapshot
from dialog_module.journal.expiry import Expiry, forget
from dialog_module.journal.folder import Folder, snapshot_file
from dialog_module.journal.records import drafting, fill, frame, has_this_format, shrink, write_records
from dialog_module.journal.recovery import Checkpoint, recover
from dialog_module.journal.retention import DAY, Retention
from dialog_module.protocol.wire import encode

# A checkpoint is due after this much work or so many bytes, and a new file after so many. A large state is saved less
# often, so that saving takes a bounded share of the time and the disk.
CHECKPOINT_SECONDS, CHECKPOINT_BYTES, LOG_BYTES = 1.5, 1 << 24, 1 << 26
WORK_FOR_EACH_SAVING = 5
EVENTS_KEPT = 3600  # seconds, in a checkpoint


class Journal:
    """`keep_days` is the retention rule; without it nothing is ever removed."""

    def __init__(self, path: Path, keep_days: float | None = None) -> None:
        self.folder = Folder(path)
        self._retention = None if keep_days is None else Retention(self.folder, keep_days)
        self._period = min(DAY, self._retention.seconds) if self._retention else DAY  # the most that a file covers
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = self.folder.lock()
        self._descriptor = -1
        self._unsaved_seconds = self._saving_seconds = 0.0
        self._unsaved_bytes = self._saved_bytes = 0

    def start(self, engine: Engine, now: float) -> Backlog:
        """Put the engine where the journal ends. What has expired goes first, since the disk may be full."""
        models = list(engine.models.values())
        self.folder.remove_drafts()
        self.expire(now)
        for model in models:
            (self.folder.offer if self.folder.logs() else self.folder.keep)(model)
        if not (logs := self.folder.logs()):
            self._begin_log(engine.state, backlog := Backlog.new(now), 1, now)
            return backlog
        began = time.monotonic()
        backlog = recover(self.folder, engine)
        self._unsaved_seconds = time.monotonic() - began
        self._open(logs[-1], engine.state.time)
        if self._retention and self._retention.has_expired(self._log, now):
            backlog = self._replace_expired(engine.state, backlog, now)
        if self._is_over(now) or not has_this_format(self._log):
            self.save(engine.state, backlog, now, new_log=True)
        self.expire(now)
        for model in models:
            self.folder.keep(model)
        return backlog

    def record(self, entry: Entry, seconds: float = 0.0) -> None:
        """`seconds` is what the entry cost, and so would cost again in a recovery."""
        payload = encode(entry)
        data = memoryview(frame(payload) + payload)
        self._size += len(data)
        self._unsaved_bytes += len(data)
        self._unsaved_seconds += seconds
        try:
            while data:
                data = data[os.write(self._descriptor, data) :]
        except OSError as error:
            raise OSError(error.errno, f"the journal cannot be written: {error.strerror}", str(self._log)) from None

    def is_due(self, now: float) -> bool:
        """Whether it is time to save."""
        return (
            self._unsaved_seconds > max(CHECKPOINT_SECONDS, WORK_FOR_EACH_SAVING * self._saving_seconds)
            or self._unsaved_bytes > max(CHECKPOINT_BYTES, self._saved_bytes)
            or self._is_over(now)
        )

    def save(self, state: EngineState, backlog: Backlog, now: float, new_log: bool = False) -> None:
        """Write a checkpoint, and begin a new file if the last is old or large."""
        self._forget_old(state, now)
        os.fsync(self._descriptor)
        if new_log or self._is_over(now):
            self._begin_log(state, backlog, int(self._log.stem) + 1, now)
        write_records(self.folder.checkpoint, [self._checkpoint(state, backlog, now)])
        self._unsaved_seconds = self._unsaved_bytes = 0

    async def save_in_background(self, state: EngineState, backlog: Backlog, now: float) -> None:
        """The same, while recording goes on. A new file begins at once, and its snapshot follows."""
        began, new_log = time.monotonic(), self._is_over(now)
        self._forget_old(state, now)
        try:
            await self._save_from_child(state, backlog, now, new_log)
        except ChildProcessError:
            self.save(state, backlog, now, new_log)
        self._saving_seconds, self._saved_bytes = time.monotonic() - began, self.folder.checkpoint.stat().st_size

    async def sync(self) -> None:
        with os.fdopen(os.dup(self._descriptor), "ab") as file:  # which stays open if a new file begins meanwhile
            await asyncio.to_thread(os.fsync, file)

    def expire(self, now: float) -> None:
        """It touches only older files, so another thread may do it."""
        if self._retention:
            self._retention.expire(now)

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
        self._lock.close()

    async def _save_from_child(self, state: EngineState, backlog: Backlog, now: float, new_log: bool) -> None:
        def write() -> bytes:
            os.fsync(recorded)
            if snapshot:
                fill(snapshot, [encode(Snapshot(state, backlog.cursor))])
            fill(checkpoint, [self._checkpoint(state, backlog, now)])
            return b""

        with ExitStack() as stack:
            stack.callback(os.close, recorded := os.dup(self._descriptor))
            if new_log:
                await self._continue_in_new_log(now)
            checkpoint = stack.enter_context(drafting(self.folder.checkpoint))
            snapshot = stack.enter_context(drafting(snapshot_file(self._log))) if new_log else None
            self._unsaved_seconds = self._unsaved_bytes = 0
            await in_child(write, [recorded, *(file.fileno() for file in (snapshot, checkpoint) if file)])
            await asyncio.to_thread(stack.pop_all().close)  # freeing the old checkpoint takes long

    def _is_over(self, now: float) -> bool:
        full = self._size - self._first_size >= max(LOG_BYTES, self._saved_bytes)
        return full or now // self._period != self._begun // self._period

    def _forget_old(self, state: EngineState, now: float) -> None:
        """A new period's files take over nothing from before the period that precedes it."""
        if self._retention and (period := now // self._period) != self._begun // self._period:
            self.record(expiry := Expiry(self._begun, (period - 1) * self._period))
            forget(state, expiry, self.folder.model)

    def _checkpoint(self, state: EngineState, backlog: Backlog, now: float) -> bytes:
        young = backlog.younger_than(now - min(EVENTS_KEPT, self._period))
        return encode(Checkpoint(self._log.name, self._size, state, [], young))

    def _replace_expired(self, state: EngineState, backlog: Backlog, now: float) -> Backlog:
        """Even the newest file has expired. Open sessions carry on, without their words."""
        forget(state, Expiry(state.time, math.inf), self.folder.model)
        self.folder.checkpoint.unlink(missing_ok=True)
        self.folder.drop_index()
        old = self._log
        shrink(old, [encode(Snapshot(state, backlog.cursor))])
        snapshot_file(old).unlink(missing_ok=True)
        self._open(old.rename(self.folder.log(int(old.stem) + 1)), now)
        self._first_size = self._size
        return Backlog.at(backlog.cursor)

    def _begin_log(self, state: EngineState, backlog: Backlog, number: int, now: float) -> None:
        write_records(path := self.folder.log(number), [encode(Snapshot(state, backlog.cursor))])
        self._open(path, now)
        self._first_size = self._size

    async def _continue_in_new_log(self, now: float) -> None:
        with drafting(path := self.folder.log(int(self._log.stem) + 1)) as file:
            await asyncio.to_thread(fill, file, [])
        self._open(path, now)

    def _open(self, path: Path, now: float) -> None:
        previous, self._descriptor = self._descriptor, os.open(path, os.O_WRONLY | os.O_APPEND)
        if previous >= 0:
            os.close(previous)
        self._log, self._size, self._first_size, self._begun = path, path.stat().st_size, 0, now
