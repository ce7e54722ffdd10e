"""The node: drains a batch, lets the engine answer it, records it, and only then publishes.

Nothing long runs on its loop. `pacing` keeps batches short and defers long work, and the disk is waited for elsewhere.
"""

import asyncio
import gc
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from msgspec import Raw, msgpack

from dialog_module.arguments.normal.tokens import lexicon
from dialog_module.background import in_child, in_thread
from dialog_module.engine.batch import Batch
from dialog_module.engine.engine import Engine
from dialog_module.engine.stream import RULES
from dialog_module.errors import ProtocolError
from dialog_module.journal.backlog import Encoded
from dialog_module.journal.entries import Configuration, Inputs, apply
from dialog_module.journal.writer import Journal
from dialog_module.languages import CODES
from dialog_module.model.model import Model
from dialog_module.model.store import load_models
from dialog_module.node.catch_up import CatchUp
from dialog_module.node.clock import Clock
from dialog_module.node.control import encode_reply
from dialog_module.node.inbox import Inbox
from dialog_module.node.inference_worker import InferenceWorker
from dialog_module.node.keys import read_node_keys
from dialog_module.node.options import NodeOptions
from dialog_module.node.outbox import Outbox
from dialog_module.node.pacing import Pacer
from dialog_module.node.sockets import Sockets
from dialog_module.protocol import control
from dialog_module.protocol.events import Error, Heartbeat
from dialog_module.protocol.messages import Correct, Message
from dialog_module.protocol.wire import VERSION, topic

DRAIN_SECONDS, DEFERRING_DRAIN_SECONDS = 0.1, 0.01  # then requests and deferred work get their turn
SUMMARIES_AT_ONCE = 10_000
COLLECTION_SECONDS = 3600
LONG_SESSION_BYTES, LONG_BACKLOG_BYTES = 1 << 17, 1 << 20  # past these, a forked child makes the reply


class _Scheduled(NamedTuple):
    inputs: Inputs
    batch: Batch
    estimate: float


