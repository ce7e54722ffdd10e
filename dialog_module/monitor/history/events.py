"""History from a node's events, where there is no journal to read. It is held in memory, and so it is bounded.

What events do not tell is asked of the control socket, one question at a time and with rests, while events wait.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import Coroutine
from contextlib import suppress
from itertools import chain
from typing import Any

from dialog_module.errors import InputError, ProtocolError
from dialog_module.monitor.history.base import MAX_REMEMBERED, History
from dialog_module.monitor.node import NodeLink
from dialog_module.monitor.records import LOST, UNKNOWN_GENERATION, Session, Snapshot
from dialog_module.monitor.store import SessionStore
from dialog_module.monitor.writer import StoreWriter
from dialog_module.protocol import control
from dialog_module.protocol.events import Event

MAX_BYTES = 200_000_000
EVENTS_AT_ONCE = 4000
POLL, PAUSE = 0.1, 0.005  # seconds
REST, LONG_REST = 5, 100  # times as long as a question took; the long one is before those that nobody waits for
LIST_EVERY = 30.0  # seconds, while the node's count of sessions is not ours


class EventHistory(History):
    """Sessions that are `_incomplete` lack units, and of those `_undescribed` it is not known what they have agreed."""

    def __init__(self, node: NodeLink) -> None:
        self.store = SessionStore()
        self.client = node.subscribe(StoreWriter.HANDLERS)
        self._node = node
        self._writer = StoreWriter(self.store)
        self._waiting: deque[Event] = deque()
        self._incomplete: dict[int, Session] = {}
        self._undescribed: dict[int, Session] = {}
        self._watched: set[int] = set()
        self._listed_at: float | None = None
        self._asked_at = self._took = 0.0

    def snapshot(self, session: Session, units: int) -> Snapshot | None:
        if session.id in self._undescribed:
            self._watched.add(session.id)
        return super().snapshot(session, units)

    async def follow(self) -> None:
        async with self.client:
            while True:
                node, connected = self._node, self.client.connected.is_set()
                if not connected or not node.status:
                    self._listed_at = None
                elif not self._waiting and (question := self._next_question(node.status)):
                    self._asked_at = time.monotonic()
                    with suppress(TimeoutError, ProtocolError, InputError):
                        await question
                    self._took = time.monotonic() - self._asked_at
                    self._writer.commit()
                if self._waiting or not connected or (node.asked and not self._unknown_models()):
                    self._take()
                unasked = node.status and (self._listed_at is None or self._incomplete)
                self.behind = bool(self._waiting or unasked or not node.asked)
                await asyncio.sleep(PAUSE if self._waiting or unasked else POLL)

    def _take(self) -> None:
        if not self._waiting:
            self._waiting.extend(self.client.waiting())
        events = [self._waiting.popleft() for _ in range(min(len(self._waiting), EVENTS_AT_ONCE))]
        self._writer.take(events, time.time())
        known = (self._undescribed | self._writer.changed).items()
        self._undescribed = {key: session for key, session in known if not session.closed}
        self._incomplete |= {key: s for key, s in self._writer.changed.items() if s.missing is not None}
        self._writer.commit()
        while self.store.size > MAX_BYTES:
            self._forget()

    def _forget(self) -> None:
        """The oldest closed session goes first."""
        session = next(chain(self.store.sessions("NOT open ORDER BY id LIMIT 1"), self._writer.open.values()))
        self.store.run("DELETE FROM sessions WHERE id = ?", session.id)
        self._undescribed.pop(session.id, None)
        self._incomplete.pop(session.id, None)
        if not session.closed:
            del self._writer.open[session.name]
        self.problem = "The monitor's memory is full, so it has forgotten sessions. With a journal it forgets none."

    def _unknown_models(self) -> dict[str, str]:
        models = self._node.status.models if self._node.status else {}
        return {name: digest for name, digest in models.items() if self._writer.models.get(name) != (name, digest)}

    def _next_question(self, status: control.Status) -> Coroutine[Any, Any, None] | None:
        """The flows come first, since units are judged by them; then what someone is looking at."""
        now = time.monotonic()
        if models := self._unknown_models():
            return self._ask_flow(*models.popitem())
        miscounted = status.sessions != len(self._writer.open)
        if self._listed_at is None or (miscounted and now > self._listed_at + LIST_EVERY):
            return self._ask_sessions()
        rested = (now - self._asked_at) / self._took if self._took else math.inf
        if rested < REST:
            return None
        if self._watched:
            key = self._watched.pop()
        elif self._incomplete or (self._undescribed and rested >= LONG_REST):
            key = next(iter(self._incomplete or self._undescribed))
        else:
            return None
        if key in self._incomplete:
            return self._ask_events(self._incomplete.pop(key))
        return self._ask_state(self._undescribed.pop(key)) if key in self._undescribed else None

    async def _ask_flow(self, name: str, digest: str) -> None:
        self._writer.models[name] = name, digest
        self.store.add_flow(digest, (await self._node.ask(control.AskFlow(name), control.FlowText)).text)

    async def _ask_sessions(self) -> None:
        after_absence, writer = self._listed_at is None, self._writer
        names = (await self._node.ask(control.AskSessions(), control.Sessions)).sessions
        self._listed_at = time.monotonic()
        for name in writer.open.keys() - names:
            self._incomplete[writer.open[name].id] = writer.open[name]
            writer.close(writer.open[name], LOST)
        for name in names:
            if after_absence or name not in writer.open:
                session = writer.open.get(name) or writer.begin(name, UNKNOWN_GENERATION)
                self._incomplete[session.id] = self._undescribed[session.id] = session

    async def _ask_events(self, session: Session) -> None:
        """Lay what the node kept over what is here. What is still missing then, the node no longer has."""
        try:
            request = control.AskEvents(session.name, session.missing or 0)
            self._writer.overlay(session, (await self._node.ask(request, control.Events)).events)
        finally:
            session.missing = None

    async def _ask_state(self, session: Session) -> None:
        self._writer.changed[session.id] = session
        if session.units > MAX_REMEMBERED:  # the node would take too long
            session.snapshot = None
            return
        state = await self._node.ask(control.AskState(session.name), control.State)
        if state.generation == session.generation:
            session.snapshot = Snapshot.of(state)
            if session.model is None:
                self._writer.set_model(session, state.model)
