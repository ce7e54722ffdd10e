"""Follows a running node: its events as a subscriber, and the rest by a few questions to its control socket.

No page waits for the node. One task asks all questions, one at a time, and rests twenty times as long as each took.
"""

import asyncio
import time
from collections import deque
from collections.abc import Coroutine
from typing import Any

from dialog_module.errors import InputError, ProtocolError
from dialog_module.flow.file import parse_flow
from dialog_module.monitor import views
from dialog_module.monitor.board import LOST, Board
from dialog_module.monitor.conversation import LONGEST_PLAN, MAX_UNITS, Conversation, Key, Standing
from dialog_module.node.client import Client
from dialog_module.node.control import R, ask
from dialog_module.node.keys import ClientKey
from dialog_module.protocol import control
from dialog_module.protocol.events import Event, Heartbeat, Next

TOPICS = ("act/", "next/", "partial/", "retract/", "clarify/", "alert/", "summary/", "heartbeat/")
PULSES = 150
EVENTS_AT_ONCE = 2000
REST, SHORTEST_REST, LONGEST_REST = 20, 0.1, 3.0
UNWATCHED_REST = 100  # between questions about sessions that nobody is looking at
FRESH_FOR = 30.0  # seconds before a flow or the list of sessions may be asked for again
WATCHED_FOR = 3.0  # seconds after a page last asked for a session


