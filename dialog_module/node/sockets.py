"""Binds the node's sockets safely, and lets asyncio watch them.

The sockets are synchronous: awaiting each message costs several times as much as draining them in a callback.
"""

import asyncio
import contextlib
import os
import socket as unix
import sys
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any, Self

import zmq

from dialog_module.errors import InputError
from dialog_module.node.keys import NodeKeys, answer_zap
from dialog_module.protocol import limits
from dialog_module.protocol.endpoints import is_local, numeric

Socket = zmq.Socket[bytes]
_EVENTS, _POLLIN = int(zmq.EVENTS), int(zmq.POLLIN)


def readable(socket: Socket) -> bool:
    return bool(socket.get(_EVENTS) & _POLLIN)  # type: ignore[operator]


class Sockets:
    """Owns a node's sockets, and the callbacks and tasks that serve them. The first of these to fail stops all."""

    def __init__(self, keys: NodeKeys | None = None, insecure: bool = False, linger_ms: int = 2000) -> None:
        self._linger_ms = linger_ms
        self.loop = asyncio.get_running_loop()
        self._failure: asyncio.Future[None] = self.loop.create_future()
        self.keys = keys
        self._insecure = insecure
        self._context = _batching_context()
        self._tasks: set[asyncio.Task[None]] = set()
        self._watched: list[int] = []
        self._monitored: list[Socket] = []
        self._paths: list[Path] = []
        if keys:
            self._authenticator = self._context.socket(zmq.REP)
            self._authenticator.bind("inproc://zeromq.zap.01")
            self.watch(self._authenticator, self._admit)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pending in (self._failure, *self._tasks):
            pending.cancel()
        for descriptor in self._watched:
            self.loop.remove_reader(descriptor)
        for socket in self._monitored:
            socket.disable_monitor()  # or ZeroMQ would wait for ever to report to a closed one
        self._context.destroy(self._linger_ms)
        for path in self._paths:
            path.unlink(missing_ok=True)

    def open(self, kind: int, queue: int) -> Socket:
        """`queue` is how many messages may wait for each peer, in each direction."""
        socket = self._context.socket(kind)
        socket.sndhwm = socket.rcvhwm = queue
        socket.maxmsgsize = limits.FRAME_BYTES
        socket.tcp_keepalive = 1
        return socket

    def bind(self, socket: Socket, endpoint: str, encrypt: bool = True) -> str:
        """Returns the endpoint as bound, with any `*` port filled in."""
        if "://" not in endpoint:
            raise InputError(f"{endpoint}: an endpoint looks like tcp://127.0.0.1:5580 or ipc://PATH")
        if not (is_local(endpoint) or self.keys or self._insecure):
            raise InputError(f"{endpoint}: not on loopback; pass --keys (see `dialog-module keys`) or --insecure")
        if self.keys and encrypt:
            socket.curve_secretkey, socket.curve_server = self.keys.secret, True
        if path := Path(endpoint.removeprefix("ipc://")) if endpoint.startswith("ipc://") else None:
            _check_free(path)
        socket.ipv6 = "[" in endpoint
        try:
            socket.bind(numeric(endpoint))
        except zmq.ZMQError as error:
            raise InputError(f"{endpoint}: cannot listen there: {zmq.strerror(error.errno or 0)}") from None
        if path and path.exists():
            path.chmod(0o600)
            self._paths.append(path)
        return socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def watch(self, socket: Socket, drain: Callable[[], object]) -> None:
        """ZeroMQ signals only a change, so `drain` must empty the socket or call `soon` for the rest."""
        self._watched.append(socket.fileno())
        self.loop.add_reader(socket.fileno(), self._guard, drain)
        self.soon(drain)

    def monitor(self, socket: Socket, events: int) -> Socket:
        self._monitored.append(socket)
        return socket.get_monitor_socket(events)

    def soon(self, callback: Callable[[], object], delay: float = 0) -> asyncio.Handle:
        if delay > 0:
            return self.loop.call_later(delay, self._guard, callback)
        return self.loop.call_soon(self._guard, callback)

    def start(self, work: Coroutine[None, None, None]) -> None:
        self._tasks.add(task := self.loop.create_task(work))
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: None if task.cancelled() else self._guard(task.result))

    async def until(self, work: Awaitable[object]) -> None:
        """Wait for `work`, or raise what it, a callback or a task raised."""
        waiting: asyncio.Future[Any] = asyncio.ensure_future(work)
        try:
            await asyncio.wait([waiting, self._failure], return_when=asyncio.FIRST_COMPLETED)
        finally:
            waiting.cancel()
        (self._failure if self._failure.done() else waiting).result()

    def _guard(self, callback: Callable[[], object]) -> None:
        if not self._failure.done():
            try:
                callback()
            except Exception as error:
                self._failure.set_exception(error)

    def _admit(self) -> None:
        while self.keys and readable(self._authenticator):
            self._authenticator.send_multipart(answer_zap(self._authenticator.recv_multipart(), self.keys))


def _batching_context() -> zmq.Context[Socket]:
    """Its thread waits for a free core when it wakes. Otherwise it interrupts a batch to write each event alone.

    ZeroMQ has an option for this, but aborts where the system refuses it. So the thread inherits the policy instead.
    """
    context: zmq.Context[Socket] = zmq.Context()
    with contextlib.suppress(OSError):
        if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            context.socket(zmq.PAIR).close()  # the first socket starts the thread
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    return context


def _check_free(path: Path) -> None:
    """ZeroMQ would silently replace whatever stands at an ipc path."""
    if path.exists() and not path.is_socket():
        raise InputError(f"{path}: a file stands where the socket should be")
    with unix.socket(unix.AF_UNIX) as probe:
        if path.exists() and probe.connect_ex(str(path)) == 0:
            raise InputError(f"{path}: another process listens there")
