"""Text as `Speaker: text`, with or without times: typed, or from Meet, Whisper or YouTube. The file is one dialogue.

A line with neither a speaker nor a time continues the one above it. In a file that has neither, each line stands alone.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.lines import split_stamp, text_lines, title_length, without_markup
from dialog_module.corpus.source import Format, SourceFile
from dialog_module.corpus.speakers import Speakers, is_prose
from dialog_module.corpus.transcript import transcript
from dialog_module.errors import InputError
from dialog_module.recognizers.result import Result
from dialog_module.recognizers.text import joined, spoken

LONGEST_TITLE = 30  # lines, in a file that names no speakers


class Line(NamedTuple):
    speaker: str | None
    text: str
    start: float | None = None
    end: float | None = None


def _unmarked(text: str) -> str:
    return text.removeprefix(">> ").removeprefix("- ")


def _line(line: str, speakers: Speakers, stamped: bool) -> Line:
    """A bare time such as 4:30 may be speech. It is a stamp before a name, and in a file that is `stamped`."""
    start, end, rest = split_stamp(line)
    label = speakers.of(_unmarked(rest))
    if label:
        return Line(label.name, label.rest, *((label.start, label.end) if start is None else (start, end)))
    sure = line.startswith(("[", "(")) or end is not None or line.split(" ")[0].count(":") > 1
    return Line(None, rest, start, end) if stamped or sure else Line(None, line)


def typed_line(line: str) -> Line:
    """One line that comes alone, so that only its own look tells whether it names a speaker.

    >>> typed_line("Dr. Weiß: At 4:30?")[:2], typed_line("[0:01] One more thing: a room [noise]")[:3]
    (('Dr. Weiß', 'At 4:30?'), (None, 'One more thing: a room', 1.0))
    """
    line = without_markup(line)
    found = _line(line, Speakers([_unmarked(split_stamp(line)[2])] * 2), stamped=False)
    if found.speaker and is_prose(found.speaker) and len(found.speaker.split()) > 2:
        found = _line(line, Speakers([]), stamped=False)
    return found._replace(text=spoken(found.text))


def _read(source: SourceFile) -> Iterator[Dialogue]:
    texts = text_lines(source)
    stamps = [split_stamp(text) for text in texts if text]
    below = list(pairwise(["", *(_unmarked(rest) for _, _, rest in stamps if rest)]))
    # Below a name that stands alone on its line comes that speaker's text.
    speakers = Speakers(
        [line for above, line in below if not above.endswith(":")],
        [line for above, line in below if above.endswith(":")],
    )
    starts = [start for start, _, _ in stamps if start is not None]
    stamped = len(starts) > 1 and 4 * len(starts) > len(stamps) and (starts == sorted(starts) or len(starts) > 10)
    named = any(speakers.of(_unmarked(rest)) for _, _, rest in stamps)
    lines = [_line(text, speakers, stamped) for text in texts]
    turns = [place for place, line in enumerate(lines) if line.speaker is not None or line.start is not None]
    if not turns and source.suffix == ".md":
        raise InputError("it is a Markdown document that names no speakers; if it is all speech, name it .txt")
    if not turns or not (named or (turns[0] <= LONGEST_TITLE and 4 * len(turns) > len(stamps) - turns[0])):
        pieces = [(line, [line.text]) for line in lines]
    else:
        title = title_length(source, texts, turns[0])
        pieces = [(Line(None, ""), texts[title : turns[0]]), *_turns(lines[turns[0] :], texts[turns[0] :])]
    said = (Result(joined(parts), speaker=line.speaker or "", start=line.start, end=line.end) for line, parts in pieces)
    yield transcript(source.name, said, cues=True)


def _turns(lines: list[Line], texts: list[str]) -> list[tuple[Line, list[str]]]:
    """A time alone on its line is that of the turn below it, unless it is all that a speaker says."""
    turns: list[tuple[Line, list[str]]] = []
    speaker = None
    waiting = False  # for the text of the latest turn
    for line, text in zip(lines, texts, strict=True):
        after_name = waiting and turns[-1][0].start is None
        if line.speaker is not None:
            speaker = line.speaker
            timed = turns[-1][0] if waiting and line.start is None else line
            turns.append((timed._replace(speaker=speaker), [line.text]))
        elif line.start is not None and not after_name:
            turns.append((line._replace(speaker=speaker), [line.text]))
        else:
            turns[-1][1].append(text)
        waiting = not turns[-1][1][-1] and (bool(text) or waiting)
    return turns


FORMAT = Format("plain text", (".txt", ".lrc"), lambda source: True, _read)
