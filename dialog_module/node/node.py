"""The node: drains a batch, lets the engine answer it, records it, and only then publishes."""

import asyncio
import time
from collections import Counter
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Self

from dialog_module.engine.batch import Batch
from dialog_module.engine.engine import Engine
from dialog_module.engine.stream import RULES
from dialog_module.journal.entries import Configuration, Inputs, apply
from dialog_module.journal.writer import Journal
from dialog_module.model.model import Model
from dialog_module.model.store import load_models
from dialog_module.node.clock import Clock
from dialog_module.node.inbox import Inbox
from dialog_module.node.inference_worker import InferenceWorker
from dialog_module.node.keys import read_node_keys
from dialog_module.node.options import NodeOptions
from dialog_module.node.outbox import Outbox
from dialog_module.node.sockets import Sockets
from dialog_module.protocol.events import Error, Event, Heartbeat, Hint, Summary
from dialog_module.protocol.messages import Message
from dialog_module.protocol.wire import KINDS, encode, sessions_under, topics

EVENTS_IN_A_CHECKPOINT = 10_000
LATE_HINTS_AT_ONCE = 50
LAST_BATCHES = 800
BATCHES_IN_A_ROW = 32  # then timers and requests get their turn


class Node:
    """Use it in `with`, inside a running loop: it listens from then on. Await `serve` to learn of a failure."""

    def __init__(self, options: NodeOptions) -> None:
        self.options = options
        self.clock = Clock()
        self.journal: Journal | None = None
        self._published: Counter[type[Event]] = Counter()
        self._messages = 0
        self._latencies: list[float] = []
        self._late_hints: dict[str, None] = {}
        self._next_drain: asyncio.Handle | None = None
        self._timer: tuple[float, asyncio.Handle] | None = None

    def __enter__(self) -> Self:
        options = self.options
        with ExitStack() as stack:
            keys = read_node_keys(Path(options.keys)) if options.keys else None
            if options.journal:
                self.journal = Journal(Path(options.journal), options.keep_days)
                stack.callback(self.journal.close)
            models = load_models(options.model)
            self.engine = Engine(models, options.settings)
            self.engine.state.time = self.clock.now()
            self.sockets = stack.enter_context(Sockets(keys, options.insecure))
            self.outbox = Outbox(self.sockets, options.output, options.form)
            self.inbox = Inbox(self.sockets, options)
            if self.journal:
                for model in models.values():
                    self.journal.folder.keep(model)
                for events in self.journal.recover(self.engine):
                    self.outbox.backlog.keep(topics(events), list(map(encode, events)))
                self.outbox.backlog.take_news(0)
            self._worker = InferenceWorker(self.engine.counters)
            stack.callback(self._worker.stop)
            self.configure(models, resumed_at=self.clock.now())
            self.outbox.on_hint_subscription = self._queue_hints
            self.inbox.watch(self._drain)
            self.sockets.soon(self._beat)
            self._exit = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    async def serve(self, stop: asyncio.Event) -> None:
        """Run until `stop`. Then sessions wait in the journal for the next start, or without one are closed."""
        try:
            await self.sockets.until(stop)
        except Exception as error:
            self.outbox.publish([Error("", f"the node stops: {error if isinstance(error, OSError) else 'a fault'}")])
            raise
        for messages in islice(iter(self.inbox.read, []), LAST_BATCHES):
            self.answer(messages)
        if self.journal:
            self._save(self.journal)
        else:
            self.outbox.publish(self.engine.finish("shutdown"))

    def configure(self, models: dict[str, Model], resumed_at: float | None = None) -> None:
        names = {name: model.hash for name, model in models.items()}
        entry = Configuration(names, self.options.settings, resumed_at, RULES)
        apply(self.engine, entry, {model.hash: model for model in models.values()}.__getitem__)
        if self.journal:
            for model in models.values():
                self.journal.folder.keep(model)
            self.journal.record(entry)
        if self.options.cores > 1:
            self._worker.start(self.options.model)

    def answer(self, messages: list[Message]) -> list[Event]:
        events = self._publish(*self._schedule(messages))
        self._settle()
        return events

    @property
    def counters(self) -> dict[str, int]:
        """Messages taken, events published by type, and whatever else was counted."""
        published = {KINDS[kind]: count for kind, count in self._published.items()}
        return {"messages": self._messages, **published, **self.engine.counters, **self.outbox.counters}

    def _schedule(self, messages: list[Message]) -> tuple[Inputs, Batch]:
        inputs = self.clock.stamp(messages)
        self.engine.wants_hint = self.outbox.wants_hint if self.outbox.has_hint_subscribers else None
        return inputs, self.engine.schedule(inputs.messages, inputs.time, inputs.today)

    def _publish(self, inputs: Inputs, batch: Batch) -> list[Event]:
        events = batch.answer()
        if self.journal:
            for place, stand_in in batch.untaken.items():  # speech that was not taken is not recorded
                inputs.messages[place] = stand_in
            inputs.expired = tuple(e.session for e in events if type(e) is Summary and e.reason == "idle")
            self.journal.record(inputs)
        self.outbox.publish(events)
        self._published.update(map(type, events))
        if inputs.messages:
            self._messages += len(inputs.messages)
            self._latencies.append(self.clock.now() - inputs.time)
        return events

    def _settle(self) -> None:
        """What can be done only while no batch is half answered."""
        if self.journal and self.journal.is_due(self.engine.state):
            self._save(self.journal)
        self._set_timer()

    def _drain(self) -> None:
        if self._next_drain:
            self._next_drain.cancel()
        if messages := self.inbox.read():
            self._answer_overlapping(messages)
        self._next_drain = self.sockets.soon(self._drain) if self.inbox.waiting() else None

    def _answer_overlapping(self, messages: list[Message]) -> None:
        """While the worker analyses one batch, answer the one before and schedule the one after."""
        inputs, batch = self._schedule(messages)
        submitted = batch.submit(self._worker)
        for _ in range(BATCHES_IN_A_ROW):
            if not (submitted and (messages := self.inbox.read())):
                break
            next_inputs, next_batch = self._schedule(messages)
            batch.analyse()  # frees the worker, and gives the states from which the next wave starts
            submitted = next_batch.submit(self._worker)
            self._publish(inputs, batch)
            inputs, batch = next_inputs, next_batch
        self._publish(inputs, batch)
        self._settle()

    def _save(self, journal: Journal) -> None:
        journal.save(self.engine.state, self.outbox.backlog.take_news(EVENTS_IN_A_CHECKPOINT))

    def _set_timer(self) -> None:
        due = self.engine.next_timer
        if due < self.engine.state.time + self.options.heartbeat and (not self._timer or due < self._timer[0]):
            if self._timer:
                self._timer[1].cancel()
            self._timer = due, self.sockets.soon(self._tick, due - self.clock.now())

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
        if self.journal:
            self.journal.sync()
            self.journal.expire(time.time())
        self.sockets.soon(self._beat, self.options.heartbeat)

    def _queue_hints(self, prefix: bytes) -> None:
        """A late subscriber gets the current hints, a few at a time so that live speech does not wait."""
        if not self._late_hints:
            self.sockets.soon(self._send_hints)
        self._late_hints |= dict.fromkeys(sessions_under(prefix, Hint, self.engine.state.sessions))

    def _send_hints(self) -> None:
        names = list(islice(self._late_hints, LATE_HINTS_AT_ONCE))
        for name in names:
            del self._late_hints[name]
        if self._late_hints:
            self.sockets.soon(self._send_hints)
        self.outbox.publish([self.engine.hint(name) for name in names if name in self.engine.state.sessions])
