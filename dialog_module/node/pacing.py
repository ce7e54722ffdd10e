"""Decides how much goes into a batch, and whose work is too long to be done on the loop.

Work is counted in lone units, from the size of a message and of what its session holds. A unit's time is measured.
"""

import sys
import time
from itertools import pairwise
from typing import NamedTuple

from dialog_module.engine.engine import Engine
from dialog_module.engine.session import Session
from dialog_module.engine.sizes import is_plain, size_of
from dialog_module.engine.state import EngineState
from dialog_module.model.model import Model
from dialog_module.protocol.messages import Close, Message, Open, Speech

BATCH_SECONDS = 0.015
SESSION_SECONDS = 0.02  # for one session's units, which are analysed one after another
MAX_GAIN = 8
TIMERS_AT_ONCE = 200
PAUSE_SECONDS = 0.3
# About as much of each as costs what one lone unit does.
WORDS, CHARACTERS, OTHER_SCRIPT_BYTES, LIST_BYTES, SUMMARY_UNITS = 4, 150, 30, 3000, 30
_PROBE = ["well", "that", "is", "all", "right", "with", "me"]


def unit_seconds(model: Model) -> float:
    """What a lone unit takes with this model here. The words are the same each time, and the text is not."""
    engine, times = Engine({"": model}), []
    for first in range(len(_PROBE)):
        began = time.process_time()
        engine.process([Speech("probe", text=" ".join(_PROBE[first:] + _PROBE[:first]), segmented=True)])
        times.append(time.process_time() - began)
    return max(min(times), 1e-4)


def speech_work(speech: Speech, final: bool) -> float:
    text = speech.text or ""
    work = 1 + len(text) / CHARACTERS
    other_script = 0 if text.isascii() else len(text.encode(errors="replace")) - len(text)
    if final and not speech.segmented:
        work += max(text.count(" ") + other_script / 2, len(speech.words)) / WORDS
    if not is_plain(speech):
        work += size_of(speech) / LIST_BYTES + len(speech.arguments or ())
        work += sum((b.start or 0) - (a.end or 0) > PAUSE_SECONDS for a, b in pairwise(speech.words[:1000]))
    return work + other_script / OTHER_SCRIPT_BYTES


def held_work(session: Session) -> float:
    """Any message or timer may release what waits, or have the recent units read again."""
    waiting = sum(speech_work(waiting.speech, True) for waiting in session.finals + session.partials)
    return (
        waiting + sum(1 + len(unit.text.encode()) / CHARACTERS for unit in session.recent) + session.held / LIST_BYTES
    )


def owner_of(state: EngineState, name: str) -> str | None:
    """Whose habits a session's next work may use."""
    if session := state.sessions.get(name):
        return session.owner
    message = state.deferred[name][0].message if name in state.deferred else None
    return message.owner if isinstance(message, Open) else None


class Plan(NamedTuple):
    """The batch has the first `size` messages. Its `time` lags while more timers are due than fit into one."""

    size: int
    time: float
    deferred: tuple[str, ...]
    estimate: float


class Pacer:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._unit_seconds: dict[str, float] = {}
        self._capacity = BATCH_SECONDS  # of estimated time

    def configure(self) -> None:
        """After the engine's models have changed."""
        known, models = self._unit_seconds, self._engine.models
        self._unit_seconds = {digest: known.get(digest) or unit_seconds(models[digest]) for digest in models}
        self._slowest = max(self._unit_seconds[digest] for digest in self._engine.state.names.values())

    def estimate(self, session: Session | None, message: Message | None, closes: bool = False) -> float:
        """The seconds for a message, or without one for a timer, if its units are analysed one after another."""
        work = speech_work(message, message.final) if type(message) is Speech else 1
        if session is None:
            return work * self._slowest
        if session.held > LIST_BYTES:
            work += held_work(session)
        if closes or type(message) is Close:
            work += session.context.unit / SUMMARY_UNITS
        return work * self._unit_seconds[session.model_hash]

    def learn(self, estimate: float, seconds: float) -> None:
        """Units of different sessions are analysed together, and so take much less than the estimate."""
        if seconds > BATCH_SECONDS or (seconds and estimate > self._capacity / 2):
            self._capacity = min(estimate / seconds, MAX_GAIN) * BATCH_SECONDS

    def plan(self, messages: list[Message], now: float) -> Plan:
        state, long = self._engine.state, set[str]()
        now, total = self._plan_timers(now, long) if self._engine.next_timer <= now else (now, 0.0)
        size, spent = 0, dict[str, float]()
        for message in messages:
            if (name := message.session) not in state.deferred and name not in long:
                seconds = self.estimate(state.sessions.get(name), message)
                spent[name] = own = spent.get(name, 0) + seconds
                if seconds > SESSION_SECONDS:
                    long.add(name)
                elif size and (total + seconds > self._capacity or own > SESSION_SECONDS):
                    break
                else:
                    total += seconds
            size += 1
        if long or state.deferred:
            self._add_owners_sessions(long, messages[:size], now)
        return Plan(size, now, tuple(long), total)

    def _plan_timers(self, now: float, long: set[str]) -> tuple[float, float]:
        state, total = self._engine.state, 0.0
        clock = now - state.downtime
        for count, (due, session) in enumerate(self._engine.timers.upcoming(clock, TIMERS_AT_ONCE), 1):
            if due + state.downtime > now:
                break
            if session and session.id not in state.deferred:
                seconds = self.estimate(session, None, closes=session.heard_at + state.settings.idle <= clock)
                if seconds > SESSION_SECONDS:
                    long.add(session.id)
                else:
                    total += seconds
            if total > self._capacity or count == TIMERS_AT_ONCE:
                now = min(now, due + state.downtime + 1e-6)
        return now, total

    def _add_owners_sessions(self, long: set[str], messages: list[Message], now: float) -> None:
        """An owner's sessions share its habits, so they keep their order: if one waits, all do."""
        state = self._engine.state
        due = self._engine.timers.upcoming(max(now, state.time) - state.downtime, sys.maxsize)
        names = {message.session for message in messages} | {session.id for _, session in due if session}
        pairs = [(name, owner_of(state, name)) for name in names]
        pairs += [(message.session, message.owner) for message in messages if type(message) is Open]
        if pairs := [(name, owner) for name, owner in pairs if owner is not None]:
            busy, count = {owner_of(state, name) for name in state.deferred}, -1
            while count != len(long):  # a session that is closed and opened again may tie two owners together
                count = len(long)
                busy.update(owner for name, owner in pairs if name in long)
                long.update(name for name, owner in pairs if owner in busy)
