"""Appends to a journal, and brings an engine back to where the journal ends.

An entry is in the operating system's hands before `record` returns, so killing the process loses nothing.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from dialog_module.engine.engine import Engine
from dialog_module.engine.state import EngineState
from dialog_module.errors import InputError
from dialog_module.journal.entries import Entry, Inputs, Snapshot, apply
from dialog_module.journal.folder import Folder, decode, read_entries
from dialog_module.journal.records import frame, read_records, write_records
from dialog_module.progress import log
from dialog_module.protocol.events import Event
from dialog_module.protocol.wire import decode_event, encode

DAY = 86_400
LOG_BYTES = 1 << 26
MESSAGES_BETWEEN_CHECKPOINTS = 30_000
SNAPSHOT_BYTES_FOR_EACH_MESSAGE = 1000  # a large state is saved less often, so that its share of the time is bounded


class Checkpoint(msgspec.Struct, array_like=True):
    """`published` are the last events before it, which a crash may have kept from their subscribers."""

    log: str
    offset: int
    state: EngineState
    published: list[bytes]


class Journal:
    """`keep_days` is the retention rule; without it nothing is ever removed."""

    def __init__(self, path: Path, keep_days: float | None = None) -> None:
        self.folder = Folder(path)
        self._keep_days = keep_days
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = self.folder.lock()
        self._descriptor = -1
        self._unsaved = 0
        self._checkpoint_after = MESSAGES_BETWEEN_CHECKPOINTS

    def recover(self, engine: Engine) -> Iterator[list[Event]]:
        """Put the engine where the journal ends, and give the latest events again. Use it up before recording."""
        logs = self.folder.logs()
        if not logs:
            self._begin_log(engine.state, 1)
            return
        newest, end = logs[-1], 0
        if checkpoint := self._read_checkpoint(newest):
            apply(engine, Snapshot(checkpoint.state), self.folder.model)
            end = checkpoint.offset
            yield list(map(decode_event, checkpoint.published))
        for entry, end in read_entries(newest, end):  # noqa: B007, B020
            self._count(entry)
            yield apply(engine, entry, self.folder.model)
        if not end:
            raise InputError(f"{newest}: the snapshot that opens this file is damaged")
        if torn := newest.stat().st_size - end:
            log.warning("%s: cut a torn tail of %d bytes", newest, torn)
            os.truncate(newest, end)
        self._open(newest, engine.state)

    def record(self, entry: Entry) -> None:
        data = memoryview(frame(encode(entry)))
        size = len(data)
        try:
            while data:
                data = data[os.write(self._descriptor, data) :]
        except OSError as error:
            raise OSError(error.errno, f"the journal cannot be written: {error.strerror}", str(self._log)) from None
        self._size += size
        self._count(entry)

    def is_due(self, state: EngineState) -> bool:
        """Whether it is time for `save`."""
        return self._unsaved >= self._checkpoint_after or state.time // DAY != self._day

    def save(self, state: EngineState, published: Iterable[bytes]) -> None:
        """Write a checkpoint. A new file begins each day, and when the last is large."""
        self.sync()
        if self._size - self._first_size >= LOG_BYTES or state.time // DAY != self._day:
            self._begin_log(state, int(self._log.stem) + 1)
        payload = encode(Checkpoint(self._log.name, self._size, state, list(published)))
        write_records(self.folder.checkpoint, [payload])
        self._unsaved = 0
        self._checkpoint_after = max(MESSAGES_BETWEEN_CHECKPOINTS, len(payload) // SNAPSHOT_BYTES_FOR_EACH_MESSAGE)

    def sync(self) -> None:
        os.fsync(self._descriptor)

    def expire(self, now: float) -> None:
        """Remove the files that the retention rule no longer keeps."""
        if self._keep_days is not None:
            for path in self.folder.logs()[:-1]:
                if path.stat().st_mtime < now - self._keep_days * DAY:
                    self.folder.drop_index()
                    path.unlink()

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
        self._lock.close()

    def _count(self, entry: Entry) -> None:
        self._unsaved += 1 + len(entry.messages) if isinstance(entry, Inputs) else 1

    def _read_checkpoint(self, newest: Path) -> Checkpoint | None:
        """A checkpoint only saves time: the newest file alone is enough to recover from."""
        path = self.folder.checkpoint
        try:
            for payload, _ in read_records(path) if path.exists() else ():
                checkpoint = decode(msgspec.msgpack.Decoder(Checkpoint), payload, path)
                if checkpoint.log == newest.name and checkpoint.offset <= newest.stat().st_size:
                    return checkpoint
        except InputError as error:
            log.warning("%s; recovering without it", error)
        return None

    def _begin_log(self, state: EngineState, number: int) -> None:
        path = self.folder.path / f"{number:06}.log"
        write_records(path, [encode(Snapshot(state))])
        self._open(path, state)
        self._first_size = self._size

    def _open(self, path: Path, state: EngineState) -> None:
        previous, self._descriptor = self._descriptor, os.open(path, os.O_WRONLY | os.O_APPEND)
        if previous >= 0:
            os.close(previous)
        self._log, self._size, self._first_size, self._day = path, path.stat().st_size, 0, state.time // DAY
