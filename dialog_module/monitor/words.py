"""How a search compares text: case, accents, Unicode normal form and the shape of an apostrophe make no difference."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from dialog_module.protocol.messages import Span

_QUOTES = dict.fromkeys("‘’ʼ`´′", "'") | dict.fromkeys("“”„", '"')
_ACCENTS = re.compile("[\u0300-\u036f]")  # other marks, such as Hindi's vowel signs, are letters to their readers


@lru_cache(maxsize=1 << 14)
def _fold_character(character: str) -> str:
    return _QUOTES.get(character) or _ACCENTS.sub("", unicodedata.normalize("NFKD", character).casefold())


def fold(text: str) -> str:
    """
    >>> fold("I’d like Große Crêpes")
    "i'd like grosse crepes"
    """
    return text.lower().replace("`", "'") if text.isascii() else "".join(map(_fold_character, text))


def terms(search: str) -> list[str]:
    """
    >>> terms('Café "next Friday"')
    ['cafe', 'next friday']
    """
    return [phrase or word for phrase, word in re.findall(r'"([^"]+)"|([^\s"]+)', fold(search))]


def find(wanted: Sequence[str], text: str) -> list[Span]:
    r"""Where the terms stand in the text as it was said.

    >>> find(["cafe", "ss"], "Große Cafe\u0301s")
    [(6, 11), (3, 4)]
    """
    places = [place for place, character in enumerate(text) for _ in _fold_character(character)] + [len(text)]
    folded = fold(text)
    spans = (match.span() for term in wanted for match in re.finditer(re.escape(term), folded))
    return [(places[start], max(places[end], places[end - 1] + 1)) for start, end in spans]
