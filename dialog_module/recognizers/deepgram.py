"""Deepgram's live results. There `is_final` ends a chunk, and an utterance is the chunks up to `speech_final`.

Until then the chunks so far go out as one growing partial, so no word is held back: if the end never comes,
the engine's flush makes them final. `UtteranceEnd` or a long pause also ends an utterance.
"""

from collections import OrderedDict
from collections.abc import Sequence

from msgspec import Struct, convert

from dialog_module.protocol.messages import Name, Seconds, Text, Weight, Word
from dialog_module.protocol.wire import encode
from dialog_module.recognizers.result import Payload, Result, by_voice, n_best

PAUSE = 2.0  # seconds after the last word
MAX_BYTES = 16_000  # of one utterance's chunks, which is about 150 words
MAX_STREAMS = 10_000
_TYPES = ("Results", "UtteranceEnd", "SpeechStarted", "Metadata")


class _Word(Struct):
    word: Text
    start: Seconds
    end: Seconds
    confidence: Weight | None = None
    punctuated_word: Text | None = None
    speaker: int | None = None


class _Alternative(Struct):
    transcript: Text = ""
    confidence: Weight | None = None
    words: list[_Word] = []


class _Channel(Struct):
    alternatives: list[_Alternative]


class _Metadata(Struct, frozen=True):
    request_id: Name = ""


class _Chunk(Struct):
    channel: _Channel
    channel_index: tuple[int, ...] = ()  # this channel, and how many there are
    start: Seconds | None = None
    duration: Seconds = 0.0
    is_final: bool = True
    speech_final: bool = False
    from_finalize: bool = False
    metadata: _Metadata = _Metadata()

    @property
    def best(self) -> _Alternative:
        return next(iter(self.channel.alternatives), _Alternative())


class _Stream(Struct, frozen=True):
    session: str
    speaker: str
    channel: int


class _Utterance(Struct):
    chunks: list[_Chunk]
    ended: bool


def matches(payload: Payload) -> bool:
    return payload.get("type") in _TYPES or isinstance(payload.get("channel"), dict)


def _joined(stream: _Stream, chunks: Sequence[_Chunk], final: bool) -> list[Result]:
    words: list[_Word] = []
    texts = []
    for chunk in chunks:
        heard_until = words[-1].end if words else float("-inf")
        new = [word for word in chunk.best.words if (word.start + word.end) / 2 >= heard_until]
        overlapped = len(new) < len(chunk.best.words)
        texts += [word.punctuated_word or word.word for word in new] if overlapped else [chunk.best.transcript]
        words += new
    first, last = chunks[0], chunks[-1]
    several_channels = first.channel_index[1:] > (1,)
    name = f"{first.metadata.request_id[:36]}:{stream.speaker[:100]}:{stream.channel}:{first.start}"
    rivals = first.channel.alternatives if len(chunks) == 1 else []
    whole = Result(
        " ".join(filter(None, texts)),
        final,
        None if first.start is None else name,
        f"ch_{stream.channel}" if several_channels else "",
        tuple(Word(word.punctuated_word or word.word, word.start, word.end, word.confidence) for word in words),
        n_best([rival.transcript for rival in rivals], [rival.confidence for rival in rivals]),
        words[0].start if words else first.start,
        words[-1].end if words else None if last.start is None else last.start + last.duration,
    )
    return by_voice(whole, ["" if word.speaker is None else str(word.speaker) for word in words])


def _continues(last: _Chunk, chunk: _Chunk) -> bool:
    if last.start is None or chunk.start is None:
        return True
    silent_from = last.best.words[-1].end if last.best.words else last.start + last.duration
    silent_to = chunk.start + (0.0 if chunk.best.transcript else chunk.duration)
    return chunk.start >= last.start and silent_to - silent_from <= PAUSE


class Joiner:
    """Keeps each stream's latest utterance. Past MAX_STREAMS the stream that was heard longest ago is forgotten."""

    def __init__(self) -> None:
        self._latest: OrderedDict[_Stream, _Utterance] = OrderedDict()

    def results(self, payload: Payload, session: str, speaker: str) -> list[Result]:
        kind = payload.get("type", "Results")
        if kind == "UtteranceEnd":
            index = convert(payload.get("channel", ()), tuple[int, ...])
            return self._end(_Stream(session, speaker, index[0] if index else 0))
        if kind != "Results" and kind in _TYPES:
            return []
        chunk = convert(payload, _Chunk)
        return self._hear(chunk, _Stream(session, speaker, chunk.channel_index[0] if chunk.channel_index else 0))

    def _end(self, stream: _Stream) -> list[Result]:
        utterance = self._latest.get(stream)
        if utterance is None or utterance.ended:
            return []
        utterance.ended = True
        return _joined(stream, utterance.chunks, final=True)

    def _hear(self, chunk: _Chunk, stream: _Stream) -> list[Result]:
        before: list[_Chunk] = []
        ended = []
        ends = chunk.speech_final or chunk.from_finalize
        if (held := self._latest.get(stream)) and (last := held.chunks[-1]).metadata == chunk.metadata:
            if chunk.is_final and chunk.start is not None and chunk.start == last.start and chunk.best.transcript:
                before, ends = held.chunks[:-1], ends or (held.ended and chunk == last)  # sent again, or revised
            elif not held.ended and _continues(last, chunk):
                before = held.chunks
            else:
                ended = self._end(stream)
        chunks = [*before, chunk] if chunk.best.transcript else before
        if not chunks:
            return ended + (
                _joined(stream, [chunk], final=True) if chunk.is_final else []
            )  # withdraws an interim result
        if chunk.is_final:
            self._latest.pop(stream, None)
            if len(encode(chunks)) > MAX_BYTES:
                ends = True
            else:
                self._latest[stream] = _Utterance(chunks, ends)
            if len(self._latest) > MAX_STREAMS:
                self._latest.popitem(last=False)
        return ended + _joined(stream, chunks, final=chunk.is_final and ends)
