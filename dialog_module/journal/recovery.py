"""Brings an engine and the backlog of events to where a journal ends."""

import os
from pathlib import Path

import msgspec

from dialog_module.engine.engine import Engine
from dialog_module.engine.state import EngineState
from dialog_module.errors import InputError
from dialog_module.journal.backlog import Backlog, Encoded
from dialog_module.journal.entries import Configuration, Entry, Inputs, Snapshot, apply
from dialog_module.journal.folder import Folder, decode, has_snapshot, read_entries, snapshot_file
from dialog_module.journal.records import HEADER, read_records, write_records
from dialog_module.progress import log
from dialog_module.protocol.events import Cursor
from dialog_module.protocol.wire import decode_event, encode

_UNNUMBERED = Cursor(0, 0, 0)  # where a journal of format 1 begins


class Checkpoint(msgspec.Struct, array_like=True):
    """The state at `offset` in the file `log`. Format 1 had the last events as `published`, and no `backlog`."""

    log: str
    offset: int
    state: EngineState
    published: list[bytes]
    backlog: Backlog | None = None


def recover(folder: Folder, engine: Engine) -> Backlog:
    """A checkpoint only saves time: the newest snapshot is enough to recover from."""
    logs = folder.logs()
    first = next((path for path in reversed(logs) if has_snapshot(path)), None)
    if first is None:
        raise InputError(f"{logs[0]}: the snapshot that opens this file is damaged")
    backlog, end = Backlog.at(_UNNUMBERED), 0
    if checkpoint := _read_checkpoint(folder, logs):
        apply(engine, Snapshot(checkpoint.state), folder.model)
        first, end, backlog = folder.path / checkpoint.log, checkpoint.offset, checkpoint.backlog or backlog
        if checkpoint.published:
            backlog.append(Encoded.of(list(map(decode_event, checkpoint.published))), engine.state.time)
    for path in logs[logs.index(first) :]:
        if path != first:
            end = len(HEADER)
            if not has_snapshot(path):  # the node died while it was being written
                write_records(snapshot_file(path), [encode(Snapshot(engine.state, backlog.cursor))])
        for entry, end in read_entries(path, end):  # noqa: B007, B020
            backlog = _replay(folder, engine, backlog, entry)
    if torn := logs[-1].stat().st_size - end:
        log.warning("%s: cut a torn tail of %d bytes", logs[-1], torn)
        os.truncate(logs[-1], end)
    return backlog


def _replay(folder: Folder, engine: Engine, backlog: Backlog, entry: Entry) -> Backlog:
    events = apply(engine, entry, folder.model)
    match entry:
        case Inputs():
            backlog.append(Encoded.of(events), engine.state.time)
        case Configuration(resumed_at=float(now)):
            backlog.resume(now)
        case Snapshot(cursor=Cursor() as cursor) if cursor != backlog.cursor:
            return Backlog.at(cursor)
    return backlog


def _read_checkpoint(folder: Folder, logs: list[Path]) -> Checkpoint | None:
    path = folder.checkpoint
    try:
        for payload, _ in read_records(path) if path.exists() else ():
            checkpoint = decode(msgspec.msgpack.Decoder(Checkpoint), payload, path)
            if (own := folder.path / checkpoint.log) in logs[-2:] and checkpoint.offset <= own.stat().st_size:
                return checkpoint
    except InputError as error:
        log.warning("%s; recovering without it", error)
    return None
