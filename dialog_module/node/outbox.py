"""The output socket: publishes events, and knows who listens.

A subscriber whose queue is full loses events, and holds nobody up.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

import zmq

from dialog_module.hints.psi import PsiEncoder
from dialog_module.node.backlog import Backlog
from dialog_module.node.sockets import Socket, Sockets, readable
from dialog_module.protocol import limits
from dialog_module.protocol.events import Event, Hint, Welcome
from dialog_module.protocol.wire import encode, session_named, topic, topics

T = TypeVar("T")
QUEUE = 100_000  # events, for each subscriber
_send = zmq.backend.Socket.send  # without the wrapper, which costs as much again


class Outbox:
    """A `patient` one waits for a slow subscriber instead, as a replay can."""

    def __init__(self, sockets: Sockets, endpoint: str, form: str = "native", patient: bool = False) -> None:
        self.counters: Counter[str] = Counter()
        self.on_hint_subscription: Callable[[bytes], object] = lambda _: None
        self.subscribed = asyncio.Event()
        self._psi = PsiEncoder() if form == "psi" else None
        self._first_frame = int(zmq.SNDMORE if patient else zmq.SNDMORE | zmq.DONTWAIT)
        self._socket: Socket = sockets.open(zmq.XPUB, QUEUE)
        self._socket.xpub_verboser = self._socket.xpub_nodrop = 1
        self._socket.maxmsgsize = 16 * limits.NAME_CHARACTERS  # a subscription is all that may come in
        self.endpoint = sockets.bind(self._socket, endpoint)
        self._hint_prefixes: Counter[bytes] = Counter()
        self._hint_lengths: Counter[int] = Counter()
        self.backlog = Backlog()
        sockets.watch(self._socket, self._read_subscriptions)

    def wants_hint(self, session: str) -> bool:
        whole = topic(Hint, session)
        return not self._hint_prefixes.keys().isdisjoint([whole[:length] for length in self._hint_lengths])

    @property
    def has_hint_subscribers(self) -> bool:
        return bool(self._hint_prefixes)

    def publish(self, events: list[Event]) -> None:
        bodies = list(map(encode, events))
        sent = [self._psi.encode(event, time.time()) for event in events] if self._psi else bodies
        names = topics(events)
        self._send(names, sent)
        self.backlog.keep(names, bodies)
        self._read_subscriptions()

    def _send(self, names: list[bytes], bodies: list[bytes]) -> None:
        socket, first_frame = self._socket, self._first_frame
        for name, body in zip(names, bodies, strict=True):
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
            joins, prefix = frame.startswith(b"\1"), frame[1:]
            if joins and (name := session_named(prefix, Welcome)) is not None:
                self._send([prefix], [encode(Welcome(name))])
            elif frame[:1] in (b"\0", b"\1") and b"hint/".startswith(prefix[:5]):
                _count(self._hint_prefixes, prefix, joins)
                _count(self._hint_lengths, len(prefix), joins)
                if joins:
                    self.on_hint_subscription(prefix)


def _count(counter: Counter[T], key: T, up: bool) -> None:
    counter[key] += 1 if up else -1
    if counter[key] <= 0:
        del counter[key]
