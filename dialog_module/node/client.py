"""An asyncio client that sends each message and receives each event exactly once, in order, through any outage."""

import asyncio
import contextlib
import secrets
from collections import deque
from collections.abc import AsyncIterator, Iterable
from itertools import islice
from typing import Self

import msgspec
import zmq
import zmq.asyncio
from msgspec.structs import replace

from dialog_module.errors import InputError, ProtocolError
from dialog_module.node.keys import ClientKey
from dialog_module.node.sequencer import Frames, Sequencer
from dialog_module.progress import log
from dialog_module.protocol import limits
from dialog_module.protocol.endpoints import DEFAULT_INPUT, DEFAULT_OUTPUT
from dialog_module.protocol.events import Ack, Act, Error, Event, Gap, Lasting, Mark, Partial, Welcome
from dialog_module.protocol.messages import Close, Correct, Open, Speech
from dialog_module.protocol.wire import INPUT_TOPIC, MARK_TOPIC, decode_event, encode, overlaps, prefixes, topic

Sendable = Speech | Open | Close | Correct
TOPICS = prefixes(Lasting | Partial)
WINDOW, WINDOW_BYTES = 2000, 1 << 22  # of the messages sent and not yet acknowledged
UNREAD_BYTES = 1 << 28  # of the events received and not yet read
SOCKET_QUEUE = 200_000
RESEND_AFTER = 2.0  # seconds without an answer
_RECEIPTS = tuple(map(str.encode, prefixes(Ack | Gap)))
_OUT_OF_SEQUENCE = tuple(map(str.encode, prefixes(Mark | Welcome)))


