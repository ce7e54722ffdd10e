"""Both ends of the control socket: `ask` makes a request, and a `ControlServer` gives each request one reply."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import msgspec
import zmq
import zmq.asyncio

from dialog_module.errors import InputError, ProtocolError
from dialog_module.node.keys import ClientKey
from dialog_module.node.sockets import Sockets, readable
from dialog_module.protocol import limits
from dialog_module.protocol.control import AnyReply, AnyRequest, Failure, Reply
from dialog_module.protocol.endpoints import control_endpoint
from dialog_module.protocol.wire import UNREADABLE, encode

R = TypeVar("R", bound=Reply)
Handler = Callable[[AnyRequest], Awaitable[AnyReply | msgspec.Raw]]  # a reply may come already encoded
MAX_REQUESTS = 16  # at a time, so that a slow one keeps no other waiting
_decode_request = msgspec.msgpack.Decoder(AnyRequest).decode
_decode_reply = msgspec.msgpack.Decoder(AnyReply).decode


async def ask(
    endpoint: str, request: AnyRequest, expected: type[R], key: ClientKey | None = None, timeout: float = 5.0
) -> R:
    """Raises `ProtocolError` if the node refuses, and `TimeoutError` if none answers."""
    with zmq.asyncio.Context.instance().socket(zmq.REQ) as socket:
        socket.linger = 0
        socket.ipv6 = "[" in endpoint
        if key:
            key.secure(socket)
        socket.connect(endpoint)
        try:
            async with asyncio.timeout(timeout):
                await socket.send(encode(request))
                body = await socket.recv()
        except TimeoutError:
            raise TimeoutError(f"{endpoint}: no node answered within {timeout:g} s") from None
    return read_reply(body, expected)


def read_reply(body: bytes, expected: type[R]) -> R:
    reply = _decode_reply(body)
    if not isinstance(reply, expected):
        raise ProtocolError(reply.cause if isinstance(reply, Failure) else "the node gave another kind of reply")
    return reply


def encode_reply(make: Callable[[], AnyReply]) -> bytes:
    try:
        return encode(make())
    except ProtocolError as error:
        return encode(Failure(str(error)))


async def reply_to(body: bytes, handler: Handler) -> bytes:
    try:
        request = _decode_request(body)
    except UNREADABLE as error:
        return encode(Failure(str(error)))
    try:
        return encode(await handler(request))
    except (InputError, ProtocolError) as error:
        return encode(Failure(str(error)))


class ControlServer:
    """Without an `endpoint` it listens on the private path that goes with the input."""

    def __init__(self, sockets: Sockets, endpoint: str | None, input_endpoint: str, handler: Handler) -> None:
        self._sockets, self._handler = sockets, handler
        self._socket = sockets.open(zmq.ROUTER, queue=100)
        self._socket.maxmsgsize = limits.MESSAGE_BYTES
        self.endpoint = sockets.bind(self._socket, endpoint or control_endpoint(input_endpoint), bool(endpoint))
        self._pending = 0
        sockets.watch(self._socket, self._receive)

    def _receive(self) -> None:
        """One request for each turn of the loop, so that speech goes first."""
        if readable(self._socket) and self._pending < MAX_REQUESTS:
            self._pending += 1
            *sender, body = self._socket.recv_multipart()
            self._sockets.start(self._reply(sender, body))
            self._sockets.soon(self._receive)

    async def _reply(self, sender: list[bytes], body: bytes) -> None:
        self._socket.send_multipart([*sender, await reply_to(body, self._handler)])
        self._pending -= 1
        self._receive()
