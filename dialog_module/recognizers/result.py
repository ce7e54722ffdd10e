"""What a recognizer said, before it is known whose session it belongs to."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from dialog_module.protocol.messages import Alternative, Chunk, Speech, Word
from dialog_module.recognizers.text import ends_sentence, joined

Payload = dict[str, Any]

PAUSE = 0.7  # seconds of silence that end an utterance, where only words are timed
LONG_PAUSE = 2.0  # seconds that end one even in mid-sentence
MAX_WORDS = 200  # in an utterance that is put together from pieces


class Result(Struct, frozen=True, omit_defaults=True):
    """The fields are those of a `speech` message. `speaker` is the recognizer's own label for a voice or a channel."""

    text: str
    final: bool = True
    id: str | None = None
    speaker: str = ""
    words: tuple[Word, ...] = ()
    alternatives: tuple[Alternative, ...] = ()
    start: float | None = None
    end: float | None = None
    restart: bool = False
    chunk: Chunk | None = None


Said = TypeVar("Said", Result, Speech)
NEW_CONNECTION = Result("", restart=True)
# A partial without an id is dropped by its speaker's next final. Where only finals name a speaker, this one does it.
END_OF_PARTIAL = Result("")


def n_best(texts: Sequence[str], weights: Sequence[float | None]) -> tuple[Alternative, ...]:
    """Nothing for a single hypothesis. A list that lacks weights is weighted by rank."""
    if len(texts) < 2:
        return ()
    known = None not in weights and any(weights)
    ranked = enumerate(zip(texts, weights, strict=True), 1)
    return tuple(Alternative(text, (weight or 0.0) if known else 1 / rank) for rank, (text, weight) in ranked)


def label(voice: object, channel: object = None) -> str:
    """A speaker's name. Recognizers number the voices of each channel anew.

    >>> label(0), label(None, 1), label(0, 1), label("?")
    ('0', 'ch_1', 'ch_1-0', '')
    """
    known = "" if voice in (None, "?", "UNKNOWN") else str(voice)
    return known if channel is None else f"ch_{channel}-{known}".removesuffix("-")


def stream_of(payload: Payload, name: object) -> str:
    """A name that a recognizer gave, made unique in a session in which each speaker has a recognizer."""
    return f"{str(payload.get('speaker') or '')[:100]}:{name}"


def _pause(before: Word, after: Word) -> float:
    return 0.0 if before.end is None or after.start is None else after.start - before.end


def _voices(words: Sequence[Word]) -> list[tuple[str, list[Word]]]:
    """The runs of one speaker. A word with no label, or a lone one with another in mid-sentence, is its neighbours'."""
    labels = [word.speaker for word in words]
    for place, word in enumerate(words[1:], 1):
        before = words[place - 1]
        lone = labels[place + 1 : place + 2] == [labels[place - 1]] and _pause(before, word) <= PAUSE
        interjection = word.text[:1].isupper() and ends_sentence(word.text)
        if not word.speaker or (lone and not interjection and not ends_sentence(before.text)):
            labels[place] = labels[place - 1]
    runs = groupby(zip(labels, words, strict=True), lambda pair: pair[0])
    return [(speaker, [replace(word, speaker="") for _, word in run]) for speaker, run in runs]


def _said(whole: Said, speaker: str, words: list[Word]) -> Said:
    text, times = joined(word.text for word in words), {"start": words[0].start, "end": words[-1].end}
    return replace(whole, text=text, speaker=speaker or whole.speaker, words=tuple(words), alternatives=(), **times)


def by_voice(whole: Said) -> list[Said]:
    """Split a final result where its words' speaker changes. The first part keeps the id that its partials had."""
    runs = _voices(whole.words)
    if len(runs) < 2 or not whole.final:
        words = tuple(word for _, run in runs for word in run)
        return [replace(whole, speaker=(runs[0][0] if runs else "") or whole.speaker, words=words)]
    return [
        _said(replace(whole, id=f"{whole.id}/{number}") if number and whole.id else whole, speaker, words)
        for number, (speaker, words) in enumerate(runs)
    ]


def utterances(words: Iterable[Word]) -> list[Result]:
    """One channel's words, cut at each change of speaker, end of a sentence and pause."""
    heard = [word for word in words if word.text]
    pause = LONG_PAUSE if any(ends_sentence(word.text) for word in heard) else PAUSE
    found: list[tuple[str, list[Word]]] = []
    for speaker, (first, *rest) in _voices(heard):
        found.append((speaker, run := [first]))
        for word in rest:
            if len(run) == MAX_WORDS or ends_sentence(run[-1].text) or _pause(run[-1], word) > pause:
                found.append((speaker, run := []))
            run.append(word)
    return [_said(Result(""), speaker, run) for speaker, run in found]


def punctuated(tokens: Iterable[tuple[Word, bool]]) -> list[Word]:
    """The words, where each token that is marked as no word of its own is added to the one before it."""
    words: list[Word] = []
    for token, is_word in tokens:
        if is_word or not words:
            words.append(token)
        else:
            words[-1] = replace(words[-1], text=words[-1].text + token.text, end=token.end or words[-1].end)
    return words
