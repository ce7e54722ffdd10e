"""The stock classifiers that the default model is compared with, and a trigram predictor over their acts.

They hear what the engine hears: lower-case words, the speaker, the past, and the n best where a corpus has them.
Act and concept get a classifier each.
"""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import fasttext
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.evaluation.scores import PREDICTIONS, Outcome
from dialog_module.evaluation.trial import Conditions
from dialog_module.protocol.events import Reading
from dialog_module.units.observing import weighted
from dialog_module.units.words import words

TRIGRAM_WEIGHTS = 0.1, 0.4, 0.5
Example = tuple[Unit | None, Unit]  # a unit after the one before it
Peer = Callable[[list[Example], list[list[str]], list[Example]], list[Sequence[str]]]


def hypotheses(unit: Unit) -> Sequence[tuple[list[str], float]]:
    return weighted(unit.alternatives) or [(words(unit.text), 1.0)]


def bag(example: Example, bigrams: bool, previous: bool) -> dict[str, float]:
    before, unit = example
    counts: dict[str, float] = defaultdict(float, {f"speaker={unit.speaker}": 1.0})
    for said, weight in hypotheses(unit):
        for gram in {*said, *map(" ".join, pairwise(["<s>", *said, "</s>"] if bigrams else []))}:
            counts[gram] += weight
    if previous and before:
        same = before.speaker == unit.speaker
        counts[f"same={same}"] = 1.0
        counts.update({f"before={word}": 0.5 for word in hypotheses(before)[0][0]})
    return counts


def narrowed(matrix):
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix


def linear(classifier, steps, features, train: list[Example], facets: list[list[str]], test: list[Example]):
    vectorizer = make_pipeline(DictVectorizer(), *(step() for step in steps), FunctionTransformer(narrowed))
    known, new = vectorizer.fit_transform(map(features, train)), vectorizer.transform(map(features, test))
    return [classifier.fit(known, labels).predict(new) for labels in facets]


def fast_text(train: list[Example], facets: list[list[str]], test: list[Example]):
    def line(example: Example) -> str:
        return " ".join([f"speaker={example[1].speaker}", *hypotheses(example[1])[0][0]])

    found = []
    for labels in facets:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(f"__label__{label} {line(one)}\n" for label, one in zip(labels, train, strict=True))
            file.flush()
            settings = {"wordNgrams": 2, "epoch": 8, "lr": 0.3, "dim": 64, "bucket": 500_000}
            model = fasttext.train_supervised(file.name, **settings, thread=1, verbose=0)
        found.append([best.removeprefix("__label__") for [best] in model.predict(list(map(line, test)))[0]])
    return found


SVM = partial(linear, LinearSVC(C=0.5, tol=0.05, dual=True, random_state=0), [TfidfTransformer])
PEERS: dict[str, Peer] = {
    "naive Bayes": partial(linear, MultinomialNB(alpha=0.1), [], partial(bag, bigrams=False, previous=False)),
    "fastText": fast_text,
    "SVM": partial(SVM, partial(bag, bigrams=True, previous=False)),
    "SVM + previous unit": partial(SVM, partial(bag, bigrams=True, previous=True)),
}


def scored(dialogues: Sequence[Dialogue], conditions: Conditions) -> Iterator[tuple[int, Example]]:
    for number, dialogue in enumerate(dialogues):
        yield from ((number, pair) for pair in pairwise([None, *dialogue.units]) if conditions.scores(pair[1]))


def trigram(train: list[tuple[int, Example]]) -> Callable[[tuple[str, str]], list[str]]:
    """The likeliest acts after two acts, by interpolated relative frequencies."""
    counts: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    histories: dict[int, tuple[str, str]] = defaultdict(lambda: ("", ""))
    for number, (_, unit) in train:
        for context in ((), histories[number][1:], histories[number]):
            counts[context][unit.act] += 1
        histories[number] = histories[number][1], unit.act

    def likeliest(history: tuple[str, str]) -> list[str]:
        shares: Counter[str] = Counter()
        for weight, context in zip(TRIGRAM_WEIGHTS, ((), history[1:], history), strict=True):
            total = counts[context].total()
            shares.update({act: weight * count / total for act, count in counts[context].items()})
        return [act for act, _ in shares.most_common(PREDICTIONS)]

    return likeliest


def peer_trial(
    peer: Peer, train: Sequence[Dialogue], test: Sequence[Dialogue], conditions: Conditions
) -> list[Outcome]:
    known, new = list(scored(train, conditions)), list(scored(test, conditions))
    acts, concepts = [unit.act for _, (_, unit) in known], [unit.concept for _, (_, unit) in known]
    found = peer([one for _, one in known], [acts, concepts] if any(concepts) else [acts], [one for _, one in new])
    likeliest = trigram(known)
    histories: dict[int, tuple[str, str]] = defaultdict(lambda: ("", ""))
    outcomes = []
    for (number, (_, unit)), act, *concept in zip(new, *found, strict=True):
        reading = Reading(str(act), "".join(concept), 1.0)
        outcomes.append(Outcome(number, unit, [reading], predicted=likeliest(histories[number])))
        histories[number] = histories[number][1], reading.act
    return outcomes
