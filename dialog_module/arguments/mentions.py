"""Settles which tokens each argument covers. The grammar proposes and mends the spans, and the tagger names them."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from dialog_module.arguments.normal.grammar import GRAMMAR
from dialog_module.arguments.normal.meaning import Kind
from dialog_module.arguments.normal.patterns import Shape
from dialog_module.arguments.normal.tokens import Token
from dialog_module.arguments.normal.values import fields_of

MAX_EXPRESSION = 14
# The roles that prove an expression's kind. Where two expressions are equally long, the earlier kind wins.
PROOFS: dict[Kind, frozenset[str]] = {
    "time": frozenset(("meridiem", "part", "oclock", "colon", "named", "toward", "fraction")),
    "date": frozenset(("weekday", "from_today", "month", "which", "which_after", "ago", "days", "weeks", "slash")),
    "price": frozenset(("currency",)),
    "duration": frozenset(("unit",)),
    "count": frozenset(("people", "party")),
}
_RULES = {kind: f"FIND_{kind.upper()}" for kind in PROOFS}
_TELLING = frozenset(("number", "ordinal", "direction", "following", "holiday", "weekend", "edge", "group")).union(
    *PROOFS.values()
)
_WHEN = ("date", "time")


class Mention(Struct, gc=False, eq=False):
    """An argument as `tokens[first:stop]`. `span` is the tagger's, for as long as that stands."""

    name: str
    kind: Kind
    first: int
    stop: int
    span: tuple[int, int] | None = None
    readable: bool = True
    negated: bool = False
    taken_back: bool = False
    unit_follows: bool = False


class Names:
    """A model's argument names, by kind. `ends` maps the name that ends a range to the one that starts it."""

    def __init__(self, kinds: Mapping[str, Kind], ends: Mapping[str, str]) -> None:
        self.ends = ends
        self.ending = {start: end for end, start in ends.items()}
        self.only: dict[Kind, str] = {}
        for kind in PROOFS:
            names = [name for name, own in kinds.items() if own == kind and name not in ends]
            if len(names) == 1:
                self.only[kind] = names[0]


def settle(tokens: list[Token], tagged: list[Mention], names: Names, propose: bool) -> list[Mention]:
    """The unit's mentions in the order spoken. With `propose`, expressions that the tagger missed are among them."""
    settled: list[Mention] = []
    taken: set[int] = set()
    for _, _, first, stop, kind in sorted(_expressions(tokens)):
        if taken.isdisjoint(range(first, stop)):
            if kind == "date" and any(_is_stay(tokens, at, "nights") for at in range(first, stop - 1)):
                continue
            found = Mention(names.only.get(kind, ""), kind, first, stop)
            under = [mention for mention in tagged if mention.first < stop and first < mention.stop]
            if _mends(tokens, found, under, names) if under else propose and _is_proven(tokens, found):
                taken.update(range(found.first, found.stop))
                settled.append(found)
    for mention in tagged:
        left = [at for at in range(mention.first, mention.stop) if at not in taken]
        if mention.readable:
            stands = len(left) == mention.stop - mention.first
        else:  # words that may change its meaning must not be cut off, though it then has no normal value
            stands = any(not tokens[at].roles.isdisjoint(_TELLING) for at in left)
        if stands:
            settled = [other for other in settled if not (other.first < mention.stop and mention.first < other.stop)]
            settled.append(mention)
    settled.sort(key=lambda mention: mention.first)
    for before, mention in pairwise(settled):
        if mention.name == before.name and mention.first == before.stop + 1 and _is(tokens[before.stop], "to", "dash"):
            if any(_is(token, "change") for token in tokens[: before.first]):
                before.taken_back = True  # "move it from Friday to Monday"
            else:
                mention.name = names.ending.get(mention.name, mention.name)
    return [_narrowed(tokens, mention) for mention in settled if mention.name]


def _expressions(tokens: list[Token]) -> Iterator[tuple[int, int, int, int, Kind]]:
    """Every run of tokens that the grammar takes for a value, in a form that sorts the longest first."""
    shape = tuple([token.roles for token in tokens])
    reach = len(shape)
    for first in range(len(shape) - 1, -1, -1):
        if "other" in shape[first]:
            reach = first + 1
        elif _can_start(shape[first]):
            for length, rank, kind in _lengths(shape[first : min(reach, first + MAX_EXPRESSION)]):
                yield -length, rank, first, first + length, kind


@lru_cache(maxsize=1 << 10)
def _can_start(roles: frozenset[str]) -> bool:
    return any(GRAMMAR.can_start(rule, roles) for rule in _RULES.values())


