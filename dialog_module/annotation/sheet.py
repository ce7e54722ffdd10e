"""Writes draft dialogues as the table that `train` reads. No cell can run as a formula."""

import csv
import io
from collections.abc import Container, Sequence
from typing import Any

from dialog_module.annotation.drafts import Draft, Place, is_guess
from dialog_module.corpus.cells import format_arguments, protect
from dialog_module.errors import InputError
from dialog_module.protocol.events import Act

COLUMNS = ("dialogue", "unit", "check", "speaker", "text", "act", "concept", "arguments", "confidence", "or perhaps")
MARK = "?"
WIDTHS = {"text": 70, "act": 24, "concept": 18, "arguments": 40, "or perhaps": 36}  # characters
MAX_ROWS = 1 << 20  # of a sheet in Excel

Table = list[list[object]]


def _labels(unit: Act) -> dict[str, object]:
    others = dict.fromkeys(reading.act for reading in unit.alternatives if reading.act != unit.act)
    return {
        "act": unit.act,
        "concept": unit.concept,
        "arguments": format_arguments(unit.arguments, unit.text),
        "confidence": int(100 * unit.confidence) if is_guess(unit) else None,
        "or perhaps": ", ".join(others),
    }


def table_of(drafts: Sequence[Draft], marked: Container[Place], only_marked: bool = False) -> Table:
    """A header and a row for each unit. With `only_marked` the other guesses are left out, and serve as context."""
    timed = any(unit.source.start is not None for draft in drafts for unit in draft.units)
    dated = any(draft.date for draft in drafts)
    columns = [*COLUMNS, *(("start", "end") if timed else ()), *(("date",) if dated else ())]
    table: Table = [list(columns)]
    for draft in drafts:
        for unit in draft.units:
            check = (draft.name, unit.unit) in marked
            row: dict[str, object] = {
                "dialogue": draft.name,
                "unit": unit.unit,
                "check": MARK if check else "",
                "speaker": unit.speaker,
                "text": unit.text.rstrip(),
                "start": unit.source.start,
                "end": unit.source.end,
                "date": draft.date and draft.date.isoformat(),
            }
            if check or not only_marked or not is_guess(unit):
                row |= _labels(unit)
            table.append([row.get(name) for name in columns])
    return table


def as_csv(table: Table) -> bytes:
    text = io.StringIO()
    rows = ([protect(cell) if isinstance(cell, str) else cell for cell in row] for row in table)
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to see UTF-8


def as_xlsx(table: Table) -> bytes:
    """The cells have the format Text, so what a person types into them stays text too."""
    from xlsxwriter import Workbook

    if len(table) > MAX_ROWS:
        raise InputError(f"a workbook holds {MAX_ROWS:,} rows, and this sheet has {len(table):,}; name it .csv")
    data = io.BytesIO()
    with Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet("units")
        text, bold = book.add_format({"num_format": "@", "text_wrap": True}), book.add_format({"bold": True})
        for column, name in enumerate(table[0]):
            sheet.set_column(column, column, WIDTHS.get(str(name), 13), text if name in WIDTHS else None)
        for row, cells in enumerate(table):
            for column, cell in enumerate(cells):
                if isinstance(cell, int | float):
                    sheet.write_number(row, column, cell)
                elif cell:
                    _write_text(sheet, row, column, str(cell), text if row else bold)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table) - 1, len(table[0]) - 1)
    return data.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, style: object) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would copy this into the file as XML
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], style)
    elif sheet.write_string(row, column, text, style):
        raise InputError(f"row {row + 1}: a cell is too long for a workbook; name the sheet .csv")
