"""Takes old words and ids out of an engine's state, so that a new file's snapshot does not keep them anew.

A snapshot lives as long as its file, and the file's events follow from it. So the live engine forgets whatever the
snapshot may not hold, and the journal records when. Nothing is dated as it is heard: each expiry marks what is new.
"""

import zlib
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from dialog_module.engine.session import Session
from dialog_module.engine.state import EngineState, Held
from dialog_module.memory.tracker import Tracker
from dialog_module.model.model import Model
from dialog_module.protocol.messages import Speech, refused
from dialog_module.protocol.wire import encode
from dialog_module.units.unit import NO_CUES


class Expiry(Struct, tag=True, array_like=True):
    """What has come since the last expiry is `dated` so. What is dated `before` that time is forgotten."""

    dated: float
    before: float


def forget(state: EngineState, expiry: Expiry, model: Callable[[str], Model]) -> None:
    dated, before = expiry.dated, expiry.before
    state.numbering.expire(dated, before, state.sessions.keys() | state.deferred.keys())
    for name in list(state.generations):
        if min(dated, state.held.setdefault(name, Held(dated)).dated) < before:
            del state.generations[name], state.held[name]
    for step in (step for steps in state.deferred.values() for step in steps) if dated < before else ():
        if isinstance(step.message, Speech):
            step.message = refused(step.message, "it expired before it was answered")
    for name, session in state.sessions.items():
        if name in state.deferred and dated >= before:
            continue  # a child may be answering it, from the session as it was
        if dated < before or name not in state.held:
            state.held[name] = _held(session, dated)
        if (old := state.held[name]).dated < before:
            _forget_messages(session, old)
            _forget_values(session, old.units, model(session.model_hash).tracker)
            state.held[name] = _held(session, dated)


def _held(session: Session, dated: float) -> Held:
    speeches = [waiting.speech for waiting in session.finals + session.partials]
    speeches += [chunk for utterance in session.utterances.values() for chunk in utterance.chunks]
    return Held(dated, len(session.units), tuple(map(_digest, speeches)))


def _digest(speech: Speech) -> int:
    return zlib.crc32(encode(speech))


def _forget_messages(session: Session, old: Held) -> None:
    def is_old(speech: Speech) -> bool:
        return _digest(speech) in old.digests

    session.finals = tuple(waiting for waiting in session.finals if not is_old(waiting.speech))
    session.partials = tuple(waiting for waiting in session.partials if not is_old(waiting.speech))
    session.utterances = {name: own for name, own in session.utterances.items() if not any(map(is_old, own.chunks))}
    recent = session.recent
    if (count := old.units - len(session.units) + len(recent)) > 0:
        first = next((place for place in range(count, len(recent)) if recent[place].first), len(recent))
        session.recent, session.contexts = recent[first:], session.contexts[first:]


def _forget_values(session: Session, count: int, tracker: Tracker) -> None:
    """The first `count` units keep their labels, and the memory becomes what the other units make it."""
    units = session.units
    places = [place for place, unit in enumerate(units[:count]) if unit.arguments or unit.cues != NO_CUES]
    if not places:
        return
    for place in places:
        units[place] = replace(units[place], arguments=(), cues=NO_CUES)
    memory, first_recent = tracker.start, len(units) - len(session.contexts)
    for place, unit in enumerate(units[count:], count):
        if place >= first_recent and (context := session.contexts[place - first_recent]):
            session.contexts[place - first_recent] = replace(context, memory=memory)
        memory = tracker.replay(memory, unit, session.date)
    session.context = replace(session.context, memory=memory)