@lru_cache(maxsize=1 << 14)
def _lengths(shape: Shape) -> list[tuple[int, int, Kind]]:
    return [(end, rank, kind) for rank, (kind, rule) in enumerate(_RULES.items()) for end in GRAMMAR.ends(rule, shape)]


def _mends(tokens: list[Token], found: Mention, under: list[Mention], names: Names) -> bool:
    """Whether an expression replaces the tagger's spans that it touches. If so, it takes their name."""
    own = [mention for mention in under if mention.kind == found.kind]
    if len(under) == len(own) == 1 and (own[0].first, own[0].stop) == (found.first, found.stop):
        found.name, found.span = own[0].name, own[0].span
        return True
    for mention in under:
        if mention.kind == "duration" and found.kind == "date" and _is_stay(tokens, mention.stop - 1, "days"):
            return False
        inside = found.first <= mention.first and mention.stop <= found.stop
        covers = mention.first <= found.first and found.stop <= mention.stop
        if mention.kind == "text" or (mention.readable and (covers or not (inside or mention in own))):
            return False
    proven = _is_proven(tokens, found)
    if len(under) > len(own) and any(_is(token, "party") for token in tokens[found.first : found.stop]):
        return False  # "a table for seven" may well be a time
    if not own:
        if not found.name and found.kind in _WHEN and under[0].kind in _WHEN:
            found.name = under[0].name
        return proven
    found.name = own[0].name
    if not proven and any(mention.readable for mention in under if mention not in own):
        return False
    if not proven and found.kind == "date" and any(_is(token, "other") for token in tokens[own[0].first : own[0].stop]):
        return False  # "the first available"
    return not _is_two_values(tokens, found, own, names) and _extend(tokens, found, own, names)


def _is_two_values(tokens: list[Token], found: Mention, own: list[Mention], names: Names) -> bool:
    """A range is two values if the model has a name for its end, or if a value is changed from one to the other."""
    inner = range(found.first + 1, found.stop)
    joints = [
        at for at in inner if _is(tokens[at], "to", "dash", "and") and all(not m.first <= at < m.stop for m in own)
    ]
    if not joints or (found.kind == "time" and _is(tokens[found.first], "between")):
        return False
    if len({mention.name for mention in own}) > 1:
        return True
    fields = fields_of(found.kind, tokens[found.first : found.stop]) or {}
    changed = any(_is(token, "change") for token in tokens[: found.first])
    return "last" in fields and not _is(tokens[found.first], "between") and (changed or found.name in names.ending)


def _extend(tokens: list[Token], found: Mention, own: list[Mention], names: Names) -> bool:
    """A tagger's span stands if the words around it add nothing to its meaning."""
    if len(own) > 1 or not own[0].readable:
        return True
    [tagged] = own
    found.first, found.stop = min(found.first, tagged.first), max(found.stop, tagged.stop)
    if found.name in names.ends and _is(tokens[found.first], "until"):
        found.first += 1
    whole = fields_of(found.kind, tokens[found.first : found.stop])
    part = fields_of(found.kind, tokens[tagged.first : tagged.stop]) or {}
    found.unit_follows = whole is not None and whole.keys() == {"number", "unit"} and part.keys() == {"number"}
    if whole == part or found.unit_follows:
        found.span = tagged.span
    return whole is not None


def _is_proven(tokens: list[Token], found: Mention) -> bool:
    """Whether the words alone show that this is a value of its kind."""
    own = tokens[found.first : found.stop]
    if len(own) == 1 and not _is(own[0], "weekday", "from_today", "named"):
        return False
    if found.kind == "count" and found.first and _is(tokens[found.first - 1], "colon", "dot", "number"):
        return False  # "7:30 tickets"
    return any(not PROOFS[found.kind].isdisjoint(token.roles) and "weak" not in token.roles for token in own)


def _narrowed(tokens: list[Token], mention: Mention) -> Mention:
    """A count is the number alone, unless it is a sum."""
    if mention.kind == "count" and mention.span is None and mention.stop - mention.first == 2:
        mention.first += _is(tokens[mention.first], "party")
        mention.stop = mention.first + 1
    return mention


def _is_stay(tokens: list[Token], at: int, unit: str) -> bool:
    """ "Two nights from Friday" starts on Friday."""
    return at + 1 < len(tokens) and _is(tokens[at], unit) and _is(tokens[at + 1], "from")


def _is(token: Token, *roles: str) -> bool:
    return not token.roles.isdisjoint(roles)
