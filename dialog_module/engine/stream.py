"""Turns one session's finals and partials, as recognizers really send them, into units that each count once.

Nothing here analyses: it puts the work on the batch, in the order in which the answers are to come.
"""

import zlib

from msgspec.structs import replace

from dialog_module.engine.batch import Batch
from dialog_module.engine.session import REACH, Session, SpokenUnit, Waiting
from dialog_module.engine.settings import Settings
from dialog_module.errors import ProtocolError
from dialog_module.protocol import limits
from dialog_module.protocol.events import Error, Source
from dialog_module.protocol.messages import Correct, Keyword, Speech
from dialog_module.protocol.wire import encode
from dialog_module.units import overlap

MAX_WAITING = 32
CLOCK_JUMP = 30.0  # seconds; audio time that falls back further has restarted


def with_text(speech: Speech) -> Speech:
    """Fill in the text of a message that has only hypotheses, words or keywords."""
    if speech.alternatives:
        return replace(speech, text=max(speech.alternatives, key=lambda alternative: alternative.p).text)
    units = [k.text if isinstance(k, Keyword) else k for k in speech.keywords or ()] or [w.text for w in speech.words]
    if len(text := " ".join(unit.strip() for unit in units)) > limits.TEXT_CHARACTERS:
        raise ProtocolError(f"the words make a text longer than the limit of {limits.TEXT_CHARACTERS} characters")
    return replace(speech, text=text)


class Stream:
    def __init__(self, batch: Batch, settings: Settings, now: float) -> None:
        self._batch = batch
        self._settings = settings
        self._now = now

    def hear(self, session: Session, speech: Speech) -> None:
        if not speech.final:
            self._hear_partial(session, speech)
            return
        if partials := session.partials:
            session.partials = tuple(w for w in partials if not _same_utterance(w.speech, speech))
            if len(session.partials) < len(partials) and not _digest(speech):  # no unit will take their place
                self._batch.add_partial(session, _whole(speech))
        if speech.start is not None and not speech.segmented and self._settings.reorder:
            self._hold(session, speech, speech.start)
            return
        if session.finals:
            self._release(session, len(session.finals))
        self._take(session, speech)

    def release(self, session: Session, until: float) -> None:
        """Take the finals and partials that have waited long enough."""
        due = [place for place, waiting in enumerate(session.finals, 1) if waiting.until <= until]
        self._release(session, max(due, default=0))
        stale = [waiting for waiting in session.partials if waiting.until <= until]
        session.partials = tuple(waiting for waiting in session.partials if waiting.until > until)
        for waiting in stale:
            self._take(session, replace(waiting.speech, final=True), flushed=True)

    def correct(self, session: Session, correction: Correct) -> None:
        self._release(session, len(session.finals))
        if not session.recent:
            raise ProtocolError("the session has no unit to correct")
        if correction.act not in self._batch.models[session.model_hash].labels.act_index:
            raise ProtocolError(f"the model {session.model_name!r} has no act {correction.act!r}")
        [unit] = self._batch.undo(session, len(session.recent) - 1)
        speech = replace(unit.speech, act=correction.act, concept=correction.concept, parses=())
        self._batch.add(session, replace(unit, speech=speech))

    def _hear_partial(self, session: Session, speech: Speech) -> None:
        self._batch.add_partial(session, _whole(speech))
        same = [waiting for waiting in session.partials if _same_utterance(waiting.speech, speech)]
        if _is_settled(session, speech.id) or not speech.text or (same and same[0].speech.text == speech.text):
            return
        others = [waiting for waiting in session.partials if waiting not in same]
        session.partials = (*others, Waiting(speech, self._now + self._settings.flush))
        if len(session.partials) > MAX_WAITING:
            self.release(session, session.partials[0].until)

    def _hold(self, session: Session, speech: Speech, start: float) -> None:
        """Let a final wait for earlier audio. A revision of one that waits takes its place."""
        if session.finals and (session.finals[-1].speech.start or 0) - start > CLOCK_JUMP:
            self._release(session, len(session.finals))
        revised = [waiting for waiting in session.finals if overlap.revises(speech, waiting.speech)]
        until = min((waiting.until for waiting in revised), default=self._now + self._settings.reorder)
        finals = [*(waiting for waiting in session.finals if waiting not in revised), Waiting(speech, until)]
        session.finals = tuple(sorted(finals, key=lambda waiting: waiting.speech.start or 0))
        self._release(session, max(0, len(finals) - MAX_WAITING))

    def _release(self, session: Session, count: int) -> None:
        released, session.finals = session.finals[:count], session.finals[count:]
        for waiting in released:
            self._take(session, waiting.speech)

    def _take(self, session: Session, speech: Speech, flushed: bool = False) -> None:
        if session.context.unit >= self._settings.max_units:
            self._refuse(session, speech, f"the session has reached its limit of {self._settings.max_units} units")
        elif session.revisable or flushed or speech.id is not None or speech.start is not None:
            session.revisable = True
            self._reconcile(session, speech, flushed)
        elif speech.segmented:
            self._batch.add(session, _whole(speech))
        else:
            for unit in self._split(session, speech, 0):
                self._batch.add(session, unit)

    def _reconcile(self, session: Session, speech: Speech, flushed: bool) -> None:
        """Take a final that may repeat, revise or overlap earlier ones."""
        firsts = [(place, unit) for place, unit in enumerate(session.recent) if unit.first]
        own = [unit for _, unit in firsts if unit.speech.speaker == speech.speaker]
        guess = own[-1] if own and own[-1].flushed and _finalises(speech, own[-1].speech) else None
        stale = [(place, unit) for place, unit in firsts if unit is guess or overlap.revises(speech, unit.speech)]
        known = speech.id is not None and session.seen_ids.get(speech.id)
        digest = _digest(speech)
        if guess and guess.speech.text == speech.text and speech.act is None and speech.arguments is None:
            settled = replace(guess, speech=speech, flushed=flushed)
            session.recent = [settled if unit is guess else unit for unit in session.recent]
        elif _is_repeat(session, speech, digest) or (not known and any(overlap.repeats(speech, p.speech) for p in own)):
            self._batch.counters["repeats"] += 1
            return
        elif known and not stale:
            self._refuse(session, speech, f"a revision reaches back {REACH} units, and this message is older")
            return
        else:
            self._replace(session, speech, stale, flushed)
        if speech.id is not None and (digest or known):
            session.seen_ids[speech.id] = digest
        if speech.start is not None and digest:
            session.seen_starts[speech.start] = digest

    def _replace(self, session: Session, speech: Speech, stale: list[tuple[int, SpokenUnit]], flushed: bool) -> None:
        later = self._batch.undo(session, stale[0][0]) if stale else []
        earlier = [unit.speech for unit in session.recent if unit.first and unit.speech.speaker == speech.speaker]
        offset = overlap.first_new_character(speech, earlier[-1]) if earlier else 0
        late = stale[0][1].source.late if stale else _is_late(session, speech)
        for unit in self._split(session, speech, offset):
            self._batch.add(session, replace(unit, flushed=flushed, source=replace(unit.source, late=late)))
        keep = True
        for unit in later:
            if unit.first:
                keep = all(unit is not old for _, old in stale)
            if keep:
                self._batch.add(session, unit)

    def _split(self, session: Session, speech: Speech, offset: int) -> list[SpokenUnit]:
        """The units of a final from `offset` on. Whatever describes the message as a whole makes it one unit."""
        if speech.segmented or speech.act or speech.parses or speech.arguments or speech.keywords:
            return [_whole(speech)]
        if not (text := speech.text or "")[offset:].strip():
            return []
        segments = [segment for segment in self._batch.segments(session, speech) if segment.span[1] > offset]
        units, kept = [], replace(speech, words=()) if speech.words else speech
        for segment in segments:
            first, last = segment is segments[0], segment is segments[-1]
            start = speech.start if segment.start is None and first else segment.start
            end = speech.end if segment.end is None and last else segment.end
            span = (max(segment.span[0], offset), segment.span[1])
            units.append(SpokenUnit(kept, text[span[0] : span[1]], Source(span, last, speech.id, start, end), first))
            if first and not last:
                kept = replace(kept, text="", alternatives=())
        return units

    def _refuse(self, session: Session, speech: Speech, cause: str) -> None:
        self._batch.say(Error(session.id, cause, speech.id, generation=session.generation))


