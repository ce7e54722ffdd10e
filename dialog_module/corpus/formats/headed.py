"""Text in which each turn has a heading with the speaker's name, as Zoom, Teams and Otter export it.

The headings are those lines that have the layout which recurs through the file, so "See you at 4:30" is none.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.lines import STAMP, split_stamp, text_lines, times, title_length
from dialog_module.corpus.source import Format, SourceFile
from dialog_module.corpus.speakers import LONGEST_LABEL, Speakers, is_prose, unbracketed
from dialog_module.corpus.transcript import transcript
from dialog_module.recognizers.result import Result
from dialog_module.recognizers.text import ends_sentence, joined

_NAME_AND_TIME = regex.compile(
    rf"(?P<name>\S.{{0,{LONGEST_LABEL}}}?)(?:(?P<wide>\s{{2,}}+|\t){STAMP}\s*+(?P<said>.*)| (?:[-–|] )?{STAMP})"
)


class _Heading(NamedTuple):
    """It takes the lines from `first` to `last`. `said` is speech on its own line."""

    first: int
    last: int
    name: str
    start: float | None = None
    end: float | None = None
    said: str = ""


def _name_and_time(lines: list[str]) -> list[_Heading]:
    layouts: dict[tuple[bool, bool], list[_Heading]] = {}
    for place, line in enumerate(lines):
        if (found := _NAME_AND_TIME.fullmatch(line)) and split_stamp(line)[0] is None:
            name = unbracketed(found["name"])
            marked = bool(found["wide"]) or name != found["name"]
            if not name.endswith(":") and (marked or ": " not in name):
                heading = _Heading(place, place, " ".join(name.split()), *times(found), found["said"] or "")
                layouts.setdefault((marked, bool(heading.said)), []).append(heading)
    if not layouts:
        return []
    marked, with_speech = usual = max(layouts, key=lambda layout: (len(layouts[layout]) * (1 + 2 * layout[0]), layout))
    counts = Counter(heading.name for heading in layouts[usual])
    names = {name for name, count in counts.items() if marked or count > 2 or _may_be_name(name)}
    headings = sorted(h for found in layouts.values() for h in found if h.name in names and (with_speech or not h.said))
    if not marked:  # a turn of one short line may look like a heading
        filled = [place for place, line in enumerate(lines) if line]
        before = dict(zip(filled[1:], filled, strict=False))
        firsts = {heading.first for heading in headings if counts[heading.name] > 1}
        headings = [h for h in headings if counts[h.name] > 1 or before.get(h.first) not in firsts]
    return headings if marked or (len(headings) > 1 and _have_speech(lines, headings)) else []


def _may_be_name(text: str) -> bool:
    return not is_prose(text) and not ends_sentence(text) and ": " not in text and 0 < len(text) <= LONGEST_LABEL


def _have_speech(lines: list[str], headings: list[_Heading]) -> bool:
    ends = [heading.first for heading in headings[1:]] + [len(lines)]
    return 5 * sum(any(lines[h.last + 1 : end]) for h, end in zip(headings, ends, strict=True)) >= 4 * len(headings)


def _are_headings(lines: list[str], headings: list[_Heading]) -> bool:
    counts = Counter(heading.name for heading in headings)
    likely = sum(n for name, n in counts.items() if _may_be_name(name) or (n > 2 and ": " not in name and name))
    fit = all(len(name) <= LONGEST_LABEL for name in counts) and all(a.last < b.first for a, b in pairwise(headings))
    return bool(headings) and fit and 3 * likely >= 2 * len(headings) and _have_speech(lines, headings)


def _name_beside_time(lines: list[str]) -> list[_Heading]:
    """The name is after the time on its line, on the next line, or on the line above."""
    filled = [place for place, line in enumerate(lines) if line]
    stamps = [(n, stamp) for n, place in enumerate(filled) if (stamp := split_stamp(lines[place]))[0] is not None]
    layouts = [[_Heading(filled[n], filled[n], rest, start, end) for n, (start, end, rest) in stamps if rest]]
    for step in (1, -1):
        beside = [(filled[n], filled[n + step], s) for n, s in stamps if not s[2] and 0 <= n + step < len(filled)]
        layouts.append([_Heading(min(a, b), max(a, b), lines[b], *stamp[:2]) for a, b, stamp in beside])
    return next((found for found in layouts if 2 * len(found) > len(stamps) and _are_headings(lines, found)), [])


def _name_alone(lines: list[str]) -> list[_Heading]:
    """Each paragraph begins with a name, and the names recur."""
    tops = [place for place, line in enumerate(lines) if line and not (place and lines[place - 1])]
    found = [_Heading(top, top, lines[top]) for top in tops if any(lines[top + 1 : top + 2])]
    recur = len({heading.name for heading in found}) < len(found) > 0.6 * len(tops)
    plain = not any(heading.name.endswith(":") or split_stamp(heading.name)[0] is not None for heading in found)
    return found if recur and plain and _are_headings(lines, found) else []


def _headings(lines: list[str]) -> list[_Heading]:
    found = max(_name_and_time(lines), _name_beside_time(lines), key=len) or _name_alone(lines)
    said = [split_stamp(line)[2] for line in lines if line] if found else []
    speakers = Speakers(said)
    return found if len(found) >= sum(speakers.of(line) is not None for line in said) else []


def _read(source: SourceFile) -> Iterator[Dialogue]:
    lines = text_lines(source)
    headings = _headings(lines)
    title = title_length(source, lines, headings[0].first)
    turns = [(_Heading(0, 0, ""), lines[title : headings[0].first])]
    for heading, end in zip(headings, [*(heading.first for heading in headings[1:]), len(lines)], strict=True):
        turns.append((heading, [heading.said]))
        for place in range(heading.last + 1, end):
            start, stop, rest = split_stamp(lines[place])
            if start is not None and not rest and any(turns[-1][1]) and any(lines[place + 1 : end]):
                turns.append((_Heading(place, place, "", start, stop), []))  # Otter does not know who speaks
            else:
                turns[-1][1].append(lines[place])
    pieces = (Result(joined(said), speaker=h.name, start=h.start, end=h.end) for h, said in turns)
    yield transcript(source.name, pieces, cues=True)


FORMAT = Format("text with a heading for each turn", (".txt",), lambda source: _headings(text_lines(source)), _read)
