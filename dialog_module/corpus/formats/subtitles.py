"""WebVTT, SRT and YouTube's SBV. The file is one dialogue, and each voice in a cue is a piece of it.

Captions that roll up the screen, or that light up word by word, show the same words in several cues. They count once.
"""

import html
import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.fields import seconds
from dialog_module.corpus.source import Format, SourceFile, at
from dialog_module.corpus.speakers import Speakers
from dialog_module.corpus.transcript import NewTurn, in_time_order, transcript
from dialog_module.errors import InputError
from dialog_module.recognizers.result import Result
from dialog_module.recognizers.text import ends_sentence, joined

FLASH = 0.05  # seconds; YouTube shows a finished line for less than this before it rolls up
NEARLY_ALL = 0.75

_TIMING = re.compile(r"(\d[\d:.,]*+)\s*+-->\s*+(\d[\d:.,]*+)(?:\s|$)")
_SBV_TIMING = re.compile(r"(\d++:\d\d:\d\d\.\d++),\s*+(\d++:\d\d:\d\d\.\d++)\s*$", re.MULTILINE)
_CUE_NUMBER = re.compile(r"\d++|[\da-f-]{36}(?:/[\d-]++)?")
_WEBVTT_TAG = re.compile(r"<([^>]*+)>?")  # in WebVTT every < opens a tag, closed or not
_SRT_TAG = re.compile(r"<(/?[a-zA-Z][^<>]*+|[\d:.]++)>|\{\\[^{}]*+\}")
_VOICE = re.compile(r"v(?:\.\S*+)?\s++(.+)", re.DOTALL)
_HIGHLIGHT = re.compile(r"<u>|<font color")
_DASH = re.compile(r"[-–—](?!\d)\s*+|>>+\s*+")
_CHANGE_IN_A_LINE = re.compile(r"\s(?=>>)|(?<=[.?!])\s++(?=[-–] )")


class Cue(Struct):
    start: float
    end: float
    lines: list[str]


def _cues(source: SourceFile, timing: re.Pattern[str]) -> list[Cue]:
    """Whatever stands between two cues' times is the first one's text, but for comments and the second one's name."""
    cues: list[Cue] = []
    lines: list[str] = []
    comment = numbered = False
    for number, raw in source.lines():
        line = raw.strip()
        after_gap = not lines or not lines[-1]
        if times := timing.match(line):
            numbered = numbered or (not cues and any(map(_CUE_NUMBER.fullmatch, lines)))
            _drop_name(lines, numbered)
            with at(f"line {number}"):
                cues.append(Cue(seconds(times[1]), seconds(times[2]), lines := []))
            comment = False
        elif not line:
            comment = False
            lines.append("")
        elif comment or (after_gap and (lines or not cues) and re.match(r"(NOTE|STYLE|REGION|WEBVTT)(\s|$)", line)):
            comment = True
        elif re.match(r"\d++:\d[\d:.,]*+\s*+[-–—]*+>|\d++:\d\d:\d\d[.,]\d{3}\b|\S*+\s*+-->\s*+\d++:", line):
            raise InputError(f"line {number}: expected a cue's times, as in 00:01:02.500 --> 00:01:04.000")
        else:
            lines.append(line)
    return [Cue(cue.start, cue.end, list(filter(None, cue.lines))) for cue in cues]


def _drop_name(lines: list[str], numbered: bool) -> None:
    written = [place for place, line in enumerate(lines) if line]
    if written and (last := written[-1]):
        apart, touching, numeric = not lines[last - 1], last == len(lines) - 1, _CUE_NUMBER.fullmatch(lines[last])
        if (apart and touching) or (numeric and (touching or (apart and numbered and len(written) > 1))):
            del lines[last]


def _plain(lines: list[str]) -> list[str]:
    return [" ".join(_SRT_TAG.sub("", line).split()) for line in lines]


def _unrolled(cues: list[Cue]) -> list[Cue]:
    """Without the lines that stay on the screen from the cue before."""
    kept = []
    for before, cue in pairwise([Cue(0, 0, []), *cues]):
        old, new = _plain(before.lines), _plain(cue.lines)
        most = min(len(old), len(new) - (not 0 < cue.end - cue.start < FLASH))
        kept.append(next((count for count in range(min(most, 4), 0, -1) if new[:count] == old[-count:]), 0))
    if 2 * sum(map(bool, kept)) < sum(len(cue.lines) > 1 for cue in cues[1:]):
        return cues
    return [Cue(cue.start, cue.end, cue.lines[count:]) for cue, count in zip(cues, kept, strict=True)]


