"""YouTube's captions as JSON: its own json3, and the list that youtube-transcript-api gives."""

import html
from collections.abc import Iterator

from msgspec import Struct, convert

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.formats.subtitles import Cue, from_cues
from dialog_module.corpus.source import JSON_SUFFIXES, Format, Record, SourceFile, at


class _Run(Struct):
    utf8: str = ""


class _Event(Struct, rename="camel"):
    t_start_ms: float
    d_duration_ms: float = 0
    segs: list[_Run] = []


class _Snippet(Struct):
    text: str
    start: float
    duration: float


def _snippets(record: Record) -> list[_Snippet]:
    if "events" not in record:
        return [convert(record, _Snippet)]
    events = convert(record["events"], list[_Event])
    return [_Snippet("".join(run.utf8 for run in e.segs), e.t_start_ms / 1000, e.d_duration_ms / 1000) for e in events]


def _read(source: SourceFile) -> Iterator[Dialogue]:
    cues = []
    for place, record in source.records():
        with at(place):
            cues += [
                Cue(one.start, round(one.start + one.duration, 6), html.escape(html.unescape(one.text)).splitlines())
                for one in _snippets(record)
            ]
    yield from_cues(source.name, cues)


def _recognises(source: SourceFile) -> bool:
    listed = source.first_records and all(r.keys() == {"text", "start", "duration"} for r in source.first_records)
    return bool(listed) or source.has("events", "tStartMs")


FORMAT = Format("YouTube JSON", (*JSON_SUFFIXES, ".json3"), _recognises, _read)
