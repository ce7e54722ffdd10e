"""MultiWOZ as its makers publish it. A turn is one unit, with intents as act and domains as concept.

Version 2.2 keeps its acts in `dialog_acts.json`, beside the folders of its splits.
"""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct, convert

from dialog_module.corpus.cells import first_occurrence
from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.formats import convlab, sgd
from dialog_module.corpus.options import ReadOptions
from dialog_module.corpus.source import JSON_SUFFIXES, Format, SourceFile, at

NO_VALUES = ("none", "?")


class _Turn(Struct):
    text: str = ""
    dialog_act: dict[str, list[tuple[str, str]]] | str = {}  # "No Annotation"


class _Logged(Struct):
    log: list[_Turn]


class _Slot(Struct):
    """One whose value is copied from another slot was not said, and has no span."""

    slot: str
    start: int = 0
    exclusive_end: int = 0


class _Frame(Struct):
    slots: list[_Slot] = []


class _FramedTurn(Struct):
    speaker: str
    utterance: str
    turn_id: str
    frames: list[_Frame] = []


class _Framed(Struct):
    dialogue_id: str
    turns: list[_FramedTurn]


def _acts(turn: _Turn, text: str) -> Iterator[convlab.Act]:
    for name, slots in turn.dialog_act.items() if isinstance(turn.dialog_act, dict) else ():
        domain, _, intent = name.lower().partition("-")
        yield convlab.Act(intent, domain)
        for slot, value in slots:
            if value not in NO_VALUES:
                yield convlab.Act(intent, domain, slot.lower(), value, *first_occurrence(value, text) or ())


def _read_logs(source: SourceFile) -> Iterator[Dialogue]:
    for _, record in source.records():
        for name, logged in record.items():
            with at(f"dialogue {name[:60]!r}"):
                units = [
                    convlab.unit_of(("customer", "agent")[number % 2], turn.text, list(_acts(turn, turn.text)))
                    for number, turn in enumerate(convert(logged, _Logged).log)
                ]
            yield Dialogue(name, units)


@lru_cache(maxsize=1)
def _acts_in(path: Path, _changed: float) -> dict[str, Any]:
    with at(path.name):
        return next((record for _, record in SourceFile(path, "", ReadOptions()).records()), {})


def _read_framed(source: SourceFile) -> Iterator[Dialogue]:
    beside = (folder / "dialog_acts.json" for folder in source.path.absolute().parents[:2])
    all_acts = next((_acts_in(path, path.stat().st_mtime) for path in beside if path.is_file()), {})

    def dialogue(framed: _Framed) -> Dialogue:
        labels = convert(all_acts.get(framed.dialogue_id, {}), dict[str, _Turn])
        units = []
        for turn in framed.turns:
            text = turn.utterance
            acts = list(_acts(labels.get(turn.turn_id, _Turn()), text)) or [
                convlab.Act("", "", slot.slot.rpartition("-")[2], said, slot.start, slot.exclusive_end)
                for frame in turn.frames
                for slot in frame.slots
                if (said := text[slot.start : slot.exclusive_end])
            ]
            units.append(convlab.unit_of(sgd.SPEAKERS.get(turn.speaker, turn.speaker), text, acts))
        return Dialogue(framed.dialogue_id, units)

    return source.each(_Framed, dialogue)


def _has_logs(source: SourceFile) -> bool:
    return any(source.has(name, "log") for record in source.first_records[:1] for name in list(record)[:1])


VERSION_2_1 = Format("MultiWOZ 2.1", JSON_SUFFIXES, _has_logs, _read_logs)
VERSION_2_2 = Format(
    "MultiWOZ 2.2", JSON_SUFFIXES, lambda s: s.has("turns", "frames") and s.has("turns", "turn_id"), _read_framed
)
