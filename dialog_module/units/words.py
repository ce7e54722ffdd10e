"""Splits text of any script into words. Case, punctuation and Unicode normal form make no difference to them.

In scripts without spaces each character is a word, so that a span can start anywhere.
"""

import unicodedata
from collections.abc import Sequence

import regex

from dialog_module.protocol.messages import Span

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ーｰ"
_WORD = regex.compile(
    rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+|[[{_UNSPACED}]&&[\p{{L}}\p{{N}}]][\p{{M}}ﾞﾟ]*", regex.VERSION1
)
_UNSPACED_CHARACTER = regex.compile(f"[{_UNSPACED}]")
_PUNCTUATION = regex.compile(r"[\p{P}\p{S}]+")
# What the pattern does to ASCII, as a table: splitting by it is five times as fast.
_ASCII = bytes(ord(chr(code).lower()) if _WORD.match(chr(code)) else 32 for code in range(128)).ljust(256)
_FEW_RUNS = 8  # up to here, splitting the text again for each run costs less than finding every word


def fold(word: str) -> str:
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", word).casefold())


def words(text: str) -> list[str]:
    """
    >>> words("I'd say 4:30, Frau Weiß. 東京へ")
    ['i', 'd', 'say', '4', '30', 'frau', 'weiss', '東', '京', 'へ']
    """
    if text.isascii():
        return text.encode().translate(_ASCII).decode().split()
    return list(map(fold, _WORD.findall(text)))


def spans(text: str) -> list[Span]:
    """Where each of `words(text)` stands in the text as it was sent."""
    return [match.span() for match in _WORD.finditer(text)]


def locate(text: str, runs: Sequence[tuple[int, int]]) -> list[Span]:
    """Where each run of words, `words(text)[first:stop]`, stands in the text as it was sent.

    >>> locate("At 4:30 pm, then.", [(1, 4)])
    [(3, 10)]
    """
    if len(runs) > _FEW_RUNS or not text.isascii():
        places = spans(text)
        return [(places[first][0], places[stop - 1][1]) for first, stop in runs]
    plain = text.encode().translate(_ASCII)
    found = []
    for first, stop in runs:
        rest = plain.split(None, first)[-1]
        *_, last = rest.split(None, stop - first - 1)
        found.append((len(plain) - len(rest), len(plain) - len(last) + len(last.partition(b" ")[0])))
    return found


def unpunctuated(text: str) -> str:
    """The text as those recognizers write it that delete punctuation, which joins some words.

    >>> unpunctuated("I'd say 4:30, Mr. O'Neil")
    'Id say 430 Mr ONeil'
    """
    return _PUNCTUATION.sub("", text)


def is_unspaced(character: str) -> bool:
    """Whether a character belongs to a script that puts no spaces between words."""
    return _UNSPACED_CHARACTER.match(character) is not None
