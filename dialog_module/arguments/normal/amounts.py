"""Counts as digits, prices as an amount and an ISO 4217 code, and durations as ISO 8601.

A range, a bound or "a few" is read, but is no one amount and so has no normal value.
"""

from decimal import Decimal

from dialog_module.arguments.normal.meaning import Meaning, exact
from dialog_module.arguments.normal.patterns import Fields

DAY_SECONDS = 86_400
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "night": DAY_SECONDS, "day": DAY_SECONDS}
_SECONDS |= {"week": 7 * DAY_SECONDS, "fortnight": 14 * DAY_SECONDS}
_MONTHS = {"month": 1, "year": 12}


def count(fields: Fields) -> Meaning | None:
    if "vague" in fields:
        return None
    return exact(str(sum(int(_number(part)) for part in (fields, fields.get("more"), fields.get("most")) if part)))


def price(fields: Fields) -> Meaning | None:
    if "vague" in fields or fields.get("cents", 0) > 99:
        return None
    amount = f"{_number(fields) + Decimal(fields.get('cents', 0)) / 100:.2f}".removesuffix(".00")
    return Meaning(amount, "normal", f"{amount} {fields.get('currency', '')}".strip())


def duration(fields: Fields) -> Meaning | None:
    """A bare number stays one: its unit was in the question."""
    if "unit" not in fields and "vague" not in fields:
        return Meaning(str(fields["number"]), "number", str(fields["number"]))
    return exact(_iso(*found)) if (found := length(fields)) else None


def length(fields: Fields) -> tuple[int, int] | None:
    """In months and seconds, if it comes to whole ones."""
    months, seconds = Decimal(0), Decimal(60 * fields.get("minutes", 0))
    for part in (fields, fields["rest"]) if "rest" in fields else (fields,):
        if "vague" in part:
            return None
        amount = _number(part) if "number" in part or "fraction" in part else 1
        months += amount * _MONTHS.get(part["unit"], 0)
        seconds += amount * _SECONDS.get(part["unit"], 0)
    return None if months % 1 or seconds % 1 else (int(months), int(seconds))


def _number(fields: Fields) -> Decimal:
    whole = 1000 * fields.get("thousands", 0) + fields.get("number", 0)
    return Decimal(f"{whole}.{fields.get('decimals', 0)}") + Decimal(fields.get("fraction", 0)) / 60


def _iso(months: int, seconds: int) -> str:
    def written(*fields: tuple[int, str]) -> str:
        return "".join(f"{number}{letter}" for number, letter in fields if number)

    days = written((months // 12, "Y"), (months % 12, "M"), (seconds // DAY_SECONDS, "D"))
    clock = written((seconds // 3600 % 24, "H"), (seconds // 60 % 60, "M"), (seconds % 60, "S"))
    return f"P{days}T{clock}" if clock else f"P{days or '0D'}"
