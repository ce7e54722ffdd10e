"""The input socket: drains whatever is waiting, and never waits for more."""

import asyncio
import contextlib
import re
import time
from collections.abc import Callable

import zmq
from zmq.utils.monitor import recv_monitor_message

from dialog_module.errors import InputError
from dialog_module.node.options import NodeOptions
from dialog_module.node.sockets import Sockets, readable
from dialog_module.protocol import limits
from dialog_module.protocol.messages import Message, Refused
from dialog_module.recognizers.dialects import Translator
from dialog_module.recognizers.intake import Intake, refusal

QUEUE = 128  # messages of any size, for each sender. Further ones wait in TCP's buffers, which count bytes
BATCH_MESSAGES = 96  # more gains little, and keeps the first answer waiting
BATCH_BYTES = 1 << 17
QUIET_SECONDS, DRAINED_SECONDS = 0.05, 0.5  # at the stop: when nothing more has come, and after something has
LARGE_BYTES, LARGE_BYTES_A_SECOND, BURST_SECONDS = 1 << 15, 1 << 23, 8
_TOO_FAST = (
    f"messages over {LARGE_BYTES >> 10} KB come faster than the limit of {LARGE_BYTES_A_SECOND >> 20} MB a second"
)
_MORE, _DONT_WAIT = int(zmq.RCVMORE), int(zmq.DONTWAIT)


class Inbox:
    def __init__(self, sockets: Sockets, options: NodeOptions) -> None:
        self._sockets = sockets
        self._intake = Intake(Translator(options.dialect, options.session, options.speaker))
        self._socket = socket = sockets.open(zmq.XSUB, QUEUE)  # a SUB would drop what waits when it unsubscribes
        socket.sndhwm = 0
        self._topics = [topic.encode() for topic in options.topic]
        for topic in self._topics:
            socket.send(b"\1" + topic)
        self._unread: list[Message] = []
        self._batches = 0
        self._paid_at = 0.0  # when the large messages so far would all have come, at their rate
        self._recognizers = options.connect
        if options.connect:
            self._monitor = sockets.monitor(socket, zmq.EVENT_DISCONNECTED)
        self.endpoint = sockets.bind(socket, options.input)
        if sockets.keys:
            socket.plain_server = False  # back to no mechanism: recognizers that bind do not speak CURVE
        for endpoint in options.connect:
            self._connect(endpoint)

    def watch(self, on_input: Callable[[], object]) -> None:
        """`on_input` is called when something may have come, and has to `read` until nothing is `waiting`."""
        self._on_input = on_input
        self._sockets.watch(self._socket, on_input)
        if self._recognizers:
            self._sockets.watch(self._monitor, self._reconnect)

    def waiting(self) -> bool:
        return bool(self._unread) or readable(self._socket)

    def read(self) -> list[Message]:
        """One batch of what is waiting."""
        receive, option, read = self._socket.recv, self._socket.get, self._intake.read
        messages, self._unread = self._unread[:BATCH_MESSAGES], self._unread[BATCH_MESSAGES:]
        size = 0
        while len(messages) < BATCH_MESSAGES and size < BATCH_BYTES:
            try:
                topic = receive(_DONT_WAIT)
            except zmq.Again:
                break
            body = receive() if option(_MORE) else None
            if body is None or option(_MORE):
                while option(_MORE):
                    receive()
                messages.append(Refused("", "a message has exactly two frames: a topic and a body"))
            else:
                size += len(body)
                if not LARGE_BYTES < len(body) <= limits.MESSAGE_BYTES or self._allows(len(body)):
                    messages += read(topic, body)
                else:
                    messages.append(refusal(body, _TOO_FAST))
        if len(messages) > BATCH_MESSAGES:  # a recognizer's whole transcription is many messages
            self.put_back(messages[BATCH_MESSAGES:])
        self._batches += bool(messages or size)
        return messages[:BATCH_MESSAGES]

    def put_back(self, messages: list[Message]) -> None:
        self._unread[:0] = messages

    async def close(self) -> None:
        """Tell the senders to stop, and return when all that they had sent has been read."""
        for topic in self._topics:
            self._socket.send(b"\0" + topic)
        seen, deadline = self._batches, time.monotonic() + QUIET_SECONDS
        while True:
            self._on_input()  # looking at the socket takes its signal
            if self.waiting() or self._batches > seen:
                seen, deadline = self._batches, time.monotonic() + DRAINED_SECONDS
            elif time.monotonic() > deadline:
                return
            await asyncio.sleep(0.01)

    def _allows(self, size: int) -> bool:
        """ZeroMQ gives each sender a turn by messages. One whose every turn were long would set the pace for all."""
        now = time.monotonic()
        if (paid_at := max(self._paid_at, now) + size / LARGE_BYTES_A_SECOND) > now + BURST_SECONDS:
            return False
        self._paid_at = paid_at
        return True

    def _reconnect(self) -> None:
        """After an oversized frame ZeroMQ gives a connection up for good, unless it is made anew."""
        while readable(self._monitor):
            dropped = recv_monitor_message(self._monitor)["endpoint"].decode()
            for endpoint in (endpoint for endpoint in self._recognizers if _may_be(endpoint, dropped)):
                self._unread = [message for batch in iter(self.read, []) for message in batch]
                with contextlib.suppress(zmq.ZMQError):
                    self._socket.disconnect(endpoint)
                self._connect(endpoint)
        self._on_input()

    def _connect(self, endpoint: str) -> None:
        try:
            self._socket.connect(endpoint)
        except zmq.ZMQError as error:
            raise InputError(f"{endpoint}: cannot connect there: {zmq.strerror(error.errno or 0)}") from None


def _may_be(endpoint: str, resolved: str) -> bool:
    """ZeroMQ reports a host's name as its address."""
    named = re.fullmatch(r"tcp://[a-zA-Z][^:]*(:\d+)", endpoint)
    return resolved.endswith(named[1]) if named else resolved == endpoint
