"""Fukada's three preprocessings (section 4.1): dropping words, putting words in categories, and composing phrases.

Entries are split into words as speech is, so case and punctuation make no difference. The longest entry wins.
"""

from collections.abc import Collection, Sequence

from msgspec import Struct

from dialog_module.units.words import words

PREPROCESSINGS = ("drop", "categories", "phrases")
MAX_ENTRY_WORDS = 12


class Lexicon(Struct, frozen=True, forbid_unknown_fields=True):
    """`digits` names the category of every word that is written in digits."""

    fillers: tuple[str, ...] = ()
    function_words: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    categories: dict[str, tuple[str, ...]] = {}
    digits: str | None = None

    def only(self, names: Collection[str]) -> "Lexicon":
        """The part of the lexicon that these preprocessings use."""
        drop, categories, phrases = (self if name in names else Lexicon() for name in PREPROCESSINGS)
        return Lexicon(drop.fillers, drop.function_words, phrases.phrases, categories.categories, categories.digits)


class Preprocessor:
    def __init__(self, lexicon: Lexicon) -> None:
        entries = [(entry, "") for entry in lexicon.fillers + lexicon.function_words]
        entries += [(entry, " ".join(words(entry))) for entry in lexicon.phrases]
        entries += [(entry, f"*{name}*") for name, members in lexicon.categories.items() for entry in members]
        self._tokens: dict[tuple[str, ...], str] = {}
        self._longest: dict[str, int] = {}
        self._digits = lexicon.digits and f"*{lexicon.digits}*"
        for entry, token in entries:
            key = tuple(words(entry))
            if not 0 < len(key) <= MAX_ENTRY_WORDS:
                raise ValueError(f"the entry {entry!r} must have 1 to {MAX_ENTRY_WORDS} words")
            if self._tokens.setdefault(key, token) != token:
                raise ValueError(f"the entry {entry!r} stands in two lists")
            self._longest[key[0]] = max(len(key), self._longest.get(key[0], 0))

    def __call__(self, said: Sequence[str]) -> Sequence[str]:
        """
        >>> lexicon = Lexicon(fillers=("uh",), phrases=("how many",), categories={"room": ("room", "rooms")})
        >>> Preprocessor(lexicon)(words("Uh, how many rooms?"))
        ['how many', '*room*']
        """
        if not (self._tokens or self._digits):
            return said
        tokens = []
        place = 0
        while place < len(said):
            token, length = self._match(said, place)
            if token:
                tokens.append(token)
            place += length
        return tokens

    def _match(self, said: Sequence[str], place: int) -> tuple[str, int]:
        word = said[place]
        for length in range(self._longest.get(word, 0), 0, -1):
            if (token := self._tokens.get(tuple(said[place : place + length]))) is not None:
                return token, length
        return self._digits if self._digits and word.isdecimal() else word, 1
