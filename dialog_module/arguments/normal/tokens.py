"""Turns the words of one language into tokens that the grammar knows by their roles.

Fillers, articles and repeated words leave no token. Punctuation leaves one only beside digits, where it has a meaning.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

from msgspec import Struct

from dialog_module.languages import Language, language
from dialog_module.languages.definition import Roles
from dialog_module.units.words import fold

MAX_DIGITS = 12
MAX_COMPOUND = 60
_PIECE = re.compile(r"\d+|(?:[^\W\d_]|[\u0300-\u036f])+|[$€£¥@]")
_PAUSE = re.compile(r"[;!?]|[,.] ")
_MARKS = {":": ("colon",), ".": ("dot",), ",": ("separator",), "/": ("slash",), "-": ("dash",), "–": ("dash",)}
_IN_COMPOUNDS = frozenset(("number", "ordinal", "scale", "and", "fraction", "weekday", "day_part", "part", "unit"))
_IN_COMPOUNDS |= {"weekday_part", "month", "weekend", "about_after"}


class Entry(Struct, frozen=True, gc=False, eq=False):
    roles: frozenset[str]
    values: Roles


class Token(Struct, gc=False):
    """`lead` is where its article starts, or else `start`. `paused` says that punctuation comes before it."""

    roles: frozenset[str]
    values: Roles
    start: int
    end: int
    lead: int
    paused: bool = False


def _entry(values: Roles) -> Entry:
    return Entry(frozenset(values), values)


OTHER = _entry({"other": ""})


@lru_cache(maxsize=1 << 12)
def _number(value: int, digits: str = "") -> Entry:
    """The roles that a number's size fits it for. It has no `digits` if it was spoken in words."""
    width = len(digits or str(value))
    padded = width > 1 and digits[:1] == "0"
    fits = {
        "number": True,
        "spoken": not digits,
        "padded": padded,
        "zero": value == 0,
        "digit": width == 1 and value > 0,
        "two_digits": width == 2,
        "three_digits": width == 3,
        "hour": width <= 2 and value <= 24,
        "minute": width == 2 and value < 60,
        "fives": not padded and value in (5, 10, 15, 20, 25),
        "day": width <= 2 and 1 <= value <= 31,
        "century": value in (19, 20),
        "year": width == 4 and 1900 <= value < 2100,
        "clock": width in (3, 4) and value <= 2400 and value % 100 < 60,
        "eight_digits": width == 8,
    }
    return _entry({role: value for role, fit in fits.items() if fit} | {"digits": digits or str(value)})


