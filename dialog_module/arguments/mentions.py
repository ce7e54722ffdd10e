"""Settles which tokens each argument covers. The grammar proposes and mends the spans, and the tagger names them."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from dialog_module.arguments.normal.grammar import GRAMMAR
from dialog_module.arguments.normal.meaning import WHEN, Kind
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
    "count": frozenset(("people", "party", "speaker_and")),
}
_RULES = {kind: f"FIND_{kind.upper()}" for kind in PROOFS}
_STARTING = frozenset(role for rule in _RULES.values() for roles in GRAMMAR.first_roles(rule) for role in roles)
_PROVING = frozenset(("following",)).union(*PROOFS.values())
_TELLING = _PROVING | {"number", "ordinal", "direction", "holiday", "weekend", "edge", "group"}


class TokenSpan(Struct, gc=False, eq=False):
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


def settle(tokens: list[Token], tagged: list[TokenSpan], names: Names, propose: bool) -> list[TokenSpan]:
    """The unit's mentions in the order spoken. With `propose`, expressions that the tagger missed are among them."""
    if len(tagged) == 1 and tagged[0].readable and tagged[0].stop - tagged[0].first == len(tokens):
        return [_narrowed(tokens, tagged[0])]
    owners = {at: mention for mention in tagged for at in range(mention.first, mention.stop)}
    settled: dict[int, TokenSpan] = {}
    anchors = {at for at, mention in owners.items() if mention.kind != "text"}
    for _, _, first, stop, kind in sorted(_expressions(tokens, anchors, propose)):
        if first in settled or stop - 1 in settled or (kind == "date" and _has_stay(tokens, first, stop, "nights")):
            continue
        found = TokenSpan(names.only.get(kind, ""), kind, first, stop)
        under = list(dict.fromkeys([owners[at] for at in range(first, stop) if at in owners]))
        if _mends(tokens, found, under, names) if under else propose and _is_missed(tokens, found, owners):
            settled |= dict.fromkeys(range(found.first, found.stop), found)
    for mention in tagged:
        places = range(mention.first, mention.stop)
        if _stands(tokens, mention, [at for at in places if at not in settled]):
            for other in {settled[at] for at in places if at in settled}:
                other.name = ""
            settled |= dict.fromkeys(places, mention)
    mentions = [mention for mention in dict.fromkeys(settled[at] for at in sorted(settled)) if mention.name]
    for before, mention in pairwise(mentions):
        end = names.ending.get(before.name, before.name)
        is_joined = mention.first == before.stop + 1 and tokens[before.stop].is_any("to", "dash")
        if is_joined and mention.name in (before.name, end):
            before.taken_back = _is_changed(tokens, before)
            mention.name = before.name if before.taken_back else end
    return [_narrowed(tokens, mention) for mention in mentions]


def _stands(tokens: list[Token], mention: TokenSpan, left: list[int]) -> bool:
    """Whether a tagger's span stays as it is. `left` are its tokens that no expression took.

    Words that may change a value's meaning are never cut off. The span then stays whole, and gets no normal value.
    """
    if mention.readable:
        return len(left) == mention.stop - mention.first
    return any(tokens[at].is_any(*_TELLING) or (mention.kind == "count" and "and" in tokens[at].roles) for at in left)


def _is_missed(tokens: list[Token], found: TokenSpan, owners: dict[int, TokenSpan]) -> bool:
    """ "Today" turns up in all kinds of talk, so it needs a tagged value beside it. "A night" is mostly a rate."""
    if found.kind == "duration" and "a" in tokens[found.first].roles:
        return False
    if tokens[found.first].values.get("from_today") == 0 or "following" in tokens[found.first].roles:
        return not owners.keys().isdisjoint(range(found.first - 2, found.stop + 2))
    return _is_proven(tokens, found) or (found.kind == "time" and _is_bare_hour(tokens, found))


def _is_bare_hour(tokens: list[Token], found: TokenSpan) -> bool:
    """A unit that ends in "at eight" or "move it to eight" names a time."""
    if not found.first or found.stop < len(tokens) or found.stop - found.first > 2:
        return False
    before = tokens[found.first - 1]
    return "at_hour" in before.roles or ("to" in before.roles and any("postpone" in token.roles for token in tokens))


def _is_changed(tokens: list[Token], mention: TokenSpan) -> bool:
    """As in "move it from Friday to Monday", but not in "move it to Friday to Monday"."""
    before = tokens[max(mention.first - MAX_EXPRESSION, 0) : mention.first]
    return any("change" in token.roles for token in before) and not any("to" in token.roles for token in before[-2:])


def _expressions(tokens: list[Token], anchors: set[int], propose: bool) -> Iterator[tuple[int, int, int, int, Kind]]:
    """The runs of tokens that the grammar takes for a value, in a form that sorts the longest first.

    Only one that holds a token of `anchors` can count or, to `propose`, one that holds a proof or the last token.
    """
    shape = tuple([token.roles for token in tokens])
    reach = len(shape)
    anchor = reach - propose
    for first in range(len(shape) - 1, -1, -1):
        if first in anchors or (propose and not _PROVING.isdisjoint(shape[first])):
            anchor = first
        if "other" in shape[first]:
            reach = first + 1
        elif anchor < reach and not _STARTING.isdisjoint(shape[first]):
            for length, rank, kind in _lengths(shape[first : min(reach, first + MAX_EXPRESSION)]):
                yield -length, rank, first, first + length, kind


