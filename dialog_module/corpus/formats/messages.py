"""A log of a recognizer's live messages. It is no corpus: only the engine can tell what was said in the end."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NoReturn

import msgspec

from dialog_module.corpus.options import find_columns
from dialog_module.corpus.source import FIRST_RECORDS, Format, Record, SourceFile, strict_json
from dialog_module.errors import InputError
from dialog_module.protocol.wire import UNREADABLE
from dialog_module.recognizers.dialects import OUR_TYPES, RECOGNIZERS, dialect_of
from dialog_module.recognizers.lines import message_lines

OURS = "input messages"


def _is_array(source: SourceFile) -> bool:
    return source.is_json and source.head.startswith("[")


def bodies(source: SourceFile) -> Iterator[tuple[str, bytes]]:
    """Each message as it would have come, with its place in the file."""
    if _is_array(source):
        yield from ((place, msgspec.json.encode(record)) for place, record in source.records())
        return
    with source.open(errors="surrogateescape") as file:  # a line that is not text is refused alone
        for number, line in message_lines(
            lambda most: strict_json(file.readline(most)).encode(errors="surrogateescape")
        ):
            yield f"line {number}", line


def _first_messages(source: SourceFile) -> list[Record]:
    found = []
    for _, body in islice(bodies(source), FIRST_RECORDS) if re.search(r"(?m)^[ \t\[]*+\{", source.head) else ():
        with suppress(*UNREADABLE):
            found.append(msgspec.json.decode(body, type=Record))
    return [] if any("dialogue" in record for record in found) else found


def _recognizer(source: SourceFile, first: list[Record]) -> str | None:
    if any("act" in find_columns(list(record), source.options) for record in first):
        return None
    # Whisper's output is a transcript, and several recognizers have housekeeping messages of the same names.
    titles = [dialect.title for dialect in map(dialect_of, first) if dialect and dialect != RECOGNIZERS["whisper"]]
    only_text = first and all(record.keys() == {"text"} for record in first)
    if only_text and re.search(r'^\{\n\s*"text" : |"text": ?""', source.head):
        return RECOGNIZERS["vosk"].title
    return max(titles, key=titles.count, default=None)


def kind_of_log(source: SourceFile) -> tuple[str, bool] | None:
    """Whose messages the file holds, if anyone's, and whether they name their sessions."""
    first = _first_messages(source)
    named = any("session" in record for record in first)
    if recognizer := _recognizer(source, first):
        return f"messages of {recognizer}", named
    marked = any(r.get("type") in OUR_TYPES or not r.keys().isdisjoint(("final", "segmented")) for r in first)
    return (OURS, True) if named and (marked or not _is_array(source)) else None


def _refuse(source: SourceFile) -> NoReturn:
    raise InputError(
        f"it is a log of {_recognizer(source, _first_messages(source))} messages, with no labels; "
        "`replay` plays it, and `annotate` makes a sheet of it"
    )


FORMAT = Format("a recognizer's log", (), lambda source: _recognizer(source, _first_messages(source)), _refuse)
