"""Times of day as HH:MM, and bounds and ranges as intervals of them.

An hour on the twelve-hour clock may be in either half of the day. It gets a normal value only if its own words, what
was said before, or the hours that the domain keeps rule one of them out.
"""

from collections.abc import Iterator

from dialog_module.arguments.normal.meaning import OPEN_END, Meaning, contains, exact, impossible, interval
from dialog_module.arguments.normal.patterns import Fields

Hours = tuple[str, str]

# When the times lie that people name after these words. They are context for later times, and no normal values.
USUAL_HOURS = {
    "morning": "04:00/11:59",
    "midday": "11:00/14:59",
    "afternoon": "12:00/18:59",
    "evening": "16:00/23:59",
    "night": "18:00/03:59",
    "outing": "11:00/23:59",
    "office": "07:00/17:59",
}
PLACES = frozenset(("outing", "office"))  # which say less than a part of the day does
_WHOLE_DAY = frozenset(("hour24", "clock24", "named"))
_DAY = 24 * 60
_HALF_DAY = 12 * 60
_NEAR = 3 * 60
# A part of the day that is said with an hour puts it in the twelve hours from this minute.
_FIRST_MINUTE = {"morning": 30, "midday": 10 * 60, "afternoon": 11 * 60, "evening": 13 * 60, "night": 17 * 60}


def time(fields: Fields, said: tuple[str, ...], hours: Hours | None) -> Meaning | None:
    """`said` are the anchors of earlier times, latest first."""
    if "vague" in fields:
        return None
    if "alone" in fields:
        usual = USUAL_HOURS[fields["alone"]]
        if len(fields) == 1:
            return Meaning(usual, "interval", anchor=usual)
        said = (usual, *said)
    if "first" in fields:
        return _range(fields["first"], fields["last"], said, hours)
    if fields.get("way") == -1 and fields.get("written", 12) < fields.get("hour", 0) <= 12:  # "5 to 7" is not 6:55
        last = {name: value for name, value in fields.items() if name not in ("written", "way")}
        return _range({"hour": fields["written"]}, last, said, hours)
    if "end" in fields:
        return _bound(fields.get("bound") == "after", _point(fields["end"], said, hours))
    return _point(fields, said, hours)


def _bound(after: bool, end: Meaning) -> Meaning:
    if end.normal is None:
        return Meaning(f"{after} {end.key}", needs_context=True, instead=end.instead)
    first, last = (end.normal, OPEN_END) if after else (OPEN_END, end.normal)
    return interval(first, last, needs_context=end.needs_context)


def _range(first: Fields, last: Fields, said: tuple[str, ...], hours: Hours | None) -> Meaning:
    """An end whose half of the day is open takes the one that makes the range shortest."""
    ends = [_point(first, (), None), _point(last, (), None)]
    if impossibles := [end for end in ends if end.instead is not None]:
        return impossibles[0]
    needs_context = all(end.needs_context for end in ends)
    known = [_point(first, said, hours), _point(last, said, hours)] if needs_context else ends
    starts, stops = (end.key.split("/") for end in ends)
    if known[0].normal and (needs_context or not ends[0].needs_context):
        starts = [known[0].normal]
    elif known[1].normal:
        stops = [known[1].normal]
    else:
        return Meaning(f"{starts[0]} {stops[0]}", needs_context=True)
    _, start, stop = min(((_minutes(b) - _minutes(a)) % _DAY or _DAY, a, b) for a in starts for b in stops)
    return interval(start, stop, needs_context=needs_context)


def _point(fields: Fields, said: tuple[str, ...], hours: Hours | None) -> Meaning:
    hour = fields.get("hour24") or fields.get("hour") or fields.get("named", 0)
    hour, minute = divmod(fields.get("clock24") or fields.get("clock", 100 * hour), 100)
    minute += fields.get("minute", 0)
    by = fields.get("fives") or fields.get("written") or fields.get("minutes", 0)
    offset = by * fields.get("way", 1) + fields.get("toward", 60) - 60
    if hour > 24 or minute > 59 or abs(offset) > 59:
        return impossible()
    minutes = hour * 60 + minute + offset
    if "meridiem" in fields:  # it belongs to the hour that is named: a quarter to 12 pm is 11:45
        return _within(hour, minutes, offset + (_HALF_DAY if fields["meridiem"] == "pm" else 0))
    if "part" in fields and not (fields["part"] == "morning" and hour == 12 and offset >= 0):  # noon, or midnight
        return _within(hour, minutes, _FIRST_MINUTE[fields["part"]])
    if not 0 < hour <= 12 or not _WHOLE_DAY.isdisjoint(fields) or fields.get("oclock") == 0:
        return exact(_format(minutes))
    both = [_format(minutes % _HALF_DAY), _format(minutes % _HALF_DAY + _HALF_DAY)]
    said = (USUAL_HOURS[fields["occasion"]], *said) if "occasion" in fields else said
    defaults = [both[1:]] if minutes % _HALF_DAY < 60 and "part" not in fields else []  # midnight is called midnight
    if fields.get("oclock") == 24 and hour >= 9:  # who counts 24 hours would say "22 Uhr"
        defaults.append(both[:1])
    for choice in (*_clues(both, said, hours), *defaults):
        if len(choice) == 1:
            return exact(choice[0], needs_context=True)
    return Meaning("/".join(both), "twelve hours", needs_context=True)


def _clues(both: list[str], said: tuple[str, ...], hours: Hours | None) -> Iterator[list[str]]:
    """Those of the two times that each clue allows, the surest clue first."""
    for anchor in said:
        if anchor in both:
            yield [anchor]
        elif anchor in USUAL_HOURS.values():
            yield [one for one in both if contains(anchor, one)]
    yield [one for one in both if hours and contains("/".join(hours), one)]
    for anchor in [anchor for anchor in said if anchor not in USUAL_HOURS.values()][:1]:
        ends = [end for end in anchor.split("/") if end != OPEN_END]
        yield [one for one in both if any(_distance(one, end) <= _NEAR for end in ends)]
        yield [one for one in both if "/" in anchor and contains(anchor, one)]


def _within(hour: int, minutes: int, first: int) -> Meaning:
    within = first + (minutes - first) % _HALF_DAY
    if hour > 12 and (within - minutes) % _DAY:
        return impossible(_format(within), _format(minutes))
    return exact(_format(within))


def _distance(one: str, other: str) -> int:
    apart = abs(_minutes(one) - _minutes(other))
    return min(apart, _DAY - apart)


def _minutes(clock: str) -> int:
    return int(clock[:2]) * 60 + int(clock[3:])


def _format(minutes: int) -> str:
    return f"{minutes % _DAY // 60:02}:{minutes % 60:02}"
