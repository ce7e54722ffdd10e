"""Removes the files whose speech is older than a limit. Age is read from the records, so copying changes nothing."""

from pathlib import Path

import msgpack

from dialog_module.journal.folder import Folder, has_snapshot, read_outlines, snapshot_file

DAY = 86_400
_NO_MESSAGES = msgpack.packb([])


class Retention:
    def __init__(self, folder: Folder, days: float) -> None:
        self.seconds = days * DAY
        self._folder = folder
        self._read: dict[Path, tuple[int, float]] = {}  # how far each file was read, and the time found there

    def expire(self, now: float) -> None:
        """The newest file stays, and so does any that a later one continues without a snapshot."""
        logs, first = self._folder.logs(), 0
        for place, log in enumerate(logs[:-1], 1):
            if not self.has_expired(log, now, if_empty=True):
                break
            if has_snapshot(logs[place]):
                for old in logs[first:place]:
                    self._remove(old)
                first = place

    def has_expired(self, log: Path, now: float, if_empty: bool = False) -> bool:
        """It reads on only as far as the limit has moved. Ticks that follow the last message do not count."""
        limit = now - self.seconds
        if log.stat().st_mtime < limit:
            return True
        offset, time = self._read.get(log, (0, -1.0))
        if time < limit:
            for entry, offset in read_outlines(log, offset):  # noqa: B007, B020
                if entry.kind == "Inputs" and (time < 0 or bytes(entry.messages) != _NO_MESSAGES):
                    time = msgpack.unpackb(entry.time) if entry.time else 0.0
                    if time >= limit:
                        break
            self._read[log] = offset, time
        return if_empty if time < 0 else time < limit

    def _remove(self, log: Path) -> None:
        """The snapshot goes last: without it the file could not be played."""
        self._folder.drop_index()
        log.unlink()
        snapshot_file(log).unlink(missing_ok=True)
        self._read.pop(log, None)
