"""Reads a value of any kind. The caches are bounded in entries, and each entry by the length of a value."""

import re
from datetime import date
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from dialog_module.arguments.normal import amounts
from dialog_module.arguments.normal.dates import day_or_days, month_before
from dialog_module.arguments.normal.days import Calendar
from dialog_module.arguments.normal.grammar import GRAMMAR
from dialog_module.arguments.normal.meaning import Kind, Meaning, exact, interval
from dialog_module.arguments.normal.patterns import Fields
from dialog_module.arguments.normal.times import Hours, time
from dialog_module.arguments.normal.tokens import Token, lexicon
from dialog_module.languages import CODES
from dialog_module.units.words import words

VALUE_CHARACTERS = 200
MAX_TOKENS = 20
CLOCK = re.compile(r"(?:[01][0-9]|2[0-3]):[0-5][0-9]")
LEADING = frozenset(("at", "on", "in", "for", "of", "from", "about"))
_OTHER: dict[Kind, Kind] = {"date": "time", "time": "date"}
_AMOUNTS = {"duration": amounts.duration, "count": amounts.count, "price": amounts.price}


class Setting(Struct, frozen=True, gc=False, cache_hash=True):
    """What holds for all of a model's values. Its `languages` are tried first, and then every other."""

    languages: tuple[str, ...] = ()
    hours: Hours | None = None


ANYWHERE = Setting()


def fields_of(kind: Kind, tokens: list[Token]) -> Fields | None:
    """Reads tokens as one value, with or without the small words at its edges."""
    while 0 < len(tokens) <= MAX_TOKENS:
        if (fields := GRAMMAR.match(f"READ_{kind.upper()}", tokens)) is not None:
            return fields
        if "about_after" in tokens[-1].roles:
            tokens = tokens[:-1]
        elif not LEADING.isdisjoint(tokens[0].roles):
            tokens = tokens[1:]
        else:
            break
    return None


@lru_cache(maxsize=1 << 12)
def _analyse(kind: Kind, value: str, languages: tuple[str, ...]) -> tuple[Fields, bool] | None:
    """The value's fields, and whether all the model's languages put the day first."""
    for code in dict.fromkeys((*languages, *CODES)):
        if (fields := fields_of(kind, lexicon(code).tokens(value))) is not None:
            return fields, all(lexicon(own).day_first for own in languages) if languages else False
    return None


def parse(
    kind: Kind,
    value: str,
    today: date | None = None,
    setting: Setting = ANYWHERE,
    said: tuple[str, ...] = (),
    start: str | None = None,
) -> Meaning | None:
    """None if the value is not of this kind.

    `said` are the anchors of the earlier values of this kind, latest first. `start` is the first day of a range that
    this value ends.

    >>> parse("date", "the twelfth", date(2019, 1, 20), said=("2019-03",)).normal
    '2019-03-12'
    >>> parse("time", "halb vier nachmittags").normal, parse("time", "between two and 4 p.m.").normal
    ('15:30', '14:00/16:00')
    """
    if kind == "text" or len(value) > VALUE_CHARACTERS or not (analysis := _analyse(kind, value, setting.languages)):
        return None
    fields, day_first = analysis
    if kind == "date":
        found = day_or_days(fields, Calendar(today, said, date.fromisoformat(start) if start else None, day_first))
    else:
        found = (time(fields, said, setting.hours) if kind == "time" else _AMOUNTS[kind](fields)) or Meaning("")
    return found if found.key else replace(found, key=" ".join(words(value)))


@lru_cache(maxsize=1 << 14)
def read(
    kind: Kind, value: str, today: date | None, setting: Setting, said: tuple[str, ...] = (), start: str | None = None
) -> Meaning | None:
    """As `parse`, but cached, and text is known by its words."""
    if kind == "text":
        return Meaning(" ".join(words(value)), "text")
    if meaning := parse(kind, value, today, setting, said, start):
        return meaning
    # Some corpora have one argument for days and times alike. Only a value that needs no context can cross over.
    other = parse(_OTHER[kind], value, today, Setting(setting.languages)) if kind in _OTHER else None
    if other is None or value.strip().isdigit():
        return None
    if other.normal and (other.names_month or not other.needs_context):
        return Meaning(other.normal, "given", other.normal)
    return Meaning(" ".join(words(value)))


@lru_cache(maxsize=1 << 10)
def given(kind: Kind, normal: str) -> Meaning:
    """A sender's own normal value. It is context for later values only if it has the form of ours."""
    first, slash, last = normal.partition("/")
    ends = [end for end in (first, last) if end != ".."] if slash else [normal]
    if kind == "time" and ends and all(map(CLOCK.fullmatch, ends)):
        return interval(first, last) if slash else exact(normal)
    ours = [parse(kind, end) for end in ends]
    if ours and all(meaning and meaning.normal == end for meaning, end in zip(ours, ends, strict=True)):
        return interval(first, last, ends[0]) if slash and kind == "date" else ours[0] or exact(normal)
    if kind == "duration" and re.fullmatch(r"P[\dYMDTHS]+", normal):
        return exact(normal)
    return Meaning(normal, "given", normal)


def anchor_from_next(kind: Kind, value: str, following: str, today: date | None, setting: Setting) -> tuple[str, ...]:
    """The anchor that a value takes from the next one in its unit: "three or 4 pm", "the 3rd to the 5th of May"."""
    later = read(kind, following, today, Setting(setting.languages)) if len(following) <= VALUE_CHARACTERS else None
    if later is None or later.normal is None or later.form != "normal":
        return ()
    if kind == "time":
        return (later.normal,)
    first = _analyse(kind, value, setting.languages)
    if not later.names_month or first is None or "day" not in first[0]:
        return ()
    return (month_before(first[0], max(date.fromisoformat(later.normal), date(1, 2, 1))),)
