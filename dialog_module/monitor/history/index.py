"""Keeps a journal's store in the journal's own folder, so that it is worked out only once.

One monitor writes it, and any others only read. The journal deletes it whenever it removes or rewrites a log.
"""

import fcntl
import os
import zlib
from contextlib import closing, suppress
from pathlib import Path

from dialog_module.journal.folder import Folder
from dialog_module.monitor.store import SCHEMA, TEMPORARY, SessionStore

FORMAT = 1  # raise it when a stored struct changes so that old bodies do not decode


class Index:
    """This one lasts only as long as the process. `writing` says whether it is this process that fills the store."""

    writing = True

    def open(self, seed: SessionStore | None = None) -> SessionStore:
        """The store as it is now. If there is none, it begins as `seed`."""
        return seed or SessionStore(TEMPORARY)

    def is_stale(self) -> bool:
        """Whether to `open` it again."""
        return False

    def drop(self) -> None:
        """Makes the next `open` begin anew."""

    def close(self) -> None:
        """Let another process write."""


class KeptIndex(Index):
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._file = folder.index / f"sessions-{FORMAT}-{zlib.crc32(SCHEMA.encode()):08x}.db"
        self._lock = -1
        self._opened: int | None = None

    @staticmethod
    def is_possible(folder: Folder) -> bool:
        """Only its owner may add to a journal's folder, or the node could not delete what was added."""
        return folder.path.stat().st_uid == os.getuid() and os.access(folder.path, os.W_OK)

    def open(self, seed: SessionStore | None = None) -> SessionStore:
        self.close()
        self._folder.index.mkdir(mode=0o700, exist_ok=True)
        self._lock = os.open(self._folder.index, os.O_RDONLY)
        self.writing = self._try_lock()
        if self.writing and not self._file.exists():
            self._folder.drop_index()
            draft = self._file.with_suffix(".new")
            draft.touch(mode=0o600)
            with closing(seed or SessionStore()) as store:
                store.run("VACUUM INTO ?", str(draft))  # unlike a copy of the file, this leaves deleted rows behind
            draft.rename(self._file)
        self._opened = _inode(self._file)
        return SessionStore(self._file) if self._opened else SessionStore()

    def is_stale(self) -> bool:
        return self._opened != _inode(self._file) or (not self.writing and self._try_lock())

    def drop(self) -> None:
        if self.writing:
            self._folder.drop_index()

    def close(self) -> None:
        if self._lock >= 0:
            os.close(self._lock)
            self._lock = -1

    def _try_lock(self) -> bool:
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True


def _inode(path: Path) -> int | None:
    with suppress(FileNotFoundError):
        return path.stat().st_ino
    return None