class Live:
    def __init__(self, output: str, key: ClientKey | None, desk: tuple[str, ClientKey | None]) -> None:
        self.board = Board()
        self.client = Client(None, output, topics=TOPICS, key=key, timeout=None)
        self.heartbeat: Heartbeat | None = None
        self._output, self._desk = output, desk
        self._pulses: deque[views.Pulse] = deque(maxlen=PULSES)
        self._graphs: dict[str, views.Graph] = {}
        self._graph_times: dict[str, float] = {}
        self._watched: dict[Key, tuple[float, int]] = {}  # when last, and after how many changes it was asked about
        self._meanwhile: dict[str, list[Event]] = {}
        self._listed: float | None = None
        self._answers = True
        self._took = self._resting_until = 0.0

    async def follow(self) -> None:
        """Runs until it is cancelled, whether or not a node is there."""
        async with self.client:
            await asyncio.gather(self._listen(), self._inquire())

    def view(self, query: views.Query) -> views.View:
        now, detail = time.monotonic(), None
        if query.session and (conversation := self.board.find(query.session, query.number)):
            self._watched[conversation.key] = now, self._watched.get(conversation.key, (0, -1))[1]
            graph = self._graphs.get(conversation.model or "")
            detail = views.detail(conversation, query.before, now, graph, conversation.standing)
        rows, matches = views.listing(self.board, query.search, now)
        return views.View(
            source=self._output,
            status="no-node" if not self.client.connected.is_set() else "live" if self._answers else "no-control",
            rows=rows,
            matches=matches,
            overview=views.overview(self.board),
            detail=detail,
            pulses=list(self._pulses),
        )

    async def _listen(self) -> None:
        count = 0
        async for event in self.client:
            if isinstance(event, Heartbeat):
                self._beat(event)
                continue
            self.board.take(event, time.monotonic())
            if event.session in self._meanwhile:
                self._meanwhile[event.session].append(event)
            if type(event) is Next and event.model:
                self._graph_times.setdefault(event.model, -FRESH_FOR)
            if (count := count + 1) % EVENTS_AT_ONCE == 0:
                await asyncio.sleep(0)  # reading a backlog never yields

    def _beat(self, beat: Heartbeat) -> None:
        last, self.heartbeat = self.heartbeat, beat
        if last and beat.uptime - last.uptime > 0 and abs(beat.time - beat.uptime - last.time + last.uptime) < 0.01:
            rate = (beat.counters.get("act", 0) - last.counters.get("act", 0)) / (beat.uptime - last.uptime)
            self._pulses.append(views.Pulse(beat.time, rate, beat.latency_mean, beat.latency_max))
        elif last:  # another node has started
            self._listed = None
        if self._listed and beat.sessions != len(self.board.open) and time.monotonic() - self._listed > FRESH_FOR:
            self._listed = 0.0

    async def _inquire(self) -> None:
        while True:
            self._took = 0
            if not self.client.connected.is_set():
                self._listed = None
            elif question := self._next_question():
                try:
                    await question
                except (ProtocolError, InputError):
                    pass  # the session closed or the model went in the meantime; neither is asked for again
                except TimeoutError:
                    self._answers, self._listed = False, None
            await asyncio.sleep(min(max(REST * self._took, SHORTEST_REST), LONGEST_REST))

    def _next_question(self) -> Coroutine[Any, Any, None] | None:
        """What someone is looking at comes first."""
        now = time.monotonic()
        if not self._listed:
            return self._list(after_absence=self._listed is None)
        self._watched = {key: seen for key, seen in self._watched.items() if now - seen[0] < WATCHED_FOR}
        for key, (when, changes) in self._watched.items():
            if (conversation := self.board.find(*key)) is None:
                continue
            if conversation.missing is not None:
                return self._fill(conversation)
            if conversation.model and now - self._graph_times.get(conversation.model, -FRESH_FOR) >= FRESH_FOR:
                return self._draw(conversation.model)
            if not conversation.closed and changes != conversation.changes:
                del self._watched[key]  # to the back of the line
                self._watched[key] = when, conversation.changes
                return self._describe(conversation)
        if model := next((name for name, when in self._graph_times.items() if when < 0), None):
            return self._draw(model)
        partly = next((c for c in self.board.open.values() if c.missing is not None), None)
        return self._fill(partly) if partly and now >= self._resting_until else None

    async def _ask(self, request: control.AnyRequest, expected: type[R]) -> R:
        started = time.monotonic()
        reply = await ask(self._desk[0], request, expected, self._desk[1], timeout=3)
        self._answers, self._took = True, time.monotonic() - started
        self._resting_until = started + UNWATCHED_REST * self._took
        return reply

    async def _list(self, after_absence: bool) -> None:
        asked, known = time.monotonic(), list(self.board.open.values())
        names = set((await self._ask(control.AskSessions(), control.Sessions)).sessions)
        self._listed = asked
        for conversation in known:
            gone = conversation.key[0] not in names
            if gone or after_absence:
                conversation.doubt_from(0)
            if gone:
                self.board.lose(conversation)
        for name in names:
            if not (seen := self.board.find(name)) or seen.closed == LOST or seen.heard < asked:
                self.board.expect(name, asked)
        if after_absence:
            self._watched.clear()
            self._graph_times = dict.fromkeys(self._graph_times, -FRESH_FOR)

    async def _fill(self, conversation: Conversation) -> None:
        name, first = conversation.key[0], max(conversation.missing or 0, conversation.units - MAX_UNITS)
        self._meanwhile = {name: []}
        try:
            kept = (await self._ask(control.AskEvents(name, first), control.Events)).events
        except ProtocolError:
            kept = []
        finally:
            meanwhile = self._meanwhile.pop(name)
        self.board.restore(conversation, kept, meanwhile)

    async def _describe(self, conversation: Conversation) -> None:
        if conversation.units > LONGEST_PLAN:
            conversation.standing = None
            return
        state = await self._ask(control.AskState(conversation.key[0]), control.State)
        if not conversation.closed:
            conversation.model = state.model
            standing = Standing(state.unit, state.plan, state.agreed, state.memory, state.questions)
            conversation.standing = standing.since(state.unit - MAX_UNITS)

    async def _draw(self, model: str) -> None:
        self._graph_times[model] = time.monotonic()
        flow = await self._ask(control.AskFlow(model), control.FlowText)
        self._graphs[model] = views.Graph.of(parse_flow(flow.text, model))
