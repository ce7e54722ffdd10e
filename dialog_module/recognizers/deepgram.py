"""Deepgram's live results. There `is_final` ends a chunk, and the engine joins the chunks up to `speech_final`."""

from msgspec import Struct, convert

from dialog_module.protocol.messages import Chunk, Word
from dialog_module.recognizers.result import Payload, Result, label, n_best, stream_of

_HOUSEKEEPING = ("SpeechStarted", "Metadata", "ConfigureSuccess", "ConfigureFailure", "Warning")


class Token(Struct):
    word: str
    start: float | None = None
    end: float | None = None
    confidence: float | None = None
    punctuated_word: str | None = None
    speaker: int | None = None

    def on(self, channel: int | None) -> Word:
        return Word(
            self.punctuated_word or self.word, self.start, self.end, self.confidence, label(self.speaker, channel)
        )


class Hypothesis(Struct):
    transcript: str = ""
    confidence: float | None = None
    words: list[Token] = []


class Channel(Struct):
    alternatives: list[Hypothesis]

    @property
    def best(self) -> Hypothesis:
        return next(iter(self.alternatives), Hypothesis())


class _Metadata(Struct, frozen=True):
    request_id: str = ""


class _Results(Struct):
    channel: Channel
    channel_index: tuple[int, ...] = ()  # this channel, and how many there are
    start: float | None = None
    duration: float = 0.0
    is_final: bool = True
    speech_final: bool = False
    from_finalize: bool = False
    metadata: _Metadata = _Metadata()


class _UtteranceEnd(Struct):
    channel: tuple[int, ...] = ()
    last_word_end: float | None = None


def matches(payload: Payload) -> bool:
    return payload.get("type") in ("Results", "UtteranceEnd", *_HOUSEKEEPING) or isinstance(
        payload.get("channel"), dict
    )


def results(payload: Payload) -> list[Result]:
    if payload.get("type") in _HOUSEKEEPING:
        return []
    if payload.get("type") == "UtteranceEnd":
        notice = convert(payload, _UtteranceEnd)
        ending = Chunk(stream_of(payload, next(iter(notice.channel), 0)), ends=True)
        return [Result("", end=notice.last_word_end, chunk=ending)]
    heard = convert(payload, _Results)
    number, count = (*heard.channel_index, 0, 0)[:2]
    channel = number if count > 1 else None
    words = tuple(token.on(channel) for token in heard.channel.best.words)
    end = None if heard.start is None else heard.start + heard.duration
    ends = heard.speech_final or heard.from_finalize
    rivals = heard.channel.alternatives
    return [
        Result(
            heard.channel.best.transcript,
            heard.is_final,
            speaker=label(None, channel),
            words=words,
            alternatives=n_best([rival.transcript for rival in rivals], [rival.confidence for rival in rivals]),
            start=words[0].start if words else heard.start,
            end=words[-1].end if words else end,
            chunk=Chunk(stream_of(payload, number), heard.metadata.request_id[:36], heard.start, ends),
        )
    ]
