"""Trains whichever parts of the tagger a corpus has annotation for."""

from collections.abc import Sequence

from dialog_module.arguments.examples import examples
from dialog_module.arguments.span_training import SpanLearner
from dialog_module.arguments.spans import SpanWeights
from dialog_module.arguments.tagger import TaggerWeights
from dialog_module.arguments.value_training import train_values
from dialog_module.corpus.dialogue import Dialogue
from dialog_module.units.labels import Labels
from dialog_module.units.wording import Wording


def train_tagger(
    train: Sequence[Dialogue], labels: Labels, wording: Wording, seed: int = 0, start: SpanWeights | None = None
) -> TaggerWeights:
    """`start` is a trained tagger of spans to go on from."""
    dialogues = examples(train, labels) if any(unit.arguments for d in train for unit in d.units) else []
    has_spans = any(example.quoted for dialogue in dialogues for example in dialogue)
    has_values = any(example.values for dialogue in dialogues for example in dialogue)
    return TaggerWeights(
        SpanLearner(dialogues, labels, wording, seed, start).learn() if has_spans else start,
        train_values(dialogues, labels, seed) if has_values else None,
    )