class Client:
    """Use it in `async with`; `send` messages, and iterate it for events. Pass `input=None` only to listen.

    `connected` is set while both ways are known to work. What cannot be had is logged, and comes as an `error` with
    no session, if `topics` take in `error//`. `lost` counts those reports, and `missed` the units in them, of
    all sessions. `dropped` counts the events discarded because nobody read them, and `queued` the messages that a
    cluster stored while it lacked a worker.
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
        self.lost = self.missed = self.dropped = self.queued = 0
        self._input, self._output, self._key, self._timeout = input, output, key, timeout
        self._name = secrets.token_hex(8)
        self._can_send, self._welcomed = input is None, False
        self._unacknowledged: dict[int, tuple[Sendable, int]] = {}  # each with its size
        self._next_seq = self._unacknowledged_bytes = 0
        self._acknowledged = asyncio.Event()
        self._gap = -1
        self._probe: int | None = None  # the message that was resent alone
        self._silent_rounds = 0  # of `RESEND_AFTER`, since the last answer or reconnection
        self._topics = tuple(name.encode() for name in topics)
        self._subscriptions = self._topics + (_RECEIPTS if input else ())
        self._sequencer = Sequencer(self._subscriptions, self._deliver, self._report_loss)
        self._request: bytes | None = None
        self._unread: deque[bytes] = deque()
        self._unread_bytes = 0
        self._arrived = asyncio.Event()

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
        while True:
            while not self._unread:
                self._arrived.clear()
                await self._arrived.wait()
            if event := _event_in(self._next_unread()):
                return event

    def waiting(self) -> list[Event]:
        """The events that have come and not been read."""
        return [event for _ in range(len(self._unread)) if (event := _event_in(self._next_unread()))]

    async def say(self, session: str, speaker: str, text: str) -> None:
        await self.send(Speech(session, speaker, text))

    async def send(self, message: Sendable) -> None:
        """Waits only while too much is unacknowledged."""
        while len(self._unacknowledged) >= WINDOW or self._unacknowledged_bytes >= WINDOW_BYTES:
            await self._next_ack()
        self.send_nowait(message)

    def send_nowait(self, message: Sendable) -> None:
        if (size := len(encode(message))) > limits.MESSAGE_BYTES - 100:
            raise ProtocolError(f"the message is larger than the limit of {limits.MESSAGE_BYTES} bytes")
        seq, self._next_seq = self._next_seq, self._next_seq + 1
        self._unacknowledged[seq] = message, size
        self._unacknowledged_bytes += size
        if self.connected.is_set():
            self._transmit(seq)

    async def flush(self) -> None:
        """Wait until the node has taken everything. The answers that it gave at once have then arrived."""
        try:
            while self._unacknowledged:
                await asyncio.wait_for(self._next_ack(), self._timeout)
        except TimeoutError:
            raise TimeoutError(f"{self._input}: {len(self._unacknowledged)} messages were not acknowledged") from None

    async def _next_ack(self) -> None:
        self._acknowledged.clear()
        await self._acknowledged.wait()

    # The connection.

    def _connect(self) -> None:
        self._in = self._socket(zmq.SUB)
        # Subscriptions are sent in sorted order, so the welcome is asked for last, also after a reconnection.
        for name in (*self._subscriptions, MARK_TOPIC, topic(Welcome, self._name)):
            self._in.subscribe(name)
        self._drops = self._in.get_monitor_socket(zmq.EVENT_DISCONNECTED)
        _connect(self._in, self._output)
        work = [self._read_events, self._watch_drops, self._repeat_when_stuck]
        if self._input:
            self._out = self._socket(zmq.XPUB)
            self._out.immediate = self._out.xpub_verboser = 1
            _connect(self._out, self._input)
            work.append(self._watch_input)
        self._tasks = [asyncio.create_task(task()) for task in work]

    def _socket(self, kind: int) -> zmq.asyncio.Socket:
        socket = self._context.socket(kind)
        socket.sndhwm = socket.rcvhwm = SOCKET_QUEUE
        socket.tcp_keepalive = 1
        if self._key:
            self._key.secure(socket)
        return socket

    async def _close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._in.disable_monitor()
        self._context.destroy(0)

    def _update(self) -> None:
        if self._can_send and self._welcomed:
            self.connected.set()
            self._resend()
        else:
            self.connected.clear()

    async def _watch_input(self) -> None:
        while True:
            frame = await self._out.recv()
            if INPUT_TOPIC.startswith(frame[1:]):
                self._can_send = frame.startswith(b"\1")
                self._update()

    async def _watch_drops(self) -> None:
        """Ask for a new welcome after each drop; an old one may still be in the queue."""
        while await self._drops.recv_multipart():
            self._welcomed = False
            self._update()
            self._in.subscribe(topic(Welcome, self._name))

    async def _repeat_when_stuck(self) -> None:
        while True:
            oldest, request = next(iter(self._unacknowledged), None), self._request
            await asyncio.sleep(RESEND_AFTER)
            if oldest is not None and oldest in self._unacknowledged and self.connected.is_set():
                self._send_probe(oldest)
            if request and request == self._request:
                self._ask_for(request)

    # Messages.

    def _transmit(self, seq: int) -> None:
        oldest = next(iter(self._unacknowledged))
        body = encode(replace(self._unacknowledged[seq][0], seq=seq, sender=self._name, oldest=oldest))
        self._out.send_multipart([INPUT_TOPIC, body])  # a publisher never blocks, so the future is done already

    def _send_probe(self, seq: int) -> None:
        """Copies pile up before a stalled node, so only one message goes, and each wait is twice the last."""
        self._silent_rounds += 1
        if self._silent_rounds.bit_count() == 1:
            self._probe = seq
            self._transmit(seq)

    def _resend(self) -> None:
        self._probe, self._silent_rounds = None, 0
        for seq in self._unacknowledged if self.connected.is_set() else ():
            self._transmit(seq)

    def _take_receipt(self, event: Event | None) -> None:
        match event:
            case Ack(sender=self._name, seq=int(seq)) if self._unacknowledged:
                for done in list(islice(self._unacknowledged, max(0, seq + 1 - next(iter(self._unacknowledged))))):
                    self._unacknowledged_bytes -= self._unacknowledged.pop(done)[1]
                    self.queued += event.queued
                self._acknowledged.set()
                if self._probe is not None and seq >= self._probe:
                    self._resend()
            case Gap(sender=self._name) if event.expected != self._gap:
                self._gap = event.expected
                self._resend()

    # Events.

    async def _read_events(self) -> None:
        ready: zmq.Socket[bytes] = zmq.Socket.shadow(self._in.underlying)
        while await self._in.poll():
            with contextlib.suppress(zmq.Again):
                for _ in range(1000):
                    self._receive(ready.recv(zmq.DONTWAIT), ready.recv())
            if self._sequencer.request != self._request:
                self._ask_for(self._sequencer.request)
            await asyncio.sleep(0)  # polling a backlog never yields

    def _receive(self, name: bytes, body: bytes) -> None:
        sequencer = self._sequencer
        match _event_in(body) if name.startswith(_OUT_OF_SEQUENCE) else None:
            case Mark(session="") as mark:
                sequencer.end_batch(mark)
            case Mark() as reply:
                sequencer.fill(name, reply)
            case Welcome(session=session):
                if session == self._name:
                    self._welcomed = True
                    self._update()
            case _:
                sequencer.held.append((name, body))
        if self._welcomed and not sequencer.has_begun:  # a publisher that sends no marks
            frames, sequencer.held = sequencer.held, []
            self._deliver(frames)

    def _ask_for(self, request: bytes | None) -> None:
        if self._request:
            self._in.unsubscribe(self._request)
        if request:
            self._in.subscribe(request)
        self._request = request

    def _deliver(self, frames: Frames) -> None:
        for name, body in frames:
            if name.startswith(_RECEIPTS):
                self._take_receipt(_event_in(body))
            if name.startswith(self._topics):
                self._unread.append(body)
                self._unread_bytes += len(body)
        while self._unread_bytes > UNREAD_BYTES:
            if not self.dropped:
                log.warning("%s: %d MB of events are unread; the oldest are dropped", self._output, UNREAD_BYTES >> 20)
            self._next_unread()
            self.dropped += 1
        if self._unread:
            self._arrived.set()

    def _next_unread(self) -> bytes:
        self._unread_bytes -= len(self._unread[0])
        return self._unread.popleft()

    def _report_loss(self, cause: str, acts: int | None) -> None:
        """An unknown number of units counts as one."""
        self.lost += 1
        if any(overlaps(name, Act) for name in self._topics):
            self.missed += 1 if acts is None else acts
        error = Error("", f"{cause}, with {acts} units" if acts else cause)
        log.warning("%s: %s", self._output, error.cause)
        self._deliver([(topic(Error, ""), encode(error))])


class _PsiForm(msgspec.Struct):
    message: Event


def _event_in(body: bytes) -> Event | None:
    """A newer node may publish types that this client does not know."""
    event: Event
    try:
        event = decode_event(body)
    except msgspec.ValidationError:
        try:
            event = msgspec.msgpack.decode(body, type=_PsiForm).message
        except msgspec.ValidationError:
            return None
    return event


def _connect(socket: zmq.asyncio.Socket, endpoint: str) -> None:
    socket.ipv6 = "[" in endpoint
    try:
        socket.connect(endpoint)
    except zmq.ZMQError as error:
        raise InputError(f"{endpoint}: cannot connect there: {zmq.strerror(error.errno or 0)}") from None
