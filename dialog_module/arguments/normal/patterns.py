"""Matches rules against tokens. A match depends only on the tokens' roles, so few searches serve all values.

A rule is a list of alternatives, parted by `|`. Each is a sequence of items:

    role     a token with this role         a/b      with either role      a+b     with both
    RULE     what another rule matches      item?    or nothing            !role   not followed by such a token
    name:role   keeps the token's value as the field `name`; `:role` is short for `role:role`
    name:RULE   keeps the rule's fields together, as the field `name`

No rule may refer to itself. Of two ways to match the same tokens, the one written first counts.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from dialog_module.arguments.normal.tokens import Token

Fields = dict[str, Any]
Shape = tuple[frozenset[str], ...]
# A field's name, with its token's place and role, or with a rule's own captures.
Captures = tuple[tuple[str, "int | Captures", str], ...]
Ends = dict[int, Captures]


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
    def __init__(self, rules: dict[str, str]) -> None:
        self._rules = {name: [list(map(_item, one.split())) for one in rule.split("|")] for name, rule in rules.items()}
        self.roles = frozenset(
            role
            for rule in self._rules.values()
            for items in rule
            for item in items
            for _, needed in item.choices
            for role in needed
        )
        self._starting = lru_cache(maxsize=1 << 14)(self._find_starting)
        self.ends = lru_cache(maxsize=1 << 14)(self._find_ends)

    def match(self, rule: str, tokens: Sequence[Token]) -> Fields | None:
        """The fields of a match of all the tokens."""
        captures = self.ends(rule, tuple(token.roles for token in tokens)).get(len(tokens))
        return None if captures is None else _fields(captures, tokens)

    def can_start(self, rule: str, roles: frozenset[str]) -> bool:
        return bool(self._starting(rule, roles))

    def _find_starting(self, rule: str, roles: frozenset[str]) -> list[list[Item]]:
        """The alternatives that can begin with such a token."""

        def starts(items: list[Item]) -> bool:
            for item in items:
                if self._starting(item.rule, roles) if item.rule else item.role_in(roles):
                    return True
                if not item.optional:
                    break
            return False

        return list(filter(starts, self._rules[rule]))

    def _find_ends(self, rule: str, shape: Shape) -> Ends:
        """Every place at which a match from the first token on can end."""
        return self._search(rule, shape, 0, {})

    def _search(self, rule: str, shape: Shape, start: int, known: dict[tuple[str, int], Ends]) -> Ends:
        if (rule, start) not in known:
            found: Ends = {}
            for items in self._starting(rule, shape[start]) if start < len(shape) else ():
                reached: Ends = {start: ()}
                for item in items:
                    if not (reached := self._step(item, shape, reached, known)):
                        break
                found = reached | found
            known[rule, start] = found
        return known[rule, start]

    def _step(self, item: Item, shape: Shape, reached: Ends, known: dict[tuple[str, int], Ends]) -> Ends:
        following: Ends = {}
        for at, captures in reached.items():
            if item.rule:
                for end, inner in self._search(item.rule, shape, at, known).items():
                    following.setdefault(end, captures + (((item.name, inner, ""),) if item.name else inner))
                continue
            role = item.role_in(shape[at]) if at < len(shape) else None
            if item.forbidden and not role:
                following[at] = captures
            elif role and not item.forbidden:
                following.setdefault(at + 1, (*captures, (item.name, at, role)) if item.name else captures)
        return following | reached if item.optional else following


def _fields(captures: Captures, tokens: Sequence[Token]) -> Fields:
    return {
        name: tokens[place].values[role] if isinstance(place, int) else _fields(place, tokens)
        for name, place, role in captures
    }
