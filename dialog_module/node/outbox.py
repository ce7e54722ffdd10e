"""The output socket: publishes events, and knows who listens.

A subscriber whose queue is full loses events, and holds nobody up. Marks show it what it lost, and it can ask for that.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import TypeVar

import msgspec
import zmq

from dialog_module.hints.psi import PsiEncoder
from dialog_module.journal.backlog import Backlog, Encoded
from dialog_module.node.sockets import Socket, Sockets, readable
from dialog_module.node.subscribers import Subscribers
from dialog_module.protocol import limits
from dialog_module.protocol.events import Cursor, Event, Hint, Mark, Welcome
from dialog_module.protocol.wire import MARK_TOPIC, missed_batches, overlaps, session_named, sessions_under, topic

T = TypeVar("T")
QUEUE = 100_000  # events, for each subscriber
SMALL_EVENT_BYTES = 1000  # a full queue of these fits in memory
_send = zmq.backend.Socket.send  # without the wrapper, which costs as much again


class Outbox:
    """A `patient` one waits for a slow subscriber instead, as a replay can."""

    def __init__(self, sockets: Sockets, endpoint: str, form: str = "native", patient: bool = False) -> None:
        self.counters: Counter[str] = Counter()
        self.on_hint_subscribers: Callable[[bool], object] = lambda _: None  # is told whether there are any
        self._sockets = sockets
        self._hints: tuple[Collection[str], Callable[[str], Hint]] | None = None
        self._late_hints: dict[bytes, Iterator[list[str]]] = {}
        self.subscribed = asyncio.Event()
        self.backlog = Backlog.new(time.time())
        self._psi = PsiEncoder() if form == "psi" else None
        self._patient = patient
        self._first_frame = int(zmq.SNDMORE if patient else zmq.SNDMORE | zmq.DONTWAIT)
        self._socket: Socket = sockets.open(zmq.XPUB, QUEUE)
        self._socket.xpub_verboser = self._socket.xpub_nodrop = 1
        self._socket.maxmsgsize = 16 * limits.NAME_CHARACTERS  # a subscription is all that may come in
        self.subscribers = Subscribers(sockets, self._socket)
        self.endpoint = sockets.bind(self._socket, endpoint)
        self._hint_prefixes: Counter[bytes] = Counter()
        self._hint_lengths: Counter[int] = Counter()
        self._mark_subscribers = 0
        sockets.watch(self._socket, self._read_subscriptions)

    def wants_hint(self, session: str) -> bool:
        whole = topic(Hint, session)
        return not self._hint_prefixes.keys().isdisjoint([whole[:length] for length in self._hint_lengths])

    def serve_hints(self, sessions: Collection[str], hint: Callable[[str], Hint]) -> None:
        """From now on a late subscriber gets the current hints of these sessions."""
        self._hints = sessions, hint

    def publish_batch(self, events: Encoded, now: float) -> None:
        """Number these events as one batch, and keep them."""
        after = self.backlog.cursor
        self._send(events)
        self.backlog.append(events, now)
        self._mark(after, events)
        self.counters.update(events.kinds)
        self._read_subscriptions()

    def publish(self, events: list[Event], last: bool = False) -> None:
        """For events that are of no use later, such as heartbeats."""
        self._send(encoded := Encoded.of(events))
        self._mark(self.backlog.cursor, encoded, last)
        self._read_subscriptions()

    def _mark(self, after: Cursor, events: Encoded, last: bool = False) -> None:
        if self._mark_subscribers:
            self._send(Encoded.of([Mark("", after, self.backlog.cursor, b" ".join(events.topics).decode(), last=last)]))

    def _send(self, events: Encoded) -> None:
        socket, first_frame, bodies = self._socket, self._first_frame, events.bodies
        if self._psi:
            bodies = [self._psi.encode(msgspec.Raw(body), time.time()) for body in bodies]
        if (excess := sum(map(len, bodies)) - SMALL_EVENT_BYTES * len(bodies)) > 0 and not self._patient:
            self.subscribers.count(excess)
        for name, body in zip(events.topics, bodies, strict=True):
            try:
                _send(socket, name, first_frame)
                _send(socket, body)
            except zmq.Again:
                # A queue is full, which NODROP lets us count. ZeroMQ then skips that queue until it has room.
                self.counters["stalls"] += 1
                socket.xpub_nodrop = 0
                socket.send_multipart([name, body])
                socket.xpub_nodrop = 1

    def _read_subscriptions(self) -> None:
        while readable(self._socket):
            frame = self._socket.recv()
            self.subscribed.set()
            if frame[:1] in (b"\0", b"\1"):
                self._subscription(frame[1:], joins=bool(frame[0]))

    def _subscription(self, prefix: bytes, joins: bool) -> None:
        if prefix == MARK_TOPIC:
            self._mark_subscribers = max(0, self._mark_subscribers + (1 if joins else -1))
        elif overlaps(prefix, Hint):
            _count(self._hint_prefixes, prefix, joins)
            _count(self._hint_lengths, len(prefix), joins)
            self.on_hint_subscribers(bool(self._hint_prefixes))
            if joins and self._hints:
                if not self._late_hints:
                    self._sockets.soon(partial(self._send_late_hints, *self._hints))
                self._late_hints[prefix] = sessions_under(prefix, Hint, self._hints[0])
        elif joins and (name := session_named(prefix, Welcome)) is not None:
            self._mark(self.backlog.cursor, Encoded.of([]))  # so that a newcomer knows where it comes in
            self._send(Encoded.of([Welcome(name)]))
        elif joins and (missed := missed_batches(prefix)):
            self._send(Encoded.of([self.backlog.between(*missed)]))

    def _send_late_hints(self, sessions: Collection[str], hint: Callable[[str], Hint]) -> None:
        """The subscriptions take turns."""
        prefix = next(iter(self._late_hints))
        rest = self._late_hints.pop(prefix)
        if (names := next(rest, None)) is not None:
            self._late_hints[prefix] = rest
        if self._late_hints:
            self._sockets.soon(partial(self._send_late_hints, sessions, hint))
        if names:
            self.publish([hint(name) for name in names if name in sessions])


def _count(counter: Counter[T], key: T, up: bool) -> None:
    counter[key] += 1 if up else -1
    if counter[key] <= 0:
        del counter[key]
