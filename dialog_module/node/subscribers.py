"""The connections of the output socket. ZeroMQ limits their queues in events, not in bytes, and does not show them."""

import asyncio
import contextlib
import fcntl
import os
import select
import socket
import termios
import time

import zmq
from zmq.utils.monitor import recv_monitor_message

from dialog_module.node.sockets import Socket, Sockets, readable
from dialog_module.progress import log

MAX_BYTES_BEHIND = 1 << 27  # in large events
STALL_SECONDS, FLUSH_SECONDS = 5, 60


class Subscribers:
    def __init__(self, sockets: Sockets, output: Socket) -> None:
        self._behind: dict[int, int] = {}  # by descriptor
        self._monitor = sockets.monitor(output, zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        sockets.watch(self._monitor, self._update)

    def count(self, size: int) -> None:
        """Before large events go out. One that has taken none of them for too long is cut off, and reconnects."""
        self._update()
        poll = select.poll()
        for descriptor in self._behind:
            poll.register(descriptor, select.POLLOUT)
        ready = dict(poll.poll(0))
        for descriptor, behind in list(self._behind.items()):
            self._behind[descriptor] = 0 if descriptor in ready else behind + size
            if self._behind[descriptor] > MAX_BYTES_BEHIND:
                self._disconnect(descriptor)

    async def flush(self) -> None:
        """Wait until all have taken what was published, for as long as they make progress."""
        began = moved = time.monotonic()
        before: dict[int, int] | None = None
        while (unsent := self._unsent()) or before != {}:
            moved, before = moved if unsent == before else time.monotonic(), unsent
            if time.monotonic() > min(moved + STALL_SECONDS, began + FLUSH_SECONDS):
                for descriptor in unsent:
                    self._disconnect(descriptor)
            await asyncio.sleep(0.01)

    def _unsent(self) -> dict[int, int]:
        """Only Linux tells. Elsewhere the socket lingers for a fixed time."""
        self._update()
        unsent = {}
        for descriptor in self._behind:
            with contextlib.suppress(OSError):
                if count := memoryview(fcntl.ioctl(descriptor, termios.TIOCOUTQ, bytes(4))).cast("i")[0]:
                    unsent[descriptor] = count
        return unsent

    def _disconnect(self, descriptor: int) -> None:
        log.warning("A subscriber has stopped reading, and loses the events that waited for it.")
        del self._behind[descriptor]
        with contextlib.suppress(OSError), socket.socket(fileno=os.dup(descriptor)) as connection:
            connection.shutdown(socket.SHUT_RDWR)

    def _update(self) -> None:
        while readable(self._monitor):
            change = recv_monitor_message(self._monitor)
            if change["event"] == zmq.EVENT_ACCEPTED:
                self._behind[int(change["value"])] = 0
            else:
                self._behind.pop(int(change["value"]), None)
