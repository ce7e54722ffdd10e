"""Starts nodes as processes and drives them over loopback, for the benchmarks that look from outside."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import zip_longest
from pathlib import Path

import psutil
import zmq

from dialog_module import Dialogue, Speech, read_corpus
from dialog_module.playback.dialogues import speech_of
from dialog_module.protocol.wire import encode

COMMAND = [sys.executable, "-m", "dialog_module"]
IN_FLIGHT = 300
_MORE = int(zmq.SNDMORE)


def free_endpoint() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def dialogues(corpora: Path, corpus: str, *splits: str) -> list[Dialogue]:
    return [dialogue for split in splits for dialogue in read_corpus(corpora / corpus / f"{split}.jsonl.gz")]


def interleaved(spoken: Iterable[Dialogue]) -> list[Speech]:
    rows = zip_longest(*([speech_of(dialogue, unit) for unit in dialogue.units] for dialogue in spoken))
    return [speech for row in rows for speech in row if speech]


class Process:
    """A node, a bridge or a worker. It can be killed and started again on the same ports."""

    def __init__(self, *arguments: object, sockets: bool = True, prefix: Sequence[str] = ()) -> None:
        self.input, self.output = free_endpoint(), free_endpoint()
        ends = ["--input", self.input, "--output", self.output] * sockets
        self._line = [*prefix, *COMMAND, *map(str, arguments), *ends]
        self.start()

    def start(self) -> None:
        """Returns once it has said that it listens."""
        self.process = psutil.Popen(self._line, stdout=subprocess.PIPE)
        if not self.process.stdout.readline():
            sys.exit(f"{self._line} did not start")

    def kill(self) -> None:
        if self.process.poll() is None:
            self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    @property
    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6

    @property
    def all_megabytes(self) -> float:
        """With its children, counting once what they share."""
        total = 0
        for process in (self.process, *self.process.children()):
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
        return total / 1e6

    @property
    def cpu(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in (self.process, *self.process.children()))


@contextmanager
def started(*arguments: object, sockets: bool = True, prefix: Sequence[str] = ()) -> Iterator[Process]:
    process = Process(*arguments, sockets=sockets, prefix=prefix)
    try:
        yield process
    finally:
        process.kill()


class Line:
    """Plain blocking sockets, which take less of the machine than the asyncio client."""

    def __init__(self, node: Process, *topics: str, queue: int = 0, welcomed: bool = True) -> None:
        """With a `queue`, sending waits while so many messages have not left. Only our node is `welcomed`."""
        self.out, self.events = zmq.Context.instance().socket(zmq.XPUB), zmq.Context.instance().socket(zmq.SUB)
        self.out.linger = self.events.linger = self.events.rcvhwm = 0
        self.out.sndhwm, self.out.xpub_nodrop = queue, 1
        self.events.rcvtimeo = self.out.sndtimeo = 60_000
        for topic in (*topics, "welcome/line/"):
            self.events.subscribe(topic)
        self.events.connect(node.output)
        while welcomed and not self.events.recv_multipart()[0].startswith(b"welcome"):
            pass
        self.out.connect(node.input)
        self.out.recv()

    def send(self, body: bytes) -> None:
        self.out.send(b"asr", _MORE)
        self.out.send(body)

    def receive(self, prefix: bytes) -> bytes:
        """The body of the next event whose topic starts so, passing over units that are not their message's last."""
        while True:
            topic, body = self.events.recv(), self.events.recv()
            if topic.startswith(prefix) and b"\xa4last\xc2" not in body:
                return body

    def pump(self, messages: Iterable[object], answer: bytes = b"act/") -> float:
        """Send messages that each get one such answer, a few hundred in flight. Returns messages a second."""
        bodies = list(map(encode, messages))
        start = time.perf_counter()
        for number, body in enumerate(bodies):
            self.send(body)
            if number >= IN_FLIGHT:
                self.receive(answer)
        for _ in bodies[:IN_FLIGHT]:
            self.receive(answer)
        return len(bodies) / (time.perf_counter() - start)