class Node:
    """Use it in `with`, inside a running loop: it listens from then on. Await `serve` to learn of a failure."""

    def __init__(self, options: NodeOptions) -> None:
        self.options = options
        self.clock = Clock()
        self.journal: Journal | None = None
        self._messages = 0
        self._latencies: list[float] = []
        self._next_drain: asyncio.Handle | None = None
        self._timer: tuple[float, asyncio.Handle] | None = None
        self._may_be_due = asyncio.Event()
        self._saving = asyncio.Lock()
        self._reloading = asyncio.Lock()
        self._long_requests = asyncio.Semaphore(2)
        self._awaited_errors: list[tuple[bytes, list[bytes]]] = []  # a topic, and the bodies that came on it

    def __enter__(self) -> Self:
        options = self.options
        with ExitStack() as stack:
            keys = read_node_keys(Path(options.keys)) if options.keys else None
            if options.journal:
                self.journal = Journal(Path(options.journal), options.keep_days)
                stack.callback(self.journal.close)
            models = load_models(options.model)
            for code in CODES:  # or the first date that is said would wait for them
                lexicon(code)
            self.engine = Engine(models, options.settings)
            self.engine.state.time = self.clock.now()
            self.sockets = stack.enter_context(Sockets(keys, options.insecure))
            self.outbox = Outbox(self.sockets, options.output, options.form)
            self.inbox = Inbox(self.sockets, options)
            if self.journal:
                self.outbox.backlog = self.journal.start(self.engine, self.clock.now())
                self.sockets.start(self._sync_journal(self.journal))
                self.sockets.start(self._save_journal(self.journal))
            self._worker = InferenceWorker(self.engine.counters)
            stack.callback(self._worker.stop)
            self._pacer = Pacer(self.engine)
            self.configure(models, resumed_at=self.clock.now())
            self.catch_up = CatchUp(self.engine, self._pacer, self.sockets, self._commit_deferred)
            self.outbox.serve_hints(self.engine.state.sessions, self.engine.hint)
            self.outbox.on_hint_subscribers = self._want_hints
            self.inbox.watch(self._drain)
            self.sockets.soon(self._beat)
            self.sockets.start(_collect_garbage())
            self._exit = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    async def serve(self, stop: asyncio.Event) -> None:
        """Run until `stop`, and answer what is waiting. Without a journal, sessions are then closed."""
        try:
            await self.sockets.until(stop.wait())
            await self.sockets.until(self._stop())
        except Exception as error:
            self.outbox.publish([Error("", f"the node stops: {error if isinstance(error, OSError) else 'a fault'}")])
            raise

    def configure(self, models: dict[str, Model], resumed_at: float | None = None) -> None:
        """The journal must keep the models already."""
        names = {name: model.hash for name, model in models.items()}
        entry = Configuration(names, self.options.settings, resumed_at, RULES)
        apply(self.engine, entry, {model.hash: model for model in models.values()}.__getitem__)
        self._pacer.configure()
        if resumed_at is not None:
            self.outbox.backlog.resume(resumed_at)
        if self.journal:
            self.journal.record(entry)
        if self.options.cores > 1:
            self._worker.start(self.options.model)

    def answer(self, messages: list[Message]) -> None:
        """Answer one batch, or without messages run the timers. Messages that do not fit into it are put back."""
        began = time.process_time()
        self._publish(self._schedule(messages), began)
        self._after_batches()

    @property
    def counters(self) -> dict[str, int]:
        """Messages taken, events published by type, and whatever else was counted."""
        return {"messages": self._messages, **self.outbox.counters, **self.engine.counters}

    async def reply(self, request: control.AnyRequest) -> control.AnyReply | Raw:
        """Answer a request of the control socket."""
        match request:
            case control.AskStatus():
                return self._status()
            case control.AskReload():
                await self._reload()
                return self._status()
            case control.AskEvents(session=name, unit=unit):
                is_long = self.outbox.backlog.size > LONG_BACKLOG_BYTES
                return await self._reply_with(partial(self._events, name, unit), is_long)
            case control.AskCorrect(session=name, act=act, concept=concept):
                await self._correct(Correct(name, act, concept))
                return await self.reply(control.AskState(name))
            case control.AskState(session=name):
                session = self.engine.state.sessions.get(name)
                is_long = session is not None and (session.size > LONG_SESSION_BYTES or session.large > 0)
                return await self._reply_with(partial(self.engine.describe, name), is_long)
        return self.engine.reply(request)

    # Batches.

    def _drain(self) -> None:
        if self._next_drain:
            self._next_drain.cancel()
        if messages := self.inbox.read():
            self._answer_overlapping(messages)
        self._next_drain = self.sockets.soon(self._drain) if self.inbox.waiting() else None

    def _answer_overlapping(self, messages: list[Message]) -> None:
        """While the worker analyses one batch, answer the one before and schedule the one after."""
        longest = DEFERRING_DRAIN_SECONDS if self.engine.state.deferred else DRAIN_SECONDS
        began, deadline = time.process_time(), time.monotonic() + longest
        current = self._schedule(messages)
        submitted = current.batch.submit(self._worker)
        while submitted and time.monotonic() < deadline and (messages := self.inbox.read()):
            following = self._schedule(messages)
            submitted = following.batch.submit(self._worker, current.batch)
            began, current = self._publish(current, began), following
        self._publish(current, began)
        self._after_batches()

    def _schedule(self, messages: list[Message]) -> _Scheduled:
        plan = self._pacer.plan(messages, self.clock.now())
        if plan.size < len(messages):
            self.inbox.put_back(messages[plan.size :])
        inputs = self.clock.stamp(messages[: plan.size])
        inputs.time, inputs.deferred = plan.time, plan.deferred
        batch = self.engine.schedule(inputs.messages, inputs.time, inputs.today, inputs.deferred)
        return _Scheduled(inputs, batch, plan.estimate)

    def _publish(self, scheduled: _Scheduled, began: float) -> float:
        """`began` and the result are readings of the process's time, which includes an encoder's threads."""
        inputs, batch, estimate = scheduled
        events = Encoded.of(batch.answer())
        for place, stand_in in batch.untaken.items():  # speech that was not taken is not recorded
            inputs.messages[place] = stand_in
        inputs.expired = tuple(batch.expired)
        self._commit(inputs, events, time.process_time() - began if self.journal else 0)
        if inputs.messages:
            self._messages += len(inputs.messages)
            self._latencies.append(self.clock.now() - inputs.time)
        ended = time.process_time()
        self._pacer.learn(estimate, ended - began)
        return ended

    def _commit(self, inputs: Inputs, events: Encoded, seconds: float) -> None:
        if self.journal:
            self.journal.record(inputs, seconds)
        self.outbox.publish_batch(events, inputs.time)
        for wanted, errors in self._awaited_errors:
            errors += [body for name, body in zip(events.topics, events.bodies, strict=True) if name == wanted]

    def _commit_deferred(self, inputs: Inputs, events: Encoded, seconds: float) -> None:
        self._commit(inputs, events, seconds)
        self._after_batches()

    def _after_batches(self) -> None:
        """Tasks run only from here on, and so never see a batch half answered."""
        if self.engine.state.deferred:
            self.catch_up.notify()
        if self.journal and self.journal.is_due(self.engine.state.time):
            self._may_be_due.set()
        due = self.engine.next_timer
        if due < self.engine.state.time + self.options.heartbeat and (not self._timer or due < self._timer[0]):
            if self._timer:
                self._timer[1].cancel()
            self._timer = due, self.sockets.soon(self._tick, due - self.clock.now())

    def _want_hints(self, wanted: bool) -> None:
        self.engine.wants_hint = self.outbox.wants_hint if wanted else None

    # Timers, the journal and the stop.

    def _tick(self) -> None:
        self._timer = None
        self.answer([])

    def _beat(self) -> None:
        """The tick also tells the journal until when the node was up."""
        if self.engine.state.sessions or (self.journal and self.clock.now() - self.engine.state.time > 60):
            self.answer([])
        now, latencies, self._latencies = self.clock.now(), self._latencies or [0.0], []
        sessions, mean = len(self.engine.state.sessions), sum(latencies) / len(latencies)
        self.outbox.publish(
            [Heartbeat("", now, now - self.clock.started, sessions, self.counters, mean, max(latencies))]
        )
        self._may_be_due.set()
        self.sockets.soon(self._beat, self.options.heartbeat)

    async def _sync_journal(self, journal: Journal) -> None:
        while True:
            await asyncio.sleep(self.options.heartbeat)
            await journal.sync()

    async def _save_journal(self, journal: Journal) -> None:
        while await self._may_be_due.wait():
            self._may_be_due.clear()
            async with self._saving:
                if journal.is_due(now := self.clock.now()):
                    await journal.save_in_background(self.engine.state, self.outbox.backlog, now)
                await asyncio.to_thread(journal.expire, now)

    async def _stop(self) -> None:
        await self.inbox.close()
        await self.catch_up.until(lambda: not self.engine.state.deferred)
        await self.outbox.subscribers.flush()
        if self.journal:
            await self._saving.acquire()
            self.journal.save(self.engine.state, self.outbox.backlog, self.clock.now())
            return
        while self.engine.state.sessions:
            self.outbox.publish_batch(Encoded.of(self.engine.finish("shutdown", SUMMARIES_AT_ONCE)), self.clock.now())
            await self.outbox.subscribers.flush()
        self.outbox.publish([], last=True)

    # Requests.

    def _status(self) -> control.Status:
        state, journal = self.engine.state, self.options.journal and str(Path(self.options.journal).resolve())
        return control.Status(
            VERSION, self.inbox.endpoint, self.outbox.endpoint, self.clock.now() - self.clock.started,
            len(state.sessions), state.names, self.counters, journal,
        )  # fmt: skip

    def _events(self, name: str, unit: int) -> control.Events:
        live = self.engine.state.sessions.get(name)
        return self.outbox.backlog.since(name, unit, (live.generation, live.context.unit) if live else None)

    async def _reply_with(self, make: Callable[[], control.AnyReply], is_long: bool) -> control.AnyReply | Raw:
        if is_long:
            async with self._long_requests:
                with suppress(ChildProcessError):
                    return Raw(await in_child(partial(encode_reply, make)))
        return make()

    async def _correct(self, correction: Correct) -> None:
        def is_answered() -> bool:
            return correction.session not in self.engine.state.deferred

        await self.catch_up.until(is_answered)
        errors: list[bytes] = []
        self._awaited_errors.append((topic(Error, correction.session), errors))
        self.answer([correction])
        await self.catch_up.until(is_answered)
        self._awaited_errors = [awaited for awaited in self._awaited_errors if awaited[1] is not errors]
        if errors:
            raise ProtocolError(msgpack.decode(errors[0], type=Error).cause)

    async def _reload(self) -> None:
        """If anything cannot be read, nothing changes."""
        async with self._reloading:
            try:
                keys = read_node_keys(Path(self.options.keys)) if self.options.keys else None
                models = await in_thread(self._load_models)
            except OSError as error:
                raise ProtocolError(str(error)) from None
            self.sockets.keys = keys
            self.configure(models)
            del models
            await asyncio.sleep(0)
            gc.collect()  # a model that is no longer used has cycles

    def _load_models(self) -> dict[str, Model]:
        """One that has not changed stays as it is, with its warm caches."""
        loaded = load_models(self.options.model)
        models = {name: self.engine.models.get(model.hash, model) for name, model in loaded.items()}
        if self.journal:
            for model in models.values():
                self.journal.folder.keep(model)
        return models


async def _collect_garbage() -> None:
    """Rarely, since speech waits while it walks the sessions. Speech makes no cycles, but failed requests do."""
    while True:
        await asyncio.sleep(COLLECTION_SECONDS)
        gc.collect()
