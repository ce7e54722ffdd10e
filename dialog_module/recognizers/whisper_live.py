"""WhisperLive's server. Each message repeats the latest completed segments, and ends with the one under way.

A completed segment is named by its start, so the engine knows it when it comes again.
"""

from msgspec import Struct, convert
from msgspec.structs import replace

from dialog_module.recognizers.result import END_OF_PARTIAL, Payload, Result, stream_of
from dialog_module.recognizers.whisper import Segment


class _Segment(Segment):
    completed: bool | None = None  # early versions do not say


class _Message(Struct):
    uid: str
    segments: list[_Segment] = []


def matches(payload: Payload) -> bool:
    notice = payload.get("message") in ("SERVER_READY", "DISCONNECT") or payload.get("status") in (
        "WAIT",
        "WARNING",
        "ERROR",
    )
    return "uid" in payload and (
        notice or not payload.keys().isdisjoint(("segments", "translated_segments", "language_prob"))
    )


def results(payload: Payload) -> list[Result]:
    message = convert(payload, _Message, strict=False)  # its times are strings
    finals, partials = [], []
    for segment in message.segments:
        heard = segment.result()
        if segment is not message.segments[-1] if segment.completed is None else segment.completed:
            finals.append(replace(heard, id=stream_of(payload, f"{message.uid[:36]}:{heard.start}")))
        elif heard.text:
            partials.append(replace(heard, final=False, speaker=""))
    labelled = any(final.speaker for final in finals) and not payload.get("speaker")
    return [END_OF_PARTIAL] * labelled + finals + partials
