"""Excel workbooks. Each visible sheet with a column of text is read as a table."""

import datetime
import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

from dialog_module.corpus.cells import protect
from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.formats import tables
from dialog_module.corpus.options import missing_column
from dialog_module.corpus.source import Format, SourceFile, damaged
from dialog_module.errors import InputError

MAX_COLUMNS = 1000
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")


def _text(cell: Any, typed: Any) -> str:
    """The cell as a CSV file would hold it. A formula without a result is the text that was typed."""
    value = typed.value if cell.value is None or cell.data_type == "e" else cell.value
    if isinstance(value, str):
        value = _ESCAPED_CONTROL.sub(lambda escape: chr(int(escape[1], 16)), value)
        return (protect(value) if value and typed.number_format == "@" else value).strip()
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value).upper() if isinstance(value, bool) else str(value).removesuffix(".0")


def _sheets(source: SourceFile) -> dict[str, tables.Rows]:
    from openpyxl import load_workbook

    data, sheets = source.data(), {}
    with damaged("workbook"), warnings.catch_warnings(action="ignore"):  # of features that it would not save
        results, formulas = (load_workbook(io.BytesIO(data), read_only=True, data_only=only) for only in (True, False))
        for sheet in (sheet for sheet in results.worksheets if sheet.sheet_state == "visible"):
            both: tuple[Any, Any] = sheet, formulas[sheet.title]
            for one in both:
                one.reset_dimensions()  # some programs state them wrongly
            rows = enumerate(zip(*(one.iter_rows() for one in both), strict=True), 1)
            texts = ((number, list(map(_text, cells[:MAX_COLUMNS], typed))) for number, (cells, typed) in rows)
            sheets[sheet.title] = [(number, cells) for number, cells in texts if any(cells)]
    return {title: rows for title, rows in sheets.items() if rows}


def _read(source: SourceFile) -> Iterator[Dialogue]:
    sheets = _sheets(source)
    layouts = {title: tables.likeliest(rows[: tables.TOP_LINES], source.options) for title, rows in sheets.items()}
    causes = {title: missing_column(layout.names, source.options) for title, layout in layouts.items()}
    if causes and all(causes.values()):
        raise InputError(next(f"sheet {title!r}: {cause}" for title, cause in causes.items()))
    source.left_out += [f"the sheet {title!r}" for title, cause in causes.items() if cause]
    titles = [title for title, cause in causes.items() if not cause]
    for title in titles:
        layout = layouts[title]
        rows = [(number, cells[: len(layout.names)]) for number, cells in sheets[title] if number > layout.skipped]
        name = f"{source.name}/{title}" if len(titles) > 1 else source.name
        yield from tables.dialogues(name, tables.by_field(rows, layout), f"sheet {title!r}, row")


FORMAT = Format("Excel workbook", (".xlsx",), lambda source: source.is_zip_with("xl/workbook.xml"), _read)
