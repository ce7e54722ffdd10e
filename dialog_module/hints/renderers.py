"""Writes a hint's keywords or terms as each recognizer takes them, best first and inside its limits.

Limits in tokens are counted in UTF-8 bytes. No token is shorter than a byte, so they hold for any tokenizer.
A keyword comes from what people said, so none can add a line, a weight or a control token.
"""

import json
from collections.abc import Container, Iterable, Sequence

import regex

from dialog_module.hints.spoken import spoken_words
from dialog_module.protocol.messages import Keyword

WHISPER_TOKENS = 223
DEEPGRAM_TOKENS = 500
DEEPGRAM_TERMS = 100
_NOT_TEXT = regex.compile(r"[\s\p{Cc}\p{Cs}<>|]+")


def pocketsphinx(
    keywords: Sequence[Keyword], dictionary: Container[str], english: bool = True, *, language: str | None = "en"
) -> str:
    """A keyphrase file, without the phrases that the dictionary cannot say. Longer ones get a lower threshold."""
    phrases = [words for words in _phrases(keywords, english, language) if all(w in dictionary for w in words)]
    return "".join(f"{phrase} /1e-{min(max(2 * len(phrase) - 14, 1), 40)}/\n" for phrase in map(" ".join, phrases))


def vosk(
    keywords: Sequence[Keyword], vocabulary: Iterable[str], english: bool = True, *, language: str | None = "en"
) -> str:
    """A grammar for `SetGrammar`. Vosk hears nothing else, so the domain's whole vocabulary follows the keywords."""
    phrases = map(" ".join, _phrases(keywords, english, language))
    return json.dumps([*phrases, *vocabulary, "[unk]"], ensure_ascii=False)


def faster_whisper(terms: Sequence[Keyword], tokens: int = WHISPER_TOKENS) -> str:
    """The `hotwords` string. With a prompt or earlier text as well, give only the `tokens` that those leave."""
    words = _within(terms, min(tokens, WHISPER_TOKENS))
    return f"{', '.join(words)}." if words else ""


def sherpa_onnx(keywords: Sequence[Keyword], english: bool = True, *, language: str | None = "en") -> str:
    """A hotwords file, with boosts from 1 to 2. English is in capitals, as the English Zipformers' tokens are."""
    phrases = _phrases(keywords, english, language)
    lines = "".join(f"{' '.join(words)} :{1 + min(weight, 1):.2f}\n" for words, weight in phrases.items())
    return lines.upper() if english and language == "en" else lines


def keyterms(terms: Sequence[Keyword]) -> list[str]:
    """A plain list, as cloud recognizers take it."""
    return _within(terms, DEEPGRAM_TOKENS)[:DEEPGRAM_TERMS]


def deepgram(terms: Sequence[Keyword]) -> str:
    """A `Configure` message, to send as a text frame on the open stream."""
    return json.dumps({"type": "Configure", "keyterms": keyterms(terms)}, ensure_ascii=False)


def _phrases(keywords: Sequence[Keyword], english: bool, language: str | None) -> dict[tuple[str, ...], float]:
    """`english=False`, which callers of 0.1.0 pass, keeps digits as `language=None` does."""
    phrases: dict[tuple[str, ...], float] = {}
    for keyword in keywords:
        if words := tuple(spoken_words(keyword.text, language if english else None)):
            phrases.setdefault(words, keyword.weight)
    return phrases


def _within(keywords: Sequence[Keyword], tokens: int) -> list[str]:
    """The keywords that fit, as they were written, with room for a space and a comma each."""
    terms: dict[str, str] = {}
    for keyword in keywords:
        term = _NOT_TEXT.sub(" ", keyword.text).strip()
        cost = len(term.encode()) + 2
        if term and cost <= tokens and term.casefold() not in terms:
            terms[term.casefold()] = term
            tokens -= cost
    return list(terms.values())
