"""Draws dialogues from what a model has counted, and labels them as that model does.

A model does not carry its corpus. Adapting it mixes these in instead, so that it keeps the acts that the user's own
dialogues happen to lack.
"""

from collections import defaultdict
from collections.abc import Iterable
from random import Random

import numpy as np
from msgspec.structs import replace

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.extraction.extractor import side_by_side
from dialog_module.hints.trigrams import END, START
from dialog_module.model.model import Model
from dialog_module.prediction.trigram import act_of, role_of
from dialog_module.units.observing import observe
from dialog_module.units.unit import UNKNOWN_ROLE

UNITS_IN_A_DIALOGUE = 20
EXAMPLES = 30  # draws for one act
MAX_WORDS = 30
EVENNESS = 0.7  # the power to which chances are raised, so that rare acts come up too

Counts = tuple[list[int], list[float]]


class Sampler:
    """Acts come from the act trigram, and their words from each act's word trigram."""

    def __init__(self, model: Model, seed: int) -> None:
        self._model, self._random, counts = model, Random(seed), model.parts.weights.hints.counts
        self._words = counts.words.split(" ")
        self._following: dict[tuple[int, ...], Counts] = defaultdict(lambda: ([], []))
        for *context, word, times in np.vstack([counts.acts, counts.triples, counts.times]).T.tolist():
            self._following[*context][0].append(word)
            self._following[*context][1].append(times)
        self._roles: dict[int, Counts] = defaultdict(lambda: ([UNKNOWN_ROLE], [0.1]))
        seen = model.parts.weights.predictor.trigram.counts
        for last, times in zip(seen.cells[:, 1].tolist(), seen.counts.tolist(), strict=True):
            self._roles[act_of(last)][0].append(role_of(last))
            self._roles[act_of(last)][1].append(times)

    def dialogue(self, name: str) -> Dialogue:
        predictor, labels = self._model.predictor, self._model.labels
        history, units = predictor.start, []
        for _ in range(UNITS_IN_A_DIALOGUE):
            [act] = self._random.choices(range(len(labels.acts)), (predictor.predict(history) ** EVENNESS).tolist())
            [role] = self._random.choices(*self._roles[act])
            speaker = self._random.choice(labels.roles or [""]) if role == UNKNOWN_ROLE else labels.roles[role]
            units.append(Unit(speaker, self._text(act), labels.acts[act]))
            history = predictor.extend(history, labels.acts[act], role)
        return Dialogue(name, units)

    def examples(self, act: str) -> list[Dialogue]:
        texts = dict.fromkeys(self._text(self._model.labels.act_index[act]) for _ in range(EXAMPLES))
        return [Dialogue(f"sampled {act}", [Unit("", text, act)]) for text in texts]

    def _text(self, act: int) -> str:
        said = [START, START]
        while said[-1] != END and len(said) < MAX_WORDS and (counts := self._following.get((act, *said[-2:]))):
            said += self._random.choices(*counts)
        return " ".join(self._words[word] for word in said if word not in (START, END))


def sample_dialogues(model: Model, units: int, seed: int) -> list[Dialogue]:
    sampler = Sampler(model, seed)
    return _labelled(model, [sampler.dialogue(f"sampled {n}") for n in range(-(-units // UNITS_IN_A_DIALOGUE))])


def sample_examples(model: Model, acts: Iterable[str], seed: int) -> list[Dialogue]:
    """Lone units. Of an act that was learned from a few examples, they are mostly those examples again."""
    sampler = Sampler(model, seed)
    return _labelled(model, [example for act in sorted(acts) for example in sampler.examples(act)])


def _labelled(model: Model, dialogues: list[Dialogue]) -> list[Dialogue]:
    """A unit whose words the model does not take for the act that they were drawn for is only context."""
    labels = model.labels
    observed = [observe(dialogue, labels) for dialogue in dialogues]
    states = [model.tagger.start] * len(dialogues)
    for number, place, _, found, row in side_by_side(model.extractor, observed):
        pair, unit = int(found.pair_probs[row].argmax()), dialogues[number].units[place]
        [arguments], [states[number]] = model.tagger.tag([states[number]], [observed[number][place]], [pair])
        act, concept = labels.pairs[pair] if labels.pairs[pair][0] == unit.act else (None, "")
        dialogues[number].units[place] = replace(unit, act=act, concept=concept, arguments=arguments)
    return dialogues
