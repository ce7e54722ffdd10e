"""Writes text as a recognizer's dictionary has it: lower case, apostrophes kept, numbers spelled out."""

import re
import unicodedata
from functools import lru_cache

from dialog_module import languages
from dialog_module.units.words import spans

_DIGIT = re.compile(r"\d")
_CACHE_BYTES = 16 << 20
_MAX_CACHED_CHARACTERS = 16
_ENTRY_BYTES = 2048  # at worst, each character is a word


def spoken_words(text: str, language: str | None = "en") -> list[str]:
    """With no `language`, numbers stay digits.

    >>> " ".join(spoken_words("I’d take the 9:05 on March 21st, for $159."))
    "i'd take the nine oh five on march twenty first for one hundred fifty nine dollars"
    """
    text = unicodedata.normalize("NFKC", text.replace("’", "'").replace("´", "'"))
    if language and _DIGIT.search(text):
        text = languages.language(language).spell_numbers(text)
    return [word for chunk in text.lower().split() for word in _split(chunk)]


def _split(chunk: str) -> tuple[str, ...]:
    return _cached_words(chunk) if len(chunk) <= _MAX_CACHED_CHARACTERS else _chunk_words(chunk)


def _chunk_words(chunk: str) -> tuple[str, ...]:
    found: list[str] = []
    previous = 0
    for start, end in spans(chunk):
        if found and chunk[previous:start] == "'":
            found[-1] += chunk[previous:end]
        else:
            found.append(chunk[start:end])
        previous = end
    return tuple(found)


_cached_words = lru_cache(_CACHE_BYTES // _ENTRY_BYTES)(_chunk_words)
