"""Everything that `evaluate` says about a model on a corpus."""

import random
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import asdict

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.errors import InputError
from dialog_module.evaluation.measures import Figure
from dialog_module.evaluation.scores import PREDICTIONS, Scores, by_dialogue, correct, hit_rates, in_top, score
from dialog_module.evaluation.trial import Conditions, trial
from dialog_module.model.model import Model
from dialog_module.progress import log

MIN_TRAINING_DIALOGUES = 5


class DialogueScore(Struct, frozen=True):
    """`accuracy` is for act and concept both, and `next` for three predictions from words."""

    dialogue: str
    accuracy: float
    next: float


class CurvePoint(Struct, frozen=True):
    """The same two figures over the corpus, for a model trained on this many dialogues."""

    dialogues: int
    accuracy: Figure
    next: Figure


class Report(Scores, frozen=True, kw_only=True):
    """`unknown_acts` counts the units whose true act the model does not have."""

    conditions: Conditions
    unknown_acts: int
    next_from_true_history: list[Figure]
    spread: list[DialogueScore]
    learning_curve: tuple[CurvePoint, ...] = ()


def evaluate(
    model: Model, dialogues: Sequence[Dialogue], conditions: Conditions | None = None, train: Sequence[Dialogue] = ()
) -> Report:
    """With `train`, models like this one are trained on more and more of it, for a learning curve."""
    conditions = conditions or Conditions()
    speakers = {unit.speaker.casefold() for dialogue in dialogues for unit in dialogue.units}
    for speaker in conditions.speakers:
        if speaker.casefold() not in speakers:
            raise InputError(f"no speaker is named {speaker!r}; there are: {', '.join(sorted(speakers)[:10])}")
    if not any(conditions.scores(unit) for dialogue in dialogues for unit in dialogue.units):
        raise InputError("no unit has an act to score")
    outcomes = trial(model, dialogues, conditions)
    accuracies, nexts = (by_dialogue(outcomes, hit) for hit in (correct, partial(in_top, n=PREDICTIONS)))
    return Report(
        **asdict(score(outcomes)),
        conditions=conditions,
        unknown_acts=sum(outcome.unit.act not in model.labels.act_index for outcome in outcomes),
        next_from_true_history=hit_rates(trial(model, dialogues, conditions, true_history=True)),
        spread=[DialogueScore(dialogues[number].name, accuracies[number], nexts[number]) for number in accuracies],
        learning_curve=tuple(_learning_curve(model, train, dialogues, conditions)) if train else (),
    )


def _learning_curve(
    model: Model, train: Sequence[Dialogue], test: Sequence[Dialogue], conditions: Conditions
) -> Iterator[CurvePoint]:
    """Each point has twice the dialogues of the one before, so all together cost about two trainings on the whole."""
    from dialog_module.extraction.ngram.model import Ngram
    from dialog_module.extraction.ngram.options import NgramOptions
    from dialog_module.model.training import Recipe, train_model

    stored, extractor = model.parts.weights.extractor, model.extractor
    options = NgramOptions(extractor.weights.settings) if isinstance(extractor, Ngram) else NgramOptions()
    recipe = Recipe(method=stored.method, ngram=options) if stored else Recipe()
    labelled = [dialogue for dialogue in train if any(unit.act is not None for unit in dialogue.units)]
    random.Random(0).shuffle(labelled)
    sizes = [len(labelled)]
    while sizes[0] // 2 >= MIN_TRAINING_DIALOGUES:
        sizes.insert(0, sizes[0] // 2)
    for size in sizes:
        log.info("Learning curve: %d of %d dialogues", size, len(labelled))
        scores = score(trial(train_model(labelled[:size], None, recipe), test, conditions))
        yield CurvePoint(size, scores.both or scores.act, scores.next_from_words[-1])