class Lexicon:
    def __init__(self, spoken: Language) -> None:
        self.day_first = spoken.day_first
        self._spoken = spoken
        self._ordinal_mark = re.compile(f" ?(?:{spoken.numbers.ordinal_mark})", re.IGNORECASE)
        self._entries: dict[tuple[str, ...], Entry] = {}
        self._longest: dict[str, int] = {}
        conjunctions = [phrase for phrase, roles in spoken.phrases.items() if "and" in roles]
        found: dict[tuple[str, ...], Roles] = {}
        for phrase, roles in spoken.phrases.items():
            forms = {phrase, phrase.replace("'", "")}
            if "number" in roles or "ordinal" in roles:
                forms |= {phrase.replace(" ", ""), *(phrase.replace(word, f" {word} ") for word in conjunctions)}
            for form in forms:
                for spelling in self._spellings(fold(form)):
                    found.setdefault(tuple(_PIECE.findall(spelling)), {}).update(roles)
        for pieces, roles in found.items():
            self._entries[pieces] = self._complete(roles)
            if len(pieces) > 1:
                self._longest[pieces[0]] = max(len(pieces), self._longest.get(pieces[0], 0))
        self._word = lru_cache(maxsize=1 << 14)(self._look_up)

    def phrases_with(self, roles: frozenset[str]) -> list[tuple[str, ...]]:
        return [pieces for pieces, entry in self._entries.items() if not entry.roles.isdisjoint(roles)]

    def knows(self, word: str) -> bool:
        return word in self._spoken.common or word in self._longest or self._word(word)[0] is not OTHER

    def tokens(self, text: str) -> list[Token]:
        tokens: list[Token] = []
        previous, reached, lead = OTHER, 0, -1
        for entry, start, end in self._phrases(text):
            roles, gap = entry.roles, text[reached:start]
            repeated = entry is previous and entry is not OTHER and "number" not in roles
            previous, reached = entry, end
            if "filler" in roles or repeated:
                continue
            if "the" in roles and "from" not in roles:
                lead = start if lead < 0 else lead
                continue
            token = Token(roles, entry.values, start, end, start)
            if gap != " " and tokens:
                token.paused = _PAUSE.search(gap) is not None
                tokens += _mark(tokens[-1], gap, token)
            if lead >= 0:
                token.roles, token.lead, lead = _definite(roles), lead, -1
            if "the" in roles:
                lead = end
            if "scale" in roles or ("spoken" in roles and tokens and not token.paused):
                token = _add_up(tokens, token)
            tokens.append(token)
        return tokens if lead < 0 else [*tokens, Token(OTHER.roles, OTHER.values, lead, reached, lead)]

    def _phrases(self, text: str) -> Iterator[tuple[Entry, int, int]]:
        matches = list(_PIECE.finditer(text))
        pieces = [fold(match[0]) for match in matches]
        reached = 0
        for at, piece in enumerate(pieces):
            start, end = matches[at].span()
            if start < reached:
                continue
            entries = self._word(piece)
            for stop in range(min(at + self._longest.get(piece, 0), len(pieces)), at + 1, -1):
                entry = self._entries.get(tuple(pieces[at:stop]))
                if entry and "," not in text[start : matches[stop - 1].end()]:
                    entries, end = (entry,), matches[stop - 1].end()
                    break
            if piece.isdecimal() and entries[0] is not OTHER and (mark := self._ordinal_mark.match(text, end)):
                entries, end = (self._complete({"ordinal": int(piece)}),), mark.end()
            reached = end
            for entry in entries:
                yield entry, start, end

    def _look_up(self, word: str) -> tuple[Entry, ...]:
        if word.isdecimal():
            return (_number(int(word), word) if len(word) <= MAX_DIGITS else OTHER,)
        if entry := self._entries.get((word,)):
            return (entry,)
        return (self._split(word) if self._spoken.compounds and len(word) <= MAX_COMPOUND else ()) or (OTHER,)

    def _split(self, word: str) -> tuple[Entry, ...]:
        """The words that a compound is made of, longest first, or none."""
        splits: dict[int, tuple[Entry, ...]] = {len(word): ()}
        for start in range(len(word) - 3, -1, -1):
            for end in list(splits):
                entry = self._entries.get((word[start:end],))
                if entry and not entry.roles.isdisjoint(_IN_COMPOUNDS):
                    splits.setdefault(start, (entry, *splits[end]))
        return splits.get(0, ())

    def _spellings(self, phrase: str) -> set[str]:
        if phrase.isascii():
            return {phrase}
        unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", phrase))
        return {phrase, unaccented, phrase.translate(str.maketrans(self._spoken.respellings))}

    def _complete(self, roles: Roles) -> Entry:
        """Adds the roles that follow from the listed ones."""
        if "number" in roles:
            roles = roles | _number(int(roles["number"])).values
        if "unit" in roles:
            roles = roles | {f"{roles['unit']}s": ""}
        if self.day_first and int(roles.get("ordinal", 13)) <= 12:
            roles = roles | {"ordinal_month": roles["ordinal"]}
        return _entry(roles)


@cache
def lexicon(code: str) -> Lexicon:
    return Lexicon(language(code))


@cache
def _definite(roles: frozenset[str]) -> frozenset[str]:
    return roles | {"definite"}


def _mark(before: Token, gap: str, after: Token) -> list[Token]:
    """The token for the punctuation between two others, if it means something."""
    sign, numbers = gap.strip(), "number" in before.roles and "number" in after.roles
    roles: tuple[str, ...] = ()
    if numbers and after.paused:
        roles = ("comma", "dot") if sign == "." else ("comma",)
    elif numbers and not ("spoken" in before.roles and gap == "-"):
        roles = _MARKS.get(sign, ())
    elif sign in ("-", "–") and (gap != "-" or ("digits" in after.roles and "spoken" not in after.roles)):
        roles = ("dash",)
    return [Token(frozenset(roles), dict.fromkeys(roles, ""), before.end, after.start, before.end)] if roles else []


def _add_up(tokens: list[Token], token: Token) -> Token:
    """Joins a number word with those before it, which are taken off the list, for as long as they make one number."""
    joined = len(tokens) > 1 and "and" in tokens[-1].roles
    before = tokens[-1 - joined] if tokens else token
    scale = int(token.values.get("scale", 0))
    value = scale or int(token.values["number"])
    total = int(before.values.get("number", before.values.get("a", 0) if scale else 0)) if tokens else 0
    low = total % 1000 if scale == 100 else total
    if scale and not joined and 0 < low < scale:
        value = total - low + low * scale
    elif total and value and "spoken" in before.roles and total % (100 if value < 100 else 1000) == 0:
        value += total
    elif scale:
        before = token
    else:
        return token
    if before is not token:
        del tokens[-1 - joined :]
    entry = _number(value)
    return Token(entry.roles, entry.values, before.start, token.end, before.lead, before.paused)
