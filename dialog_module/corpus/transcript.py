"""Makes a dialogue of a transcript's pieces. Every word is kept once; only marks for noises are left out."""

from collections.abc import Iterable, Iterator
from itertools import islice
from unicodedata import normalize

import msgspec
from msgspec.structs import replace

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.corpus.fields import checked_unit
from dialog_module.corpus.source import at, shown
from dialog_module.protocol import limits
from dialog_module.recognizers.result import LONG_PAUSE, MAX_WORDS, PAUSE, Result
from dialog_module.recognizers.text import ends_sentence, joined, sentences, spoken

WORDS_FOR_EACH_STOP = 100  # with more, a transcript is taken to have no punctuation
INTERRUPTION = 0.3  # seconds of pause in a sentence that goes on while another speaker talks


class NewTurn(Result, frozen=True):
    """A piece that begins with a change of speaker, even if it names none."""


def transcript(name: str, pieces: Iterable[Result], cues: bool = False) -> Dialogue:
    """`cues` were cut to fit a screen or a window of audio, so they are cut again, into sentences."""
    names: dict[str, str] = {}  # a name that is typed in another case keeps its first spelling
    said = [
        replace(piece, text=text, speaker=names.setdefault(normalize("NFKC", piece.speaker).casefold(), piece.speaker))
        for piece in pieces
        if (text := spoken(piece.text))
    ]
    utterances = _joined([part for cue in said for part in _cut(cue)]) if cues else said
    return Dialogue(name, [unit for utterance in utterances for unit in _units(utterance)], segmented=False)


def in_time_order(pieces: Iterable[Result]) -> list[Result]:
    """As they are, unless all have times."""
    pieces = list(pieces)
    return pieces if any(piece.start is None for piece in pieces) else sorted(pieces, key=lambda p: p.start or 0.0)


def _cut(cue: Result) -> Iterator[Result]:
    """Its sentences have the times of their words, or else the cue's. A turn that has no end is no cue."""
    parts = sentences(cue.text)
    if len(parts) == 1 or cue.end is None or len(cue.words) not in (0, len(cue.text.split())):
        yield cue
        return
    words = iter(cue.words)
    for number, text in enumerate(parts):
        own = tuple(islice(words, len(text.split())))
        start, end = (own[0].start or cue.start, own[-1].end or cue.end) if own else (cue.start, cue.end)
        yield (Result if number else type(cue))(text, speaker=cue.speaker, words=own, start=start, end=end)


def _joined(pieces: list[Result]) -> list[Result]:
    words = [word for piece in pieces for word in piece.text.split()]
    punctuated = WORDS_FOR_EACH_STOP * sum(map(ends_sentence, words)) >= len(words)
    word_by_word = len(words) == len(pieces) > 2 and all(piece.end is not None for piece in pieces)
    found: list[Result] = []
    latest: dict[str, int] = {}
    for piece in pieces:
        place = None if isinstance(piece, NewTurn) else latest.get(piece.speaker)
        if place is None or len(found[place].text.split()) >= MAX_WORDS:
            runs_on = False
        elif punctuated:
            runs_on = _runs_on(found[place], piece, interrupted=place < len(found) - 1)
        else:
            runs_on = word_by_word and place == len(found) - 1 and 0 <= (_pause(found[place], piece) or 0) <= PAUSE
        if runs_on and place is not None:
            first = found[place]
            found[place] = replace(
                first, text=joined([first.text, piece.text]), words=first.words + piece.words, end=piece.end
            )
        else:
            latest[piece.speaker] = len(found)
            found.append(piece)
    return found


def _pause(before: Result, after: Result) -> float | None:
    return None if before.end is None or after.start is None else after.start - before.end


def _runs_on(before: Result, after: Result, interrupted: bool) -> bool:
    pause, lower = _pause(before, after), after.text.lstrip(".… ")[:1].islower()
    if ends_sentence(before.text) and not (lower and before.text.endswith(("...", "…"))):
        return False
    if after.start is not None and before.start is not None and after.start < before.start:
        return False  # another piece of audio
    if interrupted:
        return lower and pause is not None and abs(pause) <= INTERRUPTION
    return lower if pause is None else pause <= LONG_PAUSE * (2 if lower else 1)


def _units(utterance: Result) -> Iterator[Unit]:
    """One, unless the text is too long for a message."""
    whole = len(utterance.text) <= limits.TEXT_CHARACTERS and len(utterance.words) <= limits.WORDS
    words = [replace(word, speaker="") for word in utterance.words if whole and spoken(word.text)]
    for text in [utterance.text] if whole else _parts(utterance.text):
        with at(f"at {shown(text)}"):
            times = {"start": utterance.start, "end": utterance.end}
            unit = checked_unit(speaker=utterance.speaker, text=text, words=msgspec.to_builtins(words), **times)
        yield unit


def _parts(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        part = text[start : start + limits.TEXT_CHARACTERS]
        if start + len(part) < len(text):
            stop = max(part.rfind(mark) for mark in (". ", "? ", "! ", "。")) + 1
            part = part[: stop or part.rfind(" ") + 1 or None]
        start += len(part)
        yield part.strip()
