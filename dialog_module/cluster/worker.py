"""Serves partitions. A partition's events follow from its log alone, so any worker can take over from its snapshot.

Time is the server's stamp on each message, and timers fire through ticks that the worker puts in the log.
"""

import asyncio
import datetime
import secrets
import time
from collections.abc import Iterator
from itertools import groupby

import msgspec
from nats.aio.msg import Msg
from nats.js import api
from nats.js.errors import NotFoundError

from dialog_module.cluster.jetstream import EVENTS, INPUTS, ORDER, PUBLISHED, Answers, Cluster, partition_subject
from dialog_module.engine.engine import Engine
from dialog_module.engine.settings import Settings
from dialog_module.engine.state import EngineState
from dialog_module.engine.stream import RULES
from dialog_module.errors import InputError, ProtocolError
from dialog_module.journal.entries import Configuration, Inputs, Snapshot, apply
from dialog_module.model import codec
from dialog_module.model.migration import decode_weights
from dialog_module.model.model import Model, Parts
from dialog_module.node.control import reply_to
from dialog_module.progress import log
from dialog_module.protocol import control
from dialog_module.protocol.events import Error, Event, Hint
from dialog_module.protocol.messages import Correct
from dialog_module.protocol.wire import UNREADABLE, VERSION, encode

FORMAT = 1
STEPS_A_SECOND = 20  # stamps are rounded down to these, so that neighbours share a time and a batch
TICK_SECONDS = 20.0
DOWNTIME = 3 * TICK_SECONDS  # a log that is silent for longer had no worker
SNAPSHOT_MESSAGES, SNAPSHOT_SECONDS = 10_000, 60.0
CHUNK_BYTES = 1 << 18
MAX_ORDERED = 50_000  # pairs of sender and session whose last `seq` a partition keeps

_decode_entry = msgspec.msgpack.Decoder(Inputs | Configuration).decode


class Saved(msgspec.Struct):
    """A partition after the input at `place` in the log, by when it had published `events`.

    `seqs` has the highest `seq` of each ordered sender in each session, in order of last use.
    """

    format: int
    place: int
    events: int
    state: EngineState
    seqs: dict[int, int] = msgspec.field(default_factory=dict)


class Worker:
    """The models go into the store by hash, so that a replacement has the ones that open sessions use."""

    def __init__(self, cluster: Cluster, models: dict[str, Model], settings: Settings, hints: bool) -> None:
        self.cluster = cluster
        self.configuration = Configuration({name: model.hash for name, model in models.items()}, settings, rules=RULES)
        self.hints = hints
        self.models = {model.hash: model for model in models.values()}

    async def share_models(self) -> None:
        for digest, model in self.models.items():
            if await self.fetch(f"model-{digest}") is None:
                await self.put(f"model-{digest}", encode((model.packed, model.parts.flow, model.parts.moves)))

    async def need_models(self, digests: set[str]) -> None:
        for digest in digests - self.models.keys():
            if (data := await self.fetch(f"model-{digest}")) is None:
                raise InputError(f"the cluster's store has lost the model {digest}")
            packed, flow, moves = codec.decode(data, tuple[bytes, str, str])
            self.models[digest] = Model(Parts(decode_weights(packed), flow, moves), packed=packed)

    async def fetch(self, name: str) -> bytes | None:
        async def attempt() -> bytes | None:
            try:
                async with asyncio.timeout(60):
                    return (await self.cluster.store.get(name)).data
            except NotFoundError:
                return None

        return await self.cluster.persist(attempt)

    async def put(self, name: str, data: bytes) -> None:
        options = api.ObjectMetaOptions(max_chunk_size=min(CHUNK_BYTES, self.cluster.room))
        await self.cluster.persist(lambda: self.cluster.store.put(name, data, api.ObjectMeta(name, options=options)))


