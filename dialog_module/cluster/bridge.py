"""Looks like a node to ZeroMQ clients, and passes their messages into the cluster's log and its events back.

A message is acknowledged once the log holds it, after its answer unless that takes long. A batch of events is numbered
by its place in their stream, so a client can carry on through this bridge after a restart, or through another.
"""

import asyncio
import contextlib
import hashlib
import secrets
from collections import Counter, deque
from collections.abc import AsyncIterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from msgspec import Raw
from msgspec.structs import replace

from dialog_module.cluster.event_log import EventLog, Logged
from dialog_module.cluster.jetstream import TIMEOUT, Cluster, partition_subject, session_subject
from dialog_module.engine.numbering import Numbering
from dialog_module.errors import ProtocolError
from dialog_module.journal.backlog import Backlog, Encoded
from dialog_module.journal.entries import Inputs
from dialog_module.node.clock import Clock
from dialog_module.node.control import R, read_reply
from dialog_module.node.inbox import Inbox
from dialog_module.node.options import NodeOptions
from dialog_module.node.outbox import Outbox
from dialog_module.node.sockets import Sockets
from dialog_module.protocol import control
from dialog_module.protocol.events import Ack, Cursor, Error, Event, Gap, Heartbeat, Hint, Summary
from dialog_module.protocol.messages import Close, Message, Open, refused
from dialog_module.protocol.wire import VERSION, encode

ANSWER_WAIT = 1.0
ANSWERED_KEPT = 100_000
STATUS_TIMEOUT, REPLY_TIMEOUT = 1.0, 30.0


class _Receipt(NamedTuple):
    """For the message at `place` in the log, if it was stored."""

    place: int | None
    deadline: float
    events: list[Ack | Gap]


