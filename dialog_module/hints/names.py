"""Names the language models. A name is also a file's name, on any disk, whatever text the act's name holds."""

from collections import Counter
from collections.abc import Sequence
from hashlib import sha256

import regex

from dialog_module.units.words import fold

GENERAL = "general"
_MAX_CHARACTERS = 50  # at four bytes each, still within a file name's 255
_UNSAFE = regex.compile(r"^-|[^\p{L}\p{M}\p{N}+_-]+")
_RESERVED = regex.compile(rf"|{GENERAL}|blend-\d+|topic-.*|con|prn|aux|nul|com\d|lpt\d")


def model_names(acts: Sequence[str], topics: Sequence[str]) -> list[str]:
    """All that `hint.lm` can hold: a name for each act, then for each topic, then the general model's."""
    return [*_safe(acts), *(f"topic-{name}" for name in _safe(topics)), GENERAL]


def _safe(labels: Sequence[str]) -> list[str]:
    """Each label in lower case and safe characters, with a digest where that could be another file or a device.

    >>> _safe(["affirm+inform", "Q/A", "general"])
    ['affirm+inform', 'q_a', 'general~0feae16d']
    """
    names = [_UNSAFE.sub("_", fold(label))[:_MAX_CHARACTERS] for label in labels]
    uses = Counter(names)
    return [
        f"{name}~{sha256(label.encode()).hexdigest()[:8]}" if uses[name] > 1 or _RESERVED.fullmatch(name) else name
        for label, name in zip(labels, names, strict=True)
    ]


def blend_names(count: int) -> list[str]:
    return [f"blend-{number}" for number in range(count)]