def _whole(speech: Speech) -> SpokenUnit:
    text = speech.text or ""
    return SpokenUnit(speech, text, Source((0, len(text)), True, speech.id, speech.start, speech.end))


def _is_settled(session: Session, name: str | int | None) -> bool:
    """Whether the final of this id has come, which makes a partial of it stale."""
    if name is None or any(unit.flushed and unit.speech.id == name for unit in session.recent):
        return False
    return name in session.seen_ids or any(waiting.speech.id == name for waiting in session.finals)


def _same_utterance(a: Speech, b: Speech) -> bool:
    return a.id == b.id if a.id is not None and b.id is not None else a.speaker == b.speaker


def _finalises(speech: Speech, partial: Speech) -> bool:
    return _same_utterance(speech, partial) and overlap.resembles(speech, partial)


def _digest(speech: Speech) -> int:
    """Stands for what a message says. It is 0 for one that gave no unit, which leaves nothing to revise."""
    if not speech.segmented and not (speech.text or "").strip():
        return 0
    return 1 + zlib.crc32(encode((speech.speaker, speech.text, speech.act, speech.concept, speech.arguments)))


def _is_repeat(session: Session, speech: Speech, digest: int) -> bool:
    if speech.id is not None:
        return session.seen_ids.get(speech.id) == digest
    return speech.start is not None and session.seen_starts.get(speech.start) == digest


def _is_late(session: Session, speech: Speech) -> bool:
    if speech.start is None:
        return False
    behind = 0 if session.latest_start is None else session.latest_start - speech.start
    if behind > CLOCK_JUMP:
        session.seen_starts.clear()
    if not 0 < behind <= CLOCK_JUMP:
        session.latest_start = speech.start
    return behind > 0
