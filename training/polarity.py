"""Fills the frames of polarity.toml, so that a model sees each everyday word both with and without a negation."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from random import Random

from written import Script, Units, read_unit

GRAMMAR = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
IN_A_SCRIPT = 40
_CHOICE = re.compile(r"\{([^{}]*)\}")


def fill(frame: str, lists: dict[str, list[str]], random: Random) -> tuple[str, int]:
    """The text, and how many times it was turned round."""
    while (filled := _CHOICE.sub(lambda m: random.choice(lists.get(m[1]) or m[1].split("|")), frame)) != frame:
        frame = filled
    return " ".join(frame.replace("!", "").split()), frame.count("!")


def scripts(
    language: str, kind: str, acts: tuple[str, str], contexts: list[Units], speaker: str, count: int, random: Random
) -> Iterator[Script]:
    """`acts` are those of a yes and of a no, which `speaker` says after one of the `contexts`."""
    grammar = GRAMMAR[language]
    for number in range(count // IN_A_SCRIPT):
        alternatives = []
        for context in random.choices(contexts, k=IN_A_SCRIPT):
            text, turns = fill(random.choice(grammar["frames"][kind]), grammar["lists"], random)
            alternatives.append((context, [(context[-1][0], read_unit(speaker, f"{acts[turns % 2]} {text}"))]))
        yield Script(f"{language}-{kind}-{number}", [], alternatives)


def contexts_of(written: list[Script], speaker: str, act: str, topic: str | None = None) -> list[Units]:
    """The contrast sets' contexts that end in this speaker's act."""
    ends = (script.alternatives[0][0] for script in written if len(script.alternatives) > 10)
    return [c for c in ends if c and (c[-1][1].speaker, c[-1][1].act) == (speaker, act) and topic in (None, c[-1][0])]
