"""Checks the values that every format shares, so that no reader hands on what a node would refuse."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from dialog_module.corpus.dialogue import Unit
from dialog_module.corpus.source import shown

_CLOCK = re.compile(r"(?:(?:(\d{1,6}):)?(\d{1,6}):)?(-?(?:\d{1,11}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?0?\d)?)")
_THOUSANDS = re.compile(r"(?<=\d)(?: |\.(?=\d{3},\d)|,(?=\d{3}\.\d))(?=\d{3})")
# The forms in which the day cannot be taken for the month.
_DATES = ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")


def seconds(text: str) -> float:
    """
    >>> seconds("1:02:03,5"), seconds("02:03.5"), seconds("3,5"), seconds("1,200.5")
    (3723.5, 123.5, 3.5, 1200.5)
    """
    if not (match := _CLOCK.fullmatch(_THOUSANDS.sub("", unicodedata.normalize("NFKC", text)))):
        raise ValueError(f"{shown(text)} is not a time; write seconds, or hours:minutes:seconds")
    hours, minutes, rest = match.groups("0")
    return round(int(hours) * 3600 + int(minutes) * 60 + float(rest.replace(",", ".")), 6)


def calendar_date(cell: str) -> datetime.date:
    with suppress(ValueError):
        return datetime.datetime.fromisoformat(cell).date()
    for form in _DATES:
        with suppress(ValueError):
            return datetime.datetime.strptime(cell, form).date()
    raise ValueError(f"write the date {shown(cell)} as year-month-day, or ignore the column with --column date=")


def compound(parts: Iterable[str]) -> str:
    """
    >>> compound(["THANK_YOU", "AFFIRM", "AFFIRM", ""])
    'affirm+thank-you'
    """
    return "+".join(sorted({re.sub(r"[_ ]", "-", part.strip().lower()) for part in parts if part}))


def checked_unit(**fields: object) -> Unit:
    """Raises ValueError for a field that is of the wrong type, too long, or out of range."""
    unit = msgspec.convert(fields, Unit, strict=False)
    for argument in unit.arguments or ():
        if argument.span and not 0 <= argument.span[0] < argument.span[1] <= len(unit.text):
            raise ValueError(f"the span {list(argument.span)} of {shown(argument.name)} is not inside the text")
    return unit
