"""JSON and JSON Lines in which each record is a unit.

The records are read twice: first to see where each dialogue ends. So the lines of several dialogues may be
interleaved, and only the dialogues that are under way are in memory.
"""

import datetime
from collections.abc import Iterator
from functools import lru_cache

import msgspec

from dialog_module.corpus.cells import parse_arguments
from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.corpus.fields import calendar_date, checked_unit
from dialog_module.corpus.options import find_columns, missing_column
from dialog_module.corpus.source import JSON_SUFFIXES, Format, Record, SourceFile, at, shown
from dialog_module.errors import InputError

_RICH = ("alternatives", "parses", "words")


def _label(value: object) -> object:
    """Programs write names as numbers, and compound labels as lists."""
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "+".join(value)
    if isinstance(value, int | float):
        return str(value).removesuffix(".0")
    return value.strip() if isinstance(value, str) else value


def _unit(row: Record) -> Unit:
    fields = {name: value for name, value in row.items() if name == "text" or value not in (None, "")}
    for name in ("speaker", "act", "concept"):
        fields[name] = _label(fields.get(name, ""))
    if isinstance(row.get("arguments"), str) and isinstance(row["text"], str):
        fields["arguments"] = parse_arguments(row["arguments"], row["text"])
    return checked_unit(**fields | {"act": fields["act"] or None})


class _Rows:
    """Gives a record's fields our names, and says which dialogue it belongs to."""

    def __init__(self, source: SourceFile) -> None:
        self._source = source
        self._fields = lru_cache(maxsize=64)(self._find_fields)

    def _find_fields(self, keys: tuple[str, ...]) -> dict[str, str]:
        options = self._source.options
        columns = find_columns(keys, options)
        if "text" not in columns:
            raise InputError(missing_column(keys, options))
        rich = {key: key for key in _RICH if key in keys}
        return rich | {field: keys[position] for field, position in columns.items()}

    def row(self, record: Record) -> Record:
        return {field: record[key] for field, key in self._fields(tuple(record)).items()}

    def name(self, record: Record) -> str:
        key = self._fields(tuple(record)).get("dialogue")
        return msgspec.convert(_label(record.get(key or "")), str | None) or self._source.name


def _check_layout(source: SourceFile) -> None:
    """A document with lists of maps inside it is some program's own, and no name for a column would help."""
    for record in source.first_records[:1]:
        columns = find_columns(list(record), source.options)
        text = list(record.values())[columns["text"]] if "text" in columns else None
        nested = [value for key, value in record.items() if key not in (*_RICH, "arguments")]
        inner = (value[0] if isinstance(value, list) and value else value for value in nested)
        if not isinstance(text, str) and any(isinstance(value, dict | list) for value in inner):
            raise InputError(
                f"it is JSON in no layout that is read, with the keys {shown(list(record))}; "
                "export it as SRT or WebVTT, or write a map for each unit, with its `text`"
            )


def _read(source: SourceFile) -> Iterator[Dialogue]:
    _check_layout(source)
    rows = _Rows(source)
    last_places = {}
    for place, record in source.records():
        with at(place):
            last_places[rows.name(record)] = place
    units: dict[str, list[Unit]] = {}
    dates: dict[str, datetime.date] = {}
    for place, record in source.records():
        with at(place):
            name, row = rows.name(record), rows.row(record)
            units.setdefault(name, []).append(_unit(row))
            if row.get("date") and name not in dates:
                dates[name] = calendar_date(str(row["date"]))
        if last_places.get(name) == place:
            yield Dialogue(name, units.pop(name), dates.pop(name, None))


FORMAT = Format("JSON records", JSON_SUFFIXES, lambda source: source.is_json, _read)
