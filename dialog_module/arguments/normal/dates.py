"""Dates as YYYY-MM-DD, and weeks, months, bounds and ranges as intervals of them."""

from datetime import date, timedelta

from msgspec.structs import replace

from dialog_module.arguments.normal.days import (
    MONTH_FIELDS,
    SHIFTS,
    Calendar,
    Impossible,
    add_months,
    monday,
    months,
    place,
    week,
    which_weekday,
)
from dialog_module.arguments.normal.meaning import OPEN_END, Meaning, exact, impossible, interval
from dialog_module.arguments.normal.patterns import Fields

Period = tuple[date, date]

_FROM_TODAY = frozenset(("from_today", "which", "weeks", "months", "years", "year", "century", "eight_digits"))
_ONE_DAY = timedelta(1)
_SATURDAY = 5


def day_or_days(fields: Fields, calendar: Calendar) -> Meaning:
    try:
        found = _resolve(fields, calendar)
    except Impossible as error:
        found = impossible(*error.args)
    except (ValueError, OverflowError):  # beyond the years that a calendar has
        found = None
    found = found or _unresolved(fields)
    return replace(found, needs_context=_FROM_TODAY.isdisjoint(fields), names_month="month" in fields)


def month_before(first: Fields, end: date) -> str:
    """The month of a bare day that comes before this one: "the 28th to the 2nd of May" starts in April."""
    return add_months(end, -(first["day"] > end.day)).isoformat()[:7]


def _resolve(fields: Fields, calendar: Calendar) -> Meaning | None:
    if "vague" in fields:
        return None
    if "first" in fields:
        return _range(fields, calendar)
    if "end" in fields:
        return _bound(fields, calendar)
    if "period" not in fields:
        day = place(fields, calendar)
        return exact(day.isoformat()) if day else None
    if (period := _period(fields["period"], calendar)) is None:
        return None
    first, last = period
    year, number, _ = first.isocalendar()
    anchor = f"{year:04}-W{number:02}" if (last - first).days < 7 else first.isoformat()[:7]
    found = interval(first.isoformat(), last.isoformat(), anchor)
    return replace(found, normal=None) if "edge" in fields or "vague" in fields["period"] else found


def _period(fields: Fields, calendar: Calendar) -> Period | None:
    today = calendar.today
    if not MONTH_FIELDS.isdisjoint(fields):
        first = next(iter(months(fields, calendar)), None)
        return (first, add_months(first, 1) - _ONE_DAY) if first else None
    if "years" in fields:
        year = today.year + SHIFTS[fields["years"]] if today else 0
        return date(year, 1, 1), date(year, 12, 31)
    if "of" in fields:
        day = place(fields["of"], calendar)
    elif "weeks" in fields or "step" in fields:
        day = week(fields, calendar)
    elif "which" in fields and fields["which"] != "this":
        day = today and which_weekday(fields["which"], _SATURDAY, today)
    else:
        day = None if "vague" in fields else today if "which" in fields else calendar.focus or today
    if day is None:
        return None
    return monday(day) + timedelta(_SATURDAY if "weekend" in fields else 0), monday(day) + timedelta(6)


def _bound(fields: Fields, calendar: Calendar) -> Meaning | None:
    """ "After Friday" leaves Friday out. "From Friday on" and "until Friday" take it in."""
    end = _resolve(fields["end"], calendar)
    if end is None or end.normal is None or "edge" in fields:
        return None
    first, last = date.fromisoformat(end.normal[:10]), date.fromisoformat(end.normal[-10:])
    if "strict" in fields:
        first, last = last + _ONE_DAY, first - _ONE_DAY
    if fields.get("strict", fields.get("bound")) == "after":
        return interval(first.isoformat(), OPEN_END, first.isoformat())
    return interval(OPEN_END, last.isoformat(), last.isoformat())


def _range(fields: Fields, calendar: Calendar) -> Meaning | None:
    """Days that are only listed are a range if nothing lies between them."""
    ending = fields.get("last") or fields["listed_last"]
    before = calendar
    if "day" in fields["first"] and "month" not in fields["first"] and not {"month", "months"}.isdisjoint(ending):
        end = place(ending, calendar)
        before = replace(calendar, said=(month_before(fields["first"], end),)) if end else calendar
    elif fields["first"].keys() == {"weekday"} and "weeks" in ending:
        return _range(fields | {"first": fields["first"] | {"weeks": ending["weeks"]}}, calendar)
    first = place(fields["first"], before)
    last = first and place(ending, replace(calendar, start=first))
    if first is None or last is None or last < first:
        return None
    if first == last:
        return exact(first.isoformat())
    if last - first > _ONE_DAY and ("listed" in fields or "listed_last" in fields):
        return None
    return interval(first.isoformat(), last.isoformat(), first.isoformat())


def _unresolved(fields: Fields) -> Meaning:
    if "weekly" in fields:
        return Meaning(str(fields["weekly"]), "weekday")
    if "weekday" in fields and fields.keys() <= {"weekday", "which"}:
        return Meaning(f"{fields['weekday']}{fields.get('which', '')}", "weekday")
    precise = not {"day", "weekday", "from_today"}.isdisjoint(fields) and "vague" not in fields
    return Meaning(str(sorted(fields.items())), " ".join(sorted(fields))) if precise else Meaning("")
