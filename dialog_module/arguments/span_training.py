"""Trains the span finder on what a recognizer might make of the corpus.

Each pass reads a dialogue in one of three forms: as written, with its punctuation deleted, or with numbers spelled out.
In the last two, its dates move to another month.
Words are hidden, and the act, role and previous unit withheld or falsified, so that no one of them is relied on.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from dialog_module.arguments.examples import Example
from dialog_module.arguments.spans import SpanWeights, gists
from dialog_module.arguments.values import pair_features
from dialog_module.arrays import Floats, Ints
from dialog_module.languages import Language, detect, language
from dialog_module.languages.stand_ins import in_another_month
from dialog_module.progress import track
from dialog_module.units.labels import Labels
from dialog_module.units.window_training import (
    EMBEDDING_BITS,
    WEIGHT_BITS,
    Batch,
    WindowLearner,
    optimiser,
    random_weights,
    softmax_error,
    stored,
    summed,
)
from dialog_module.units.windows import BLANK, forward
from dialog_module.units.words import unpunctuated

WIDTH = 24
HIDDEN = 80
MIN_PASSES, PASSES = 7, 35
BATCH_UNITS = 96
MIN_STEPS, MAX_STEPS = 400, 5_200
DROPOUT = 0.1
PLAIN_USES = 50  # a word used this often, and never in an argument, is not classified
HIDE_ANY = 0.04
HIDE_ARGUMENT = 0.1  # all of its words at once
HIDE_RARE = 1.0  # a word used n times is hidden about HIDE_RARE times in n
WITHHOLD = 0.1
FALSIFY = 0.1


def misrecognised(pairs: Ints, rng: np.random.Generator) -> Ints:
    """The units' act-concept pairs, with some unknown and some taken from other units."""
    chance = rng.random(len(pairs))
    return np.where(chance < WITHHOLD, -1, np.where(chance > 1 - FALSIFY, rng.permutation(pairs), pairs))


def _membership(labels: Labels) -> Floats:
    """Which parts each pair has, so that a rare pair is understood from its parts. The last row is for "unknown"."""
    features = [pair_features(pair) for pair in labels.pairs] + [["unknown"]]
    known = sorted({feature for row in features for feature in row})
    return np.array([[feature in row for feature in known] for row in features], np.float32)


def _any_month(form: Callable[[str], str], seed: str, spoken: list[Language]) -> Callable[[str], str]:
    return (lambda text: in_another_month(form(text), seed, spoken[0])) if spoken else form


