"""Example phrases, which have an act but no speaker and no dialogue around them."""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.progress import log
from dialog_module.units.labels import Labels


def lists_apart(dialogues: Sequence[Dialogue]) -> list[Dialogue]:
    """A table of examples is read as one dialogue. Its order is no flow, so each row becomes a dialogue of its own."""
    apart = []
    for dialogue in dialogues:
        if _is_list(dialogue, alone=len(dialogues) == 1):
            log.info("%s has no speakers, and is taken as a list of examples", dialogue.name)
            apart += [replace(dialogue, units=[unit]) for unit in dialogue.units]
        else:
            apart.append(dialogue)
    return apart


def _is_list(dialogue: Dialogue, alone: bool) -> bool:
    units = dialogue.units
    if len(units) < 2 or any(unit.speaker or unit.start is not None or unit.act is None for unit in units):
        return False
    runs = [act for act, _ in groupby(unit.act for unit in units)]
    return alone or len(set(runs)) == len(runs) <= len(units) // 3


def in_every_role(dialogues: Sequence[Dialogue], labels: Labels) -> list[Dialogue]:
    """Anyone may say an example. Learned as it is, having no role would be the cue for its act."""
    lone = [dialogue for dialogue in dialogues if len(dialogue.units) == 1 and not dialogue.units[0].speaker]
    return [*dialogues, *(replace(d, units=[replace(d.units[0], speaker=r)]) for d in lone for r in labels.roles)]
