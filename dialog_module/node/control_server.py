"""The serving side of the control socket: one reply to each request, one request at a time."""

import asyncio
from collections.abc import Awaitable, Callable

import msgspec
import zmq

from dialog_module.errors import InputError, ProtocolError
from dialog_module.node.sockets import Sockets, readable
from dialog_module.protocol import limits
from dialog_module.protocol.control import AnyReply, AnyRequest, Failure
from dialog_module.protocol.endpoints import control_endpoint
from dialog_module.protocol.wire import UNREADABLE, encode

Answer = Callable[[AnyRequest], Awaitable[AnyReply]]
_decode = msgspec.msgpack.Decoder(AnyRequest).decode


async def reply_to(body: bytes, answer: Answer) -> bytes:
    try:
        request = _decode(body)
    except UNREADABLE as error:
        return encode(Failure(str(error)))
    try:
        return encode(await answer(request))
    except (InputError, ProtocolError) as error:
        return encode(Failure(str(error)))


class ControlServer:
    """Without an `endpoint` it listens on the private path that goes with the input."""

    def __init__(self, sockets: Sockets, endpoint: str | None, input_endpoint: str, answer: Answer) -> None:
        self._answer = answer
        self._socket = sockets.open(zmq.ROUTER)
        self._socket.sndhwm = self._socket.rcvhwm = 100
        self._socket.maxmsgsize = limits.MESSAGE_BYTES
        self.endpoint = sockets.bind(self._socket, endpoint or control_endpoint(input_endpoint), bool(endpoint))
        self._stirred = asyncio.Event()
        sockets.watch(self._socket, self._stirred.set)
        sockets.start(self._serve())

    async def _serve(self) -> None:
        while True:
            self._stirred.clear()
            if not readable(self._socket):
                await self._stirred.wait()
                continue
            *sender, body = self._socket.recv_multipart()
            self._socket.send_multipart([*sender, await reply_to(body, self._answer)])
            await asyncio.sleep(0)  # speech goes first
