"""One live dialogue for an asyncio program: speech goes in without waiting, and each event goes to a handler."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from pathlib import Path

from dialog_module.errors import InputError
from dialog_module.model.model import Model
from dialog_module.model.store import model_name
from dialog_module.node.client import TOPICS, Client
from dialog_module.node.keys import ClientKey
from dialog_module.node.local import LocalClient
from dialog_module.protocol.events import Error, Event, Hint
from dialog_module.protocol.messages import Close, Open, Speech
from dialog_module.protocol.wire import session_suffix

Handler = Callable[[Event], Awaitable[None]]


class Call:
    """It is analysed in this process, or by the node whose input and output `node` names.

    `model` is `travel` by default. With a node it is the name of one that the node has loaded, by default its first.
    While it is followed, `hint` is the latest one that is not provisional.
    """

    def __init__(
        self,
        model: Model | str | Path | None = None,
        *,
        session: str | None = None,
        node: tuple[str, str] | None = None,
        key: ClientKey | None = None,
    ) -> None:
        self.session = session or f"call-{secrets.token_hex(4)}"
        self.hint = Hint(self.session, 0, [], [], "")
        self._client: Client | LocalClient
        if node is None:
            self._client, self._opening = LocalClient(model or "travel"), Open(self.session)
        elif isinstance(model, Model):
            raise InputError("a node has its own models: give the name of one")
        else:
            topics = [kind + session_suffix(self.session).decode() for kind in (*TOPICS, "hint/")]
            self._client = Client(*node, topics=topics, key=key)
            self._opening = Open(self.session, model=model_name(model) if model else None)
        self._handling = asyncio.Lock()

    @asynccontextmanager
    async def follow(self, handler: Handler, close: bool = True) -> AsyncIterator[None]:
        """Opens the session. Leaving closes it, unless `close` is false, and hands over the last events."""
        self._handler = handler
        async with self._client as client:
            await client.send(self._opening)
            await client.flush()
            events = client.waiting()
            if causes := [event.cause for event in events if isinstance(event, Error)]:
                raise InputError(causes[0])
            await self._handle(events)
            self._receiving = asyncio.create_task(self._receive())
            try:
                yield
            finally:
                try:
                    if close:
                        client.send_nowait(Close(self.session))
                    await self.flush()
                finally:
                    self._receiving.cancel()

    def hear(
        self, speaker: str, text: str, *, final: bool = True, start: float | None = None, end: float | None = None
    ) -> None:
        """While a node is away, finals are kept for it and partials are dropped."""
        if final or self._client.connected.is_set():
            self._client.send_nowait(Speech(self.session, speaker, text, final, start=start, end=end))

    async def flush(self) -> None:
        """Wait until the handler has had the answers to all that was heard. Raises what the handler raised."""
        if self._receiving.done():
            self._receiving.result()
        await self._client.flush()
        await self._handle(self._client.waiting())

    async def _receive(self) -> None:
        async for event in self._client:
            await self._handle([event])

    async def _handle(self, events: Iterable[Event]) -> None:
        async with self._handling:
            for event in events:
                if isinstance(event, Hint) and not event.provisional:
                    self.hint = event
                await self._handler(event)
