"""Whisper's output: openai-whisper, faster-whisper, WhisperX, whisper.cpp and the transformers pipeline.

Each segment is a final result. Segment ids start again with every call, so they are not passed on.
"""

from msgspec import Struct, convert, field
from msgspec.structs import replace

from dialog_module.protocol.messages import Word
from dialog_module.recognizers.result import Payload, Result, label, punctuated, utterances
from dialog_module.recognizers.text import ends_sentence, is_unspaced, spoken

LATEST_FIRST_START = 1.0  # seconds into a piece of audio; Whisper's `max_initial_timestamp`
LONGEST_UNSPACED_WORD = 5


class _Word(Struct):
    """Each program has its own names for the text and its probability."""

    word: str = ""
    text: str = ""
    start: float | None = None
    end: float | None = None
    probability: float | None = None
    confidence: float | None = None
    score: float | None = None


class _Offsets(Struct):
    start: float = field(name="from")
    end: float = field(name="to")


class Segment(Struct):
    text: str
    start: float | None = None
    end: float | None = None
    words: list[_Word] | None = None
    speaker: str | int | None = None
    offsets: _Offsets | None = None  # whisper.cpp, in milliseconds
    timestamp: tuple[float | None, float | None] | None = None  # transformers

    @property
    def times(self) -> tuple[float | None, float | None]:
        if self.offsets:
            return self.offsets.start / 1000, self.offsets.end / 1000
        return self.timestamp or (self.start, self.end)

    def result(self) -> Result:
        words = tuple(
            Word((w.word or w.text).strip(), w.start, w.end, w.probability or w.confidence or w.score)
            for w in self.words or ()
        )
        start, end = self.times
        return Result(spoken(self.text), speaker=label(self.speaker), words=words, start=start, end=end)


class _Output(Struct):
    segments: list[Segment] | None = None
    transcription: list[Segment] | None = None
    chunks: list[Segment] | None = None


def matches(payload: Payload) -> bool:
    words = payload.get("words")
    return (
        any(isinstance(payload.get(key), list) for key in _Output.__struct_fields__)
        or not payload.keys().isdisjoint(("avg_logprob", "no_speech_prob", "offsets"))
        or (isinstance(words, list) and any(isinstance(word, dict) and "word" in word for word in words[:1]))
    )


def _are_words(chunks: list[Segment]) -> bool:
    """With `return_timestamps="word"` or `--max-len 1`, each chunk is a word or a part of one."""
    if any(chunk.text.startswith(" ") and not is_unspaced(chunk.text[1:]) for chunk in chunks):
        return all(len(chunk.text.split()) < 2 for chunk in chunks)
    short = all(len(chunk.text) <= LONGEST_UNSPACED_WORD for chunk in chunks)
    return short and not all(ends_sentence(chunk.text) for chunk in chunks)


def _words(chunks: list[Segment]) -> list[Word]:
    spaced = any(chunk.text.startswith(" ") for chunk in chunks)
    tokens = (
        (
            Word(c.text.strip(), *c.times, speaker=label(c.speaker)),
            not spaced or c.text[0] == " " or is_unspaced(c.text),
        )
        for c in chunks
        if c.text
    )
    return [replace(word, text=spoken(word.text)) for word in punctuated(tokens)]


def segments(payload: Payload) -> list[Result]:
    """From a whole transcription, or from one segment."""
    output = convert(payload, _Output)
    if (chunks := output.transcription or output.chunks) and _are_words(chunks):
        return utterances(_words(chunks))
    lists = [listed for listed in (output.segments, output.transcription, output.chunks) if listed is not None]
    return [segment.result() for segment in (lists[0] if lists else [convert(payload, Segment)])]


def results(payload: Payload) -> list[Result]:
    """Times that begin near 0 are those of a new piece of audio."""
    found = segments(payload)
    said = [result for result in found if result.text]
    if said and found[0].start is not None and found[0].start <= LATEST_FIRST_START:
        said[0] = replace(said[0], restart=True)
    return said
