"""Finds the values that a speaker takes back: "Boston, no wait, Austin", "um zehn, äh, ich meine elf"."""

from collections.abc import Callable
from itertools import dropwhile, pairwise
from typing import Literal

from msgspec.structs import replace

from dialog_module.arguments.mentions import TokenSpan
from dialog_module.arguments.normal.meaning import WHEN, Kind
from dialog_module.arguments.normal.tokens import Token, all_are
from dialog_module.arguments.normal.values import is_readable

# How the next unit starts: by taking something back, or with a no and a value of the kind last named.
Sequel = Literal["", "repair", "correction"]

MAX_REPAIR = 8  # tokens between a value and the one that corrects it
MAX_CORRECTION = 3
_NO_NAMES = ("repair", "slip", "not")
_HESITANT = ("repair", "hesitation", "or")


def opens_repair(tokens: list[Token]) -> bool:
    """Whether these words take back what came before them. "I mean" does so only with a few words after it."""
    rest = list(dropwhile(lambda token: token.is_any("hesitation", "or"), tokens))
    if not rest or "repair" not in rest[0].roles or "change" in rest[0].roles:
        return False
    return "weak" not in rest[0].roles or len(rest) <= 1 + MAX_CORRECTION


def opens_correction(tokens: list[Token], kind: Kind) -> bool:
    """Whether these words start with a no and another value of this kind: "no, on Saturday"."""
    rest = list(dropwhile(lambda token: token.is_any("hesitation", "or"), tokens))
    hesitant = len(rest) < len(tokens) and any("hesitation" in token.roles for token in tokens[:2])
    if kind == "text" or not hesitant or any("refusal" in token.roles for token in rest):
        return False
    return any(is_readable(kind, rest[:stop]) for stop in range(1, MAX_CORRECTION + 1))


def unmark_attendance(tokens: list[Token]) -> None:
    """In "I won't be able to make it on Friday", "make it" corrects nothing."""
    for at, token in enumerate(tokens):
        if "repair" in token.roles and "change" in token.roles:
            before = reversed(tokens[max(at - 1 - MAX_CORRECTION, 0) : at])
            head = next((earlier for earlier in before if not earlier.is_any("auxiliary", "to")), None)
            if head and "unable" in head.roles and not token.paused:
                token.roles = frozenset()


def without_echoes(text: str, tokens: list[Token], mentions: list[TokenSpan]) -> list[TokenSpan]:
    """In "to Leeds, no, not Leeds, York", the name that is said again is taken back, and the next one replaces it."""
    said = [text[token.start : token.end].lower() for token in tokens]
    parted = mentions[:1]
    for before, mention in pairwise(mentions):
        name = said[before.first : before.stop]
        stop = mention.first + len(name)
        echoed = before.kind == mention.kind == "text" and said[mention.first : min(stop, mention.stop)] == name
        if echoed and "not" in tokens[mention.first - 1].roles:
            before.taken_back = True
            parted.append(replace(mention, name=before.name, stop=stop, span=None))
            parted += [replace(mention, name=before.name, first=stop, span=None)] if stop < mention.stop else []
        else:
            parted.append(mention)
    return parted


def without_markers(tokens: list[Token], mentions: list[TokenSpan]) -> list[TokenSpan]:
    """Cuts the words of a repair out of names, and any "not": "Leeds not York" is two of them."""
    cut = []
    for mention in mentions:
        places = range(mention.first, mention.stop if mention.kind == "text" else 0)
        marks = [at for at in places if tokens[at].is_any(*_NO_NAMES) and "weak" not in tokens[at].roles]
        edges = pairwise([mention.first - 1, *marks, mention.stop])
        cut += [replace(mention, first=a + 1, stop=b, span=None) for a, b in edges if a + 1 < b] if marks else [mention]
    return cut


def mark_repairs(
    tokens: list[Token], mentions: list[TokenSpan], filler_between: Callable[[Token, Token], bool], sequel: Sequel
) -> None:
    """A correction that the tagger missed is added to `mentions`."""
    _add_corrections(tokens, mentions)
    for place, (before, mention) in enumerate(pairwise(mentions), 1):
        gap = tokens[before.stop : mention.first]
        marked = any("repair" in token.roles for token in gap)
        if len(gap) > MAX_REPAIR or ((before.negated or mention.negated) and not marked):
            continue
        slipped = before.kind in WHEN and any("hesitation" in t.roles and "weak" not in t.roles for t in gap)
        renames = slipped or (marked and before.kind in ("text", *WHEN))
        if renames and before.kind == mention.kind and all_are(gap, *_HESITANT):
            mention.name = before.name
        earlier = next(
            (other for other in reversed(mentions[max(place - 3, 0) : place]) if other.name == mention.name), None
        )
        if gap:
            hesitant = "hesitation" in gap[0].roles and not any("and" in token.roles for token in gap)
        else:  # in a list of more than two, a filler is only a pause
            listed = sum(other.name == mention.name for other in mentions[max(place - 2, 0) : place + 2]) > 2
            hesitant = not listed and filler_between(tokens[before.stop - 1], tokens[mention.first])
        if earlier and (marked or (hesitant and earlier is before)):
            earlier.taken_back = True
            mention.negated |= earlier.negated and not any("change" in token.roles for token in gap)
    last, rest = mentions[-1], tokens[mentions[-1].stop :]
    alone = len(mentions) == 1 or mentions[-2].stop + 1 < last.first or mentions[-2].name == last.name
    broken_off = bool(sequel) and all_are(rest, *_HESITANT)
    last.taken_back |= (alone and opens_repair(rest)) or (broken_off and (alone or sequel == "correction"))


def _add_corrections(tokens: list[Token], mentions: list[TokenSpan]) -> None:
    """In "at two, no, make it three", a bare number has the name of the value before it."""
    for place in range(len(mentions) - 1, -1, -1):
        before = mentions[place]
        limit = mentions[place + 1].first if place + 1 < len(mentions) else len(tokens)
        at = before.stop
        while at < limit and tokens[at].is_any(*_HESITANT, "at", "about", "comma", "people"):
            at += 1
        if before.kind != "text" and any("repair" in token.roles for token in tokens[before.stop : at]):
            stops = range(min(limit, at + MAX_CORRECTION), at, -1)
            if stop := next((stop for stop in stops if is_readable(before.kind, tokens[at:stop])), 0):
                mentions.insert(place + 1, TokenSpan(before.name, before.kind, at, stop))
