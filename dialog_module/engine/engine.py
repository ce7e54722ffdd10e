"""The engine: a batch of messages in, events out.

It opens no socket or file and reads no clock. The same messages at the same times give the same events, however they
fall into batches. This module opens and closes sessions; `stream` makes units of their speech.
"""

import datetime
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from msgspec.structs import replace

from dialog_module.engine import chunks
from dialog_module.engine.answers import Answers, OnUnit, Reason
from dialog_module.engine.batch import Batch
from dialog_module.engine.deferral import Deferred, DeferredStep, SessionChange, in_order
from dialog_module.engine.hints import current_hint
from dialog_module.engine.opening import check_repeated, open_session
from dialog_module.engine.session import Session
from dialog_module.engine.settings import Settings
from dialog_module.engine.sizes import SESSION_BYTES, UNIT_BYTES, Sizes, is_plain, size_of
from dialog_module.engine.state import EngineState
from dialog_module.engine.stream import RULES, Stream, with_text
from dialog_module.engine.timers import Timers
from dialog_module.errors import ProtocolError
from dialog_module.flow.plan import plan
from dialog_module.model.model import Model
from dialog_module.protocol.control import AskFlow, AskSessions, AskState, FlowText, Sessions, State
from dialog_module.protocol.events import Ack, Error, Event, Hint, Retract
from dialog_module.protocol.messages import Close, Correct, Message, Open, Refused, Speech, refused

CLOSED_IDS_KEPT = 10_000


