"""An asyncio client that knows when it is connected, and keeps what it sends until the node has acknowledged it."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Iterable
from itertools import islice
from typing import Self

import msgspec
import zmq
import zmq.asyncio
from msgspec.structs import replace

from dialog_module.errors import InputError, ProtocolError
from dialog_module.node.keys import ClientKey
from dialog_module.protocol import limits
from dialog_module.protocol.endpoints import DEFAULT_INPUT, DEFAULT_OUTPUT
from dialog_module.protocol.events import Ack, Act, Event, Gap, Retract, Summary, Welcome
from dialog_module.protocol.messages import Close, Correct, Open, Speech
from dialog_module.protocol.wire import INPUT_TOPIC, decode_event, encode, topic

Sendable = Speech | Open | Close | Correct
TOPICS = ("act/", "next/", "partial/", "retract/", "clarify/", "alert/", "summary/", "error/")
WINDOW = 2000  # messages sent and not yet acknowledged
QUEUE = 200_000  # events received and not yet read
RESEND_AFTER = 2.0  # seconds without an acknowledgement


class Client:
    """Use it in `async with`; `send` messages, and iterate it for events. Pass `input=None` only to listen.

    `connected` is set while both ways are known to work. `missed` counts the units whose `act` never came, and
    `dropped` the events discarded because nobody read them.
    """

    def __init__(
        self,
        input: str | None = DEFAULT_INPUT,
        output: str = DEFAULT_OUTPUT,
        *,
        topics: Iterable[str] = TOPICS,
        key: ClientKey | None = None,
        timeout: float | None = 10.0,
    ) -> None:
        self.connected = asyncio.Event()
        self.missed = self.dropped = 0
        self._input, self._output, self._key, self._timeout = input, output, key, timeout
        self._topics = tuple(name.encode() for name in topics)
        self._name = secrets.token_hex(8)
        self._unacknowledged: dict[int, Sendable] = {}
        self._next_seq = 0
        self._progress = asyncio.Event()
        self._events: asyncio.Queue[Event] = asyncio.Queue(QUEUE)
        self._next_units: dict[str, int] = {}
        self._heard, self._welcomed = input is None, False
        self._gap = -1

    async def __aenter__(self) -> Self:
        self._context = zmq.asyncio.Context()
        self._tasks: list[asyncio.Task[None]] = []
        try:
            self._connect()
            async with asyncio.timeout(self._timeout):
                await self.connected.wait()
        except BaseException as error:
            await self._close()
            if isinstance(error, TimeoutError):
                places = " and ".join(filter(None, [self._input, self._output]))
                raise TimeoutError(f"{places}: no node answered within {self._timeout:g} s") from None
            raise
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None:
                await self.flush()
        finally:
            await self._close()

    def __aiter__(self) -> AsyncIterator[Event]:
        return self

    async def __anext__(self) -> Event:
        return await self._events.get()

    def waiting(self) -> list[Event]:
        """The events that have come and not been read."""
        return [self._events.get_nowait() for _ in range(self._events.qsize())]

    async def say(self, session: str, speaker: str, text: str) -> None:
        await self.send(Speech(session, speaker, text))

    async def send(self, message: Sendable) -> None:
        """Waits only while too many messages are unacknowledged."""
        await self._until_fewer_than(WINDOW, None)
        self.send_nowait(message)

    def send_nowait(self, message: Sendable) -> None:
        if len(encode(message)) > limits.MESSAGE_BYTES - 100:
            raise ProtocolError(f"the message is larger than the limit of {limits.MESSAGE_BYTES} bytes")
        seq, self._next_seq = self._next_seq, self._next_seq + 1
        self._unacknowledged[seq] = message
        if self.connected.is_set():
            self._transmit(seq)

    async def flush(self) -> None:
        """Wait until the node has taken everything. The answers that it gave at once have then arrived."""
        try:
            await self._until_fewer_than(1, self._timeout)
        except TimeoutError:
            raise TimeoutError(f"{self._input}: {len(self._unacknowledged)} messages were not acknowledged") from None

    async def _until_fewer_than(self, count: int, patience: float | None) -> None:
        while len(self._unacknowledged) >= count:
            self._progress.clear()
            async with asyncio.timeout(patience):
                await self._progress.wait()

    def _connect(self) -> None:
        self._in = self._socket(zmq.SUB)
        # Subscriptions are sent in sorted order, so the welcome is asked for last, also after a reconnection.
        for name in (*self._topics, *([b"ack/", b"gap/"] if self._input else []), topic(Welcome, self._name)):
            self._in.subscribe(name)
        self._drops = self._in.get_monitor_socket(zmq.EVENT_DISCONNECTED)
        _connect(self._in, self._output)
        work = [self._read_events, self._watch_drops]
        if self._input:
            self._out = self._socket(zmq.XPUB)
            self._out.immediate = self._out.xpub_verboser = 1
            _connect(self._out, self._input)
            work += [self._watch_input, self._resend_when_stuck]
        self._tasks = [asyncio.create_task(task()) for task in work]

    def _socket(self, kind: int) -> zmq.asyncio.Socket:
        socket = self._context.socket(kind)
        socket.sndhwm = socket.rcvhwm = QUEUE
        socket.tcp_keepalive = 1
        if self._key:
            self._key.secure(socket)
        return socket

    async def _close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._context.destroy(0)

    def _transmit(self, seq: int) -> None:
        oldest = next(iter(self._unacknowledged))
        body = encode(replace(self._unacknowledged[seq], seq=seq, sender=self._name, oldest=oldest))
        self._out.send_multipart([INPUT_TOPIC, body])  # a publisher never blocks, so the future is done already

    def _resend(self) -> None:
        for seq in self._unacknowledged if self.connected.is_set() else ():
            self._transmit(seq)

    def _update(self) -> None:
        if self._heard and self._welcomed:
            self.connected.set()
            self._resend()
        else:
            self.connected.clear()

    async def _watch_input(self) -> None:
        while True:
            frame = await self._out.recv()
            if INPUT_TOPIC.startswith(frame[1:]):
                self._heard = frame.startswith(b"\1")
                self._update()

    async def _watch_drops(self) -> None:
        """Ask for a new welcome after each drop; an old one may still be in the queue."""
        while await self._drops.recv_multipart():
            self._welcomed = False
            self._update()
            self._in.subscribe(topic(Welcome, self._name))

    async def _resend_when_stuck(self) -> None:
        while True:
            oldest = next(iter(self._unacknowledged), None)
            await asyncio.sleep(RESEND_AFTER)
            if oldest in self._unacknowledged:
                self._resend()

    async def _read_events(self) -> None:
        ready: zmq.Socket[bytes] = zmq.Socket.shadow(self._in.underlying)
        while await self._in.poll():
            with contextlib.suppress(zmq.Again):
                for _ in range(1000):
                    name, body = ready.recv(zmq.DONTWAIT), ready.recv()
                    if event := _event_in(body):
                        self._receive(name, event)
            await asyncio.sleep(0)  # polling a backlog never yields

    def _receive(self, name: bytes, event: Event) -> None:
        match event:
            case Ack(sender=self._name, seq=int(seq)) if self._unacknowledged:
                for done in list(islice(self._unacknowledged, max(0, seq + 1 - next(iter(self._unacknowledged))))):
                    del self._unacknowledged[done]
                self._progress.set()
            case Gap(sender=self._name) if event.expected != self._gap:
                self._gap = event.expected
                self._resend()
            case Welcome():
                if event.session == self._name:
                    self._welcomed = True
                    self._update()
                return
            case Act() | Retract() | Summary():
                self._count_missed(event)
        if name.startswith(self._topics):
            if self._events.full():
                self._events.get_nowait()
                self.dropped += 1
            self._events.put_nowait(event)

    def _count_missed(self, event: Act | Retract | Summary) -> None:
        unit = event.counts.units if isinstance(event, Summary) else event.unit
        self.missed += max(0, unit - self._next_units.pop(event.session, unit))
        if not isinstance(event, Summary):
            self._next_units[event.session] = unit + isinstance(event, Act)
        if len(self._next_units) > QUEUE:
            del self._next_units[next(iter(self._next_units))]


class _PsiForm(msgspec.Struct):
    message: Event


def _event_in(body: bytes) -> Event | None:
    """A newer node may publish types that this client does not know."""
    for decode in (decode_event, lambda body: msgspec.msgpack.decode(body, type=_PsiForm).message):
        with contextlib.suppress(msgspec.ValidationError):
            event: Event = decode(body)
            return event
    return None


def _connect(socket: zmq.asyncio.Socket, endpoint: str) -> None:
    socket.ipv6 = "[" in endpoint
    try:
        socket.connect(endpoint)
    except zmq.ZMQError as error:
        raise InputError(f"{endpoint}: cannot connect there: {zmq.strerror(error.errno or 0)}") from None
