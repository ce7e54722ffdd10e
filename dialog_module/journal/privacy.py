"""Exports or erases what a journal holds of one session or one owner."""

import os
from collections.abc import Iterator

from msgspec.structs import replace

from dialog_module.engine.numbering import Numbering
from dialog_module.journal.entries import Inputs, Snapshot
from dialog_module.journal.folder import Folder, read_entries
from dialog_module.journal.owners import Choice, only
from dialog_module.journal.records import write_records
from dialog_module.protocol.messages import Close, Message, Open, Refused, Speech
from dialog_module.protocol.wire import encode


def mentions(folder: Folder, chosen: Choice) -> bool:
    return any(
        (isinstance(entry, Inputs) and any(message.session for message in entry.messages))
        or (isinstance(entry, Snapshot) and bool(entry.state.sessions or entry.state.owners))
        for entry in only(folder.entries(), chosen)
    )


def export(folder: Folder, chosen: Choice) -> Iterator[Message]:
    """The messages that were taken, each once. Every session gets an `open` with its model and date."""
    default = None
    numbering, opened = Numbering(), set[str]()
    for entry in only(folder.entries(), chosen):
        if not isinstance(entry, Inputs):
            default = next(iter((entry.state if isinstance(entry, Snapshot) else entry).names), None)
            continue
        opened.difference_update(entry.expired)
        yield from map(Close, entry.expired)
        for recorded in entry.messages:
            if (recorded.seq is not None and not numbering.admit(recorded, recorded.seq)[0]) or not recorded.session:
                continue
            message = replace(recorded, seq=None, sender=None, oldest=None)
            if isinstance(message, Open | Speech) and message.session not in opened:
                opened.add(message.session)
                opening = message if isinstance(message, Open) else Open(message.session)
                yield replace(opening, model=opening.model or default, date=opening.date or entry.today)
            if isinstance(message, Close):
                opened.discard(message.session)
                numbering.forget(message.session)
            if not isinstance(message, Open | Refused):
                yield message


def erase(folder: Folder, chosen: Choice) -> None:
    """Rewrite every file without them. No node may be using the journal."""
    with folder.lock():
        folder.checkpoint.unlink(missing_ok=True)
        folder.drop_index()
        for draft in folder.path.glob("*.new"):
            draft.unlink()
        for log in folder.logs():
            recorded = log.stat()
            entries = (entry for entry, _ in read_entries(log))
            write_records(log, map(encode, only(entries, lambda session, owner: not chosen(session, owner))))
            os.utime(log, (recorded.st_atime, recorded.st_mtime))  # retention goes by this time
        folder.drop_index()  # a running monitor has begun another meanwhile
