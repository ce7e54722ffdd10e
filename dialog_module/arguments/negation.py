"""Finds the values that a speaker rules out: "but not on Friday", "I've got the dentist at three"."""

from itertools import pairwise

from dialog_module.arguments.mentions import TokenSpan
from dialog_module.arguments.normal.meaning import WHEN
from dialog_module.arguments.normal.tokens import Token, all_are

MAX_UNKNOWN = 2  # words that may stand between a refusal and its value
MAX_DISTANCE = 20
_SMALL = ("at", "on", "in", "for", "to", "from", "about", "a")


def refuse_all(tokens: list[Token], mentions: list[TokenSpan]) -> set[int]:
    """An act that refuses rules out its days and times, but not the one in "no wait, Friday"."""
    for mention in mentions:
        corrects = mention.first > 0 and "repair" in tokens[mention.first - 1].roles
        mention.negated = mention.kind in WHEN and not corrects
    return set(range(len(tokens)))


def is_correction(tokens: list[Token], mentions: list[TokenSpan]) -> bool:
    """Whether a unit is only a no and the right value, as "uh no, at eleven" is."""
    if not mentions or not tokens[0].is_any("hesitation", "repair"):
        return False
    inside = {at for mention in mentions for at in range(mention.first, mention.stop)}
    return all_are([t for at, t in enumerate(tokens) if at not in inside], "hesitation", "repair", "or", *_SMALL)


def mark_negation(tokens: list[Token], mentions: list[TokenSpan], offering: bool) -> set[int]:
    """Also returns the places of the tokens in the clauses that refuse something.

    In an offer, a weak word rules a value out only in favour of another: "ginge nicht auch acht Uhr" offers eight.
    """
    inside = {at for mention in mentions for at in range(mention.first, mention.stop)}
    refused = _mark_clauses(tokens, mentions, inside, set())
    weak = {at for at, token in enumerate(tokens) if "weak" in token.roles} if offering else set()
    if weak and {m.kind for m in mentions if m.negated}.isdisjoint(m.kind for m in mentions if not m.negated):
        refused = _mark_clauses(tokens, mentions, inside, weak)
    return refused


def _mark_clauses(tokens: list[Token], mentions: list[TokenSpan], inside: set[int], ignored: set[int]) -> set[int]:
    refused: set[int] = set()
    starts = {mention.first: mention for mention in mentions}
    for clause in _clauses(tokens, inside):
        own = [starts[at] for at in clause if at in starts]
        governors = [_governor(tokens, mention, clause, inside) for mention in own]
        free = set(clause) - inside - ignored - set(governors)
        refusals = {at for at in free if _refuses(tokens, at, clause)}
        refused.update(clause if refusals else ())
        for mention, governor in zip(own, governors, strict=True):
            around = refusals.intersection(range(mention.first - MAX_DISTANCE, mention.stop + MAX_DISTANCE))
            near = mention.kind in WHEN and any(_is_near(tokens, at, mention, inside) for at in around)
            mention.negated = near or (governor is not None and governor not in ignored)
        for before, mention in pairwise(own):
            mention.negated |= before.negated and _goes_with(tokens, before, mention)
    return refused


def _is_near(tokens: list[Token], at: int, mention: TokenSpan, inside: set[int]) -> bool:
    between = range(at + 1, mention.first) if at < mention.first else range(mention.stop, at)
    return sum("other" in tokens[place].roles and place not in inside for place in between) <= MAX_UNKNOWN


def _clauses(tokens: list[Token], inside: set[int]) -> list[range]:
    """A comma parts clauses too, as does "and" after a value, but not inside a value or between two."""
    starts = [
        at
        for at, token in enumerate(tokens)
        if at == 0
        or (at not in inside and token.is_any("clause", "repair"))
        or (at not in inside and at + 1 in inside and "question" in token.roles)
        or ("and" in token.roles and at - 1 in inside and inside.isdisjoint(range(at, at + 3)))
        or (token.paused and not (at in inside and at - 1 in inside))
    ]
    return [range(first, stop) for first, stop in pairwise([*starts, len(tokens)])]


def _governor(tokens: list[Token], mention: TokenSpan, clause: range, inside: set[int]) -> int | None:
    """The place of the "not" or "except" that stands before a value."""
    at = mention.first - 1
    while at in clause and at not in inside and "not" not in tokens[at].roles and tokens[at].is_any(*_SMALL):
        at -= 1
    return at if at in clause and at not in inside and "not" in tokens[at].roles else None


def _goes_with(tokens: list[Token], before: TokenSpan, mention: TokenSpan) -> bool:
    """As in "not Monday or Tuesday" and "not Friday at three", but not in "not Monday, Tuesday"."""
    gap = tokens[before.stop : mention.first]
    if before.name == mention.name:
        return any(token.is_any("and", "or") for token in gap) and all_are(gap, "and", "or", "comma", *_SMALL)
    return before.kind in WHEN and mention.kind in WHEN and all_are(gap, *_SMALL)


def _refuses(tokens: list[Token], at: int, clause: range) -> bool:
    """A commitment refuses if the speaker says that they have it: "I've got the dentist at three"."""
    if "commitment" in tokens[at].roles:
        return any("engaged" in token.roles for token in tokens[max(at - 5, clause.start) : at])
    attributive = "definite" in tokens[at].roles or (at > 0 and tokens[at - 1].is_any(*_SMALL))
    return "refusal" in tokens[at].roles and not (attributive and "whole" in tokens[at].roles)  # "a full service"
