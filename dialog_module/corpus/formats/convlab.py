"""ConvLab-3's unified format. A turn is one unit, with intents as act and domains as concept."""

from collections.abc import Iterator

from msgspec import Struct

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.corpus.fields import checked_unit, compound
from dialog_module.corpus.source import JSON_SUFFIXES, Format, SourceFile


class Act(Struct):
    intent: str
    domain: str = ""
    slot: str = ""
    value: str = ""
    start: int = 0
    end: int = 0


class Turn(Struct):
    speaker: str
    utterance: str
    dialogue_acts: dict[str, list[Act]] = {}


class ConvLabDialogue(Struct):
    dialogue_id: str | int
    turns: list[Turn]
    data_split: str | None = None


def unit_of(speaker: str, text: str, acts: list[Act]) -> Unit:
    arguments = {}
    for act in sorted(acts, key=lambda act: (act.start, act.slot, act.value)):
        if act.slot and act.value:
            # A value that was not said in so many words has no span.
            span = (act.start, act.end) if 0 <= act.start < act.end <= len(text) else None
            name, value = act.slot.replace(" ", "_"), text[slice(*span)] if span else act.value
            arguments[name, value, span] = {"name": name, "value": value, "span": span}
    return checked_unit(
        speaker=speaker,
        text=text,
        act=compound(act.intent for act in acts) or None,
        concept=compound(act.domain for act in acts if act.domain != "general"),
        arguments=list(arguments.values()) if acts else None,
    )


def _read(source: SourceFile) -> Iterator[Dialogue]:
    def dialogue(record: ConvLabDialogue) -> Dialogue:
        turns = record.turns if source.options.split in (None, record.data_split) else []
        units = [
            unit_of(turn.speaker, turn.utterance, [act for kind in turn.dialogue_acts.values() for act in kind])
            for turn in turns
        ]
        return Dialogue(str(record.dialogue_id), units)

    return source.each(ConvLabDialogue, dialogue)


FORMAT = Format("ConvLab-3", JSON_SUFFIXES, lambda source: source.has("turns") and source.has("dialogue_id"), _read)
