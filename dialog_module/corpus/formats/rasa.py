"""Rasa's NLU examples in YAML. Each is a dialogue of one unit, with its intent as act and its entities as arguments.

An entity with a role is the argument `entity.role`. Its `value`, or its synonym's, is the normal value.
"""

import re
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.corpus.fields import checked_unit
from dialog_module.corpus.source import Format, SourceFile, at, damaged, shown
from dialog_module.errors import InputError

MAX_ALIASES = 100
_ENTITY = re.compile(
    r"\[(?P<text>[^\[\]]++)\](?:\((?P<name>[^:()]++)(?::(?P<value>[^()]++))?\)|(?P<json>\{[^{}]*+\}|\[\s*+\{[^\[\]]*+\]))"
)


class _Entity(Struct):
    entity: str
    role: str = ""
    value: str | int | float | bool | None = None


class _Example(Struct):
    text: str


class _Block(Struct):
    """Blocks of regular expressions and lookup tables have neither an intent nor a synonym."""

    intent: str = ""
    synonym: str = ""
    examples: str | list[_Example | str] = ""

    def texts(self) -> Iterator[str]:
        if not isinstance(self.examples, str):
            yield from ((one if isinstance(one, str) else one.text).strip() for one in self.examples)
            return
        for line in filter(None, map(str.strip, self.examples.splitlines())):
            if not line.startswith(("-", "#")):
                raise ValueError(f"the example {shown(line)} needs a dash in front")
            if line.startswith("-"):
                yield line[1:].strip()


class _File(Struct):
    nlu: list[_Block] | str  # an empty one is ""


def _entities(markup: re.Match[str]) -> list[_Entity]:
    if not markup["json"]:
        return [_Entity(markup["name"].strip(), value=markup["value"])]
    return msgspec.json.decode(f"[{markup['json'].strip('[]')}]", type=list[_Entity])


def _unit(intent: str, example: str, synonyms: dict[str, str]) -> Unit:
    arguments, removed = [], 0
    for markup in _ENTITY.finditer(example):
        said, start = markup["text"], markup.start() - removed
        removed += len(markup[0]) - len(said)
        for entity in _entities(markup):
            name = f"{entity.entity}.{entity.role}" if entity.role else entity.entity
            normal = synonyms.get(said.casefold()) if entity.value is None else str(entity.value)
            arguments.append({"name": name, "value": said, "span": (start, start + len(said)), "normal": normal})
    return checked_unit(speaker="", text=_ENTITY.sub(r"\g<text>", example), act=intent, arguments=arguments)


def _read(source: SourceFile) -> Iterator[Dialogue]:
    import yaml

    text = source.text()
    with damaged("file of Rasa's YAML"):
        # Every value stays a string, so that the intents `yes` and `no` keep their names.
        document = yaml.load(text, yaml.BaseLoader)
        if "*" in text and sum(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)) > MAX_ALIASES:
            raise InputError(f"it has more than {MAX_ALIASES} aliases; write the examples out")
        listed = msgspec.convert(document, _File).nlu
        blocks = [] if isinstance(listed, str) else listed
        synonyms = {said.casefold(): block.synonym for block in blocks if block.synonym for said in block.texts()}
    for block in (block for block in blocks if block.intent):
        with at(f"the intent {shown(block.intent)}"):
            units = [_unit(block.intent, example, synonyms) for example in block.texts() if example]
        if not units:
            source.left_out.append(f"the intent {shown(block.intent)}, which has no `examples`")
        yield from (Dialogue(f"{block.intent}-{number}", [unit]) for number, unit in enumerate(units, 1))


def _recognises(source: SourceFile) -> object:
    if source.suffix in FORMAT.suffixes:
        return re.search(r"""(?m)^["']?nlu["']?\s*+:""", source.text(errors="replace"))
    return re.search(r"(?m)^nlu:\s*+- ", source.head)


FORMAT: Format = Format("Rasa NLU", (".yml", ".yaml"), _recognises, _read)
