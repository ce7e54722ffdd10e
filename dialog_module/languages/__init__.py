"""The languages whose numbers, dates, negation and repairs are understood. Each is one TOML file in this folder."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec

from dialog_module.languages.definition import Language as Language

CODES = tuple(sorted(path.stem for path in Path(__file__).parent.glob("*.toml")))
MAX_TEXTS = 5000
MIN_COMMON_SHARE = 0.02


@cache
def language(code: str) -> Language:
    """
    >>> language("de").spell_numbers("um 9:30")
    'um neun uhr dreißig'
    """
    if code not in CODES:
        raise ValueError(f"unknown language {code!r}; choose from {', '.join(CODES)}")
    return msgspec.toml.decode(Path(__file__).with_name(f"{code}.toml").read_bytes(), type=Language)


def detect(texts: Iterable[str]) -> tuple[str, ...]:
    """The known languages that a corpus is in, the most used first.

    >>> detect(["Das passt mir nicht, und Ihnen?", "Thanks, Monday then."]), detect(["Ça me va."])
    (('de', 'en'), ())
    """
    every = list(texts)
    counts = Counter(re.findall(r"\w+", " ".join(every[:: len(every) // MAX_TEXTS + 1]).casefold()))
    common = Counter({code: sum(counts[word] for word in language(code).common) for code in CODES})
    return tuple(code for code, count in common.most_common() if count > MIN_COMMON_SHARE * counts.total())
