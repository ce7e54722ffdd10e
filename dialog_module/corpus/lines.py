"""The lines of a transcript that was exported or typed as text, and the time stamps in them."""

import regex

from dialog_module.corpus.fields import seconds
from dialog_module.corpus.source import SourceFile
from dialog_module.recognizers.text import ends_sentence

_TIME = r"(?:\d{1,3}:\d\d?:\d\d?|\d{1,3}:\d\d)(?:[.,]\d{1,7})?(?![\d:]\d)"
STAMP = rf"[\[(]?(?P<start>{_TIME})(?: *+[-–]{{1,2}}>? *+(?P<end>{_TIME}))?[\])]?"
_LEADING_STAMP = regex.compile(rf"{STAMP}(?:(?<=[\])])|(?=\s|$))(?:\s++-(?=\s))?\s*+")
# The colours of a terminal, Markdown's headings and bold type, and characters that take no room.
_MARKUP = regex.compile(r"\x1b\[[\d;]*+[mK]|^\#{1,6} |\*\*|[\u200b\u200e\u200f\ufeff\x1a]")
_BY_THE_PROGRAM = regex.compile(
    r"""Transcribed\ by\ https://otter\.ai$
      | (?:Transcription|Meeting)\ ended\ after\ \d
      | \*?This\ editable\ transcript\ was\ computer\ generated
      | errors\.\ People\ can\ also\ change\ the\ text
      | [^:.?!]{1,100}\ (?:(?:started|stopped)\ transcription|hat\ die\ Transkription\ (?:gestartet|beendet))$
      | (?:(?:whisper|ggml|output)_\w++|system_info):
      | \[(?:by|ar|ti|al|offset):[^\]]*+\]$""",
    regex.VERBOSE,
)


def without_markup(line: str) -> str:
    return _MARKUP.sub("", line).replace("\xa0", " ").strip()


def text_lines(source: SourceFile) -> list[str]:
    """Without markup, and without what the exporting program says of its own."""
    lines = (without_markup(line) for _, line in source.lines())
    return [line for line in lines if not _BY_THE_PROGRAM.match(line)]


def times(stamp: "regex.Match[str]") -> tuple[float, float | None]:
    return seconds(stamp["start"]), seconds(stamp["end"]) if stamp["end"] else None


def split_stamp(line: str) -> tuple[float | None, float | None, str]:
    """The start and the end that a line begins with, and the rest of it.

    >>> split_stamp("[00:01.000 --> 00:02.500]  At 4:30"), split_stamp("At 4:30")
    ((1.0, 2.5, 'At 4:30'), (None, None, 'At 4:30'))
    """
    stamp = _LEADING_STAMP.match(line)
    return (*times(stamp), line[stamp.end() :]) if stamp else (None, None, line)


def title_length(source: SourceFile, lines: list[str], first_turn: int) -> int:
    """How many of the lines above the first turn are a title. Sentences that stand right above it are speech."""
    length = first_turn
    while length and ends_sentence(lines[length - 1]):
        length -= 1
    if count := sum(map(bool, lines[:length])):
        source.left_out.append(f"{count} line{'s' * (count > 1)} of title")
    return length
