"""A journal's folder, and how it is read.

000001.log ...   entries; each file opens with a snapshot, so older ones can be removed
checkpoint       a later snapshot, and its place in the newest file
models/HASH/     every model that a session used
index/           what the monitor has derived from the entries; it goes whenever any of them go
lock             held by the one process that may write
"""

import fcntl
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from dialog_module.errors import InputError
from dialog_module.journal.entries import Entry, Snapshot
from dialog_module.journal.records import private, read_records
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


def read_entries(log: Path, offset: int = 0) -> Iterator[tuple[Entry, int]]:
    """Each entry of one file from `offset` on, and where it ends."""
    return ((decode(ENTRY, payload, log), end) for payload, end in read_records(log, offset))


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoint = path / "checkpoint"
        self.index = path / "index"
        self._models: dict[str, Model] = {}

    def logs(self) -> list[Path]:
        return sorted(self.path.glob("[0-9]" * 6 + ".log"))

    def entries(self) -> Iterator[Entry]:
        """The whole recording. Snapshots after the first say nothing new, unless a file before them was removed."""
        previous = None
        for log in self.logs():
            for entry, _ in read_entries(log):
                if not isinstance(entry, Snapshot) or previous != int(log.stem) - 1:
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
        if digest not in self._models:
            if not digest.isalnum():
                raise InputError(f"{self.path}: {digest!r} is no model's hash")
            self._models[digest] = load_model(self.path / "models" / digest)
            if self._models[digest].hash != digest:
                raise InputError(f"{self.path / 'models' / digest}: the model was changed after it was recorded")
        return self._models[digest]

    def keep(self, model: Model) -> None:
        self._models[model.hash] = model
        folder = self.path / "models" / model.hash
        if not (folder / "weights.bin").exists():
            folder.parent.mkdir(mode=0o700, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            save_model(model.parts, folder, model.packed)
            for path in folder.iterdir():
                path.chmod(0o600)
