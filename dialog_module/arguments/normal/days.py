"""Places one spoken day in the calendar.

People plan ahead, so what is left unsaid is not filled in with the past, unless a weekday that is said with it fits
only there.
"""

from calendar import monthrange
from datetime import date, timedelta

from msgspec import Struct

from dialog_module.arguments.normal.amounts import DAY_SECONDS, length
from dialog_module.arguments.normal.patterns import Fields

SHIFTS = {"before_last": -2, "last": -1, "this": 0, "coming": 1, "next": 1, "after_next": 2}
MONTH_FIELDS = frozenset(("month", "months", "month_step"))
_LEAP_YEAR = 2000
_RECENT = timedelta(90)


class Impossible(Exception):
    """Its arguments are what the speaker may have meant."""


class Calendar(Struct, frozen=True, gc=False):
    """`said` are the anchors of earlier dates, latest first: YYYY-MM-DD, YYYY-Www or YYYY-MM.

    `start` is the first day of a range that this date ends.
    """

    today: date | None
    said: tuple[str, ...] = ()
    start: date | None = None
    day_first: bool = False

    @property
    def focus(self) -> date | None:
        """The first day of what was last spoken of."""
        if not self.said:
            return None
        return date.fromisoformat(self.said[0] + "-01" if self.about_month else self.said[0])

    @property
    def about_month(self) -> bool:
        return bool(self.said) and len(self.said[0]) == 7

    @property
    def days(self) -> list[date]:
        """The days spoken of that can be meant again: none from before a new month or week came up."""
        days = []
        for anchor in self.said:
            if len(anchor) != 10:
                break
            days.append(date.fromisoformat(anchor))
        return [day for day in days if self.ahead(day)]

    def ahead(self, day: date) -> bool:
        return self.today is None or day >= self.today


def place(fields: Fields, calendar: Calendar) -> date | None:
    """None if the day cannot be known."""
    fields = _named(fields, calendar)
    today = calendar.today
    if "vague" in fields or "weekly" in fields:
        return None
    if "shifted" in fields:
        return _shifted(fields["shifted"], calendar)
    if "nth" in fields:
        return _nth(fields, calendar)
    if "day" in fields:
        return _in_month(fields, calendar)
    if "from_today" in fields:
        return today and today + timedelta(fields["from_today"])
    if "weeks" in fields or "step" in fields:
        start = week(fields, calendar)
        return start and start + timedelta(fields["weekday"])
    if "which" in fields:
        return today and which_weekday(fields["which"], fields["weekday"], today)
    if today and fields.get("near") == 0 and today.weekday() == fields["weekday"]:  # "today, Sunday"
        return today
    return _weekday(fields["weekday"], calendar)


def monday(day: date) -> date:
    return day - timedelta(day.weekday())


def week(fields: Fields, calendar: Calendar) -> date | None:
    """The Monday of "next week", or of "the week after"."""
    if "weeks" in fields:
        return calendar.today and monday(calendar.today) + timedelta(7 * SHIFTS[fields["weeks"]])
    focus = calendar.start or (None if calendar.about_month else calendar.focus)
    return focus and monday(focus) + timedelta(7 * fields["step"])


def which_weekday(which: str, weekday: int, today: date) -> date | None:
    """Places "next Tuesday" and its like. People differ over that one while this week's Tuesday is days away."""
    ahead = weekday - today.weekday()
    weeks = {
        "before_last": -1 - (ahead >= 0),
        "last": -(ahead >= 0),
        "this": int(ahead < 0),
        "coming": int(ahead <= 0),
        "next": 1 if ahead <= 1 else None,
        "after_next": 2 if ahead <= 1 else 1,
    }[which]
    return None if weeks is None else today + timedelta(ahead + 7 * weeks)


def months(fields: Fields, calendar: Calendar) -> list[date]:
    """The first days of the months that may be meant, likeliest first."""
    today, month = calendar.today, fields.get("month")
    if "months" in fields:
        return [add_months(today.replace(day=1), SHIFTS[fields["months"]])] if today else []
    if "month_step" in fields:
        focus = calendar.start or calendar.focus
        return [add_months(focus.replace(day=1), fields["month_step"])] if focus else []
    if month is None:
        return _months_of_day(fields["day"], calendar)
    if "year" in fields or "century" in fields:
        return [date(fields.get("year") or 100 * fields["century"] + fields["short_year"], month, 1)]
    if "years" in fields:
        return [date(today.year + SHIFTS[fields["years"]], month, 1)] if today else []
    focus = calendar.focus
    in_this_year = today and focus and timedelta(0) <= focus - today < timedelta(365)
    if (near := calendar.start or (today if in_this_year else focus or today)) is None:
        return []
    around = sorted((date(near.year + years, month, 1) for years in (-1, 0, 1)), key=lambda first: abs(first - near))
    past = [first for first in around if _past(first, fields.get("day", 31), today)]
    if fields.get("month_which") == "last":
        return past[:1]
    return [first for first in around if first not in past][:1] + past[:1]