@lru_cache(maxsize=1 << 14)
def _lengths(shape: Shape) -> list[tuple[int, int, Kind]]:
    return [(end, rank, kind) for rank, (kind, rule) in enumerate(_RULES.items()) for end in GRAMMAR.ends(rule, shape)]


def _mends(tokens: list[Token], found: TokenSpan, under: list[TokenSpan], names: Names) -> bool:
    """Whether an expression replaces the tagger's spans that it touches. If so, it takes their name."""
    own = [mention for mention in under if mention.kind == found.kind]
    if len(under) == len(own) == 1 and (own[0].first, own[0].stop) == (found.first, found.stop):
        found.name, found.span = own[0].name, own[0].span
        return True
    if any(_resists(tokens, mention, found) for mention in under):
        return False
    proven = _is_proven(tokens, found)
    if not own:
        if not found.name and found.kind in WHEN and under[0].kind in WHEN:  # one name for days and times alike
            found.name = under[0].name
        return proven
    found.name = own[0].name
    if not proven and any(mention.readable for mention in under if mention not in own):
        return False
    if not proven and found.kind == "date" and any("other" in t.roles for t in tokens[own[0].first : own[0].stop]):
        return False  # "the first available"
    return not _is_two_values(tokens, found, own, names) and _extend(tokens, found, own, names)


def _resists(tokens: list[Token], tagged: TokenSpan, found: TokenSpan) -> bool:
    """A span that can be read gives way only to a longer expression: of its own kind, or one that holds it whole."""
    if tagged.kind == "text" or not tagged.readable:
        return tagged.readable
    if tagged.first <= found.first and found.stop <= tagged.stop:
        return True
    if tagged.kind == found.kind:
        return False
    if tagged.kind == "duration" and _has_stay(tokens, found.first, found.stop, "days"):
        return True
    if tagged.kind == "count" and tagged.stop < found.stop and int(tokens[tagged.stop].values.get("hour", 13)) <= 12:
        return True  # "for 4, 11 am", without its comma
    may_be_time = "party" in tokens[found.first].roles  # "a table for seven"
    return may_be_time or not (found.first <= tagged.first and tagged.stop <= found.stop)


def _is_two_values(tokens: list[Token], found: TokenSpan, own: list[TokenSpan], names: Names) -> bool:
    """A range is two values if the model has a name for its end, or if a value is changed from one to the other."""
    tagged = {at for mention in own for at in range(mention.first, mention.stop)}
    joined = any(tokens[at].is_any("to", "dash", "and") for at in range(found.first, found.stop) if at not in tagged)
    between = "between" in tokens[found.first].roles
    if not joined or (between and found.kind == "time"):
        return False
    if len({mention.name for mention in own}) > 1:
        return True
    is_range = "last" in (fields_of(found.kind, tokens[found.first : found.stop]) or {})
    return is_range and not between and (found.name in names.ending or _is_changed(tokens, found))


def _extend(tokens: list[Token], found: TokenSpan, own: list[TokenSpan], names: Names) -> bool:
    """A tagger's span stands if the words around it add nothing to its meaning."""
    if len(own) > 1 or not own[0].readable:
        return True
    [tagged] = own
    found.first, found.stop = min(found.first, tagged.first), max(found.stop, tagged.stop)
    if found.name in names.ends and tokens[found.first].is_any("until"):
        found.first += 1
    whole = fields_of(found.kind, tokens[found.first : found.stop])
    part = fields_of(found.kind, tokens[tagged.first : tagged.stop]) or {}
    found.unit_follows = whole is not None and whole.keys() == {"number", "unit"} and part.keys() == {"number"}
    if whole == part or found.unit_follows:
        found.span = tagged.span
    return whole is not None


def _is_proven(tokens: list[Token], found: TokenSpan) -> bool:
    """Whether the words alone show that this is a value of its kind."""
    own = tokens[found.first : found.stop]
    if len(own) == 1 and not own[0].is_any("weekday", "from_today", "named"):
        return False
    if found.kind == "count" and found.first and tokens[found.first - 1].is_any("colon", "dot", "number"):
        return False  # "7:30 tickets"
    return any(not PROOFS[found.kind].isdisjoint(token.roles) and "weak" not in token.roles for token in own)


def _narrowed(tokens: list[Token], mention: TokenSpan) -> TokenSpan:
    """A count is the number alone, unless it is a sum."""
    if mention.kind == "count" and mention.span is None and mention.stop - mention.first == 2:
        mention.first += tokens[mention.first].is_any("party")
        mention.stop = mention.first + 1
    return mention


def _has_stay(tokens: list[Token], first: int, stop: int, unit: str) -> bool:
    """ "Two nights from Friday" starts on Friday."""
    return any(unit in tokens[at].roles and "from" in tokens[at + 1].roles for at in range(first, stop - 1))
