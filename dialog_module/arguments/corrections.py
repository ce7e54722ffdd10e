"""Finds a correction that is nothing but a value, as in "no wait, five". Only the value before it tells its name."""

from typing import NamedTuple

from dialog_module.arguments.mentions import PROOFS, TokenSpan
from dialog_module.arguments.normal.meaning import Kind
from dialog_module.arguments.normal.tokens import Token, all_are
from dialog_module.arguments.normal.values import is_readable
from dialog_module.units.words import words

MAX_TOKENS = 14


class Correction(NamedTuple):
    """The value is `tokens[first:stop]`, and can be read as any of `kinds`.

    Unless it is `firm`, the speaker may only be adding something: "sorry, for five", "well, five".
    """

    first: int
    stop: int
    kinds: list[Kind]
    firm: bool


def correction_in(
    text: str, tokens: list[Token], start: int, mentions: list[TokenSpan], padding: frozenset[str]
) -> Correction | None:
    """The correction that takes up all the tokens from `start` on. The words of `padding` may surround its value."""
    at, stop = start, len(tokens)
    while at < stop and tokens[at].is_any("repair", "hesitation", "or", "comma"):
        at += 1
    if stop - start > MAX_TOKENS or all_are(tokens[start:at], "or", "comma", "zero"):  # "oh five" is a number
        return None

    def is_padding(token: Token) -> bool:
        return padding.issuperset(words(text[token.start : token.end]))

    opening = at
    while at < stop and (is_padding(tokens[at]) or tokens[at].is_any("repair", "hesitation")):
        at += 1
    while at < stop and is_padding(tokens[stop - 1]):
        stop -= 1
    before, value = tokens[at - 1], tokens[at:stop]
    kinds = [kind for kind in PROOFS if is_readable(kind, value) and _may_be(kind, before, value)]
    announced = any("repair" in token.roles for token in tokens[start:at])
    if announced and at == opening and any((m.kind, m.first, m.stop) == ("text", at, stop) for m in mentions):
        kinds.append("text")
    firm = announced or not (before.is_any("at", "on", "for") or all_are(tokens[start:opening], "weak"))
    return Correction(at, stop, kinds, firm) if kinds else None


def _may_be(kind: Kind, before: Token, value: list[Token]) -> bool:
    """ "At five" is a time, and "for five" is none. "One moment" and "wait five minutes" correct nothing."""
    if any("other" in token.roles or ("unit" in token.roles and "waiting" in before.roles) for token in value):
        return False
    return kind == "time" if "at_hour" in before.roles else kind != "time" or "for" not in before.roles


def apply_correction(text: str, tokens: list[Token], mentions: list[TokenSpan], padding: frozenset[str]) -> None:
    """Where a unit ends in a correction, it replaces the value just before it: "March fifth, sorry, sixth"."""
    for place, before in enumerate(mentions):
        start = before.stop + (before.stop < len(tokens) and tokens[before.stop].is_any("people", "unit", "oclock"))
        found = correction_in(text, tokens, start, mentions, padding)
        if found and before.kind in found.kinds and not before.negated:
            later = mentions[place + 1 :]
            if found.firm or all(other.kind == before.kind or not other.readable for other in later):
                own = [m for m in later if (m.name, m.first, m.stop) == (before.name, found.first, found.stop)]
                mentions[place + 1 :] = own or [TokenSpan(before.name, before.kind, found.first, found.stop)]
                before.taken_back = True
                return
