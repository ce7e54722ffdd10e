"""The results of Google Cloud Speech-to-Text, versions 1 and 2, from its REST interface or a client library."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, convert

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.source import JSON_SUFFIXES, Format, SourceFile, at
from dialog_module.corpus.transcript import in_time_order, transcript
from dialog_module.protocol.messages import Word
from dialog_module.recognizers.result import Result, label, utterances

_Duration = str | dict[str, float] | None  # "1.5s", or seconds and nanos


class _Word(Struct):
    word: str = ""
    start_time: _Duration = None
    end_time: _Duration = None
    speaker_tag: int = 0
    speaker_label: str = ""


class _Alternative(Struct):
    transcript: str = ""
    words: list[_Word] = []


class _Result(Struct):
    alternatives: list[_Alternative] = []
    channel_tag: int = 0
    result_end_time: _Duration = None
    stability: float = 0  # only of a stream's interim results


def _in_one_spelling(value: Any) -> Any:
    """Names come in camel case or with underscores, and version 2 says `offset` for `time`."""
    if isinstance(value, dict):
        names = (re.sub(r"(?=[A-Z])", "_", name).lower().replace("offset", "time") for name in value)
        return dict(zip(names, map(_in_one_spelling, value.values()), strict=True))
    return list(map(_in_one_spelling, value)) if isinstance(value, list) else value


def _seconds(duration: _Duration) -> float | None:
    if isinstance(duration, dict):
        return duration.get("seconds", 0) + duration.get("nanos", 0) / 1e9
    return None if duration is None else float(duration.removesuffix("s"))


def _word(word: _Word, channel: int | None) -> Word:
    start, end = _seconds(word.start_time), _seconds(word.end_time)
    speaker = label(word.speaker_label or word.speaker_tag or None, channel)
    return Word(word.word, start if start or end is None else 0.0, end, speaker=speaker)  # a time of 0 is left out


def _without_repeats(results: list[_Result]) -> list[_Result]:
    """With diarization, version 1 ends with a result that has all the words again, now with their speakers."""
    kept: list[_Result] = []
    for result in results:
        words = result.alternatives[0].words
        if words and (words[0].speaker_tag or words[0].speaker_label):
            own = [earlier for earlier in kept if result.channel_tag in (0, earlier.channel_tag)]
            first = own[0].alternatives[0] if own else _Alternative()
            again = [(word.word, word.end_time) for word in first.words[:1]] == [(words[0].word, words[0].end_time)]
            if (again and len(words) >= len(first.words)) or not result.alternatives[0].transcript:
                kept = [earlier for earlier in kept if result.channel_tag not in (0, earlier.channel_tag)]
        kept.append(result)
    return kept


def _pieces(results: list[_Result]) -> Iterator[Result]:
    several = len({result.channel_tag for result in results} - {0}) > 1
    for result in results:
        channel, best = result.channel_tag if several else None, result.alternatives[0]
        words = tuple(_word(word, channel) for word in best.words)
        if any(word.speaker_label or word.speaker_tag for word in best.words):
            yield from utterances(words)
        else:
            start, end = (words[0].start, words[-1].end) if words else (None, _seconds(result.result_end_time))
            yield Result(best.transcript, speaker=label(None, channel), words=words, start=start, end=end)


def _read(source: SourceFile) -> Iterator[Dialogue]:
    results = []
    for place, record in source.records():
        with at(place):
            listed = convert(_in_one_spelling(record.get("response", record)), dict[str, Any]).get("results", [])
            results += [r for r in convert(listed, list[_Result], strict=False) if r.alternatives and not r.stability]
    with at("a time"):
        pieces = in_time_order(_pieces(_without_repeats(results)))
    if all(piece.start is None and piece.end is not None for piece in pieces):
        pieces.sort(key=lambda piece: piece.end or 0.0)
    yield transcript(source.name, pieces, cues=True)


def _recognises(source: SourceFile) -> bool:
    return source.has("results", "alternatives") or source.has("response", "results")


FORMAT = Format("Google Speech-to-Text", JSON_SUFFIXES, _recognises, _read)
