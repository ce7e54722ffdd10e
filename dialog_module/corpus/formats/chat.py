"""TalkBank's CHAT. The main tiers are read as they were spoken: with fillers and repetitions, and without codes."""

import re
from collections.abc import Iterator

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.source import Format, SourceFile
from dialog_module.corpus.transcript import transcript
from dialog_module.recognizers.result import Result

_MAIN_TIER = re.compile(r"^\*([^\s:]++):(.*+(?:\n(?![*%@]).*+)*+)", re.MULTILINE)
_BULLET = re.compile(r"(?:\x15[^\x15]*?|\s•?)(\d{1,12})_(\d{1,12})(?:[\x15•]|(?!\S))")
_CODES = re.compile(
    r"""\[[^\[\]]*+\]                           # comments, and marks of retracing and overlap
      | \([\d:.]++\)                            # pauses
      | (?<![^\s<])(?:&[=*{}]\S++ | 0[^\s>\d]*+(?!\d) | (?:xxx|yyy|www)\b)  # events; words unsaid or unclear
      | (?<!\S)\+(?:[<^",+≈≋](?!\S)|[./"!]*(?=[.?!]))  # links between utterances, and kinds of ending
      | &[-+~]? | @[\w:$+]++                    # the signs of fillers, fragments and special forms
      | (?<=[^\W\d])[:^] | [()<>⌈⌉⌊⌋↑↓⇗↗→↘⇘∆∇°ˈˌ‡„\x15]""",
    re.VERBOSE,
)


def _read(source: SourceFile) -> Iterator[Dialogue]:
    pieces = []
    for speaker, tier in _MAIN_TIER.findall(source.text()):
        times = [int(time) / 1000 for bullet in _BULLET.findall(tier) for time in bullet]
        text = re.sub(r"(?<=\w)[+_](?=\w)", " ", _CODES.sub("", _BULLET.sub(" ", tier)))
        if re.search(r"\w", text):
            pieces.append(Result(text, speaker=speaker, start=min(times, default=None), end=max(times, default=None)))
    yield transcript(source.name, pieces)


FORMAT = Format("CHAT", (".cha",), lambda s: s.suffix == ".cha" or re.match(r"@(UTF8|Begin)\b", s.head), _read)
