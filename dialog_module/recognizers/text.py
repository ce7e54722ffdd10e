"""What recognizers and transcribers write besides words: marks for noises, and the ends of sentences."""

from collections.abc import Iterable

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
NOISES = (
    r"(?:unk|eps|sil|silence|pause|noises?|spoken_noise|music|applause|laugh(?:s|ter|ing)?|chuckles?|cough(?:s|ing)?"
    r"|sighs?|breath|inaudible|unintelligible|indistinct|cross-?talk|blank_audio)"
)
_MARK = regex.compile(
    rf"""\[[^\[\]]{{0,80}}+\] | <\|[\w.]{{1,30}}+\|> | </?s> | [♪♫] | %HESITATION | !SIL
       | (?i: <{NOISES}> | [(*](?:\w++\ )?{NOISES}(?:\ [\w:]++)?[)*] )
       | ^\s*+\([^()]{{1,80}}+\)\s*+$""",
    regex.VERBOSE,
)
_SENTENCE_END = regex.compile(r"""(?<!\b(?:Mrs?|Ms|Dr|Prof|St))[.?!…。？！؟।]["'”’»)」]*+$""")
# Only where no abbreviation, initial or ordinal number can be meant.
_BETWEEN_SENTENCES = regex.compile(
    r"(?<=[?!]|(?:^|\s)[\p{L}'’]\p{Ll}{3,}\.|\b(?:[Yy]es|[Nn]o|it|is|you|me)\.)(?<!Prof\.) (?=\p{Lu})"
)
_NO_SPACE = regex.compile(rf"[{UNSPACED}、。？！，]")


def spoken(text: str) -> str:
    """The text without marks for what is not speech. Whatever stands in square brackets is such a mark.

    >>> spoken(" is [noise] it <unk> (really) free (laughs)"), spoken("(door slams)")
    ('is it (really) free', '')
    """
    return " ".join(_MARK.sub(" ", text).split())


def ends_sentence(text: str) -> bool:
    """
    >>> ends_sentence('"Is it?"'), ends_sentence("Ask Dr.")
    (True, False)
    """
    return _SENTENCE_END.search(text[-12:]) is not None


def sentences(text: str) -> list[str]:
    """
    >>> sentences("Is it free? Ask Dr. Li at 3 p.m. Monday, please. Thanks")
    ['Is it free?', 'Ask Dr. Li at 3 p.m. Monday, please.', 'Thanks']
    """
    return _BETWEEN_SENTENCES.split(text)


def is_unspaced(text: str) -> bool:
    """Whether the text begins in a script that is written without spaces."""
    return _NO_SPACE.match(text) is not None


def joined(parts: Iterable[str]) -> str:
    """
    >>> joined(["to", "", "東京", "です", "。"])
    'to 東京です。'
    """
    pieces: list[str] = []
    for part in filter(None, parts):
        tight = not pieces or (is_unspaced(pieces[-1][-1]) and is_unspaced(part))
        pieces.append(part if tight else f" {part}")
    return "".join(pieces)