def _unhighlighted(cues: list[Cue]) -> list[Cue]:
    """One cue for all those in which the highlight moves on through the same text."""
    merged: list[Cue] = []
    reached = -1
    for cue in cues:
        lit = _HIGHLIGHT.search("\n".join(cue.lines))
        moves_on = lit.start() > reached if lit else reached >= 0
        if merged and moves_on and abs(cue.start - merged[-1].end) < FLASH and _letters(cue) == _letters(merged[-1]):
            merged[-1] = Cue(merged[-1].start, cue.end, merged[-1].lines)
        else:
            merged.append(cue)
            reached = -1
        reached = lit.start() if lit else reached
    return merged


def _letters(cue: Cue) -> str:
    return "".join(_plain(cue.lines)).replace(" ", "")


def _voices(payload: str, tag: re.Pattern[str]) -> list[tuple[str, str]]:
    """The cue's text without markup, for each voice. Ruby text repeats its base, and is left out."""
    voices: list[tuple[str, list[str]]] = [("", [])]
    ruby = hidden = False
    for position, piece in enumerate(tag.split(payload)):
        if position % 2 == 0:
            voices[-1][1].append("" if hidden else html.unescape(piece))
        elif voice := _VOICE.match(piece or ""):
            voices.append((" ".join(html.unescape(voice[1]).split()), []))
        elif (name := re.split(r"[.\s]", piece or "")[0]) == "/v":
            voices.append(("", []))
        elif name in ("ruby", "/ruby", "rt", "/rt"):
            ruby = name == "ruby" or (ruby and name != "/ruby")
            hidden = ruby and name == "rt"
    return [(speaker, "".join(texts)) for speaker, texts in voices]


class _Line(Struct):
    """A `first` line begins a cue or a voice, and a `dashed` one marks a change of speaker."""

    cue: Cue
    voice: str
    text: str
    first: bool
    dashed: bool


def _lines(cues: list[Cue], tag: re.Pattern[str]) -> Iterator[_Line]:
    for cue in cues:
        for voice, text in _voices("\n".join(cue.lines), tag):
            parts = (part.strip() for line in text.split("\n") for part in _CHANGE_IN_A_LINE.split(line))
            lines = [part for part in parts if _DASH.sub("", part)]
            if len(lines) > 1 and re.fullmatch(r"\(.*\)", lines[0]):  # Meet puts the name on a line of its own
                lines[:2] = [" ".join(lines[:2])]
            for place, line in enumerate(lines):
                dash = _DASH.match(line)
                yield _Line(cue, voice, line[dash.end() :] if dash else line, not place, bool(dash))


def from_cues(name: str, cues: list[Cue], tag: re.Pattern[str] = _SRT_TAG) -> Dialogue:
    """A cue that names nobody is the last speaker's, unless the file names the speaker of nearly every cue anew."""
    lines = list(_lines(_unrolled(_unhighlighted(cues)), tag))
    starts = [line.text for line in lines if not line.voice and (line.first or line.dashed)]
    others = [line.text for line in lines if not line.voice and not (line.first or line.dashed)]
    has_voices = 2 * sum(bool(line.voice) for line in lines) >= len(lines)
    speakers = Speakers([], []) if has_voices else Speakers(starts, others)
    names = [label.name for label in map(speakers.of, starts) if label]
    always_named = len(names) >= NEARLY_ALL * len(starts) and any(a == b for a, b in pairwise(names))
    turns: list[tuple[_Line, str, list[str]]] = []
    speaker = ""
    for line in lines:
        if label := None if line.voice else speakers.of(line.text):
            speaker = label.name
        elif line.dashed or (line.first and always_named and turns and ends_sentence(turns[-1][2][-1])):
            speaker = ""
        if line.first or line.dashed or label:
            turns.append((line, line.voice or speaker, []))
        turns[-1][2].append(label.rest if label else line.text)
    pieces = (
        (NewTurn if line.dashed and not who else Result)(
            joined(texts), speaker=who, start=line.cue.start, end=line.cue.end
        )
        for line, who, texts in turns
    )
    return transcript(name, in_time_order(pieces), cues=True)


def _is_srt(source: SourceFile) -> object:
    numbered = re.search(r"(?m)^\d++\s*?\n\s*+[\d:,.]++\s*+\Z", source.head[:2000].partition("-->")[0])
    return source.suffix in (".srt", ".vtt") or (numbered and "-->" in source.head)


WEBVTT = Format(
    "WebVTT",
    (".vtt",),
    lambda source: re.search(r"(?m)^\s*+WEBVTT\b", source.head[:500]),
    lambda source: [from_cues(source.name, _cues(source, _TIMING), _WEBVTT_TAG)],
)
SRT = Format("SRT", (".srt",), _is_srt, lambda source: [from_cues(source.name, _cues(source, _TIMING))])
SBV = Format(
    "YouTube SBV",
    (".sbv",),
    lambda source: source.suffix == ".sbv" or _SBV_TIMING.search(source.head[:2000]),
    lambda source: [from_cues(source.name, _cues(source, _SBV_TIMING))],
)
