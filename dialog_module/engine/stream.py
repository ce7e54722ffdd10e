"""Turns one session's finals and partials, as recognizers really send them, into units that each count once.

Nothing here analyses: it puts the work on the batch, in the order in which the answers are to come.

A journal replays under the `rules` that it was recorded with. In version 1 a final was never put before units that
were already answered, equal audio times alone made a revision, and what waits was not limited in bytes.
"""

import zlib
from collections.abc import Iterator

from msgspec.structs import replace

from dialog_module.engine import chunks
from dialog_module.engine.batch import Batch
from dialog_module.engine.session import FOLLOWING, REACH, Session, SpokenUnit, Waiting
from dialog_module.engine.settings import Settings
from dialog_module.errors import ProtocolError
from dialog_module.protocol import limits
from dialog_module.protocol.events import Error, Source
from dialog_module.protocol.messages import Correct, Keyword, Speech
from dialog_module.protocol.wire import encode
from dialog_module.units import overlap

RULES = 2
MAX_WAITING = 32  # of a session's partials, and of its finals
MAX_WAITING_BYTES = 1 << 18
CROSSING = 0.3  # seconds within which finals may overtake each other on their way here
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
    def __init__(self, batch: Batch, settings: Settings, now: float, rules: int) -> None:
        self._batch = batch
        self._settings = settings
        self._now = now
        self._first_rules = rules == 1

    def hear(self, session: Session, speech: Speech) -> None:
        if speech.chunk:
            for joined in chunks.join(session, speech, speech.chunk):
                self.hear(session, joined)
            return
        if speech.restart:
            self._hear_restart(session, speech)
        if not speech.final:
            self._hear_partial(session, speech)
            return
        if partials := session.partials:
            session.partials = tuple(w for w in partials if not _same_utterance(w.speech, speech))
            if len(session.partials) < len(partials) and not _digest(speech) and not self._first_rules:
                self._batch.add_partial(session, _whole(speech))  # no unit will take its place, so it is withdrawn
        if speech.start is not None and not speech.segmented and self._settings.reorder and not speech.verbatim:
            self._hold(session, speech, speech.start)
            return
        if session.finals:
            self._release(session, len(session.finals))
        self._take(session, speech)

    def release(self, session: Session, until: float) -> None:
        """Take the finals and partials that have waited long enough."""
        due = [place for place, waiting in enumerate(session.finals, 1) if waiting.until <= until]
        self._release(session, max(due, default=0))
        self._flush(session, [waiting for waiting in session.partials if waiting.until <= until])

    def correct(self, session: Session, correction: Correct) -> None:
        self._release(session, len(session.finals))
        if not session.recent:
            raise ProtocolError("the session has no unit to correct")
        if correction.act not in self._batch.models[session.model_hash].labels.act_index:
            raise ProtocolError(f"the model {session.model_name!r} has no act {correction.act!r}")
        [unit] = self._batch.undo(session, len(session.recent) - 1)
        speech = replace(unit.speech, act=correction.act, concept=correction.concept, parses=())
        self._batch.add(session, replace(unit, speech=speech, heard_at=None))

    def _hear_restart(self, session: Session, speech: Speech) -> None:
        self._release(session, len(session.finals))
        if not speech.text:  # the connection is gone, and no final will come for its partial
            lost = [waiting for waiting in session.partials if waiting.speech.speaker == speech.speaker]
            self._flush(session, lost)
        if not any(overlap.extends(speech, unit.speech) for unit in _own(session, speech)):
            _restart_clock(session, None)

    def _flush(self, session: Session, partials: list[Waiting]) -> None:
        session.partials = tuple(waiting for waiting in session.partials if waiting not in partials)
        for waiting in partials:
            self._take(session, replace(waiting.speech, final=True), flushed=True)

    def _waiting(self, speech: Speech, until: float) -> Waiting:
        return Waiting(speech, until, 0 if self._first_rules else len(encode(speech)))

    def _hear_partial(self, session: Session, speech: Speech) -> None:
        self._batch.add_partial(session, _whole(speech))
        same = [waiting for waiting in session.partials if _same_utterance(waiting.speech, speech)]
        if _is_settled(session, speech.id) or not speech.text or (same and same[0].speech.text == speech.text):
            return
        others = [waiting for waiting in session.partials if waiting not in same]
        session.partials = (*others, self._waiting(speech, self._now + self._settings.flush))
        while _are_too_many(session.partials):
            self.release(session, session.partials[0].until)

    def _hold(self, session: Session, speech: Speech, start: float) -> None:
        """Let a final wait for earlier audio. A revision of one that waits takes its place."""
        if session.finals and (session.finals[-1].speech.start or 0) - start > CLOCK_JUMP:
            self._release(session, len(session.finals))
        revised = [waiting for waiting in session.finals if self._revises(speech, waiting.speech)]
        until = min((waiting.until for waiting in revised), default=self._now + self._settings.reorder)
        finals = [*(waiting for waiting in session.finals if waiting not in revised), self._waiting(speech, until)]
        session.finals = tuple(sorted(finals, key=lambda waiting: waiting.speech.start or 0))
        while _are_too_many(session.finals):
            self._release(session, 1)

    def _release(self, session: Session, count: int) -> None:
        released, session.finals = session.finals[:count], session.finals[count:]
        for waiting in released:
            self._take(session, waiting.speech)

    def _take(self, session: Session, speech: Speech, flushed: bool = False) -> None:
        if session.context.unit >= self._settings.max_units:
            self._refuse(session, speech, f"the session has reached its limit of {self._settings.max_units} units")
        elif (
            session.revisable or flushed or speech.id is not None or speech.start is not None
        ) and not speech.verbatim:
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
        stale = [
            (place, unit)
            for place, unit in firsts
            if unit is guess or self._revises(speech, unit.speech, unit.clock == session.clock)
        ]
        known = speech.id is not None and session.seen_ids.get(speech.id)
        digest = _digest(speech)
        if guess and guess.speech.text == speech.text and speech.act is None and speech.arguments is None:
            settled = replace(guess, speech=speech, flushed=flushed)
            session.recent = [settled if unit is guess else unit for unit in session.recent]
        elif _is_repeat(session, speech, digest) or (
            not known and any(overlap.repeats(speech, unit.speech) for unit in _own(session, speech))
        ):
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

    def _revises(self, new: Speech, old: Speech, same_clock: bool = True) -> bool:
        same_id = new.id is not None and new.id == old.id
        return same_id or (same_clock and overlap.revises(new, old, by_times_alone=self._first_rules))

    def _replace(self, session: Session, speech: Speech, stale: list[tuple[int, SpokenUnit]], flushed: bool) -> None:
        """Put a final in the place of the `stale` messages, or in that of its audio, and read the later ones again."""
        restarted = not stale and self._has_restarted(session, speech)
        late = stale[0][1].source.late if stale else _is_late(session, speech)
        if restarted:
            _restart_clock(session, speech.start)
        waits = self._settings.reorder or self._first_rules
        movable = speech.start is not None and not (waits or flushed or speech.segmented)
        first_stale = stale[0][0] if stale else len(session.recent)
        place = self._place(session, speech.start or 0.0, stale) if movable else first_stale
        if not stale and place < len(session.recent):
            late = _follows_later_audio(session, place, speech.start or 0.0)
        first = min(place, first_stale)
        undone = self._batch.undo(session, first) if first < len(session.recent) else []
        for unit in _without(undone[: place - first], stale):
            self._batch.add(session, unit)
        heard_at = self._now if movable else None
        marks = SpokenUnit(speech, "", Source((0, 0), True, late=late), True, flushed, session.clock, heard_at)
        self._add(session, marks, _first_new_character(session, speech))
        self._add_again(session, _without(undone[place - first :], stale), speech.speaker)

    def _add(self, session: Session, marks: SpokenUnit, offset: int) -> None:
        """Add the units of a message from `offset` on, marked as that one is."""
        for unit in self._split(session, marks.speech, offset):
            source = replace(unit.source, late=True) if marks.source.late else unit.source
            self._batch.add(
                session,
                replace(unit, source=source, flushed=marks.flushed, clock=marks.clock, heard_at=marks.heard_at),
            )

    def _add_again(self, session: Session, units: Iterator[SpokenUnit], speaker: str) -> None:
        """This speaker's messages may now share other words with the one before them, and are then split anew."""
        anew = False
        for unit in units:
            if unit.first:
                own = unit.heard_at is not None and unit.speech.speaker == speaker
                offset = _first_new_character(session, unit.speech) if own else unit.source.span[0]
                low, high = sorted((offset, unit.source.span[0]))
                if anew := bool((unit.speech.text or "")[low:high].strip()):
                    self._add(session, unit, offset)
            if not anew:
                self._batch.add(session, unit)

    def _has_restarted(self, session: Session, speech: Speech) -> bool:
        """A recognizer gives one speaker's finals in order, so audio that goes back behind them is on a new clock."""
        if self._first_rules or speech.start is None or session.latest_start is None:
            return False
        return session.latest_start - speech.start > CLOCK_JUMP or any(
            overlap.collides(speech, unit.speech)
            or (not speech.segmented and (unit.speech.start or 0.0) > speech.start and not self._is_new(unit))
            for unit in _own(session, speech)
        )

    def _is_new(self, unit: SpokenUnit) -> bool:
        return unit.heard_at is not None and self._now - unit.heard_at < CROSSING

    def _place(self, session: Session, start: float, stale: list[tuple[int, SpokenUnit]]) -> int:
        """Where audio belongs among the recent units. Once a clock has restarted, speakers' clocks may differ."""
        place = settled = len(session.recent)
        for unit in reversed(session.recent):
            if unit.heard_at is None or unit.clock != session.clock or (session.clock and not self._is_new(unit)):
                break
            settled -= 1
            if unit.first and (unit.speech.start or 0.0) > start:
                place = settled
        return stale[0][0] if stale and stale[0][0] < settled else place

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
            source, following = Source(span, last, speech.id, start, end), text[span[1] : span[1] + FOLLOWING]
            units.append(SpokenUnit(kept, text[span[0] : span[1]], source, first, following=following))
            if first and not last:
                kept = replace(kept, text="", alternatives=())
        return units

    def _refuse(self, session: Session, speech: Speech, cause: str) -> None:
        self._batch.say(Error(session.id, cause, speech.id, generation=session.generation))


