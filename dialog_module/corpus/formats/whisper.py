"""The JSON and the tables of Whisper and its relatives. Their text and subtitles are read as any others."""

import re
from collections.abc import Iterator

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.formats import tables
from dialog_module.corpus.source import JSON_SUFFIXES, Format, Record, Source, at
from dialog_module.corpus.transcript import transcript
from dialog_module.errors import InputError
from dialog_module.recognizers import whisper
from dialog_module.recognizers.result import Result, label

SHORTEST_IN_MILLISECONDS = 100  # a table's times are seconds unless some utterance lasts this long


def _is_output(record: Record) -> bool:
    bare = record.keys() in ({"start", "end", "text"}, {"text", "usage"})
    return bare or (record.keys().isdisjoint(("act", "dialogue")) and whisper.matches(record))


def _read_json(source: Source) -> Iterator[Dialogue]:
    pieces = []
    for place, record in source.records():
        with at(place):
            # insanely-fast-whisper repeats its chunks under `speakers`, with their speakers.
            diarized = record.get("chunks") and record.get("speakers")
            pieces += whisper.segments({"chunks": diarized} if diarized else record)
    yield transcript(source.name, pieces, cues=True)


def _read_cpp(source: Source) -> Iterator[Dialogue]:
    """It writes each token's bytes as they are, even half a character. The tokens are not needed."""
    for dialogue in _read_json(Source(source.path, source.name, source.options, source.text(errors="replace"))):
        if any("\ufffd" in unit.text for unit in dialogue.units):
            raise InputError("whisper.cpp's text is cut inside a character, or not UTF-8; run it with --split-on-word")
        yield dialogue


def _is_table(source: Source) -> bool:
    layout = tables.find_layout(source)
    if source.options.header or [name for name in layout.names if name not in ("speaker", "")] != [
        "start",
        "end",
        "text",
    ]:
        return False
    times = [(row["start"], row["end"]) for _, row in tables.rows(source, layout)]
    if not all(re.fullmatch(r"\d{1,12}", time) for pair in times for time in pair):
        return False
    by_whisper = layout.separator == "\t" and "speaker" not in layout.names
    return by_whisper or any(
        int(end) - int(start) >= SHORTEST_IN_MILLISECONDS and end[-1] == "0" for start, end in times
    )


def _read_table(source: Source) -> Iterator[Dialogue]:
    pieces = (
        Result(
            row["text"], speaker=label(row.get("speaker")), start=int(row["start"]) / 1000, end=int(row["end"]) / 1000
        )
        for _, row in tables.rows(source, tables.find_layout(source))
    )
    yield transcript(source.name, pieces, cues=True)


JSON = Format(
    "Whisper JSON", JSON_SUFFIXES, lambda s: s.first_records and all(map(_is_output, s.first_records)), _read_json
)
CPP = Format(
    "whisper.cpp JSON",
    JSON_SUFFIXES,
    lambda source: source.is_json and re.search(r'"transcription"\s*+:\s*+\[', source.head),
    _read_cpp,
)
TABLE = Format("Whisper table", (".csv", ".tsv"), _is_table, _read_table)
