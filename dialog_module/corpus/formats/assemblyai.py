"""AssemblyAI's finished transcript, or its sentences or paragraphs."""

from msgspec import Struct

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.source import JSON_SUFFIXES, Format, SourceFile, shown
from dialog_module.corpus.transcript import in_time_order, transcript
from dialog_module.recognizers.assemblyai import Token
from dialog_module.recognizers.result import Result, label, utterances


class _Utterance(Token):
    words: tuple[Token, ...] = ()


class _Transcript(Struct):
    status: str = "completed"
    error: str | None = None
    text: str | None = None
    words: list[Token] | None = None
    utterances: list[_Utterance] | None = None
    sentences: list[_Utterance] | None = None
    paragraphs: list[_Utterance] | None = None


def _recognises(source: SourceFile) -> bool:
    finished = (
        source.has("status")
        and not source.has("speaker")
        and any(map(source.has, ("words", "utterances", "audio_url", "error")))
    )
    return finished or any(source.has(key, "words", "text") for key in ("utterances", "sentences", "paragraphs"))


def _dialogue(result: _Transcript) -> Dialogue:
    if result.status != "completed":
        raise ValueError(f"AssemblyAI has not finished this transcript: {shown(result.error or result.status)}")
    pieces = [
        Result(
            one.text,
            speaker=label(one.speaker),
            words=tuple(token.word() for token in one.words),
            start=one.start / 1000,
            end=one.end / 1000,
        )
        for one in result.utterances or result.sentences or result.paragraphs or ()
    ]
    pieces = pieces or utterances(token.word() for token in result.words or ())
    return transcript("", in_time_order(pieces) or [Result(result.text or "")], cues=True)


FORMAT = Format("AssemblyAI", JSON_SUFFIXES, _recognises, lambda source: source.each(_Transcript, _dialogue))
