"""The results of Azure's batch and fast transcription."""

from msgspec import Struct

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.source import JSON_SUFFIXES, Format, SourceFile
from dialog_module.corpus.transcript import in_time_order, transcript
from dialog_module.recognizers.psi import TICKS_A_SECOND
from dialog_module.recognizers.result import Result, label


class _Choice(Struct):
    display: str = ""
    lexical: str = ""


class _Phrase(Struct, rename="camel"):
    """A batch has ticks and the n best, and a fast transcription milliseconds and a text."""

    speaker: int | str | None = None
    channel: int = 0
    n_best: list[_Choice] = []
    text: str = ""
    offset_in_ticks: float = 0
    duration_in_ticks: float = 0
    offset_milliseconds: float = 0
    duration_milliseconds: float = 0


class _Transcription(Struct, rename="camel"):
    recognized_phrases: list[_Phrase] = []
    phrases: list[_Phrase] = []


def _recognises(source: SourceFile) -> bool:
    return source.has("recognizedPhrases") or source.has("combinedPhrases")


def _dialogue(result: _Transcription) -> Dialogue:
    phrases = result.recognized_phrases or result.phrases
    several = len({phrase.channel for phrase in phrases}) > 1
    pieces = []
    for phrase in phrases:
        start = phrase.offset_in_ticks / TICKS_A_SECOND or phrase.offset_milliseconds / 1000
        length = phrase.duration_in_ticks / TICKS_A_SECOND or phrase.duration_milliseconds / 1000
        text = next((best.display or best.lexical for best in phrase.n_best), phrase.text)
        speaker = label(phrase.speaker, phrase.channel if several else None)
        pieces.append(Result(text, speaker=speaker, start=start, end=round(start + length, 6)))
    return transcript("", in_time_order(pieces), cues=True)


FORMAT = Format("Azure Speech", JSON_SUFFIXES, _recognises, lambda source: source.each(_Transcription, _dialogue))
