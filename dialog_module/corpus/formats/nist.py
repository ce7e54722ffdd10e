"""NIST's CTM (a word a line) and STM (an utterance a line). Each recording is one dialogue.

Of alternatives the first is taken. Scoring marks are not speech, and are left out.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.fields import seconds
from dialog_module.corpus.source import Format, SourceFile, at
from dialog_module.corpus.transcript import in_time_order, transcript
from dialog_module.errors import InputError
from dialog_module.protocol.messages import Word
from dialog_module.recognizers.result import Result, utterances
from dialog_module.recognizers.text import spoken

_NOT_SPEECH = {"@", "ignore_time_segment_in_scoring"}


def _rows(source: SourceFile, columns: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in source.lines():
        if (cells := line.split()) and not cells[0].startswith((";;", "#")):
            if len(cells) < 5:
                raise InputError(f"line {number}: expected the columns {columns}")
            yield number, cells


def _spoken(token: str) -> str:
    r"""The word without sclite's tags, or the brackets that make it optional.

    >>> _spoken("far;tag"), _spoken(r"a\;s;;tag"), _spoken("(uh)"), _spoken("@")
    ('far', 'a;s', 'uh', '')
    """
    word = re.split(r"(?<!\\);", token)[0].replace("\\;", ";").strip("()")
    return "" if word.lower() in _NOT_SPEECH else spoken(word)


def _first_choices(text: str) -> Iterator[str]:
    """
    >>> list(_first_choices("so { um / { uh / @ } } and/or {a/b}"))
    ['so', 'um', 'and/or', 'a']
    """
    depth = 0
    passed = 0  # the depth of the alternation whose first choice is over, if any
    for piece in re.split(r"([{}])", text):
        if piece == "{":
            depth += 1
        elif piece == "}":
            passed = 0 if passed == depth else passed
            depth = max(depth - 1, 0)
        elif not passed:
            first, slash, _ = piece.partition("/") if depth else (piece, "", "")
            yield from first.split()
            passed = depth if slash else 0
    if depth:
        raise ValueError("an alternation is opened with { and never closed")


def _read_stm(source: SourceFile) -> Iterator[Dialogue]:
    recordings = defaultdict(list)
    for number, (name, _, speaker, start, end, *rest) in _rows(source, "file, channel, speaker, start, end, text"):
        with at(f"line {number}"):
            tokens = _first_choices(re.sub(r"^<[^<>]*>", "", " ".join(rest)))
            text = " ".join(filter(None, map(_spoken, tokens)))
            piece = Result(text, speaker=speaker, start=seconds(start), end=seconds(end))
        if text and speaker.lower() not in ("inter_segment_gap", "excluded_region"):
            recordings[name].append(piece)
    for name, pieces in recordings.items():
        yield transcript(name, in_time_order(pieces))


def _word(text: str, channel: str, start: float, duration: float, rest: Sequence[str]) -> Word:
    # The confidence is optional, and some recognizers put a log score or NA there.
    p = float(rest[0]) if rest and re.fullmatch(r"0?\.\d+|[01](\.0*)?", rest[0]) else None
    return Word(text, start, round(start + duration, 6), p, channel)


def _read_ctm(source: SourceFile) -> Iterator[Dialogue]:
    recordings: dict[str, dict[str, list[Word]]] = defaultdict(lambda: defaultdict(list))
    later_choice = False
    for number, (name, channel, start, duration, token, *rest) in _rows(source, "file, channel, start, duration, word"):
        if token.upper() in ("<ALT_BEGIN>", "<ALT>", "<ALT_END>"):
            later_choice = token.upper() == "<ALT>"
        elif not later_choice and (text := _spoken(token)):
            with at(f"line {number}"):
                recordings[name][channel].append(_word(text, channel, seconds(start), seconds(duration), rest))
    if later_choice:
        raise InputError(f"line {number}: an alternation has no <ALT_END>")
    for name, channels in recordings.items():
        in_order = (sorted(words, key=lambda word: word.start or 0.0) for words in channels.values())
        yield transcript(name, in_time_order(piece for words in in_order for piece in utterances(words)))


def _is(source: SourceFile, suffix: str, row: str) -> bool:
    rows = [line for line in source.head.splitlines()[:20] if line.strip() and not line.startswith(";;")]
    guessed = source.suffix not in (".ctm", ".stm", ".csv", ".tsv") and not source.options.header and len(rows) > 1
    return source.suffix == suffix or (guessed and all(re.match(row, line) for line in rows))


CTM = Format(
    "NIST CTM", (".ctm",), lambda s: _is(s, ".ctm", r"\S+ \w+ +\d+\.\d+ +\d+\.\d+ +\S+( +\S+)?\s*$"), _read_ctm
)
STM = Format("NIST STM", (".stm",), lambda s: _is(s, ".stm", r"\S+ \w{1,2} \S+ +\d+\.\d+ +\d+\.\d+\s"), _read_stm)
