"""Finds the values that a speaker takes back ("Boston, no wait, Austin") or rules out ("but not on Friday")."""

from itertools import pairwise

from dialog_module.arguments.mentions import Mention
from dialog_module.arguments.normal.tokens import Token

MAX_REPAIR = 8  # tokens between a value and the one that corrects it
MAX_REFUSAL = 2  # unknown words between a refusal and its value
_SMALL = frozenset(("at", "on", "in", "for", "to", "from", "about", "a"))
_JOINING = _SMALL | {"and", "or", "comma"}
_WHEN = ("date", "time")


def mark_repairs(tokens: list[Token], mentions: list[Mention], filled: set[int]) -> None:
    """`filled` are the places of the tokens that come straight after a filler."""
    for place, (before, mention) in enumerate(pairwise(mentions), 1):
        gap = tokens[before.stop : mention.first]
        marked = any("repair" in token.roles for token in gap)
        if len(gap) > MAX_REPAIR or ((before.negated or mention.negated) and not marked):
            continue
        if marked and before.kind == mention.kind == "text" and _only(gap, frozenset(("repair", "hesitation"))):
            mention.name = before.name
        hesitant = gap and "hesitation" in gap[0].roles and not any("and" in token.roles for token in gap)
        stumbled = mention.first in filled and not gap and sum(m.name == mention.name for m in mentions) == 2
        earlier = [other for other in mentions[max(place - 3, 0) : place] if other.name == mention.name]
        if earlier and (marked or (earlier[-1] is before and (hesitant or stumbled))):
            earlier[-1].taken_back = True
            mention.negated |= earlier[-1].negated
    rest = tokens[mentions[-1].stop :] if mentions else []
    if rest and "repair" in rest[-1].roles and _only(rest, frozenset(("repair", "hesitation", "or"))):
        mentions[-1].taken_back |= len(mentions) == 1 or mentions[-2].stop + 1 < mentions[-1].first


def mark_negation(tokens: list[Token], mentions: list[Mention], offering: bool) -> set[int]:
    """Also returns the places of the tokens in the clauses that refuse something.

    In an offer, a weak word rules a value out only in favour of another: "ginge nicht auch acht Uhr" offers eight.
    """
    inside = {at for mention in mentions for at in range(mention.first, mention.stop)}
    refused = _mark_clauses(tokens, mentions, inside, set())
    weak = {at for at, token in enumerate(tokens) if "weak" in token.roles} if offering else set()
    if weak and {m.kind for m in mentions if m.negated}.isdisjoint(m.kind for m in mentions if not m.negated):
        refused = _mark_clauses(tokens, mentions, inside, weak)
    return refused


def _mark_clauses(tokens: list[Token], mentions: list[Mention], inside: set[int], ignored: set[int]) -> set[int]:
    refused: set[int] = set()
    for clause in _clauses(tokens, inside):
        own = [mention for mention in mentions if mention.first in clause]
        governors = [_governor(tokens, mention, clause, inside) for mention in own]
        free = [at for at in clause if at not in inside and at not in ignored and at not in governors]
        refusals = [at for at in free if _refuses(tokens, at, clause)]
        refused.update(clause if refusals else ())
        for mention, governor in zip(own, governors, strict=True):
            near = mention.kind in _WHEN and any(_is_near(tokens, at, mention, inside) for at in refusals)
            mention.negated = near or (governor is not None and governor not in ignored)
        for before, mention in pairwise(own):
            mention.negated |= before.negated and _goes_with(tokens, before, mention)
    return refused


def _is_near(tokens: list[Token], at: int, mention: Mention, inside: set[int]) -> bool:
    between = range(at + 1, mention.first) if at < mention.first else range(mention.stop, at)
    return len(between) < 20 and sum("other" in tokens[i].roles and i not in inside for i in between) <= MAX_REFUSAL


def _clauses(tokens: list[Token], inside: set[int]) -> list[range]:
    """A comma parts clauses too, but not inside a value or between two."""
    starts = [
        at
        for at, token in enumerate(tokens)
        if at == 0
        or (at not in inside and not token.roles.isdisjoint(("clause", "repair")))
        or (token.paused and not (at in inside and at - 1 in inside))
    ]
    return [range(first, stop) for first, stop in pairwise([*starts, len(tokens)])]


def _governor(tokens: list[Token], mention: Mention, clause: range, inside: set[int]) -> int | None:
    """The place of the "not" or "except" that stands before a value."""
    at = mention.first - 1
    while at in clause and at not in inside and "not" not in tokens[at].roles and _only([tokens[at]], _SMALL):
        at -= 1
    return at if at in clause and at not in inside and "not" in tokens[at].roles else None


def _goes_with(tokens: list[Token], before: Mention, mention: Mention) -> bool:
    """As in "not Monday or Tuesday" and "not Friday at three", but not in "not Monday, Tuesday"."""
    gap = tokens[before.stop : mention.first]
    if before.name == mention.name:
        return any(not token.roles.isdisjoint(("and", "or")) for token in gap) and _only(gap, _JOINING)
    return before.kind in _WHEN and mention.kind in _WHEN and _only(gap, _SMALL)


def _refuses(tokens: list[Token], at: int, clause: range) -> bool:
    """A commitment refuses if the speaker says that they have it: "I've got the dentist at three"."""
    if "commitment" in tokens[at].roles:
        return any("engaged" in token.roles for token in tokens[max(at - 5, clause.start) : at])
    return "refusal" in tokens[at].roles


def _only(tokens: list[Token], roles: frozenset[str]) -> bool:
    return all(not token.roles.isdisjoint(roles) for token in tokens)
