"""A file of records: a line with the format version, then each record behind its length and two checksums.

The length has a checksum of its own, so that a file that ends early (torn by a crash) is told from one that is damaged.
"""

import errno
import os
import signal
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dialog_module.errors import InputError

FORMAT = 2  # the first had neither deferred work nor snapshots in files of their own
MAGIC = b"dialog-module journal "
HEADER = b"%s%d\n" % (MAGIC, FORMAT)
_FRAME = struct.Struct("<III")


def frame(payload: bytes) -> bytes:
    """What goes before a record."""
    return _FRAME.pack(len(payload), _length_check(len(payload)), zlib.crc32(payload))


def _length_check(length: int) -> int:
    return zlib.crc32(length.to_bytes(4, "little"))


def read_records(path: Path, offset: int = 0) -> Iterator[tuple[bytes, int]]:
    """Each whole record from `offset` on, and where it ends. A torn tail is left unread."""
    with path.open("rb") as file:
        _check_header(path, file.readline(64))
        size = os.fstat(file.fileno()).st_size
        place = file.seek(max(offset, len(HEADER)))
        while place + _FRAME.size <= size:
            length, length_check, check = _FRAME.unpack(file.read(_FRAME.size))
            end = place + _FRAME.size + length
            if length_check == _length_check(length):
                if end > size:
                    return
                if zlib.crc32(payload := file.read(length)) == check:
                    yield payload, (place := end)
                    continue
            if _only_zeros_follow(file):
                return
            raise InputError(f"{path}: the record at byte {place} is damaged")


def torn_tail(path: Path) -> bytes:
    """What follows the last whole record."""
    with path.open("rb") as file:
        file.seek(max((end for _, end in read_records(path)), default=len(HEADER)))
        return file.read()


def _only_zeros_follow(file: BinaryIO) -> bool:
    """After a power cut, blocks that were never written read as zeros."""
    return not any(block.strip(b"\0") for block in iter(lambda: file.read(1 << 20), b""))


def _check_header(path: Path, line: bytes) -> None:
    if not line.startswith(MAGIC):
        raise InputError(f"{path}: not a journal's file")
    if line not in (HEADER, MAGIC + b"1\n"):
        version = line.removeprefix(MAGIC).strip().decode(errors="replace")
        raise InputError(f"{path}: journal format {version!r}; this version of dialog-module reads up to {FORMAT}")


def has_this_format(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(HEADER)) == HEADER


def private(path: str, flags: int) -> int:
    """An opener for files that only their owner can read."""
    return os.open(path, flags, 0o600)


@contextmanager
def drafting(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` at the end, so that it appears complete or not at all."""
    draft = path.with_name(f"{path.name}.new")
    draft.unlink(missing_ok=True)  # a killed node's child may still be writing to it
    try:
        with open(draft, "wb", opener=private) as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def fill(file: BinaryIO, payloads: Iterable[bytes]) -> None:
    file.write(HEADER)
    for payload in payloads:
        file.writelines([frame(payload), payload])
    file.flush()
    os.fsync(file.fileno())


def write_records(path: Path, payloads: Iterable[bytes]) -> None:
    with drafting(path) as file:
        fill(file, payloads)


def shrink(path: Path, payloads: list[bytes]) -> None:
    """Replace a file's records with fewer. With no room for a draft it is written over, which a crash could damage."""
    try:
        write_records(path, payloads)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        with path.open("ab") as file:  # if it has to grow after all, find that out while it is still whole
            size = len(HEADER) + sum(_FRAME.size + len(payload) for payload in payloads)
            file.write(bytes(max(0, size - file.tell())))
        allowed = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
        try:
            with path.open("r+b") as file:
                fill(file, payloads)
                file.truncate()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, allowed)
