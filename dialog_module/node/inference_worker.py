"""A second process, which analyses units for the node when speech comes faster than one core can answer it.

It keeps nothing of any session and finds what the node would have found, so the node can always do without it.
It ends when its connection closes, which happens even if the node is killed.
"""

import contextlib
import gc
import select
import socket
import struct
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from dialog_module.errors import InputError
from dialog_module.model.analysis import Analysis, Work, analyse
from dialog_module.model.store import load_models
from dialog_module.node.children import python_module
from dialog_module.progress import log
from dialog_module.protocol.wire import encode

MIN_SESSIONS = 24  # the units of fewer are analysed sooner than they are sent
TIMEOUT = 0.02  # seconds that the node waits before it analyses them itself
_LENGTH = struct.Struct("<I")
_INSTALLED = str(Path(__file__).stat().st_mtime_ns)  # after an upgrade, a new worker would run other code
_decode_work = msgspec.msgpack.Decoder(Work).decode
_decode_analyses = msgspec.msgpack.Decoder(list[Analysis]).decode


class InferenceWorker:
    """Work is collected in the order in which it was submitted. A late worker gets none until it has answered."""

    def __init__(self, counters: Counter[str]) -> None:
        self._counters = counters
        self._process: subprocess.Popen[bytes] | None = None
        self._socket: socket.socket | None = None
        self._greeting: list[str] = []
        self._late = 0  # answers that nobody waits for: the greeting, and those that took too long

    def start(self, models: Sequence[str]) -> None:
        self.stop()
        command, env = python_module(__name__)
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        self._unsent, self._received, self._late = bytearray(), bytearray(), 1
        with theirs, self._or_do_without():
            line = [*command, *models]
            self._process = subprocess.Popen(line, stdin=theirs.fileno(), env=env, start_new_session=True)

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            threading.Thread(target=self._process.wait).start()  # which takes as long as freeing its memory
        if self._socket:
            self._socket.close()
        self._process, self._socket, self._greeting = None, None, []

    def takes(self, model_hash: str, sessions: int) -> bool:
        """Not until it has loaded the models, and greeted the node with its own installation and their hashes."""
        if sessions < MIN_SESSIONS:
            return False
        while self._late and (late := self._exchange(0)):
            self._greeting, self._late = self._greeting or late.decode().split(), self._late - 1
        return not self._late and _INSTALLED in self._greeting and model_hash in self._greeting

    def submit(self, work: Work) -> None:
        self._unsent += _framed(encode(work))
        with self._or_do_without():
            self._send()

    def collect(self) -> list[Analysis] | None:
        if self._late or not (answer := self._exchange(TIMEOUT)):
            self._late += 1
            return None
        analyses: list[Analysis] = _decode_analyses(answer)
        self._counters["assisted"] += len(analyses)
        return analyses

    def _exchange(self, seconds: float) -> bytearray | None:
        """Send what is left of the work, and read the next answer, if it comes in time."""
        if not self._socket:
            return None
        deadline, received = time.monotonic() + seconds, self._received
        with self._or_do_without():
            while len(received) < _LENGTH.size or len(received) < _LENGTH.size + _LENGTH.unpack_from(received)[0]:
                poll = select.poll()
                poll.register(self._socket, select.POLLIN | (select.POLLOUT if self._unsent else 0))
                if not (ready := poll.poll(1000 * max(0, deadline - time.monotonic()))):
                    return None
                if ready[0][1] & select.POLLOUT:
                    self._send()
                elif piece := self._socket.recv(1 << 18):
                    received += piece
                else:
                    raise EOFError
            end = _LENGTH.size + _LENGTH.unpack_from(received)[0]
            self._received = received[end:]
            return received[_LENGTH.size : end]
        return None

    def _send(self) -> None:
        with contextlib.suppress(BlockingIOError):
            del self._unsent[: self._socket.send(self._unsent) if self._socket else 0]

    @contextlib.contextmanager
    def _or_do_without(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError) as error:
            log.warning("The node's second process failed (%r). One core does the work until the next reload.", error)
            self.stop()


def _framed(body: bytes) -> bytes:
    return _LENGTH.pack(len(body)) + body


def _serve(names: Sequence[str]) -> None:
    gc.disable()  # analysis makes no cycles
    node = socket.socket(fileno=sys.stdin.fileno())
    models = {model.hash: model for model in load_models(names).values()}
    node.sendall(_framed(" ".join([_INSTALLED, *models]).encode()))
    incoming = node.makefile("rb")
    while True:
        work = _decode_work(incoming.read(*_LENGTH.unpack(incoming.read(_LENGTH.size))))
        node.sendall(_framed(encode(analyse(models[work.model_hash], work))))


if __name__ == "__main__":
    with contextlib.suppress(struct.error, msgspec.DecodeError, OSError, InputError):
        _serve(sys.argv[1:])
