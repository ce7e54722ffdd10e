"""Timed words with their speakers: a record for each word, or ElevenLabs' list of `words`."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct, convert

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.source import JSON_SUFFIXES, Format, SourceFile, at
from dialog_module.corpus.transcript import in_time_order, transcript
from dialog_module.protocol.messages import Word
from dialog_module.recognizers.result import label, utterances


class _Word(Struct):
    word: str = ""
    text: str = ""
    type: str = "word"
    start: float | None = None
    end: float | None = None
    speaker: str | int | None = None
    speaker_id: str | None = None


def _read(source: SourceFile) -> Iterator[Dialogue]:
    sides = defaultdict(list)
    for place, record in source.records():
        with at(place):
            words = convert(record.get("words", [record]), list[_Word], strict=False)
        for word in (word for word in words if word.type == "word"):
            speaker = word.speaker_id or label(word.speaker)
            sides[speaker].append(Word((word.word or word.text).strip(), word.start, word.end, speaker=speaker))
    yield transcript(source.name, in_time_order(piece for side in sides.values() for piece in utterances(side)))


def _recognises(source: SourceFile) -> bool:
    timed = any("start" in record for record in source.first_records)  # WhisperX gives numerals no times
    one_each = source.has("word") and timed and not source.has("text")
    return one_each or (source.has("words", "type") and source.has("words", "start"))


FORMAT = Format("a list of timed words", JSON_SUFFIXES, _recognises, _read)
