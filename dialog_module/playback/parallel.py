"""Spreads a recording over processes. Each reads all of it and plays its own share of the sessions.

An owner's sessions stay together, so every session's events are what one process would give, and in that order.
"""

import multiprocessing
import zlib
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection

import msgspec

from dialog_module.corpus.reading import Found
from dialog_module.errors import InputError
from dialog_module.journal.entries import Entry
from dialog_module.journal.owners import only
from dialog_module.playback.recording import Recording

Render = Callable[[Iterable[Entry]], Iterable[bytes]]
_OUTPUT, _FAILED, _DONE = b"o", b"f", b"d"
CHUNK_BYTES = 1 << 16


def spread(recording: Recording, render: Render, jobs: int) -> Iterator[bytes]:
    """What `render` makes of each share, a chunk from each process in turn. The pipes hold the processes back."""
    context = multiprocessing.get_context("fork")
    pipes, workers = [], []
    for share in range(jobs):
        pipe, far_end = context.Pipe(duplex=False)
        workers.append(context.Process(target=_work, args=(recording, render, share, jobs, far_end), daemon=True))
        workers[-1].start()
        far_end.close()
        pipes.append(pipe)
    try:
        while pipes:
            for pipe in list(pipes):
                message = pipe.recv_bytes()
                kind, content = message[:1], message[1:]
                if kind == _FAILED:
                    raise InputError(content.decode())
                if kind == _DONE:
                    recording.refused, recording.found = msgspec.msgpack.decode(content, type=tuple[str | None, Found])
                    pipes.remove(pipe)
                else:
                    yield content
    except EOFError:
        raise OSError(f"{recording.path}: one of the processes ended before its work was done") from None
    finally:
        for worker in workers:
            worker.terminate()


def _work(recording: Recording, render: Render, share: int, jobs: int, pipe: Connection) -> None:
    def is_mine(session: str, owner: str | None) -> bool:
        return zlib.crc32((session if owner is None else owner).encode()) % jobs == share

    chunk = bytearray(_OUTPUT)
    try:
        for output in render(only(recording.entries(), is_mine)):
            chunk += output
            if len(chunk) > CHUNK_BYTES:
                pipe.send_bytes(chunk)
                del chunk[1:]
        last = _DONE + msgspec.msgpack.encode((recording.refused, recording.found))
    except (InputError, OSError) as error:
        last = _FAILED + str(error).encode()
    pipe.send_bytes(chunk)
    pipe.send_bytes(last)
