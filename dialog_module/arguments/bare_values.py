"""Finds a value that stands alone, as in "no wait, five". Only what came before it tells its name."""

from typing import NamedTuple

from dialog_module.arguments.mentions import PROOFS, TokenSpan
from dialog_module.arguments.normal.meaning import Kind
from dialog_module.arguments.normal.tokens import Token, all_are
from dialog_module.arguments.normal.values import is_readable
from dialog_module.units.unit import BareValue, Marker
from dialog_module.units.words import words

MAX_TOKENS = 14
_MARKERS = ("repair", "hesitation", "or", "comma")


class _Found(NamedTuple):
    """The value is `tokens[first:stop]`, and can be read as any of `kinds`."""

    first: int
    stop: int
    kinds: list[Kind]
    marker: Marker


def bare_value(text: str, tokens: list[Token], mentions: list[TokenSpan], padding: frozenset[str]) -> BareValue | None:
    """A unit's only value, with the words of `padding` around it. Any talk may come before a repair, or after one."""
    if any("not" in token.roles for token in tokens) and (contrast := _contrast(text, tokens, mentions)):
        return contrast
    free = tokens[: next((mention.first for mention in mentions if not mention.taken_back), None)]
    start = max((at for at, token in enumerate(free) if "repair" in token.roles), default=0)
    standing = {mention.kind for mention in mentions if mention.readable and not mention.taken_back}
    if len(standing) > 1 or not (found := _find(text, tokens, start, mentions, padding)):
        return None
    changes = "change" in tokens[start].roles and found.first == start + 1 and not any(m.negated for m in mentions)
    return _as_bare(text, tokens, found, _plain_number(tokens[found.first : found.stop]) if changes else -1)


def _contrast(text: str, tokens: list[Token], mentions: list[TokenSpan]) -> BareValue | None:
    """As in "we'll be three, not two", where only the old number tells what is meant."""
    numbers = [at for at, token in enumerate(tokens) if "number" in token.roles]
    if len(numbers) != 2 or any(m.first not in numbers or m.stop > m.first + 1 for m in mentions):
        return None
    old = [at for at in numbers if at and "not" in tokens[at - 1].roles]
    if len(old) != 1 or not all_are(tokens[numbers[0] + 1 : numbers[1]], "not", "comma"):
        return None
    if not all_are(tokens[numbers[1] + 1 :][:1], "other", "clause", "and"):
        return None
    [new] = set(numbers) - set(old)
    kinds = _kinds(tokens[new - 1].roles if new else frozenset(), tokens[new : new + 1])
    return _as_bare(text, tokens, _Found(new, new + 1, kinds, "firm"), _plain_number([tokens[old[0]]]))


def _as_bare(text: str, tokens: list[Token], found: _Found, near: int) -> BareValue:
    first, span = tokens[found.first], (tokens[found.first].lead, tokens[found.stop - 1].end)
    number = int(first.values.get("number", first.values.get("ordinal", -1)))
    return BareValue(text[slice(*span)], span, tuple(found.kinds), found.marker, number, near)


def _plain_number(value: list[Token]) -> int:
    return int(value[0].values.get("number", -1)) if len(value) == 1 else -1


def apply_correction(text: str, tokens: list[Token], mentions: list[TokenSpan], padding: frozenset[str]) -> None:
    """Where a unit ends in a correction, it replaces the value just before it: "March fifth, sorry, sixth"."""
    for place, before in enumerate(mentions):
        start = before.stop + (before.stop < len(tokens) and tokens[before.stop].is_any("people", "unit", "oclock"))
        found = _find(text, tokens, start, mentions, padding)
        if found is None or found.marker not in ("weak", "firm") or before.negated:
            continue
        earlier, later = mentions[place::-1] if found.marker == "firm" else [before], mentions[place + 1 :]
        old = next((mention for mention in earlier if mention.kind in found.kinds), None)
        fits = found.marker == "firm" or all(other.kind == before.kind or not other.readable for other in later)
        if old and fits and all(other.first < found.stop for other in later):
            own = [m for m in later if (m.name, m.first, m.stop) == (old.name, found.first, found.stop)]
            mentions[place + 1 :] = own or [TokenSpan(old.name, old.kind, found.first, found.stop)]
            old.taken_back = True
            return


def _find(
    text: str, tokens: list[Token], start: int, mentions: list[TokenSpan], padding: frozenset[str]
) -> _Found | None:
    """The value that the tokens from `start` on come to. "Wait five minutes" has none."""
    if len(tokens) - start > MAX_TOKENS:
        return None
    padded = [t.is_any(*_MARKERS) or padding.issuperset(words(text[t.start : t.end])) for t in tokens[start:]]
    if all(padded):
        return None
    first, stop = start + padded.index(False), len(tokens) - padded[::-1].index(False)
    marker = _marker(tokens[start:first], tokens[stop:])
    before = tokens[first - 1].roles if first > start else frozenset()
    if marker == "firm" and all(mention.first <= first for mention in mentions):  # "sorry, five, I forgot my brother"
        stop = next((at for at in range(first, stop) if padded[at - start] and "other" in tokens[at].roles), stop)
    value = tokens[first:stop]
    is_talk = any("other" in token.roles or ("unit" in token.roles and "waiting" in before) for token in value)
    kinds = [] if is_talk else _kinds(before, value)
    if "repair" in before and any((m.kind, m.first, m.stop) == ("text", first, stop) for m in mentions):
        kinds.append("text")
    return _Found(first, stop, kinds, marker) if kinds else None


def _marker(lead: list[Token], tail: list[Token]) -> Marker:
    if any("repair" in token.roles for token in lead):
        return "firm"
    hesitations = [token for token in lead if "hesitation" in token.roles and "zero" not in token.roles]  # "oh five"
    if not all_are(hesitations, "weak") and not lead[-1].is_any("at", "on", "for"):
        return "firm"
    if hesitations or any("hesitation" in token.roles for token in tail):
        return "weak"
    return "padding" if lead else ""


def _kinds(before: frozenset[str], value: list[Token]) -> list[Kind]:
    return [kind for kind in PROOFS if is_readable(kind, value) and _may_be(kind, before, value)]


def _may_be(kind: Kind, before: frozenset[str], value: list[Token]) -> bool:
    """ "At five" is a time, "for five" is none, and "five" is no date."""
    if kind == "date" and all_are(value, "number"):
        return False
    return kind == "time" if "at_hour" in before else kind != "time" or "for" not in before