class Partition:
    def __init__(self, worker: Worker, number: int) -> None:
        self._worker = worker
        self._cluster = worker.cluster
        self._number = number
        self._engine = Engine({})
        self._engine.wants_hint = (lambda _: True) if worker.hints else None
        self._unsaved = 0
        self._saved_at = time.time()
        self._unrecorded: int | None = None  # how far it has published, until `PUBLISHED` is told
        self._corrections: dict[str, asyncio.Future[list[Event]]] = {}  # by the identity of their message in the log
        self._requests: set[asyncio.Task[None]] = set()

    async def resume(self) -> None:
        worker, wanted = self._worker, self._worker.configuration
        data = await worker.fetch(f"partition-{self._number}")
        fresh = Saved(FORMAT, 0, 0, EngineState(wanted.settings, wanted.names, rules=wanted.rules))
        self._saved = saved = msgspec.msgpack.decode(data, type=Saved) if data else fresh
        if saved.format != FORMAT:
            raise InputError(f"partition {self._number}: snapshot format {saved.format}; this version reads {FORMAT}")
        await worker.need_models(saved.state.hashes)
        apply(self._engine, Snapshot(saved.state), worker.models.__getitem__)
        self._published = await self.record_published()
        kept = (await self._cluster.persist(lambda: self._cluster.streams.stream_info(INPUTS))).config.max_age
        if kept and saved.place and time.time() - saved.state.time > kept:
            saved.events += 1 << 32  # inputs since the snapshot may have expired: stay above the numbers that they took
            await self._save()
        await (self._log(wanted) if data else self._save())

    async def serve(self) -> None:
        await self._cluster.client.subscribe(partition_subject("ask", self._number), cb=self._take_request)
        subject, consumer = partition_subject("in", self._number), f"partition-{self._number}"
        async for messages in self._cluster.read(INPUTS, subject, consumer, self._saved.place):
            places = [message.metadata.sequence.stream for message in messages]
            await self._publish(await self._process(messages), places)
            self._saved.place = places[-1]
            self._unsaved += len(messages)
            if self._unsaved >= max(SNAPSHOT_MESSAGES, 5 * len(self._engine.state.sessions)) or self._is_stale():
                await self._save()

    async def tick(self) -> None:
        ticked = 0.0
        while True:
            await asyncio.sleep(1 / STEPS_A_SECOND)
            state, now = self._engine.state, time.time()
            due = min(self._engine.next_timer, state.time + TICK_SECONDS)
            wanted = (state.sessions and now >= due + 1 / STEPS_A_SECOND) or self._is_stale()
            if wanted and (state.time >= ticked - 0.1 or now > ticked + 1):
                ticked = now
                await self._log(Inputs([]))

    async def keep_recording(self) -> None:
        """Runs beside `serve`, so that no event waits for it."""
        while True:
            await asyncio.sleep(1 / STEPS_A_SECOND)
            through, self._unrecorded = self._unrecorded, None
            if through is not None:
                await self._record(through)

    async def record_published(self) -> int:
        """Bring the record up to the last stored event, if that has not expired. Returns its number."""
        recorded = int(await self._cluster.last(PUBLISHED, f"dialog.published.{self._number}") or 0)
        last = await self._cluster.last(EVENTS, f"dialog.events.{self._number}")
        through = msgspec.msgpack.decode(last, type=Answers).through if last else 0
        if through > recorded:
            await self._record(through)
        return max(through, recorded)

    def _is_stale(self) -> bool:
        return self._unsaved > 0 and time.time() - self._saved_at > SNAPSHOT_SECONDS

    async def _record(self, through: int) -> None:
        subject = f"dialog.published.{self._number}"
        await self._cluster.persist(lambda: self._cluster.streams.publish(subject, b"%d" % through))

    async def _log(self, entry: Inputs | Configuration, identity: str | None = None) -> None:
        subject = partition_subject("in", self._number, "worker")
        await self._cluster.append(subject, encode(entry), identity or secrets.token_hex())

    async def _save(self) -> None:
        self._unsaved, self._saved_at = 0, time.time()
        await self._worker.put(f"partition-{self._number}", encode(self._saved))

    async def _process(self, messages: list[Msg]) -> list[Event]:
        """A correction that someone waits for is applied alone, so that its error is known to be its own."""
        events = []
        for awaited, group in groupby(filter(self._admit, messages), self._awaited):
            events += (own := await self._apply(list(group)))
            if awaited:
                awaited.set_result(own)
        return events

    def _admit(self, message: Msg) -> bool:
        """Whether it is new. The log holds a message twice if it was resent after the servers' duplicate window."""
        if not (order := (message.headers or {}).get(ORDER)):
            return True
        series, seq = map(int, order.split())
        seqs = self._saved.seqs
        highest = seqs.pop(series, -1)
        seqs[series] = max(seq, highest)
        if len(seqs) > MAX_ORDERED:
            del seqs[next(iter(seqs))]
        return seq > highest

    def _awaited(self, message: Msg) -> "asyncio.Future[list[Event]] | None":
        return self._corrections.pop((message.headers or {}).get("Nats-Msg-Id", ""), None)

    async def _apply(self, messages: list[Msg]) -> list[Event]:
        engine, events = self._engine, []
        for entry in _entries(messages):
            if isinstance(entry, Configuration):
                await self._worker.need_models(set(entry.names.values()))
            elif entry.time - engine.state.time > DOWNTIME:
                engine.resume(entry.time)
            events += apply(engine, entry, self._worker.models.__getitem__)
        return events

    async def _publish(self, events: list[Event], places: list[int]) -> None:
        """A hint shares the number of the event before it, so that numbers do not depend on who wants hints."""
        chunk: list[tuple[int, msgspec.Raw]] = []
        size = 0
        for event in events:
            if type(event) is not Hint:
                if size > CHUNK_BYTES:
                    await self._append(Answers(self._number, chunk, self._saved.events, []))
                    chunk, size = [], 0
                self._saved.events += 1
            if self._saved.events <= self._published:
                continue
            body = encode(event)
            chunk.append((self._saved.events, msgspec.Raw(body)))
            size += len(body)
        if chunk or (len(places) > 1 and self._saved.events >= self._published):
            await self._append(Answers(self._number, chunk, self._saved.events, places))
            self._unrecorded = self._saved.events

    async def _append(self, answers: Answers) -> None:
        """Until the last piece is stored, a replacement has to publish all of it again."""
        subject, room, whole = f"dialog.events.{self._number}", self._cluster.room, encode(answers)
        if len(whole) <= room:
            await self._cluster.append(subject, whole, secrets.token_hex())
            return
        before = answers.events[0][0] - 1 if answers.events else answers.through
        for offset in range(0, len(whole), room):
            through = answers.through if offset + room >= len(whole) else before
            piece = Answers(self._number, [], through, [], whole[offset : offset + room], offset, len(whole))
            await self._cluster.append(subject, encode(piece), secrets.token_hex())

    async def _take_request(self, request: Msg) -> None:
        async def respond() -> None:
            await self._cluster.respond(request, await reply_to(request.data, self._reply))

        self._requests.add(task := asyncio.create_task(respond()))
        task.add_done_callback(self._requests.discard)

    async def _reply(self, request: control.AnyRequest) -> control.AnyReply:
        state = self._engine.state
        match request:
            case control.AskStatus():
                problems = [self._cluster.problem] if self._cluster.problem else []
                return control.Status(VERSION, "", "", 0, len(state.sessions), state.names, {}, None, problems)
            case control.AskCorrect(session=name, act=act, concept=concept):
                answered = self._corrections[identity := secrets.token_hex()] = asyncio.Future()
                await self._log(Inputs([Correct(name, act, concept)]), identity)
                for event in await answered:
                    if isinstance(event, Error) and event.session == name:
                        raise ProtocolError(event.cause)
                return self._engine.describe(name)
            case control.AskReload() | control.AskEvents():
                raise ProtocolError("this request is for a bridge")
        return self._engine.reply(request)


def _entries(messages: list[Msg]) -> Iterator[Inputs | Configuration]:
    """The log's entries, with neighbours that have one time and date joined."""
    for key, group in groupby(filter(None, map(_entry, messages)), _moment):
        if key is None:
            yield from group
        else:
            yield Inputs([m for entry in group if isinstance(entry, Inputs) for m in entry.messages], *key)


def _moment(entry: Inputs | Configuration) -> tuple[float, datetime.date | None] | None:
    return (entry.time, entry.today) if isinstance(entry, Inputs) else None


def _entry(message: Msg) -> Inputs | Configuration | None:
    try:
        entry: Inputs | Configuration = _decode_entry(message.data)
    except UNREADABLE as error:
        log.error("%s: message %d is skipped: %s", INPUTS, message.metadata.sequence.stream, error)
        return None
    if isinstance(entry, Inputs):
        entry.time = int(message.metadata.timestamp.timestamp() * STEPS_A_SECOND) / STEPS_A_SECOND
    return entry
