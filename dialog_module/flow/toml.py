"""Reads TOML within limits, and writes its keys and values, whatever characters they hold."""

import json
import re
import tomllib
from collections.abc import Sequence
from typing import Any

from dialog_module.errors import InputError

MAX_CHARACTERS = 2_000_000
MAX_DOTS = 200  # tomllib's time and memory grow with the square of a dotted key's length
_WIDTH = 120

Value = str | float | Sequence[str]


def loads(text: str, origin: str) -> dict[str, Any]:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{origin}: longer than {MAX_CHARACTERS:,} characters")
    for number, line in enumerate(text.split("\n"), 1):
        if line.count(".") > MAX_DOTS:
            raise InputError(f"{origin}: line {number}: more than {MAX_DOTS} dots; break the line")
    try:
        return tomllib.loads(text)
    except ValueError as error:
        advice = "; text, and keys with more than letters, digits, - and _, need straight double quotes"
        twice = "twice" in str(error) or "overwrite" in str(error)
        raise InputError(f"{origin}: not TOML: {error}{'; a key may stand only once' if twice else advice}") from None
    except RecursionError:
        raise InputError(f"{origin}: nested too deeply") from None


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def key(*names: str) -> str:
    """
    >>> print(key("agent", "inform+offer"))
    agent."inform+offer"
    """
    return ".".join(name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else quoted(name) for name in names)


def entry(name: str, value: Value) -> str:
    """One `key = value`, with a long list broken into lines."""
    if isinstance(value, int | float):
        return f"{key(name)} = {value}"
    if isinstance(value, str):
        return f"{key(name)} = {quoted(value)}"
    line = f"{key(name)} = [{', '.join(map(quoted, value))}]"
    if len(line) <= _WIDTH:
        return line
    return "\n".join([f"{key(name)} = [", *(f"    {quoted(item)}," for item in value), "]"])
