"""Writes draft units as Rasa's NLU examples, which `train` reads too. They keep no order, speaker or concept."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable

from dialog_module.protocol.events import Act


class _Block(str):
    """Text that YAML shows line by line."""


def _plain(text: str) -> str:
    """Rasa has no way to escape a square bracket, so they become round."""
    return re.sub(r"[\s\0-\x1f\x7f-\x9f]", " ", text).replace("[", "(").replace("]", ")")


def _example(unit: Act) -> str:
    parts, reached = [], 0
    for (start, end), name, normal in sorted((a.span, a.name, a.normal or "") for a in unit.arguments if a.span):
        if start >= reached:
            entity, _, role = name.partition(".")
            named = {key: value for key, value in (("entity", entity), ("role", role), ("value", normal)) if value}
            short = not normal and re.fullmatch(r"[\w -]+", name) and f"({name})"
            parts += [_plain(unit.text[reached:start]), f"[{_plain(unit.text[start:end])}]", short or json.dumps(named)]
            reached = end
    return "".join([*parts, _plain(unit.text[reached:])]).strip()


def as_rasa(units: Iterable[Act]) -> bytes:
    import yaml

    class Dumper(yaml.SafeDumper):
        pass

    Dumper.add_representer(
        _Block, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", str(text), "|")
    )
    examples: dict[str, dict[str, None]] = defaultdict(dict)
    for unit in units:
        if example := _example(unit):
            examples[unit.act][f"- {example}\n"] = None
    blocks = [{"intent": act, "examples": _Block("".join(lines))} for act, lines in sorted(examples.items())]
    return yaml.dump({"version": "3.1", "nlu": blocks}, Dumper=Dumper, allow_unicode=True, sort_keys=False).encode()