class Bridge:
    """`start` reads the latest events before it listens."""

    inbox: Inbox
    outbox: Outbox

    def __init__(self, cluster: Cluster, sockets: Sockets, options: NodeOptions) -> None:
        self._cluster, self._sockets, self._options = cluster, sockets, options
        self._clock = Clock()
        self._numbering = Numbering()
        self._counters: Counter[str] = Counter()
        self._receipts: deque[_Receipt] = deque()
        self._answered: dict[int, None] = {}
        self._progress = asyncio.Event()
        self._is_storing = False
        self._hints: dict[str, Hint] = {}

    async def start(self) -> None:
        log = EventLog(self._cluster, self._counters)
        first, last = await log.bounds()
        self._backlog, batches = Backlog.at(Cursor(0, first)), log.read(first)
        while self._backlog.cursor.batch < last:
            try:
                for logged in await asyncio.wait_for(anext(batches), 5 * TIMEOUT):
                    self._backlog.append(self._follow(logged), self._clock.now())
            except TimeoutError:  # they have expired meanwhile
                self._backlog, batches = Backlog.at(Cursor(0, last)), log.read(last)
        self.inbox = Inbox(self._sockets, self._options)
        self.outbox = Outbox(self._sockets, self._options.output, self._options.form)
        self.outbox.backlog = self._backlog
        self.outbox.serve_hints(self._hints, self._hints.__getitem__)
        for work in (self._pass_messages(), self._pass_events(batches), self._acknowledge(), self._beat()):
            self._sockets.start(work)

    async def serve(self, stop: asyncio.Event) -> None:
        """Run until `stop`, and store what is waiting."""
        await stop.wait()
        closing = asyncio.create_task(self.inbox.close())
        while not closing.done() or self._is_storing or self._receipts:
            if self._cluster.problem:
                closing.cancel()
                raise OSError(f"messages are left that could not be stored: {self._cluster.problem}")
            await asyncio.sleep(0.01)
        await self.outbox.subscribers.flush()

    async def reply(self, request: control.AnyRequest) -> control.AnyReply | Raw:
        match request:
            case control.AskStatus():
                return await self._status()
            case control.AskSessions():
                replies = await self._ask_all(request, control.Sessions, REPLY_TIMEOUT)
                if problems := _unserved(replies):
                    raise ProtocolError(problems[0])
                return control.Sessions([name for reply in replies if reply for name in reply.sessions])
            case control.AskEvents(session=name, unit=unit):
                live = None
                with contextlib.suppress(ProtocolError):
                    state = read_reply(await self._ask_one(control.AskState(name)), control.State)
                    live = state.generation, state.unit
                return self._backlog.since(name, unit, live)
            case control.AskReload():
                raise ProtocolError("in a cluster, restart the workers with the new models; no session is lost")
        return Raw(await self._ask_one(request))

    # Workers.

    async def _ask_one(self, request: control.AnyRequest) -> bytes:
        subject = session_subject("ask", getattr(request, "session", ""))
        if reply := await self._cluster.request(subject, encode(request), REPLY_TIMEOUT):
            return reply
        raise ProtocolError("no worker serves the partition of this session")

    async def _ask_all(self, request: control.AnyRequest, expected: type[R], seconds: float) -> list[R | None]:
        subjects = (partition_subject("ask", number, "bridge") for number in range(self._cluster.partitions))
        replies = await asyncio.gather(*(self._cluster.request(s, encode(request), seconds) for s in subjects))
        return [read_reply(reply, expected) if reply else None for reply in replies]

    async def _status(self) -> control.Status:
        replies = await self._ask_all(control.AskStatus(), control.Status, STATUS_TIMEOUT)
        workers = [reply for reply in replies if reply]
        sessions = sum(worker.sessions for worker in workers)
        problems = [*_unserved(replies), self._cluster.problem, *(p for worker in workers for p in worker.problems)]
        return control.Status(
            VERSION, self.inbox.endpoint, self.outbox.endpoint, self._clock.now() - self._clock.started, sessions,
            {name: digest for worker in workers for name, digest in worker.models.items()},
            {**self._counters, **self.outbox.counters}, "JetStream", list(dict.fromkeys(filter(None, problems))),
        )  # fmt: skip

    async def _beat(self) -> None:
        while True:
            status = await self._status()
            beat = Heartbeat("", self._clock.now(), status.uptime, status.sessions, status.counters, 0, 0)
            self.outbox.publish([beat])
            await asyncio.sleep(self._options.heartbeat)

    # Messages.

    async def _pass_messages(self) -> None:
        arrived = asyncio.Event()
        self.inbox.watch(arrived.set)
        while True:
            arrived.clear()
            if self.inbox.waiting():
                self._is_storing = True
                await self._store(self._clock.stamp(self.inbox.read()))
                self._is_storing = False
                await asyncio.sleep(0)
            else:
                await arrived.wait()

    async def _store(self, inputs: Inputs) -> None:
        self._counters["messages"] += len(inputs.messages)
        receipts, by_session = [], dict[str, list[int]]()
        for index, message in enumerate(inputs.messages):
            is_new, receipt = (True, []) if message.seq is None else self._numbering.admit(message, message.seq)
            receipts.append(receipt)
            if is_new:
                by_session.setdefault(message.session, []).append(index)
                if isinstance(message, Close):
                    self._numbering.forget(message.session)
        places: dict[int, int] = {}
        for row in zip_longest(*by_session.values()):  # sessions side by side, each one's messages in order
            indexes = [index for index in row if index is not None]
            stored = await asyncio.gather(*(self._store_one(inputs.messages[i], inputs) for i in indexes))
            places.update(zip(indexes, stored, strict=True))
        deadline = self._clock.now() + ANSWER_WAIT
        self._receipts.extend(_Receipt(places.get(i), deadline, events) for i, events in enumerate(receipts) if events)
        self._progress.set()

    async def _store_one(self, message: Message, inputs: Inputs) -> int:
        """A sender's number is the identity, so that a resend through another bridge is stored once.

        A session's own series ends with the session, so its numbers go to the engine. An `open` is safe to repeat.
        """

        def on_full(problem: str) -> None:
            cause = f"{problem}; the message waits until there is room"
            self.outbox.publish([Error(message.session, cause, getattr(message, "id", None))])

        resendable = message.sender and message.seq is not None
        identity = hashlib.sha256(encode((message.sender, message.seq))).hexdigest() if resendable else None
        seq = None if message.sender or isinstance(message, Open) else message.seq
        bare = replace(message, seq=seq, sender=None, oldest=None)
        if len(payload := encode(Inputs([bare], today=inputs.today))) > self._cluster.room:
            payload = encode(Inputs([refused(bare, "it is larger than the NATS server's max_payload")]))
        subject = session_subject("in", message.session)
        return await self._cluster.append(subject, payload, identity or secrets.token_hex(), on_full, _order(message))

    async def _acknowledge(self) -> None:
        """Receipts go out in order. One whose answer is overdue says whether the cluster is unable to give it."""
        checked, queued = 0.0, False
        while True:
            self._progress.clear()
            due: list[Event] = []
            while self._receipts:
                place, deadline, events = self._receipts[0]
                is_answered = place is None or place in self._answered
                if not is_answered and deadline > min(self._clock.now(), checked + ANSWER_WAIT):
                    break
                due += [replace(e, queued=queued) if isinstance(e, Ack) and not is_answered else e for e in events]
                self._receipts.popleft()
            if due:
                self.outbox.publish(due)
            if self._receipts and self._receipts[0].deadline < self._clock.now():
                checked, queued = self._clock.now(), bool((await self._status()).problems)
                continue
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._receipts[0].deadline - self._clock.now() if self._receipts else None):
                    await self._progress.wait()

    # Events.

    async def _pass_events(self, batches: AsyncIterator[list[Logged]]) -> None:
        async for batch in batches:
            for logged in batch:
                self.outbox.publish_batch(self._follow(logged), self._clock.now())
            self._progress.set()

    def _follow(self, logged: Logged) -> Encoded:
        if logged.events is None or logged.place != self._backlog.cursor.batch + 1:
            self._backlog.skip_to(logged.place - 1)
            self._backlog.floor += logged.events is None
        for event in logged.events or ():
            if isinstance(event, Hint):
                self._hints[event.session] = event
            elif isinstance(event, Summary):
                self._hints.pop(event.session, None)
        self._answered |= dict.fromkeys(logged.inputs)
        if len(self._answered) > 2 * ANSWERED_KEPT:
            self._answered = dict.fromkeys(list(self._answered)[-ANSWERED_KEPT:])
        return Encoded.of([event for event in logged.events or () if not _is_receipt(event)])


def _order(message: Message) -> str | None:
    """Sessions are stored side by side, so a sender's numbers rise in the log only within each session."""
    if not message.sender or message.seq is None or message.oldest is None:
        return None
    series = int.from_bytes(hashlib.sha256(encode((message.sender, message.session))).digest()[:8])
    return f"{series} {message.seq}"


def _is_receipt(event: Event) -> bool:
    """Senders get the bridge's receipts, and not the engine's as well."""
    return isinstance(event, Gap) or (isinstance(event, Ack) and event.seq is not None)


def _unserved(replies: Sequence[object]) -> list[str]:
    missing = [str(number) for number, reply in enumerate(replies) if reply is None]
    return [f"no worker serves partition{'s' * (len(missing) > 1)} {', '.join(missing)}"] if missing else []
