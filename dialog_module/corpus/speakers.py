"""Finds the speakers' names that begin a transcript's lines, from the whole file.

A name may be anything. It is known by its place: the more lines begin with a label, and the more often this one comes,
the more it may look like the start of a sentence.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

from dialog_module.corpus.lines import STAMP, times
from dialog_module.recognizers.text import NOISES, UNSPACED

LONGEST_LABEL = 120
_BY_PROGRAM = regex.compile(r"\(speaker\s(\S{1,3})\)\s*+|\[\[([^\[\]]{1,100})\]\]\s*+")  # whisper.cpp, WhisperX
_COLON = regex.compile(r"(?:(?<!\d):|:(?!\d)|：)(?!//)\s*+")  # neither 4:30 nor https:// ends a label
_ENCLOSED = regex.compile(rf"(?!.(?i:{NOISES})\W)(?:\[([^\[\]]{{1,100}})\]|\(((?:[^()]|\([^()]*+\)){{1,100}})\))\s*+")
_SET_OFF = regex.compile(rf"(?P<name>[^:]{{1,100}}?) (?:(?=[\[(]){STAMP}|[-–—]) ++")
_TRAILING_STAMP = regex.compile(rf"\s++(?:- )?{STAMP}$|(?=[\[(]){STAMP}$")
_ASIDE = regex.compile(
    r"listen|look|careful|attention|caution|update|first|second|finally|so|again"
    r"|remember|(?:please )?note|reminder|p\.?s\.?|n\.?b\.?|warning|important|(?:for )?example|tip|title|subject|topic"
    r"|date|time|duration|location|language|attendees|participants|speakers|present|meeting|transcript|keywords|agenda"
    r"|exported|source|datum|titel|thema|teilnehmer|dauer|hinweis|achtung",
    regex.IGNORECASE,
)
_IN_A_SENTENCE = regex.compile(rf"[?!。、，]|\b\p{{Ll}}{{2,}}\. |[{UNSPACED}]{{10}}")


class Label(NamedTuple):
    name: str
    rest: str
    start: float | None = None
    end: float | None = None


def is_prose(text: str) -> bool:
    """
    >>> [is_prose(text) for text in ("One more thing", "See you at", "Ida van der Berg", "Guest (they/them)", "edw")]
    [True, True, False, False, False]
    """
    later = regex.sub(r"\(.*?\)|\|.*", "", text).split()[1:]
    lower = [word.islower() and word[0].isalpha() for word in later]
    return bool(_IN_A_SENTENCE.search(text) or (lower and (lower[-1] or sum(lower) > 2)))


def unbracketed(name: str) -> str:
    return name[1:-1].strip() if regex.fullmatch(r"\[[^\[\]]*+\]|\[[^\[\]]*+\[[^\[\]]*+\][^\[\]]*+\]", name) else name


def _before_colon(line: str) -> Label | None:
    if not (colon := _COLON.search(line, 0, LONGEST_LABEL + 3)) or colon.start() > LONGEST_LABEL:
        return None
    name, rest = line[: colon.start()].strip(), line[colon.end() :].lstrip()
    stamp = _TRAILING_STAMP.search(name)
    name = " ".join(unbracketed(name[: stamp.start()] if stamp else name).split())
    if not name or name.count("[") > name.count("]") or regex.match(r"[()DP-](?:\s|$)", line[colon.start() + 1 :]):
        return None  # inside a mark, or a smiley
    return Label(name, rest, *times(stamp)) if stamp else Label(name, rest)


def _in_brackets(line: str) -> Label | None:
    enclosed = _ENCLOSED.match(line)
    return Label((enclosed[1] or enclosed[2]).strip(), line[enclosed.end() :]) if enclosed else None


def _set_off(line: str) -> Label | None:
    """By a time in brackets, or by a dash."""
    if not (found := _SET_OFF.match(line)):
        return None
    return Label(found["name"], line[found.end() :], *(times(found) if found["start"] else ()))


class Speakers:
    """`starts` are the lines at which a turn may well begin, and `others` those at which one seldom does."""

    def __init__(self, starts: Sequence[str], others: Sequence[str] = ()) -> None:
        def uses(style: Callable[[str], Label | None]) -> float:
            labels = [label for label in map(style, starts) if label]
            if style is _before_colon:  # the others count only if most lines have them
                return max(len(labels), len(starts) / 2, 1)
            return sum(bool(label.rest) for label in labels)

        self._label = max((_before_colon, _in_brackets, _set_off), key=uses)
        self._names = _names(starts, list(map(self._label, starts)), list(filter(None, map(self._label, others))))

    def of(self, line: str) -> Label | None:
        if marked := _BY_PROGRAM.match(line):
            return Label((marked[1] or marked[2]).replace("?", ""), line[marked.end() :])
        label = self._label(line) if self._names else None
        return label if label and label.name in self._names else None


def _names(starts: Sequence[str], labels: list[Label | None], others: list[Label]) -> set[str]:
    at_starts = Counter(label.name for label in labels if label)
    usual = 2 * at_starts.total() >= len(starts)
    initials = defaultdict(list)
    for label in (*filter(None, labels), *others):
        initials[label.name].append(label.rest[:1])
    said = [label.rest if label else line for line, label in zip(starts, labels, strict=True)]
    capitals = sum(text[:1].isupper() for text in said) >= sum(text[:1].islower() for text in said)

    def is_name(name: str) -> bool:
        count = len(initials[name])
        if _ASIDE.fullmatch(name):
            return count > 1 and 3 * at_starts[name] > len(starts)
        goes_on = capitals and all(map(str.islower, initials[name]))  # as a sentence does after a colon
        doubts = goes_on + (is_prose(name) and not (usual and name[0].islower()))
        return doubts <= (count > 2) + (usual and name in at_starts and (len(initials) > 1 or count > 1 or not goes_on))

    names = set(filter(is_name, initials))
    turns = sum(len(initials[name]) for name in names)
    first = bool(labels and labels[0] and labels[0].name in names)
    signs = (turns > len(names)) + (len(names) > 1) + first + (5 * turns >= len(starts))
    return names if (signs >= 2 if turns > 1 else 2 * turns >= len(starts)) else set()
