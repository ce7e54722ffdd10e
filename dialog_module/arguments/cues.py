"""Finds the words that tell the memory what a day or time is there for, or which of several offers is meant."""

from itertools import pairwise, takewhile

from dialog_module.arguments.mentions import TokenSpan
from dialog_module.arguments.normal.times import PLACES
from dialog_module.arguments.normal.tokens import Token, all_are
from dialog_module.units.unit import Remark

MAX_CHOICE = 6
_AFTER_DATES = ("of", "and", "to", "month", "weekday", "unit", "weekend")


def hours_in(tokens: list[Token], mentions: list[TokenSpan], refused: set[int]) -> str:
    """A part of the day says more than a place does. Two different ones say nothing."""
    own = {at for m in mentions if m.kind != "date" or m.negated for at in range(m.first, m.stop)}
    found = set()
    for at, token in enumerate(tokens):
        name = token.values.get("occasion") or token.values.get("part") or token.values.get("day_part")
        before = tokens[at - 1].roles if at else frozenset()
        counted = "unit" in token.roles and before.isdisjoint(("weekday", "from_today"))  # "per night"
        if name and at not in own and at not in refused and "not" not in before and not counted:
            found.add(str(name))
    found = found - PLACES or found
    return found.pop() if len(found) == 1 else ""


def remark_in(tokens: list[Token], roles: frozenset[str]) -> Remark:
    """ "Open until ten" is about opening hours, and "a table open at ten" is not."""
    after_open = [token for before, token in pairwise(tokens) if "open" in before.roles] if "open" in roles else []
    if "opening" in roles or any(token.is_any("to", "from") for token in after_open):
        return "opening"
    if "cancelled" in roles:
        return "cancelled"
    if "sent" in roles and "booking" not in roles:
        return "sent"
    if "parting" in roles:
        return "parting"
    retracts = "repair" in roles and any(t.is_any("repair") and not t.is_any("weak", "change") for t in tokens)
    tail = list(takewhile(lambda token: token.is_any("repair", "hesitation"), reversed(tokens)))
    return "retraction" if retracts else "" if all_are(tail, "weak") else "hesitation"


def choice_in(tokens: list[Token]) -> tuple[str, int]:
    """The choice and its token's place. That is -1 unless a word such as "one" follows, which rules out a date."""
    for at, token in enumerate(tokens):
        choice = token.values.get("choice") or token.values.get("ordinal")
        if choice and (isinstance(choice, str) or choice <= MAX_CHOICE):
            following = tokens[at + 1].roles if at + 1 < len(tokens) else frozenset()
            if "option" in following:
                return str(choice), at
            if "definite" in token.roles and following.isdisjoint(_AFTER_DATES):
                return str(choice), -1
    return "", -1