def add_months(day: date, count: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + count, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def _named(fields: Fields, calendar: Calendar) -> Fields:
    """Turns a holiday, or a date in digits, into a day, a month and a year."""
    if "holiday" in fields:
        month, _, day = fields["holiday"].partition("-")
        return {"month": int(month), "day": int(day)} if day else {"vague": ""}
    if "eight_digits" in fields:
        number = fields["eight_digits"]
        return {"year": number // 10_000, "month": number // 100 % 100, "day": number % 100}
    if (year := fields.get("year", 100)) < 100:
        fields = fields | {"year": year + (2000 if year < 69 else 1900)}  # as POSIX does
    if "one" not in fields:
        return fields
    day, month = fields["one"], fields["two"]
    if month > 12 or not ("dot" in fields or calendar.day_first):  # only dots put the day first in every country
        if day != month and max(day, month) <= 12:
            return {"vague": ""}
        day, month = max(day, month), min(day, month)
    return fields | {"day": day, "month": month}


def _shifted(fields: Fields, calendar: Calendar) -> date | None:
    """ "A week from Friday", "three days ago", "the Friday after that"."""
    direction = fields.get("direction", -1 if "ago" in fields else 1)
    origin = None if "vague" in fields or fields.get("next", "next") != "next" else _origin(fields, calendar)
    if origin is None:
        return None
    if "weekday" in fields and not direction:  # "that Friday"
        return _weekday(fields["weekday"], calendar)
    if "weekday" in fields:
        nearest = (direction * (fields["weekday"] - origin.weekday()) - 1) % 7 + 1
        return origin + timedelta(direction * (nearest + 7 * (fields.get("times", 1) - 1)))
    found = length(fields["length"]) if "length" in fields else (0, DAY_SECONDS)
    if found is None or found[1] % DAY_SECONDS:
        return None
    days = found[1] // DAY_SECONDS
    if "in" in fields and days in (8, 15):  # "heute in acht Tagen" counts both ends
        days -= 1
    day = add_months(origin, direction * found[0]) + timedelta(direction * days)
    return monday(day) + timedelta(fields["week_day"]) if "week_day" in fields else day


def _origin(fields: Fields, calendar: Calendar) -> date | None:
    today = calendar.today
    if "in" in fields and fields["base"].keys() == {"weekday"}:
        ahead = fields["base"]["weekday"] - today.weekday() if today else 0
        one_week = length(fields["length"]) in ((0, 7 * DAY_SECONDS), (0, 8 * DAY_SECONDS))
        sure = ahead >= 0 or one_week  # once this week's has passed, people differ over "Montag in zwei Wochen"
        return today + timedelta(ahead % 7) if today and sure else None
    if "base" in fields:
        return place(fields["base"], calendar)
    if "direction" in fields or "next" in fields:
        return calendar.start or (calendar.focus if calendar.said and len(calendar.said[0]) == 10 else None)
    return today


def _nth(fields: Fields, calendar: Calendar) -> date | None:
    """ "The first Friday of next month", "the last day of May"."""
    if not MONTH_FIELDS.isdisjoint(fields):
        first = next(iter(months(fields, calendar)), None)
    elif "this_month" in fields and (day := calendar.focus or calendar.today):
        first = day.replace(day=1)
    else:
        first = calendar.focus if calendar.about_month else None
    if first is None:
        return None
    days = [first + timedelta(count) for count in range(monthrange(first.year, first.month)[1])]
    days = [day for day in days if day.weekday() == fields.get("weekday", day.weekday())]
    nth: int = fields["nth"]
    if not 0 < abs(nth) <= len(days):
        raise Impossible
    return days[nth - (nth > 0)]


def _weekday(weekday: int, calendar: Calendar) -> date | None:
    if calendar.start:
        return calendar.start + timedelta((weekday - calendar.start.weekday() - 1) % 7 + 1)
    for day in calendar.days:
        if day.weekday() == weekday:
            return day
    if focus := calendar.focus:
        if calendar.about_month:
            return None
        day = monday(focus) + timedelta(weekday)
        if calendar.ahead(day) and day != calendar.today:
            return day if (focus - day).days < 4 else None  # after a Friday, "Monday" may be either
    today = calendar.today
    if today is None or (weekday == today.weekday() and (focus or today) <= today):
        return None  # today, or in a week
    return today + timedelta((weekday - today.weekday() - 1) % 7 + 1)


def _in_month(fields: Fields, calendar: Calendar) -> date | None:
    number, month, weekday = fields["day"], fields.get("month"), fields.get("weekday")
    if not 1 <= number <= 31 or not 1 <= fields.get("month", 1) <= 12:
        raise Impossible
    firsts = months(fields, calendar)
    if not firsts:
        if month and number > (last := monthrange(_LEAP_YEAR, month)[1]):
            raise Impossible(f"--{month:02}-{last}", f"--{month % 12 + 1:02}-01")
        return None
    days = [first.replace(day=number) for first in firsts if number <= monthrange(first.year, first.month)[1]]
    if not days or (month and days[0].year != firsts[0].year):
        following = add_months(firsts[0], 1)
        raise Impossible((following - timedelta(1)).isoformat(), following.isoformat())
    if weekday is None and days[1:] and month and calendar.today and firsts[1] == calendar.today.replace(day=1):
        return None  # a day of this month that has passed, or that day in a year
    for day in days:
        if weekday in (None, day.weekday()) and (day == days[0] or calendar.ahead(day + _RECENT)):
            return day
    nearest: date = days[0] + timedelta((fields["weekday"] - days[0].weekday() + 3) % 7 - 3)
    raise Impossible(days[0].isoformat(), nearest.isoformat())


def _months_of_day(day: int, calendar: Calendar) -> list[date]:
    if start := calendar.start:
        return [add_months(start.replace(day=1), day < start.day)]
    for said in calendar.days:
        if said.day == day:
            return [said.replace(day=1)]
    if focus := calendar.focus:
        if "W" in calendar.said[0] and day < focus.day and (focus + timedelta(6)).month != focus.month:
            return [add_months(focus.replace(day=1), 1)]
        if not _past(focus, day, calendar.today):
            return [focus.replace(day=1)]
    if (today := calendar.today) is None:
        return []
    return [add_months(today.replace(day=1), (day < today.day) + count) for count in (0, 1, -1)]


def _past(month: date, day: int, today: date | None) -> bool:
    return today is not None and (month.year, month.month, day) < (today.year, today.month, today.day)
