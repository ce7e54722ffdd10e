"""The JSON and the tables of Whisper and its relatives. Their text and subtitles are read as any others."""

import re
from collections.abc import Iterator
from statistics import median

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.fields import seconds
from dialog_module.corpus.formats import tables
from dialog_module.corpus.source import JSON_SUFFIXES, Format, Record, SourceFile, at
from dialog_module.corpus.transcript import transcript
from dialog_module.errors import InputError
from dialog_module.recognizers import whisper
from dialog_module.recognizers.result import Result, label

SHORTEST = 0.1  # seconds that a typical segment lasts, if its times are taken as milliseconds


def _is_output(record: Record) -> bool:
    bare = record.keys() in ({"start", "end", "text"}, {"text", "usage"})
    return bare or (record.keys().isdisjoint(("act", "dialogue")) and whisper.matches(record))


def _is_json(source: SourceFile) -> bool:
    records = source.first_records
    only_text = source.suffix == ".json" and source.head.startswith("{") and [*map(list, records)] == [["text"]]
    return only_text or (bool(records) and all(map(_is_output, records)))


def _read_json(source: SourceFile) -> Iterator[Dialogue]:
    pieces = []
    for place, record in source.records():
        with at(place):
            # insanely-fast-whisper repeats its chunks under `speakers`, with their speakers.
            diarized = record.get("chunks") and record.get("speakers")
            pieces += whisper.segments({"chunks": diarized} if diarized else record)
    yield transcript(source.name, pieces, cues=True)


def _read_cpp(source: SourceFile) -> Iterator[Dialogue]:
    """It writes each token's bytes as they are, even half a character. The tokens are not needed."""
    for dialogue in _read_json(SourceFile(source.path, source.name, source.options, source.text(errors="replace"))):
        if any("\ufffd" in unit.text for unit in dialogue.units):
            raise InputError("whisper.cpp's text is cut inside a character, or not UTF-8; run it with --split-on-word")
        yield dialogue


def _segments(source: SourceFile, layout: tables.Layout) -> Iterator[Result]:
    for number, row in tables.rows(source, layout):
        with at(f"line {number}"):
            start, end = (
                None if row[edge] in tables.NO_VALUE else seconds(row[edge]) / 1000 for edge in ("start", "end")
            )
        yield Result(row["text"], speaker=label(row.get("speaker")), start=start, end=end)


def _is_table(source: SourceFile) -> bool:
    """Only a start, an end, a text and perhaps a speaker, with times that can only be milliseconds."""
    layout = tables.find_layout(source)
    if layout.columns.keys() - {"speaker"} != {"start", "end", "text"}:
        return False
    lengths = [s.end - s.start for s in _segments(source, layout) if s.start is not None and s.end is not None]
    by_whisper = (
        layout.separator == "\t"
        and layout.names == ["start", "end", "text"]
        and re.search(r"\n\d+\t\d+\t", source.head)
    )
    return bool(by_whisper) or median(lengths or [0]) >= SHORTEST


def _read_table(source: SourceFile) -> Iterator[Dialogue]:
    yield transcript(source.name, _segments(source, tables.find_layout(source)), cues=True)


JSON = Format("Whisper JSON", JSON_SUFFIXES, _is_json, _read_json)
CPP = Format(
    "whisper.cpp JSON",
    JSON_SUFFIXES,
    lambda source: source.is_json and re.search(r'"transcription"\s*+:\s*+\[', source.head),
    _read_cpp,
)
TABLE = Format("Whisper table", (".csv", ".tsv"), _is_table, _read_table)
