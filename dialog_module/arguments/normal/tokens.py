"""Turns the words of one language into tokens that the grammar knows by their roles.

Fillers, articles and repeated words leave no token. Punctuation leaves one only beside digits, where it has a meaning.
"""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import accumulate

from msgspec import Struct

from dialog_module.languages import Language, language
from dialog_module.languages.definition import Roles
from dialog_module.units.words import fold

MAX_LETTERS = 60
MAX_DIGITS = 12
_PIECE = re.compile(r"[^\W\d_]{1,60}(?:[\u0300-\u036f]{1,3}[^\W\d_]{0,30}){0,6}|\d{1,60}|[$€£¥@]")
_PIECES = re.compile(f"({_PIECE.pattern})").split
_PAUSE = re.compile(r"[;!?]|[,.] ")
_MARKS = {":": ("colon",), ".": ("dot",), ",": ("separator",), "/": ("slash",), "-": ("dash",), "–": ("dash",)}
_IN_COMPOUNDS = frozenset(("number", "ordinal", "scale", "and", "fraction", "weekday", "day_part", "part", "unit"))
_IN_COMPOUNDS |= {"weekday_part", "month", "weekend", "about_after"}


class Entry(Struct, frozen=True, gc=False, eq=False):
    """A phrase's roles. A `silent` one leaves no token."""

    roles: frozenset[str]
    values: Roles
    silent: bool


class Word(Struct, gc=False):
    """`following` has the second words of the phrases that it starts."""

    folded: str
    entries: tuple[Entry, ...]
    following: dict[str, int] | None
    is_digits: bool = False


class Token(Struct, gc=False):
    """`lead` is where its article starts, or else `start`. `paused` says that punctuation comes before it."""

    roles: frozenset[str]
    values: Roles
    start: int
    end: int
    lead: int
    paused: bool = False

    def is_any(self, *roles: str) -> bool:
        return not self.roles.isdisjoint(roles)


def all_are(tokens: list[Token], *roles: str) -> bool:
    return all(token.is_any(*roles) for token in tokens)


def _entry(values: Roles) -> Entry:
    return Entry(frozenset(values), values, "filler" in values or ("the" in values and "from" not in values))


OTHER = _entry({"other": ""})
_END = Word("", (OTHER,), None)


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
        self._following: dict[str, dict[str, int]] = {}  # for a phrase's first two words, the most that it has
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
                longest = self._following.setdefault(pieces[0], {})
                longest[pieces[1]] = max(len(pieces), longest.get(pieces[1], 0))
        self._word = lru_cache(maxsize=1 << 14)(self._look_up)
        self._ordinal = lru_cache(maxsize=1 << 8)(self._make_ordinal)

    def phrases_with(self, roles: frozenset[str]) -> list[tuple[str, ...]]:
        return [pieces for pieces, entry in self._entries.items() if not entry.roles.isdisjoint(roles)]

    def knows(self, word: str) -> bool:
        if len(word) > MAX_LETTERS:  # which the cache would keep
            return False
        return word in self._spoken.common or word in self._following or self._word(word).entries[0] is not OTHER

    def tokens(self, text: str) -> list[Token]:
        tokens: list[Token] = []
        previous, reached, lead = OTHER, 0, -1
        for entry, start, end in self._phrases(text):
            roles = entry.roles
            token = Token(roles, entry.values, start, end, start)
            if text[reached:start] != " " and tokens:
                tokens += _mark(tokens[-1], text[reached:start], token)
            if entry is not OTHER:
                if entry.silent or (entry is previous and "number" not in roles):
                    previous, reached, lead = entry, end, start if lead < 0 and "the" in roles else lead
                    continue
                if "scale" in roles or ("spoken" in roles and tokens and not token.paused):
                    token = _add_up(tokens, token)
            if lead >= 0:
                token.roles, token.lead = _definite(token.roles), lead
            previous, reached, lead = entry, end, end if "the" in roles else -1
            tokens.append(token)
        return tokens if lead < 0 else [*tokens, Token(OTHER.roles, OTHER.values, lead, reached, lead)]

    def _phrases(self, text: str) -> list[tuple[Entry, int, int]]:
        parts = _PIECES(text)  # gaps and pieces in turn
        edges = list(accumulate(map(len, parts)))
        said, ends = [*map(self._word, parts[1::2]), _END], edges[1::2]
        found = []
        reached = 0
        for at, start, end in zip(range(len(ends)), edges[::2], ends, strict=False):
            if start < reached:
                continue
            word = said[at]
            entries = word.entries
            if word.following and (most := word.following.get(said[at + 1].folded)):
                for stop in range(min(at + most, len(ends)), at + 1, -1):
                    entry = self._entries.get(tuple([word.folded for word in said[at:stop]]))
                    if entry and "," not in text[start : ends[stop - 1]]:
                        entries, end = (entry,), ends[stop - 1]
                        break
            elif word.is_digits and (mark := self._ordinal_mark.match(text, end)):
                entries, end = (self._ordinal(int(word.folded)),), mark.end()
            reached = end
            for entry in entries:
                found.append((entry, start, end))
        return found

    def _look_up(self, word: str) -> Word:
        word = fold(word)
        if word.isdecimal():
            entries: tuple[Entry, ...] = (_number(int(word), word),) if len(word) <= MAX_DIGITS else ()
        elif entry := self._entries.get((word,)):
            entries = (entry,)
        else:
            entries = self._split(word) if self._spoken.compounds else ()
        return Word(word, entries or (OTHER,), self._following.get(word), word.isdecimal() and bool(entries))

    def _make_ordinal(self, number: int) -> Entry:
        return self._complete({"ordinal": number})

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
    """The token for the punctuation between two others, if it means something. Also notes a pause."""
    after.paused = _PAUSE.search(gap) is not None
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
