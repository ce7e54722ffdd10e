"""The engine: a batch of messages in, events out.

It opens no socket or file and reads no clock. The same messages at the same times give the same events, however they
fall into batches. This module opens and closes sessions; `stream` makes units of their speech.
"""

import datetime
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from dialog_module.engine.answers import Answers, Reason, hint
from dialog_module.engine.batch import Batch
from dialog_module.engine.session import Context, Session
from dialog_module.engine.settings import Settings
from dialog_module.engine.state import EngineState
from dialog_module.engine.stream import RULES, Stream, with_text
from dialog_module.engine.timers import Timers
from dialog_module.errors import ProtocolError
from dialog_module.flow.plan import plan
from dialog_module.model.model import Model
from dialog_module.prediction.habits import Habits
from dialog_module.protocol.control import State
from dialog_module.protocol.events import Ack, Error, Event, Hint
from dialog_module.protocol.messages import Close, Correct, Message, Open, Refused, Speech, refused

CLOSED_IDS_KEPT = 10_000


class Engine:
    """Serves any number of sessions with the named models. The first model is the default.

    Set `wants_hint` to a test of session ids to get `hint` events.
    """

    def __init__(self, models: Mapping[str, Model], settings: Settings | None = None) -> None:
        self.wants_hint: Callable[[str], bool] | None = None
        self.counters: Counter[str] = Counter()
        self.restore(EngineState(settings or Settings(), {}), {})
        self.configure(models, self.state.settings)

    def restore(self, state: EngineState, models: Mapping[str, Model]) -> None:
        """Carry on from a snapshot. `models` are by hash."""
        self.state = state
        self.models = dict(models)
        self._timers = Timers(state.sessions)

    def configure(self, models: Mapping[str, Model], settings: Settings, rules: int = RULES) -> None:
        """Serve new sessions with these models. Open sessions keep their own."""
        state = self.state
        retime, state.settings = settings != state.settings, settings
        state.rules = rules
        state.names = {name: model.hash for name, model in models.items()}
        known = self.models | {model.hash: model for model in models.values()}
        self.models = {digest: known[digest] for digest in state.hashes}
        for session in state.sessions.values() if retime else ():
            self._set_timer(session)

    def resume(self, now: float) -> None:
        """The time since the last batch was downtime, which no timer counts."""
        self.state.downtime += now - self.state.time
        self.state.time = now

    @property
    def next_timer(self) -> float:
        """When to call `process` at the latest, with or without messages."""
        return self._timers.next + self.state.downtime

    def process(self, messages: Sequence[Message], now: float = 0.0, today: datetime.date | None = None) -> list[Event]:
        """Run the timers up to `now`, then answer the messages. `today` dates the sessions that they open."""
        return self.schedule(messages, now, today).answer()

    def schedule(self, messages: Sequence[Message], now: float, today: datetime.date | None) -> Batch:
        """The first half of `process`. Until the batch is answered, the engine's state serves only to schedule more."""
        self._begin(now, today)
        for session in self._timers.ringing(self._now):
            self._wake(session)
        self._segment_ahead(messages)
        for place, message in enumerate(messages):
            cause = self._take(message) if message.seq is None else self._take_numbered(message, message.seq)
            if cause is not None and isinstance(message, Speech | Open):
                self._batch.untaken[place] = refused(message, cause)
        return self._batch

    def finish(self, reason: Reason = "end") -> list[Event]:
        """Close every session."""
        self._begin(self.state.time, None)
        for session in list(self.state.sessions.values()):
            self._close(session, reason)
        return self._batch.answer()

    def hint(self, session_id: str) -> Hint:
        session = self._session(session_id)
        return hint(session, self.models[session.model_hash], session.context)

    def describe(self, session_id: str) -> State:
        session = self._session(session_id)
        model, context = self.models[session.model_hash], session.context
        values, questions = model.tracker.ledger(session.units, session.date)
        return State(
            session.id, session.model_name, context.unit, context.position.state,
            plan(model.definition, session.units), values, questions, model.tracker.agreed(context.memory),
            session.generation, session.owner, session.date, model.tracker.matters(context.memory),
        )  # fmt: skip

    def _begin(self, now: float, today: datetime.date | None) -> None:
        state = self.state
        state.time = max(state.time, now)
        self._now = state.time - state.downtime
        self._today = today
        answers = Answers(state.settings, state.owners, self.wants_hint)
        self._batch = Batch(self.models, answers, self.counters, state.settings.alternatives)
        self._stream = Stream(self._batch, state.settings, self._now, state.rules)

    def _segment_ahead(self, messages: Sequence[Message]) -> None:
        utterances: dict[str, list[Speech]] = {}
        for message in messages:
            if type(message) is Speech and not message.segmented and message.final and message.text:
                session = self.state.sessions.get(message.session)
                digest = session.model_hash if session else next(iter(self.state.names.values()))
                utterances.setdefault(digest, []).append(message)
        for digest, group in utterances.items():
            self._batch.segment_ahead(digest, group)

    def _take_numbered(self, message: Message, seq: int) -> str | None:
        wanted, answers = self.state.numbering.admit(message, seq)
        cause = self._take(message) if wanted else ""
        if not isinstance(message, Refused) or message.cause or message.session:
            for answer in answers:
                self._batch.say(answer)
        return cause

    def _take(self, message: Message) -> str | None:
        """Returns the cause if the message is refused."""
        try:
            if isinstance(message, Speech):
                if message.text is None:
                    message = with_text(message)
                session = self.state.sessions.get(message.session) or self._open(Open(message.session))
                session.heard_at = self._now
                self._stream.hear(session, message)
                if session.silences or session.finals or session.partials:
                    session.silences = 0
                    self._set_timer(session)
            else:
                self._obey(message)
        except ProtocolError as error:
            self._batch.say(Error(message.session, str(error), getattr(message, "id", None)))
            return str(error)
        return None

    def _obey(self, message: Open | Close | Correct | Refused) -> None:
        match message:
            case Open():
                session = self.state.sessions.get(message.session) or self._open(message)
                if message.model not in (None, session.model_name) or message.owner not in (None, session.owner):
                    raise ProtocolError("the session is already open with another model or owner, and keeps them")
                if message.seq is None:
                    self._batch.say(Ack(session.id, generation=session.generation))
            case Close():
                self._close(self._session(message.session), "close")
            case Correct():
                self._stream.correct(self._session(message.session), message)
            case Refused(cause=cause) if cause:
                raise ProtocolError(cause)

    def _session(self, session_id: str) -> Session:
        if session_id not in self.state.sessions:
            raise ProtocolError(f"no session {session_id!r} is open")
        return self.state.sessions[session_id]

    def _open(self, request: Open) -> Session:
        state = self.state
        name = next(iter(state.names)) if request.model is None else request.model
        self._check_opening(request, name)
        model = self.models[state.names[name]]
        if request.owner is not None:
            state.owners.setdefault(request.owner, {}).setdefault(name, Habits())
        context = Context(
            0, None, model.extractor.start, model.tagger.start, b"",
            model.flow.start, model.tracker.start, model.predictor.start, model.alerts.start,
        )  # fmt: skip
        state.sessions[request.session] = session = Session(
            request.session, state.generations.pop(request.session, 0), name, model.hash, request.owner,
            request.date or self._today, request.roles or {}, context, self._now,
        )  # fmt: skip
        self._set_timer(session)
        self._batch.then(partial(self._batch.answers.opening, model=model, context=context), session)
        return session

    def _check_opening(self, request: Open, name: str) -> None:
        state, settings = self.state, self.state.settings
        if name not in state.names:
            raise ProtocolError(f"no model {name!r} is loaded; there are: {', '.join(state.names)}")
        if len(state.sessions) >= settings.max_sessions:
            raise ProtocolError(f"the limit of {settings.max_sessions} open sessions is reached")
        if request.owner is not None and request.owner not in state.owners and len(state.owners) >= settings.max_owners:
            raise ProtocolError(f"the limit of {settings.max_owners} owners is reached")
        roles = self.models[state.names[name]].labels.roles
        for role in (request.roles or {}).values():
            if role.casefold() not in roles:
                raise ProtocolError(f"the model {name!r} has no role {role!r}; it has: {', '.join(roles) or 'none'}")

    def _close(self, session: Session, reason: Reason) -> None:
        state = self.state
        self._stream.release(session, math.inf)
        del state.sessions[session.id]
        state.numbering.forget(session.id)
        state.generations[session.id] = session.generation + 1
        if len(state.generations) > CLOSED_IDS_KEPT:
            del state.generations[next(iter(state.generations))]
        model = self.models[session.model_hash]
        self._batch.then(partial(self._batch.answers.summary, model=model, reason=reason), session)

    def _wake(self, session: Session) -> None:
        self._stream.release(session, self._now)
        if session.heard_at + self.state.settings.idle <= self._now:
            self._close(session, "idle")
            return
        rules = self.models[session.model_hash].silences
        broken = [rule for rule in rules[session.silences :] if session.heard_at + rule.seconds <= self._now]
        session.silences += len(broken)
        self._batch.then(partial(self._batch.answers.alert, rules=broken), session)
        self._set_timer(session)

    def _set_timer(self, session: Session) -> None:
        silences = self.models[session.model_hash].silences[session.silences :]
        quiet = min([self.state.settings.idle, *(rule.seconds for rule in silences)])
        waits = (waiting.until for waiting in session.finals + session.partials)
        self._timers.ring_by(session, min([session.heard_at + quiet, *waits]))