class Engine:
    """Serves any number of sessions with the named models. The first model is the default.

    Set `wants_hint` to a test of session ids to get `hint` events, and `on_unit` to see each unit's record too.
    """

    def __init__(self, models: Mapping[str, Model], settings: Settings | None = None) -> None:
        self.wants_hint: Callable[[str], bool] | None = None
        self.on_unit: OnUnit | None = None
        self.counters: Counter[str] = Counter()
        self.restore(EngineState(settings or Settings(), {}), {})
        self.configure(models, self.state.settings)

    def restore(self, state: EngineState, models: Mapping[str, Model]) -> None:
        """Carry on from a snapshot. `models` are by hash."""
        self.state = state
        self.models = dict(models)
        self.timers = Timers(state.sessions)
        self._sizes = Sizes(state.sessions.values())
        self._deferred = Deferred(state.deferred)

    def configure(self, models: Mapping[str, Model], settings: Settings, rules: int = RULES) -> None:
        """Serve new sessions with these models. Open sessions keep their own."""
        state = self.state
        changed, state.settings = settings != state.settings, settings
        state.rules = rules
        state.names = {name: model.hash for name, model in models.items()}
        known = self.models | {model.hash: model for model in models.values()}
        self.models = {digest: known[digest] for digest in state.hashes}
        for session in state.sessions.values() if changed else ():
            self._set_timer(session)

    def resume(self, now: float) -> None:
        """The time since the last batch was downtime, which no timer counts."""
        self.state.downtime += now - self.state.time
        self.state.time = now

    @property
    def next_timer(self) -> float:
        """When to call `process` at the latest, with or without messages."""
        return self.timers.next + self.state.downtime

    def process(self, messages: Sequence[Message], now: float = 0.0, today: datetime.date | None = None) -> list[Event]:
        """Run the timers up to `now`, then answer the messages. `today` dates the sessions that they open."""
        return self.schedule(messages, now, today).answer()

    def schedule(
        self, messages: Sequence[Message], now: float, today: datetime.date | None, defer: Collection[str] = ()
    ) -> Batch:
        """The first half of `process`. Until the batch is answered, the engine's state serves only to schedule more.

        The sessions in `defer`, and those that were deferred before, wait for `catch_up`.
        """
        self._begin_batch(now, today)
        waiting = {*defer, *self.state.deferred}
        for session in self.timers.ringing(self._now):
            self._ring(session, session.id in waiting)
        self._segment_ahead([m for m in messages if m.session not in waiting] if waiting else messages)
        for place, message in enumerate(messages):
            waits = message.session in waiting and not isinstance(message, Refused)
            cause = self._accept(message, waits) if message.seq is None else self._number(message, message.seq, waits)
            if cause is not None and isinstance(message, Speech | Open):
                self._batch.untaken[place] = refused(message, cause)
        return self._batch

    def finish(self, reason: Reason = "end", most: int | None = None) -> list[Event]:
        """Close every session, or the first `most`."""
        events = self.catch_up(step.session for step in in_order(self.state.deferred))
        self._begin_batch(self.state.time, None)
        for session in list(islice(self.state.sessions.values(), most)):
            self.state.numbering.forget(session.id)
            self._close(session, reason)
        return events + self._batch.answer()

    def hint(self, session_id: str) -> Hint:
        session = self._session(session_id)
        return current_hint(session, self.models[session.model_hash])

    def describe(self, session_id: str) -> State:
        session = self._session(session_id)
        model, context = self.models[session.model_hash], session.context
        values, questions = model.tracker.ledger(session.units, session.date)
        return State(
            session.id, session.model_name, context.unit, context.position.state,
            plan(model.definition, session.units), values, questions, model.tracker.agreed(context.memory),
            session.generation, session.owner, session.date, model.tracker.matters(context.memory),
        )  # fmt: skip

    def reply(self, request: AskState | AskFlow | AskSessions) -> State | FlowText | Sessions:
        """The control requests that need nothing but the engine."""
        if isinstance(request, AskState):
            return self.describe(request.session)
        if isinstance(request, AskSessions):
            return Sessions(list(self.state.sessions))
        if request.model not in self.state.names:
            raise ProtocolError(f"no model {request.model!r} is loaded")
        return FlowText(self.models[self.state.names[request.model]].parts.flow)

    # A message's way: it is numbered, accepted or refused, and taken now or as a deferred step.

    def _begin_batch(self, now: float, today: datetime.date | None) -> None:
        state = self.state
        state.time = max(state.time, now)
        answers = Answers(state.settings, state.owners, self.wants_hint, self.on_unit)
        self._batch = Batch(self.models, answers, self.counters, state.settings.alternatives)
        self._set_clock(state.time - state.downtime, today)

    def _set_clock(self, now: float, today: datetime.date | None) -> None:
        self._now, self._today = now, today
        self._stream = Stream(self._batch, self.state.settings, now, self.state.rules)

    def _segment_ahead(self, messages: Sequence[Message]) -> None:
        utterances: dict[str, list[Speech]] = {}
        for message in messages:
            if type(message) is Speech and not message.segmented and message.final and message.text:
                session = self.state.sessions.get(message.session)
                digest = session.model_hash if session else next(iter(self.state.names.values()))
                utterances.setdefault(digest, []).append(message)
        for digest, group in utterances.items():
            self._batch.segment_ahead(digest, group)

    def _number(self, message: Message, seq: int, waits: bool) -> str | None:
        """A repeat, or a message that comes too early, is refused with an empty cause."""
        is_new, receipts = self.state.numbering.admit(message, seq)
        cause = self._accept(message, waits) if is_new else ""
        unanswered = self._deferred.first_unanswered(message)
        if (waits and cause is None) or (unanswered is not None and unanswered <= seq):
            receipts = [receipt for receipt in receipts if not isinstance(receipt, Ack)]  # it follows the answers
        if not isinstance(message, Refused) or message.cause or message.session:
            for receipt in receipts:
                self._batch.say(receipt)
        return cause

    def _accept(self, message: Message, waits: bool) -> str | None:
        """Returns the cause if the message is refused."""
        plain = isinstance(message, Speech) and is_plain(message)
        size = 0 if plain and not waits else size_of(message)
        try:
            if plain or isinstance(message, Speech | Open):
                self._sizes.check(self.state.sessions.get(message.session), size, self.state.settings)
            if waits:
                self._deferred.append(DeferredStep(message.session, message, self._now, self._today, size=size))
                self._open_for_next_step(message.session)
            else:
                self._take(message, plain)
        except ProtocolError as error:
            return self._refuse(message, error)
        if type(message) is Close:
            self.state.numbering.forget(message.session)
        return None

    def _refuse(self, message: Message, error: ProtocolError) -> str:
        self._batch.say(Error(message.session, str(error), getattr(message, "id", None)))
        return str(error)

    def _take(self, message: Message, plain: bool = False) -> None:
        match message:
            case Speech():
                self._hear(self._checked(message), plain)
            case Open():
                session = self.state.sessions.get(message.session) or self._open(message, self._now, self._today)
                check_repeated(message, session)
                if message.seq is None:
                    self._batch.say(Ack(session.id, generation=session.generation))
            case Close():
                self._close(self._session(message.session), "close")
            case Correct():
                session = self._session(message.session)
                units = session.context.unit
                self._stream.correct(session, message)
                self._sizes.recount(session, None, units, session.partials)
            case Refused(cause=cause) if cause:
                raise ProtocolError(cause)

    def _checked(self, speech: Speech) -> Speech:
        """With its text. Speech that is refused must open and change nothing, since a journal does not record it."""
        if speech.text is None:
            speech = with_text(speech)
        if speech.chunk:
            chunks.check(self.state.sessions.get(speech.session), speech)
        return speech

    def _hear(self, speech: Speech, plain: bool) -> None:
        session = self.state.sessions.get(speech.session) or self._open(Open(speech.session), self._now, self._today)
        session.heard_at = self._now
        units, partials = session.context.unit, session.partials
        self._stream.hear(session, speech)
        if session.held or not plain:
            self._sizes.recount(session, speech, units, partials)
        elif session.context.unit > units:
            self._sizes.grow(session, (session.context.unit - units) * UNIT_BYTES + len(speech.text or ""))
        if session.silences or session.finals or session.partials:
            session.silences = 0
            self._set_timer(session)

    # Opening and closing.

    def _session(self, session_id: str) -> Session:
        if session_id not in self.state.sessions:
            raise ProtocolError(f"no session {session_id!r} is open")
        return self.state.sessions[session_id]

    def _open(self, request: Open, now: float, today: datetime.date | None) -> Session:
        session = open_session(self.state, self.models, request, now, today)
        self._sizes.grow(session, SESSION_BYTES + (size_of(request) if request.roles else 0))
        self._set_timer(session)
        model = self.models[session.model_hash]
        self._batch.then(partial(self._batch.answers.opening, model=model, context=session.context), session)
        return session

    def _close(self, session: Session, reason: Reason) -> None:
        self._stream.release(session, math.inf)
        self._remove(session)
        model = self.models[session.model_hash]
        self._batch.then(partial(self._batch.answers.summary, model=model, reason=reason), session)

    def _remove(self, session: Session) -> None:
        state = self.state
        del state.sessions[session.id]
        self._sizes.remove(session)
        state.generations[session.id] = session.generation + 1
        state.held.pop(session.id, None)
        if len(state.generations) > CLOSED_IDS_KEPT:
            del state.generations[oldest := next(iter(state.generations))]
            state.held.pop(oldest, None)

    # Timers.

    def _ring(self, session: Session, waits: bool) -> None:
        if session.id in self.state.deferred:
            return  # its steps run its timers
        if expires := session.heard_at + self.state.settings.idle <= self._now:
            self._batch.expired.append(session.id)
            self.state.numbering.forget(session.id)
        if waits:
            self._deferred.append(DeferredStep(session.id, None, self._now, expires=expires))
        else:
            self._wake(session, expires)

    def _wake(self, session: Session, expires: bool) -> None:
        units, partials = session.context.unit, session.partials
        self._stream.release(session, self._now)
        if expires:
            self._close(session, "idle")
            return
        if session.held or session.context.unit != units:
            self._sizes.recount(session, None, units, partials)
        rules = self.models[session.model_hash].silences
        broken = [rule for rule in rules[session.silences :] if session.heard_at + rule.seconds <= self._now]
        session.silences += len(broken)
        self._batch.then(partial(self._batch.answers.alert, rules=broken), session)
        self._set_timer(session)

    def _set_timer(self, session: Session) -> None:
        silences = self.models[session.model_hash].silences[session.silences :]
        quiet = min([self.state.settings.idle, *(rule.seconds for rule in silences)])
        waits = (waiting.until for waiting in session.finals + session.partials)
        self.timers.ring_by(session, min([session.heard_at + quiet, *waits]))

    # Deferred steps.

    def catch_up(self, sessions: Iterable[str]) -> list[Event]:
        """Answer the next deferred step of each session, as often as it is named and has one."""
        self._begin_batch(self.state.time, None)
        steps = [self._deferred.pop(name) for name in sessions if name in self.state.deferred]
        self._run(steps)
        return self._conclude(steps)

    def work_out(self, session_id: str, count: int) -> tuple[SessionChange, list[Event]]:
        """The costly half of `catch_up`, for a copy of the engine in another process. The copy is spoilt by it.

        The session must be open, no step may be an `open`, and only the last may close it.
        """
        session, self.counters = self.state.sessions[session_id], Counter()
        before = len(session.units)
        self._begin_batch(self.state.time, None)
        self._run(self.state.deferred[session_id][:count])
        events = self._batch.answer()
        unchanged = min([before, *(event.unit for event in events if isinstance(event, Retract))])
        after = replace(session, units=session.units[unchanged:]) if session_id in self.state.sessions else None
        habits = None if session.owner is None else self.state.owners[session.owner][session.model_name]
        return SessionChange(after, unchanged, habits, self.counters), events

    def adopt(self, session_id: str, count: int, change: SessionChange) -> list[Event]:
        """The other half. Its events follow those of `work_out`. The owner's habits must not have changed since."""
        self._begin_batch(self.state.time, None)
        before = self.state.sessions[session_id]
        if after := change.session:
            del before.units[change.unchanged :]
            before.units += after.units
            self.state.sessions[session_id] = replace(after, units=before.units)
            self._sizes.remove(before)
            self._sizes.add(after)
        else:
            self._remove(before)
        if before.owner is not None and change.habits is not None:
            self.state.owners[before.owner][before.model_name] = change.habits
        self.counters.update(change.counters)
        return self._conclude([self._deferred.pop(session_id) for _ in range(count)])

    def _run(self, steps: list[DeferredStep]) -> None:
        for step in steps:
            self._set_clock(step.time, step.today)
            if session := self.state.sessions.get(step.session):
                self._wake(session, step.expires)
            if step.message:
                try:
                    self._take(step.message)
                except ProtocolError as error:
                    self._refuse(step.message, error)

    def _conclude(self, steps: list[DeferredStep]) -> list[Event]:
        for name in dict.fromkeys(step.session for step in steps):
            if session := self.state.sessions.get(name):
                session.wake_at = math.inf
                self._set_timer(session)
            self._open_for_next_step(name)
        for message in (step.message for step in steps):
            if message and message.seq is not None:
                unanswered = self._deferred.first_unanswered(message)
                if ack := self.state.numbering.late_ack(message, message.seq, unanswered):
                    self._batch.say(ack)
        return self._batch.answer()

    def _open_for_next_step(self, session_id: str) -> None:
        """Speech opens its session while it waits, since `work_out` cannot. If that fails, the step will say why."""
        if session_id not in self.state.sessions and session_id in self.state.deferred:
            step = self.state.deferred[session_id][0]
            if isinstance(step.message, Speech):
                with suppress(ProtocolError):
                    self._checked(step.message)
                    self._open(Open(session_id), step.time, step.today)
