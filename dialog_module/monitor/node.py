"""Watches whether a node is there and answers, and how hard it works."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from dialog_module.errors import ProtocolError
from dialog_module.node.client import Client
from dialog_module.node.control import R, ask
from dialog_module.node.keys import ClientKey
from dialog_module.protocol import control
from dialog_module.protocol.events import Event, Heartbeat
from dialog_module.protocol.wire import KINDS

MAX_SAMPLES = 150
POLL, ASK_EVERY, PATIENCE = 0.05, 1.0, 3.0  # seconds


class LoadSample(Struct):
    """Units a second, and the batches' latency in seconds, between two heartbeats."""

    time: float
    rate: float
    latency_mean: float
    latency_max: float


class NodeLink:
    """`status` is the control socket's last answer, while it answers. `asked` says that it has had its chance."""

    def __init__(self, output: str, key: ClientKey | None, control_at: str, control_key: ClientKey | None) -> None:
        self.output = output
        self.status: control.Status | None = None
        self.asked = False
        self.heartbeat: Heartbeat | None = None
        self.samples: deque[LoadSample] = deque(maxlen=MAX_SAMPLES)
        self._key, self._control, self._control_key = key, control_at, control_key
        self._client = self.subscribe([Heartbeat])
        self._heard_at = -math.inf

    @property
    def state(self) -> Literal["up", "frozen", "away"]:
        if not self._client.connected.is_set():
            return "away"
        return "frozen" if time.monotonic() - self._heard_at > PATIENCE else "up"

    def subscribe(self, kinds: Iterable[type[Event]]) -> Client:
        return Client(None, self.output, topics=[f"{KINDS[kind]}/" for kind in kinds], key=self._key, timeout=None)

    async def ask(self, request: control.AnyRequest, expected: type[R]) -> R:
        return await ask(self._control, request, expected, self._control_key, timeout=PATIENCE)

    async def follow(self) -> None:
        """Runs until it is cancelled, whether or not a node is there."""
        async with self._client:
            await asyncio.gather(self._listen(), self._keep_asking())

    async def _listen(self) -> None:
        async for beat in self._client:
            assert isinstance(beat, Heartbeat)
            last, self.heartbeat, self._heard_at = self.heartbeat, beat, time.monotonic()
            if last and beat.uptime > last.uptime and abs(beat.time - beat.uptime - last.time + last.uptime) < 0.01:
                rate = (beat.counters.get("act", 0) - last.counters.get("act", 0)) / (beat.uptime - last.uptime)
                self.samples.append(LoadSample(beat.time, rate, beat.latency_mean, beat.latency_max))

    async def _keep_asking(self) -> None:
        """Heartbeats may be set to be rare, so a frozen node is told by this too."""
        due = 0.0
        while True:
            if not self._client.connected.is_set():
                self.status, self.asked, self.heartbeat, self._heard_at, due = None, False, None, time.monotonic(), 0
            elif time.monotonic() >= due:
                self._heard_at = self._heard_at if self.asked else time.monotonic()
                try:
                    self.status = await self.ask(control.AskStatus(), control.Status)
                    self._heard_at = time.monotonic()
                except (TimeoutError, ProtocolError):
                    self.status = None
                self.asked, due = True, time.monotonic() + ASK_EVERY
            await asyncio.sleep(POLL)
