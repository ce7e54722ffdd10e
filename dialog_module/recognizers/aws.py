"""Amazon Transcribe's streaming events. The partials and the final of one result share its `ResultId`."""

from msgspec import Struct, convert

from dialog_module.protocol.messages import Word
from dialog_module.recognizers.result import Payload, Result, by_voice, n_best, punctuated


class _Item(Struct, rename="pascal"):
    content: str
    type: str = "pronunciation"
    start_time: float | None = None
    end_time: float | None = None
    confidence: float | None = None
    speaker: str | None = None


class _Alternative(Struct, rename="pascal"):
    transcript: str = ""
    items: list[_Item] | None = None


class _Result(Struct, rename="pascal"):
    result_id: str | None = None
    is_partial: bool = False
    alternatives: list[_Alternative] = []
    start_time: float | None = None
    end_time: float | None = None
    channel_id: str | None = None


class _Transcript(Struct, rename="pascal"):
    results: list[_Result] = []


class _Event(Struct, rename="pascal"):
    transcript: _Transcript


def matches(payload: Payload) -> bool:
    return isinstance(payload.get("Transcript"), dict) or "TranscriptEvent" in payload


def _split(result: _Result) -> list[Result]:
    best = result.alternatives[0]
    channel = "" if result.channel_id in (None, "ch_0") else f"{result.channel_id}-"  # each numbers its voices anew
    words = punctuated(
        (
            Word(
                item.content,
                item.start_time,
                item.end_time,
                item.confidence,
                channel + item.speaker if item.speaker else "",
            ),
            item.type == "pronunciation",
        )
        for item in best.items or ()
        if item.type in ("pronunciation", "punctuation")
    )
    texts = [alternative.transcript for alternative in result.alternatives]
    whole = Result(
        best.transcript,
        not result.is_partial,
        result.result_id,
        result.channel_id or "",
        tuple(words),
        n_best(texts, [None] * len(texts)),
        result.start_time,
        result.end_time,
    )
    return by_voice(whole)


def results(payload: Payload) -> list[Result]:
    event = convert(payload.get("TranscriptEvent", payload), _Event)
    return [part for result in event.transcript.results if result.alternatives for part in _split(result)]
