"""An engine in this process, behind the methods of a `Client`, for programs that run with or without a node."""

import asyncio
import math
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Self

from dialog_module.engine.engine import Engine
from dialog_module.engine.settings import Settings
from dialog_module.model.model import Model
from dialog_module.model.store import load_models
from dialog_module.node.clock import Clock
from dialog_module.protocol.events import Ack, Event
from dialog_module.protocol.messages import Message


class LocalClient:
    def __init__(self, model: Model | str | Path) -> None:
        self.connected = asyncio.Event()
        self.connected.set()
        models = {"model": model} if isinstance(model, Model) else load_models([model])
        self._engine = Engine(models, Settings(reorder=0))
        self._engine.wants_hint = lambda _: True
        self._clock = Clock()
        self._events: asyncio.Queue[Event] = asyncio.Queue()
        self._timer: asyncio.TimerHandle | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._timer:
            self._timer.cancel()

    def __aiter__(self) -> AsyncIterator[Event]:
        return self

    async def __anext__(self) -> Event:
        return await self._events.get()

    def waiting(self) -> list[Event]:
        return [self._events.get_nowait() for _ in range(self._events.qsize())]

    async def send(self, message: Message) -> None:
        self.send_nowait(message)

    def send_nowait(self, message: Message) -> None:
        self._process([message])

    async def flush(self) -> None:
        """Every message was answered as it was sent."""

    def _process(self, messages: list[Message]) -> None:
        inputs = self._clock.stamp(messages)
        for event in self._engine.process(inputs.messages, inputs.time, inputs.today):
            if not isinstance(event, Ack):
                self._events.put_nowait(event)
        if self._timer:
            self._timer.cancel()
        if (delay := self._engine.next_timer - inputs.time) < math.inf:
            self._timer = asyncio.get_running_loop().call_later(delay, self._process, [])
