"""The Schema-Guided Dialogue corpus (Rastogi et al., 2020) in the shipped models' terms.

A turn is one unit. Its concept is the domain and the concept of each slot that an action names. The services
have many names for the same slot, and `sgd_slots.toml` gives each the name of one argument.
"""

import datetime
import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

from msgspec import Struct

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.corpus.fields import checked_unit, compound
from dialog_module.corpus.source import JSON_SUFFIXES, Format

TODAY = datetime.date(2019, 3, 1)
SPEAKERS = {"USER": "customer", "SYSTEM": "agent"}
DOMAINS = {
    "Buses": "bus",
    "Flights": "flight",
    "Hotels": "hotel",
    "RentalCars": "car",
    "Services": "appointment",
    "Trains": "train",
    "Travel": "attraction",
}
WITH_NORMAL = ("date", "end_date", "time", "end_time")


class Action(Struct):
    act: str
    slot: str = ""
    values: list[str] = []
    canonical_values: list[str] = []


class Slot(Struct):
    slot: str
    start: int
    exclusive_end: int


class Frame(Struct):
    service: str
    actions: list[Action] = []
    slots: list[Slot] = []


class Turn(Struct):
    speaker: Literal["USER", "SYSTEM"]
    utterance: str
    frames: list[Frame]


class SgdDialogue(Struct):
    dialogue_id: str
    turns: list[Turn]


@cache
def _slots() -> dict[str, tuple[str, str]]:
    table = tomllib.loads(files(__package__).joinpath("sgd_slots.toml").read_text("utf-8"))
    return {slot: (name, concept) for concept in table for name, slots in table[concept].items() for slot in slots}


def argument_and_concept(service: str, slot: str) -> tuple[str, str]:
    """
    >>> argument_and_concept("Buses_1", "fare"), argument_and_concept("Weather_1", "wind")
    (('price', 'price'), ('wind', 'features'))
    """
    return _slots().get(f"{service}.{slot}") or _slots().get(slot, (slot, "features"))


def _concepts(frame: Frame) -> list[str]:
    slots = [action.slot for action in frame.actions if action.slot]
    domain = frame.service.partition("_")[0]
    named = [argument_and_concept(frame.service, slot)[1] for slot in slots if slot not in ("intent", "count")]
    return [DOMAINS.get(domain, domain), *named] if slots else []


def _unit(turn: Turn) -> Unit:
    arguments = {}
    for frame in turn.frames:
        normals = {
            (action.slot, value): normal
            for action in frame.actions
            for value, normal in zip(action.values, action.canonical_values, strict=False)
        }
        for slot in frame.slots:
            name, _ = argument_and_concept(frame.service, slot.slot)
            span = slot.start, slot.exclusive_end
            value = turn.utterance[slice(*span)]
            normal = normals.get((slot.slot, value)) if name in WITH_NORMAL else None
            arguments[span, name] = {"name": name, "value": value, "span": span, "normal": normal}
    return checked_unit(
        speaker=SPEAKERS[turn.speaker],
        text=turn.utterance,
        act=compound(action.act for frame in turn.frames for action in frame.actions) or None,
        concept=compound(concept for frame in turn.frames for concept in _concepts(frame)),
        arguments=[arguments[key] for key in sorted(arguments)],
    )


def from_sgd(dialogue: SgdDialogue) -> Dialogue:
    return Dialogue(dialogue.dialogue_id, [_unit(turn) for turn in dialogue.turns], TODAY)


FORMAT = Format(
    "Schema-Guided Dialogue", JSON_SUFFIXES, lambda s: s.has("turns", "frames"), lambda s: s.each(SgdDialogue, from_sgd)
)
