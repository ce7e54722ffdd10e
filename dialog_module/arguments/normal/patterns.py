"""Matches rules against tokens. A match depends only on the tokens' roles, so it is cached for all values.

A rule is a list of alternatives, parted by `|`. Each is a sequence of items:

    role     a token with this role         a/b      with either role      a+b     with both
    RULE     what another rule matches      item?    or nothing            !role   not followed by such a token
    name:role   keeps the token's value as the field `name`; `:role` is short for `role:role`
    name:RULE   keeps the rule's fields together, as the field `name`

No rule may refer to itself. Of two ways to match the same tokens, the one written first counts.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dialog_module.arguments.normal.tokens import Token

Fields = dict[str, Any]
Shape = tuple[frozenset[str], ...]
# A field's name and its token's place, with its role there or with the captures of the rule that starts there.
Captures = tuple[tuple[str, int, "str | Captures"], ...]
Ends = dict[int, Captures]
Found = tuple[Ends, int]  # and how many tokens were looked at
Trie = dict[frozenset[str], "Trie | Found"]

MAX_CACHED = 1 << 15
_NOTHING: Shape = (frozenset(),)  # what follows the last token


class Item(NamedTuple):
    name: str
    rule: str
    choices: tuple[tuple[str, frozenset[str]], ...]
    optional: bool
    forbidden: bool

    def role_in(self, roles: frozenset[str]) -> str | None:
        for role, needed in self.choices:
            if needed <= roles:
                return role
        return None


def _item(text: str) -> Item:
    name, colon, body = text.strip("!?").rpartition(":")
    choices = [choice.split("+") for choice in body.split("/") if not body.isupper()]
    name = name or (choices[0][0] if colon else "")
    roles = tuple((choice[0], frozenset(choice)) for choice in choices)
    return Item(name, body if body.isupper() else "", roles, text.endswith("?"), text.startswith("!"))


class Patterns:
    """What a rule found is cached under only those tokens that it looked at, so most new sentences hit the cache."""

    def __init__(self, rules: dict[str, str]) -> None:
        self._rules = {name: [list(map(_item, one.split())) for one in rule.split("|")] for name, rule in rules.items()}
        self._firsts: dict[str, list[frozenset[str]]] = {}
        self._cache: dict[str, Trie] = {}
        self._size = 0

    def ends(self, rule: str, shape: Shape) -> Ends:
        """Every place at which a match from the first token on can end."""
        if self._size > MAX_CACHED:
            self._cache, self._size = {}, 0
        return self._find(rule, shape + _NOTHING)[0]

    def first_roles(self, rule: str) -> list[frozenset[str]]:
        """For each alternative, the roles of which its first token has at least one."""
        if rule not in self._firsts:
            self._firsts[rule] = list(map(self._first_roles, self._rules[rule]))
        return self._firsts[rule]

    def _first_roles(self, items: list[Item]) -> frozenset[str]:
        item, *rest = items
        roles = frozenset(role for role, _ in item.choices).union(*self.first_roles(item.rule) if item.rule else ())
        return roles | self._first_roles(rest) if item.optional else roles

    def _find(self, rule: str, shape: Shape) -> Found:
        node: Any = self._cache.setdefault(rule, {})
        for roles in shape:
            if (node := node.get(roles)) is None:
                break
            if type(node) is tuple:
                return node
        _, seen = found = self._search(rule, shape)
        node = self._cache.setdefault(rule, {})
        for roles in shape[: seen - 1]:
            node = node.setdefault(roles, {})
        node[shape[seen - 1]] = found
        self._size += 1
        return found

    def _search(self, rule: str, shape: Shape) -> Found:
        found: Ends = {}
        seen = 1
        for items, firsts in zip(self._rules[rule], self.first_roles(rule), strict=True):
            if not firsts.isdisjoint(shape[0]):
                reached: Ends = {0: ()}
                for item in items:
                    reached, seen = self._step(item, shape, reached, seen)
                    if not reached:
                        break
                found = reached | found
        return found, seen

    def _step(self, item: Item, shape: Shape, reached: Ends, seen: int) -> Found:
        following: Ends = {}
        for at, captures in reached.items():
            looked = 1
            if item.rule:
                ends, looked = self._find(item.rule, shape[at:])
                for end, inner in ends.items():
                    following.setdefault(at + end, (*captures, (item.name, at, inner)))
            elif role := item.role_in(shape[at]):
                if not item.forbidden:
                    following.setdefault(at + 1, (*captures, (item.name, at, role)) if item.name else captures)
            elif item.forbidden:
                following[at] = captures
            if at + looked > seen:
                seen = at + looked
        return following | reached if item.optional else following, seen


def filled(captures: Captures, tokens: Sequence[Token]) -> Fields:
    fields: Fields = {}
    for name, at, part in captures:
        if isinstance(part, str):
            fields[name] = tokens[at].values[part]
        elif name:
            fields[name] = filled(part, tokens[at:])
        else:
            fields |= filled(part, tokens[at:])
    return fields
