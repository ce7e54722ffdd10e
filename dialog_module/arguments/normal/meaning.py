"""What a spoken value means, and how two values compare."""

from datetime import date
from typing import Literal, Protocol

from msgspec import Struct

Kind = Literal["date", "time", "duration", "count", "price", "text"]
OPEN_END = ".."


class Meaning(Struct, frozen=True, gc=False):
    """A value that is vague, ambiguous or impossible has no `normal`.

    Two wordings of one value have the same `key`. Values with different keys are known to differ only if they have
    the same `form`: "Monday" is not "Friday", but with no calendar it may be "the 4th". No form compares with none.
    `anchor` is the context that it gives later values, and `needs_context` says that earlier ones could change it.
    `instead` is None unless the value is impossible; then it holds what the speaker may have meant.
    """

    key: str
    form: str = ""
    normal: str | None = None
    anchor: str | None = None
    needs_context: bool = False
    names_month: bool = False
    instead: tuple[str, ...] | None = None


class Comparable(Protocol):
    @property
    def key(self) -> str: ...
    @property
    def form(self) -> str: ...


def exact(normal: str, needs_context: bool = False) -> Meaning:
    return Meaning(normal, "normal", normal, normal, needs_context)


def interval(first: str, last: str, anchor: str | None = None, needs_context: bool = False) -> Meaning:
    """Both ends belong to it."""
    normal = f"{first}/{last}"
    return Meaning(normal, "interval", normal, anchor or normal, needs_context)


def impossible(*instead: str) -> Meaning:
    return Meaning("", instead=instead)


def contains(span: str, point: str) -> bool:
    """An interval of times may run past midnight.

    >>> contains("16:00/..", "17:30"), contains("22:00/02:00", "01:00"), contains("../2027-01-31", "2027-02-01")
    (True, True, False)
    """
    first, _, last = span.partition("/")
    after, before = first == OPEN_END or first <= point, last == OPEN_END or point <= last
    return after or before if OPEN_END != last < first else after and before


def refines(narrow: Comparable, wide: Comparable) -> bool:
    """Whether the first says the same as the second, but more exactly: "7 pm" for "seven" or for "after six"."""
    if wide.form == "interval":
        if narrow.form == "interval":
            return narrow.key != wide.key and all(contains(wide.key, end) for end in narrow.key.split("/"))
        return narrow.form == "normal" and contains(wide.key, narrow.key)
    if wide.form == "twelve hours":
        return narrow.form == "normal" and narrow.key in wide.key.split("/")
    if wide.form == "weekday" and narrow.form == "normal":
        return str(date.fromisoformat(narrow.key).weekday()) == wide.key[0]
    return wide.form == narrow.form == "weekday" and len(narrow.key) > len(wide.key) and narrow.key[0] == wide.key


def compatible(one: Comparable, other: Comparable) -> bool:
    return one.key == other.key or refines(one, other) or refines(other, one)
