"""Joins the chunks in which a recognizer sends one utterance. What is held is part of the session, and so is recorded.

The chunks so far go on as one growing partial, so no word is held back: if the end never comes, the flush makes them
final. A chunk that `ends`, a long pause or a new connection ends the utterance.
"""

from msgspec.structs import replace

from dialog_module.engine.session import Session, Utterance
from dialog_module.errors import ProtocolError
from dialog_module.protocol import limits
from dialog_module.protocol.messages import Chunk, Speech, Word
from dialog_module.protocol.wire import encode
from dialog_module.recognizers.result import LONG_PAUSE, by_voice
from dialog_module.recognizers.text import joined

MAX_BYTES = 16_000  # of one utterance's chunks, which is about 200 words
MAX_STREAMS = 16  # in one session


def check(session: Session | None, speech: Speech) -> None:
    """Refuses a chunk before anything has changed. `session` is None if the chunk would open it."""
    if _characters(speech if speech.id is None else _appended(session, speech)) > limits.TEXT_CHARACTERS:
        raise ProtocolError(f"the chunk makes a text longer than the limit of {limits.TEXT_CHARACTERS} characters")


def join(session: Session, speech: Speech, chunk: Chunk) -> list[Speech]:
    """The partials and finals that a chunk makes, which has passed `check`."""
    if speech.id is not None:
        return [_appended(session, speech)]
    held = session.utterances.get(chunk.stream)
    if not speech.text and chunk.start is None:
        return _end(held) if held and chunk.ends and not _is_about_earlier_speech(speech, held) else []
    if held is None or held.connection != chunk.connection:
        before = [*_end(held), Speech(session.id, speech.speaker, "", restart=True)] if held else []
        held = session.utterances[chunk.stream] = Utterance(chunk.connection)
        if len(session.utterances) > MAX_STREAMS:
            del session.utterances[next(iter(session.utterances))]
        return before + _hear(held, speech, chunk)
    return _hear(held, speech, chunk)


def _appended(session: Session | None, speech: Speech) -> Speech:
    """A chunk with an id goes on from the partial of that id."""
    partials = session.partials if session else ()
    so_far = next((waiting.speech.text or "" for waiting in partials if waiting.speech.id == speech.id), "")
    return replace(speech, text=(so_far + (speech.text or "")).lstrip(), chunk=None)


def _characters(speech: Speech) -> int:
    return max(len(speech.text or ""), sum(len(word.text) + 1 for word in speech.words))


def _is_about_earlier_speech(notice: Speech, held: Utterance) -> bool:
    return notice.end is not None and any(notice.end <= (last.start or 0.0) for last in held.chunks[-1:])


def _end(held: Utterance) -> list[Speech]:
    ended, held.ended = held.ended, True
    return [] if ended else _whole(held.chunks, held.id, final=True)


def _hear(held: Utterance, speech: Speech, chunk: Chunk) -> list[Speech]:
    name, before, earlier, ends = held.id, held.chunks, [], chunk.ends
    fits = _characters(speech) + MAX_BYTES <= limits.TEXT_CHARACTERS
    if fits and speech.final and speech.text and before and _replaces(speech, before[-1]):
        ends = ends or (held.ended and speech.text == before[-1].text)
        before = [old for old in before if not _replaces(speech, old)]
    elif held.ended or not fits or not _continues(before[-1], speech):
        name, before, earlier = f"{chunk.connection[:60]}:{chunk.stream[:120]}:{chunk.start}", [], _end(held)
    name = None if chunk.start is None else name
    chunks = [*before, speech] if speech.text else before
    if not chunks:  # an empty final withdraws the interim result before it
        return earlier + (_whole([speech], name, final=True) if speech.final else [])
    if speech.final:
        too_long = len(encode(chunks)) > MAX_BYTES
        ends = ends or too_long
        held.id, held.chunks, held.ended = name, [] if too_long else chunks, ends
    return earlier + _whole(chunks, name, final=speech.final and ends)


def _middle(word: Word | Speech) -> float:
    return ((word.start or 0.0) + (word.end or 0.0)) / 2


def _replaces(new: Speech, old: Speech) -> bool:
    """Whether a chunk holds the audio of all the old one's words: it is that one sent again, or revised."""
    if new.start is None or new.end is None or old.start is None:
        return False
    first, last = (old.words[0], old.words[-1]) if old.words else (old, old)
    return new.start == old.start or (new.start < _middle(first) and _middle(last) < new.end)


def _continues(last: Speech, speech: Speech) -> bool:
    silent_to = speech.start if speech.text else speech.end
    if last.start is None or last.end is None or silent_to is None:
        return True
    return last.start <= silent_to <= last.end + LONG_PAUSE


def _whole(chunks: list[Speech], name: str | None, final: bool) -> list[Speech]:
    words: list[Word] = []
    texts = []
    for chunk in chunks:
        heard_until = words[-1].end if words else None
        new = [word for word in chunk.words if heard_until is None or _middle(word) >= heard_until]
        texts += [word.text for word in new] if len(new) < len(chunk.words) else [chunk.text or ""]
        words += new
    first, text = chunks[0], joined(texts)
    rivals = first.alternatives if len(chunks) == 1 else ()
    return by_voice(
        Speech(
            first.session, first.speaker, text, final, name, False, rivals, tuple(words), first.start, chunks[-1].end
        )
    )
