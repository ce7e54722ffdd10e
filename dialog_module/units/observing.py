"""Turns text and n-best lists into what the models hear, in one way for training and for live speech."""

from collections.abc import Sequence

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.protocol.messages import Alternative
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation
from dialog_module.units.words import words


def weighted(alternatives: Sequence[Alternative]) -> tuple[tuple[list[str], float], ...]:
    """Each hypothesis as words, with its share of the weight."""
    total = sum(alternative.p for alternative in alternatives)
    return tuple((words(a.text), a.p / total if total else 1 / len(alternatives)) for a in alternatives)


def observe(dialogue: Dialogue, labels: Labels) -> list[Observation]:
    """A corpus dialogue as it would arrive live: no labels, and the recognizer's hypotheses where it has them."""
    heard = []
    previous = None
    for unit in dialogue.units:
        text = unit.alternatives[0].text if unit.alternatives else unit.text
        role = labels.role(unit.speaker)
        heard.append(Observation(text, words(text), role, unit.speaker == previous, weighted(unit.alternatives)))
        previous = unit.speaker
    return heard
