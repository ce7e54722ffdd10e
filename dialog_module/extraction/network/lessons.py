"""A corpus as the network is taught it and tried on it: stretches of dialogue, with labels as indexes."""

from collections.abc import Sequence
from typing import NamedTuple

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.units.labels import Labels
from dialog_module.units.observing import observe
from dialog_module.units.unit import Observation

LONGEST_STRETCH = 128
UNLABELLED = -1


class Lesson(NamedTuple):
    """`pair` and `act` are UNLABELLED for context, and for labels that the model lacks."""

    heard: Observation
    pair: int
    act: int
    speaker: str
    transcript: str


Stretch = list[Lesson]


def stretches(dialogues: Sequence[Dialogue], labels: Labels) -> list[Stretch]:
    """Long dialogues are cut, so that they shuffle well and can be read side by side."""
    whole = [_lessons(dialogue, labels) for dialogue in dialogues]
    return [lessons[at : at + LONGEST_STRETCH] for lessons in whole for at in range(0, len(lessons), LONGEST_STRETCH)]


def _lessons(dialogue: Dialogue, labels: Labels) -> Stretch:
    return [
        Lesson(
            heard,
            UNLABELLED if unit.act is None else labels.pair_index.get((unit.act, unit.concept), UNLABELLED),
            UNLABELLED if unit.act is None else labels.act_index.get(unit.act, UNLABELLED),
            unit.speaker,
            unit.text,
        )
        for unit, heard in zip(dialogue.units, observe(dialogue, labels), strict=True)
    ]
