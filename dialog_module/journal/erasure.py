"""Removes every trace of one session or one owner from a journal: speech, ids, habits and senders' names."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from dialog_module.engine.numbering import Numbering
from dialog_module.journal.entries import Entry, Inputs, Snapshot
from dialog_module.journal.folder import ENTRY, Folder, decode, read_entries, snapshot_file
from dialog_module.journal.owners import Choice, Selection, only
from dialog_module.journal.records import HEADER, read_records, shrink, torn_tail
from dialog_module.protocol.messages import Open, Speech
from dialog_module.protocol.wire import encode


def mentions(folder: Folder, chosen: Choice) -> bool:
    for entry in only(_everything(folder), chosen):
        if isinstance(entry, Inputs) and any(message.session for message in entry.messages):
            return True
        if isinstance(entry, Snapshot):
            state = entry.state
            numbered = any(session for _, session in state.numbering.series)
            if state.sessions or state.owners or state.generations or state.deferred or numbered:
                return True
    return False


def remnants_mention(folder: Folder, name: str) -> bool:
    """Whether the name is in what a crash or a full disk left unfinished: a torn last record, or a draft."""
    remnants = chain(map(torn_tail, folder.logs()), map(Path.read_bytes, folder.drafts()))
    return any(name.encode(errors="surrogateescape") in remnant for remnant in remnants if remnant)


def erase(folder: Folder, chosen: Choice) -> None:
    """Rewrite the files without them. No node may be using the journal."""
    with folder.lock():
        folder.checkpoint.unlink(missing_ok=True)
        folder.drop_index()
        folder.remove_drafts()
        others = _Names(only(_everything(folder), lambda session, owner: not chosen(session, owner)))
        gone = _Names(only(_everything(folder), chosen)).sessions - others.sessions
        selection = Selection(lambda session, owner: session not in gone and not chosen(session, owner))
        for log in folder.logs():
            for path in filter(Path.exists, [snapshot_file(log), log]):
                _rewrite(path, selection, others)
        folder.drop_index()  # a running monitor has begun another meanwhile


class _Names:
    """The ids of the sessions that a recording opens or carries on, and the senders of their messages.

    Nothing says whose a closed id was once its records have expired. So erasing keeps only names known to be others'.
    """

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.sessions: set[str] = set()
        self.senders: set[str | None] = {None}
        for entry in entries:
            messages = entry.messages if isinstance(entry, Inputs) else []
            if isinstance(entry, Snapshot):
                self.sessions.update(entry.state.sessions)
                messages = [step.message for steps in entry.state.deferred.values() for step in steps if step.message]
            self.sessions.update(message.session for message in messages if isinstance(message, Open | Speech))
            self.senders.update(message.sender for message in messages if isinstance(message, Open | Speech))

    def without_unknown(self, entry: Entry) -> Entry:
        if isinstance(entry, Inputs):
            return replace(
                entry,
                messages=[message for message in entry.messages if message.session or message.sender in self.senders],
                deferred=tuple(name for name in entry.deferred if name in self.sessions),
                caught_up=tuple(name for name in entry.caught_up if name in self.sessions),
            )
        if isinstance(entry, Snapshot):
            state = entry.state
            series = state.numbering.series.items()
            numbering = Numbering({k: own for k, own in series if k[0] in self.senders or k[1] in self.sessions})
            generations = {name: count for name, count in state.generations.items() if name in self.sessions}
            held = {name: own for name, own in state.held.items() if name in self.sessions}
            return replace(entry, state=replace(state, generations=generations, numbering=numbering, held=held))
        return entry


def _everything(folder: Folder) -> Iterable[Entry]:
    return (entry for log in folder.logs() for entry, _ in read_entries(log))


def _rewrite(path: Path, selection: Selection, others: _Names) -> None:
    """A torn tail goes too, since nobody can say whose it is."""
    payloads, changed, end = [], False, len(HEADER)
    for payload, end in read_records(path):  # noqa: B007
        entry = decode(ENTRY, payload, path)
        if (rest := others.without_unknown(selection.of(entry))) != entry:
            payload, changed = encode(rest), True
        payloads.append(payload)
    if changed or end < path.stat().st_size:
        shrink(path, payloads)