def _are_too_many(waiting: tuple[Waiting, ...]) -> bool:
    return len(waiting) > MAX_WAITING or sum(one.size for one in waiting) > MAX_WAITING_BYTES


def _own(session: Session, speech: Speech) -> list[SpokenUnit]:
    """The first units of the speaker's recent messages whose audio times can be compared with this one's."""
    return [u for u in session.recent if u.first and u.speech.speaker == speech.speaker and u.clock == session.clock]


def _first_new_character(session: Session, speech: Speech) -> int:
    earlier = _own(session, speech)
    return overlap.first_new_character(speech, earlier[-1].speech) if earlier else 0


def _without(units: list[SpokenUnit], stale: list[tuple[int, SpokenUnit]]) -> Iterator[SpokenUnit]:
    keep = True
    for unit in units:
        if unit.first:
            keep = all(unit is not old for _, old in stale)
        if keep:
            yield unit


def _follows_later_audio(session: Session, place: int, start: float) -> bool:
    """What lies out of reach is taken to be later."""
    starts = [u.speech.start for u in session.recent[:place] if u.speech.start is not None and u.clock == session.clock]
    return max(starts) > start if starts else place == 0 and session.context.unit > len(session.recent)


def _restart_clock(session: Session, start: float | None) -> None:
    if session.latest_start is not None:
        session.clock += 1
        session.seen_starts.clear()
        session.latest_start = start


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
