"""The input socket: drains whatever is waiting, and never waits for more."""

import contextlib
import re
from collections.abc import Callable

import zmq
from zmq.utils.monitor import recv_monitor_message

from dialog_module.errors import InputError
from dialog_module.node.options import NodeOptions
from dialog_module.node.sockets import Sockets, readable
from dialog_module.protocol.messages import Message, Refused
from dialog_module.recognizers.dialects import Translator
from dialog_module.recognizers.intake import Intake

BATCH_MESSAGES = 72  # more gains little, and keeps the first answer waiting
BATCH_BYTES = 1 << 20
_MORE, _DONT_WAIT = int(zmq.RCVMORE), int(zmq.DONTWAIT)


class Inbox:
    def __init__(self, sockets: Sockets, options: NodeOptions) -> None:
        self._sockets = sockets
        self._intake = Intake(Translator(options.dialect, options.session, options.speaker))
        self._socket = socket = sockets.open(zmq.SUB)
        for topic in options.topic:
            socket.subscribe(topic)
        self._rescued: list[Message] = []
        self._recognizers = options.connect
        if options.connect:
            self._monitor = socket.get_monitor_socket(zmq.EVENT_DISCONNECTED)
        self.endpoint = sockets.bind(socket, options.input)
        if sockets.keys:
            socket.plain_server = False  # back to no mechanism: recognizers that bind do not speak CURVE
        for endpoint in options.connect:
            self._connect(endpoint)

    def watch(self, stirred: Callable[[], object]) -> None:
        """`stirred` is called when something may have come, and has to `read` until nothing is `waiting`."""
        self._stirred = stirred
        self._sockets.watch(self._socket, stirred)
        if self._recognizers:
            self._sockets.watch(self._monitor, self._reconnect)

    def waiting(self) -> bool:
        return bool(self._rescued) or readable(self._socket)

    def read(self) -> list[Message]:
        """One batch of what is waiting."""
        receive, option, read = self._socket.recv, self._socket.get, self._intake.read
        messages, self._rescued = self._rescued, []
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
                messages += read(topic, body)
        return messages

    def _reconnect(self) -> None:
        """After an oversized frame ZeroMQ gives a connection up for good, unless it is made anew."""
        while readable(self._monitor):
            dropped = recv_monitor_message(self._monitor)["endpoint"].decode()
            for endpoint in (endpoint for endpoint in self._recognizers if _may_be(endpoint, dropped)):
                self._rescued = [message for batch in iter(self.read, []) for message in batch]
                with contextlib.suppress(zmq.ZMQError):
                    self._socket.disconnect(endpoint)
                self._connect(endpoint)
        self._stirred()

    def _connect(self, endpoint: str) -> None:
        try:
            self._socket.connect(endpoint)
        except zmq.ZMQError as error:
            raise InputError(f"{endpoint}: cannot connect there: {zmq.strerror(error.errno or 0)}") from None


def _may_be(endpoint: str, resolved: str) -> bool:
    """ZeroMQ reports a host's name as its address."""
    named = re.fullmatch(r"tcp://[a-zA-Z][^:]*(:\d+)", endpoint)
    return resolved.endswith(named[1]) if named else resolved == endpoint
