"""Renders an act in the C-STAR interchange format.

Only a quoted string holds anything but word characters and harmless marks, so speech cannot forge the structure.
"""

import json
import re
from collections.abc import Sequence
from functools import lru_cache

from dialog_module.protocol.messages import Argument

_PLAIN = re.compile(r"[\w.:'$&/#+-]+")
_CACHED_CHARACTERS = 100


def interchange(speaker: str, act: str, concept: str, arguments: Sequence[Argument]) -> str:
    """
    >>> interchange("customer", "give-information", "event+temporal", [Argument("time", "4 pm", normal="16:00")])
    'c:give-information+event+temporal (time=16:00)'
    >>> interchange("agent", "reject", "", [Argument("date", "Friday", negated=True)])
    'a:reject (date=not(Friday))'
    """
    head = _head(speaker, act, concept)
    if not arguments:
        return head
    pairs = []
    for argument in arguments:
        value = argument.normal or argument.value
        pair = _cached_pair if len(value) <= _CACHED_CHARACTERS else _pair
        pairs.append(pair(argument.name, value, argument.negated))
    return f"{head} ({', '.join(pairs)})"


@lru_cache(maxsize=1 << 12)
def _head(speaker: str, act: str, concept: str) -> str:
    label = _token(f"{act}+{concept}" if concept else act)
    if not speaker:
        return label
    name = speaker.lower()
    side = name[0] if name in ("agent", "customer", "client") else _token(name.replace(":", " "))
    return f"{side}:{label}"


def _pair(name: str, value: str, negated: bool) -> str:
    return f"{_token(name)}=not({_token(value)})" if negated else f"{_token(name)}={_token(value)}"


_cached_pair = lru_cache(maxsize=1 << 13)(_pair)


def _token(text: str) -> str:
    joined = "_".join(text.split())
    return joined if _PLAIN.fullmatch(joined) else json.dumps(" ".join(text.split()), ensure_ascii=False)
