"""CSV and its relatives as spreadsheets save them: a unit in each row.

The header is the row near the top that names the most fields, under whichever separator reveals it.
Rows may be in any order if a `unit` column numbers them, so a sheet can be sorted for correcting.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from dialog_module.corpus.cells import parse_arguments, unprotect
from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.corpus.fields import calendar_date, checked_unit, seconds
from dialog_module.corpus.options import ReadOptions, find_columns, missing_column
from dialog_module.corpus.source import HEAD_CHARACTERS, Format, SourceFile, at, shown
from dialog_module.corpus.spellings import commonest
from dialog_module.errors import InputError

SEPARATORS = "\t,;|"
TOP_LINES = 30
NO_VALUE = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "NULL")
PIPED = ("speaker", "text", "act")
_LABELLED = re.compile(r"(?:[\d:]++\t)?[^\t]{1,120}?:\s")  # `Speaker: text`, whatever the name holds

Rows = list[tuple[int, list[str]]]  # each with its number


class Layout(Struct, frozen=True):
    """`skipped` counts the lines before the first unit."""

    separator: str
    names: Sequence[str]
    columns: dict[str, int]
    skipped: int


def _cells(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    return []


def _top(source: SourceFile) -> list[tuple[int, str]]:
    lines = source.text(HEAD_CHARACTERS, errors="replace").split("\n")[:TOP_LINES]
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]


def likeliest(top: Rows, options: ReadOptions, separator: str = ",") -> Layout:
    """The layout whose header is the row that names the most fields."""
    if options.header:
        return Layout(separator, options.header, find_columns(options.header, options), 0)
    layouts = (Layout(separator, cells, find_columns(cells, options), number) for number, cells in top)
    return max(layouts, key=_merit, default=Layout(separator, (), {}, 0))


def _merit(layout: Layout) -> tuple[int, int, int, bool]:
    return len(layout.columns), -layout.skipped, len(layout.names), layout.separator == ","


def find_layout(source: SourceFile) -> Layout:
    """The likeliest layout. It has no text column if the file is no table."""
    options, top = source.options, _top(source)
    if options.header:
        separator = max(SEPARATORS, key=lambda s: sum(len(_cells(line, s)) == len(options.header) for _, line in top))
        return likeliest([], options, separator)
    best = max((likeliest([(n, _cells(line, s)) for n, line in top], options, s) for s in SEPARATORS), key=_merit)
    piped = sum(line.count("|") == 2 or line.rstrip("|").count("|") == 2 for _, line in top)
    if len(best.columns) < 2 and 2 * piped > len(top):
        return Layout("|", PIPED, find_columns(PIPED, options), 0)
    return best


def _recognises(source: SourceFile) -> bool:
    """Whether a text file has a header, or the same separator between the words of every line."""
    layout, top = find_layout(source), [line for _, line in _top(source)]
    if source.suffix in (".csv", ".tsv") or source.options.header:
        return True
    if layout.skipped and "text" in layout.columns and len(layout.columns) > 1:
        return True
    if 2 * sum(bool(_LABELLED.match(line)) for line in top) > len(top):
        return False
    separated = any(all(re.search(rf'[^:\s\]]\{s}"?[^\W\d]', line) for line in top) for s in SEPARATORS)
    return layout.names == PIPED or separated


def _split(source: SourceFile, layout: Layout, quoted: bool) -> Rows:
    lines = (line for _, line in islice(source.lines(), layout.skipped, None))
    quote = '"' if quoted else None
    # Strict reading refuses a quote that is never closed, which would otherwise swallow the rows after it.
    reader = csv.reader(lines, delimiter=layout.separator, quotechar=quote, skipinitialspace=True, strict=True)
    found = []
    number = layout.skipped + 1
    try:
        for cells in reader:
            found.append((number, [cell.strip() for cell in cells]))
            number = layout.skipped + reader.line_num + 1
    except csv.Error as error:
        if quoted and layout.separator in "\t|":  # programs write these without quoting
            return _split(source, layout, quoted=False)
        raise InputError(f"line {number}: a cell is too long, or its quotes do not match ({error})") from None
    return found


def rows(source: SourceFile, layout: Layout) -> Iterator[tuple[int, dict[str, str]]]:
    if cause := missing_column(layout.names, source.options):
        raise InputError(f"line {layout.skipped or 1}: {cause}")
    return by_field(_split(source, layout, quoted=True), layout)


def by_field(numbered: Rows, layout: Layout) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows that hold a unit."""
    width = len(layout.names)
    for number, cells in numbered:
        if any(cells[width:]):
            raise InputError(
                f"line {number}: it has {len(cells)} cells and the header has {width}; "
                f"put quotes around a cell that holds {layout.separator!r}"
            )
        row = {field: unprotect(cells[place]) if place < len(cells) else "" for field, place in layout.columns.items()}
        if cells != layout.names and (row["text"] or row.get("act")):
            yield number, row


def _unit(row: dict[str, str]) -> Unit:
    annotated = "arguments" in row and (row["arguments"] or row.get("act"))
    return checked_unit(
        speaker=row.get("speaker", ""),
        text=row["text"],
        act=row.get("act") or None,
        concept=row.get("concept", ""),
        arguments=parse_arguments(row["arguments"], row["text"]) if annotated else None,
        **{edge: seconds(row[edge]) for edge in ("start", "end") if row.get(edge, "") not in NO_VALUE},
    )


def dialogues(name: str, fields: Iterable[tuple[int, dict[str, str]]], line: str = "line") -> Iterator[Dialogue]:
    """`name` is for rows that name no dialogue, and `line` is what an error calls a row."""
    numbered: dict[str, list[tuple[float, Unit]]] = defaultdict(list)
    dates = {}
    place = 0.0
    for number, row in fields:
        with at(f"{line} {number}"):
            name = row.get("dialogue") or name  # a merged cell, or one left empty, continues the one above
            place = _number(row["unit"]) if row.get("unit") else place
            numbered[name].append((place, _unit(row)))
            if row.get("date") and name not in dates:
                dates[name] = calendar_date(row["date"])
    everything = [unit for units in numbered.values() for _, unit in units]
    acts = commonest([unit.act for unit in everything if unit.act])
    concepts = commonest([unit.concept for unit in everything])
    speakers = commonest([unit.speaker for unit in everything])
    for name, units in numbered.items():
        units.sort(key=lambda pair: pair[0])
        tidy = [
            replace(u, speaker=speakers[u.speaker], act=acts.get(u.act or ""), concept=concepts[u.concept])
            for _, u in units
        ]
        yield Dialogue(name, tidy, dates.get(name))


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        raise ValueError(f"the unit {shown(cell)} is not a number; ignore the column with --column unit=") from None


FORMAT = Format("a table", (".csv", ".tsv"), _recognises, lambda s: dialogues(s.name, rows(s, find_layout(s))))