class SpanLearner:
    def __init__(self, dialogues: Sequence[list[Example]], labels: Labels, rng: np.random.Generator) -> None:
        examples = [example for dialogue in dialogues for example in dialogue]
        self._names = sorted({argument.name for example in examples for argument in example.quoted})
        self._rng = rng
        self._lengths = np.array([len(dialogue) for dialogue in dialogues])
        self._firsts = self._lengths.cumsum() - self._lengths
        self._opens = np.isin(np.arange(len(examples)), self._firsts)
        self._pairs = np.array([example.pair for example in examples])
        self._roles = np.array([example.heard.role for example in examples])
        self._annotated = np.array([example.annotated for example in examples])

        forms: list[Callable[[str], str]] = [str, cache(unpunctuated)]
        spoken = [language(code) for code in detect(example.text for example in examples)]
        if spoken:
            forms.append(cache(spoken[0].spell_numbers))
        self._forms = len(forms)
        tagged = [example.tagged() for example in examples]
        tagged += [e.tagged(_any_month(form, e.text, spoken)) for form in forms[1:] for e in examples]
        shape = WIDTH, HIDDEN, 1 + 2 * len(self._names)
        self.windows = WindowLearner([said for said, _ in tagged], shape, 1, rng)
        self._tags = np.zeros(len(self.windows.rows), np.int16)
        begins = {name: 2 * number + 1 for number, name in enumerate(self._names)}
        for start, (_, runs) in zip(self.windows.starts.tolist(), tagged, strict=True):
            for first, stop, name in runs:
                self._tags[start + first] = begins[name]
                self._tags[start + first + 1 : start + stop] = begins[name] + 1

        uses = self.windows.counts / len(forms)
        self._hiding = HIDE_ANY + HIDE_RARE / (HIDE_RARE + uses + 1)
        self._candidates = uses < PLAIN_USES
        self._candidates[self.windows.rows[self._tags > 0]] = True
        self._candidates[: 1 + len(self.windows.weights.spellings)] = True
        self._candidates[BLANK] = False

        self._membership = _membership(labels)
        self.parameters = [
            random_weights(rng, self._membership.shape[1], WIDTH, 0.1),
            np.zeros((len(labels.roles) + 1, HIDDEN), np.float32),
            random_weights(rng, 4 * WIDTH, HIDDEN, 0.05),
            *self.windows.parameters,
        ]

    def order(self) -> Ints:
        """Every unit once: the dialogues shuffled, each whole and in one of its forms."""
        forms = self._rng.choice(self._forms, len(self._lengths))
        firsts = self._firsts + forms * len(self._pairs)
        shuffled = self._rng.permutation(len(firsts))
        return np.concatenate([np.arange(firsts[d], firsts[d] + self._lengths[d]) for d in shuffled])

    def gradients(self, batch: Batch, rng: np.random.Generator) -> tuple[float, list[Floats]]:
        """The batch's loss, and its gradient for each of `parameters`."""
        part_vectors, role_vectors, context_weights = self.parameters[:3]
        units = batch.units % len(self._pairs)
        rows, tags = self.windows.rows[batch.places], self._tags[batch.places]
        owners = np.maximum(batch.starts.searchsorted(np.arange(len(rows)), "right") - 1, 0)
        (places,) = (self._candidates[rows] & self._annotated[units][owners]).nonzero()
        members = self._membership[misrecognised(self._pairs[units], rng)]
        roles = np.where(rng.random(len(units)) < WITHHOLD, -1, self._roles[units])
        follows = (~self._opens[units] & (rng.random(len(units)) > WITHHOLD))[:, None]
        follows[0] = False

        novel = (tags > 0) & (rng.random(len(rows)) < HIDE_ARGUMENT)[np.cumsum(tags % 2)]
        embedded = self.windows.embed(batch, self._hiding[rows] + novel, DROPOUT, rng)
        vectors = embedded.vectors
        own = gists(vectors, batch.starts, members @ part_vectors)
        both = np.concatenate([own, np.roll(own, 1, 0) * follows], 1)
        context = both @ context_weights + role_vectors[roles]
        windows, hidden, scores = forward(self.windows.weights, vectors, places, context[owners[places]])

        loss, of_scores = softmax_error(scores, tags[places])
        of_hidden = self.windows.hidden_error(hidden, of_scores)
        of_context = summed(owners[places, None], of_hidden, len(units))
        of_own, of_previous = np.hsplit(of_context @ context_weights.T, 2)
        of_own = of_own + np.roll(of_previous * follows, -1, 0)
        of_vectors = of_own[:, :WIDTH].take(owners, 0) * (vectors == own[:, :WIDTH].take(owners, 0))
        return loss, [
            members.T @ of_own[:, WIDTH:],
            summed(roles[:, None], of_context, len(role_vectors)),
            both.T @ of_context,
            *self.windows.gradients(embedded, places, (windows, hidden), (of_vectors, of_hidden, of_scores)),
        ]

    def export(self) -> SpanWeights:
        part_vectors, role_vectors, context_weights = self.parameters[:3]
        return SpanWeights(
            tuple(self._names),
            self.windows.export(),
            self._candidates.astype(np.uint8),
            stored(self._membership @ part_vectors, EMBEDDING_BITS),
            stored(role_vectors, WEIGHT_BITS),
            stored(context_weights, WEIGHT_BITS),
        )


def train_spans(dialogues: Sequence[list[Example]], labels: Labels, rng: np.random.Generator) -> SpanWeights:
    learner = SpanLearner(dialogues, labels, rng)
    batches = -(-sum(map(len, dialogues)) // BATCH_UNITS)
    passes = max(MIN_STEPS // batches, min(PASSES, MAX_STEPS // batches), MIN_PASSES)
    adam = optimiser(learner.parameters, passes * batches)
    for _ in track(range(passes), "argument spans"):
        for batch in learner.windows.batches(learner.order(), batches):
            adam.step(learner.gradients(batch, rng)[1])
    return learner.export()
