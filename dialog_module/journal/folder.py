"""A journal's folder, and how it is read.

000001.log ...   entries; each file has a snapshot of its start, so older ones can be removed
000002.snapshot  that snapshot, if it was written while the node went on; else it is the file's first record
checkpoint       a later snapshot, its place in a file, and the latest events
models/HASH/     every model that a session used
index/           what the monitor has derived from the entries; it goes whenever any of them go
lock             held by the one process that may write
"""

import fcntl
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TypeVar
from weakref import WeakValueDictionary

import msgspec

from dialog_module.errors import InputError
from dialog_module.journal.entries import Entry, Snapshot
from dialog_module.journal.records import HEADER, private, read_records
from dialog_module.model.model import Model
from dialog_module.model.store import load_model, save_model
from dialog_module.protocol.wire import UNREADABLE

T = TypeVar("T")
ENTRY: msgspec.msgpack.Decoder[Entry] = msgspec.msgpack.Decoder(Entry)


def is_journal(path: Path) -> bool:
    return bool(Folder(path).logs())


def decode(decoder: "msgspec.msgpack.Decoder[T]", payload: bytes, path: Path) -> T:
    try:
        return decoder.decode(payload)
    except UNREADABLE as error:
        raise InputError(f"{path}: a record cannot be read: {error}") from None


def snapshot_file(log: Path) -> Path:
    return log.with_suffix(".snapshot")


def read_entries(log: Path, offset: int = 0) -> Iterator[tuple[Entry, int]]:
    """Each entry of one file from `offset` on, and where it ends. From 0, the first is the snapshot of its start.

    That is missing only while it is being written, or if that failed. The file then just continues the one before.
    """
    if not offset and (snapshot := snapshot_file(log)).exists():
        payloads = [payload for payload, _ in read_records(snapshot)]
        yield decode(ENTRY, b"".join(payloads), snapshot), len(HEADER)
    for payload, end in read_records(log, offset):
        yield decode(ENTRY, payload, log), end


class Outline(msgspec.Struct, array_like=True):
    """As much of an entry as tells its kind and age, which is quick to read. Only `Inputs` have the last two."""

    kind: str
    messages: msgspec.Raw
    time: msgspec.Raw = msgspec.Raw()


def read_outlines(log: Path, offset: int = 0) -> Iterator[tuple[Outline, int]]:
    return ((decode(_OUTLINE, payload, log), end) for payload, end in read_records(log, offset))


def has_snapshot(log: Path) -> bool:
    return snapshot_file(log).exists() or any(first.kind == "Snapshot" for first, _ in islice(read_outlines(log), 1))


_OUTLINE = msgspec.msgpack.Decoder(Outline)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoint = path / "checkpoint"
        self.index = path / "index"
        self._models: WeakValueDictionary[str, Model] = WeakValueDictionary()  # a model lives while it is in use

    def logs(self) -> list[Path]:
        return sorted(self.path.glob("[0-9]" * 6 + ".log"))

    def log(self, number: int) -> Path:
        return self.path / f"{number:06}.log"

    def drafts(self) -> list[Path]:
        """And the snapshot of a file that was being removed."""
        orphans = (path for path in self.path.glob("*.snapshot") if not path.with_suffix(".log").exists())
        return [*self.path.glob("*.new"), *orphans]

    def remove_drafts(self) -> None:
        """Hold the lock."""
        for path in self.drafts():
            path.unlink()

    def entries(self) -> Iterator[Entry]:
        """The whole recording. Snapshots after the first say nothing new, unless a file before them was removed."""
        previous = None
        for log in self.logs():
            continues = previous == int(log.stem) - 1
            for entry, _ in read_entries(log, len(HEADER) if continues else 0):
                if not (continues and isinstance(entry, Snapshot)):
                    yield entry
            previous = int(log.stem)

    def drop_index(self) -> None:
        for path in sorted(self.index.glob("*"), reverse=True):  # a database goes after its write-ahead log
            path.unlink(missing_ok=True)

    def lock(self) -> BinaryIO:
        """The lock lasts until the file is closed or the process ends, however it ends."""
        file = open(self.path / "lock", "wb", opener=private)  # noqa: SIM115
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise InputError(f"{self.path}: another process is using this journal") from None
        return file

    def model(self, digest: str) -> Model:
        if (model := self._models.get(digest)) is None:
            if not digest.isalnum():
                raise InputError(f"{self.path}: {digest!r} is no model's hash")
            model = load_model(self.path / "models" / digest)
            if model.hash != digest:
                raise InputError(f"{self.path / 'models' / digest}: the model was changed after it was recorded")
            self._models[digest] = model
        return model

    def offer(self, model: Model) -> None:
        """One that is loaded already need not be read again."""
        self._models[model.hash] = model

    def keep(self, model: Model) -> None:
        self.offer(model)
        folder = self.path / "models" / model.hash
        if not (folder / "weights.bin").exists():
            folder.parent.mkdir(mode=0o700, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            save_model(model.parts, folder, model.packed)
            for path in folder.iterdir():
                path.chmod(0o600)
