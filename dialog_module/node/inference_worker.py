"""A second process, which analyses waves for the node when speech comes faster than one core can answer it.

It keeps nothing of any session and finds what the node would have found, so the node can always do without it.
It ends when its connection closes, which happens even if the node is killed.
"""

import contextlib
import gc
import socket
import struct
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection
from pathlib import Path

import msgspec

from dialog_module.errors import InputError
from dialog_module.model.analysis import Analysis, Wave, analyse
from dialog_module.model.store import load_models
from dialog_module.node.children import python_module
from dialog_module.progress import log
from dialog_module.protocol.wire import encode

MIN_UNITS = 24  # a smaller wave is analysed sooner than it is sent
PATIENCE = 5  # seconds
_INSTALLED = str(Path(__file__).stat().st_mtime_ns)  # after an upgrade, a new worker would run other code
_decode_wave = msgspec.msgpack.Decoder(Wave).decode
_decode_analyses = msgspec.msgpack.Decoder(list[Analysis]).decode


class InferenceWorker:
    def __init__(self, counters: Counter[str]) -> None:
        self._counters = counters
        self._process: subprocess.Popen[bytes] | None = None
        self._connection: Connection
        self._greeting: list[str] = []

    def start(self, models: Sequence[str]) -> None:
        self.stop()
        command, env = python_module(__name__)
        ours, theirs = socket.socketpair()
        with ours, theirs, self._or_do_without():
            for option in (socket.SO_SNDTIMEO, socket.SO_RCVTIMEO):
                ours.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", PATIENCE, 0))
            line = [*command, *models]
            self._process = subprocess.Popen(line, stdin=theirs.fileno(), env=env, start_new_session=True)
            self._connection = Connection(ours.detach())

    def stop(self) -> None:
        if self._process:
            self._connection.close()
            self._process.kill()
            self._process.wait()
        self._process, self._greeting = None, []

    def takes(self, model_hash: str, units: int) -> bool:
        """Not until it has loaded the models, and greeted the node with its own installation and their hashes."""
        if units < MIN_UNITS:
            return False
        if self._process and not self._greeting and self._connection.poll():
            with self._or_do_without():
                self._greeting = self._connection.recv_bytes().decode().split()
        return _INSTALLED in self._greeting and model_hash in self._greeting

    def submit(self, wave: Wave) -> None:
        with self._or_do_without():
            self._connection.send_bytes(encode(wave))

    def collect(self) -> list[Analysis] | None:
        if self._process:
            with self._or_do_without():
                found: list[Analysis] = _decode_analyses(self._connection.recv_bytes())
                self._counters["assisted"] += len(found)
                return found
        return None

    @contextlib.contextmanager
    def _or_do_without(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError) as error:
            log.warning("The node's second process failed (%r). One core does the work until the next reload.", error)
            self.stop()


def _serve(names: Sequence[str]) -> None:
    gc.disable()  # analysis makes no cycles
    connection = Connection(sys.stdin.fileno())
    models = {model.hash: model for model in load_models(names).values()}
    connection.send_bytes(" ".join([_INSTALLED, *models]).encode())
    while True:
        wave = _decode_wave(connection.recv_bytes())
        connection.send_bytes(encode(analyse(models[wave.model_hash], wave)))


if __name__ == "__main__":
    with contextlib.suppress(EOFError, OSError, InputError):
        _serve(sys.argv[1:])
