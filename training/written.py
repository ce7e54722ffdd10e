"""Reads the model-written dialogues. training/README.md describes their format."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dialog_module import Argument, Unit

_ARGUMENT = re.compile(r"\[[-~]?(\S+) ([^\[\]]+)\]")


Units = list[tuple[str, Unit]]  # each with its topic


class Script(NamedTuple):
    """A dialogue as written: its units, and each alternative turn after its context."""

    name: str
    units: Units
    alternatives: list[tuple[Units, Units]]


def read_unit(speaker: str, written: str) -> Unit:
    """The concept is what a request asks about. A negated or repaired value is an argument like any other.

    >>> read_unit("c", "inform not [-date friday]").arguments[0].span
    (4, 10)
    """
    label, _, marked = written.strip().partition(" ")
    text, arguments, reached = "", [], 0
    for found in _ARGUMENT.finditer(marked):
        text += marked[reached : found.start()]
        arguments.append(Argument(found[1], found[2], (len(text), len(text) + len(found[2]))))
        text, reached = text + found[2], found.end()
    act, _, about = label.partition("/")
    return Unit(speaker, text + marked[reached:], act, about, tuple(arguments))


def read_scripts(path: Path, speakers: dict[str, str]) -> Iterator[Script]:
    for number, block in enumerate(re.split(r"^(?==)", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]):
        script, topic = Script(f"{path.stem}-{number}", [], []), ""
        for line in filter(None, map(str.strip, block.splitlines())):
            if line[0] in "=@":
                topic = line[1:].strip()
            elif line[0] not in "#>":
                speaker, _, turn = line.removeprefix("? ").partition(": ")
                units = [(topic, read_unit(speakers[speaker], unit)) for unit in turn.split("|")]
                if line[0] == "?":
                    script.alternatives.append((script.units.copy(), units))
                else:
                    script.units.extend(units)
        yield script
