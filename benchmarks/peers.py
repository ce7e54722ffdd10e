"""The stock classifiers that the default model is compared with, and a trigram predictor over their acts.

They hear what the engine hears: lower-case words, the speaker, the past, and the n best where a corpus has them.
Act and concept get a classifier each. Each peer takes the setting that is best on dev.
"""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise

import fasttext
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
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
Peer = Callable[[list[Example], Sequence[str], list[Example]], Iterator[Sequence[str]]]  # labels, for each setting


def hypotheses(unit: Unit) -> Sequence[tuple[list[str], float]]:
    return weighted(unit.alternatives) or [(words(unit.text), 1.0)]


def line(example: Example) -> str:
    return " ".join(hypotheses(example[1])[0][0])


def bag(example: Example, previous: bool) -> dict[str, float]:
    before, unit = example
    counts: dict[str, float] = defaultdict(float, {f"speaker={unit.speaker}": 1.0})
    for said, weight in hypotheses(unit):
        for gram in {*said, *map(" ".join, pairwise(["<s>", *said, "</s>"]))}:
            counts[gram] += weight
    if previous and before:
        counts[f"same={before.speaker == unit.speaker}"] = 1.0
        counts.update({f"before={word}": 0.5 for word in hypotheses(before)[0][0]})
    return counts


def narrowed(matrix):
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix


def svm(train: list[Example], labels: Sequence[str], new: list[Example], previous: bool, characters: bool, costs):
    bags = FunctionTransformer(lambda examples: [bag(example, previous) for example in examples])
    features = [make_pipeline(bags, DictVectorizer(), TfidfTransformer())]
    if characters:
        features.append(TfidfVectorizer(preprocessor=line, analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True))
    vectorizer = make_union(*features)
    known, asked = narrowed(vectorizer.fit_transform(train)), narrowed(vectorizer.transform(new))
    for cost in costs:
        yield LinearSVC(C=cost, tol=0.05, dual=True, random_state=0).fit(known, labels).predict(asked)


def fast_text(train: list[Example], labels: Sequence[str], new: list[Example]):
    known, asked = ([f"speaker={one[1].speaker} {line(one)}" for one in examples] for examples in (train, new))
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(map("__label__{} {}\n".format, labels, known))
        file.flush()
        for epochs in 3, 10:
            settings = {"wordNgrams": 2, "epoch": epochs, "lr": 0.4, "dim": 64, "bucket": 500_000}
            model = fasttext.train_supervised(file.name, **settings, thread=1, verbose=0)
            yield [best.removeprefix("__label__") for [best] in model.predict(asked)[0]]


WORDS_AND_CHARACTERS = partial(svm, previous=False, characters=True, costs=(0.1, 0.3, 1, 3, 10))
PEERS: dict[str, Peer] = {
    "fastText": fast_text,
    "SVM": partial(svm, previous=False, characters=True, costs=(0.1, 0.3, 1)),
    "SVM + previous unit": partial(svm, previous=True, characters=False, costs=(0.1, 0.3, 1)),
}


def scored(dialogues: Sequence[Dialogue], conditions: Conditions) -> Iterator[tuple[int, Example]]:
    for number, dialogue in enumerate(dialogues):
        yield from ((number, pair) for pair in pairwise([None, *dialogue.units]) if conditions.scores(pair[1]))


def trigram(sequences: Iterable[list[str]]) -> Callable[[tuple[str, str]], list[tuple[str, float]]]:
    """The likeliest acts after two acts, by interpolated relative frequencies. A sequence begins with two marks."""
    counts: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for acts in sequences:
        for first, second, act in zip(acts, acts[1:], acts[2:], strict=False):
            for context in ((), (second,), (first, second)):
                counts[context][act] += 1

    def likeliest(history: tuple[str, str]) -> list[tuple[str, float]]:
        shares: Counter[str] = Counter()
        for weight, context in zip(TRIGRAM_WEIGHTS, ((), history[1:], history), strict=True):
            total = counts[context].total()
            shares.update({act: weight * count / total for act, count in counts[context].items()})
        return shares.most_common(PREDICTIONS)

    return likeliest


def tuned(peer: Peer, facet: str, train: list[Example], dev: list[Example], test: list[Example]) -> Sequence[str]:
    labels, wanted = ([getattr(unit, facet) for _, unit in examples] for examples in (train, dev))
    if not any(labels):
        return [""] * len(test)
    return max(peer(train, labels, dev + test), key=lambda found: sum(map(str.__eq__, found, wanted)))[len(dev) :]


def peer_trial(
    peer: Peer, train: Sequence[Dialogue], dev: Sequence[Dialogue], test: Sequence[Dialogue], conditions: Conditions
) -> list[Outcome]:
    known, _, new = splits = [list(scored(dialogues, conditions)) for dialogues in (train, dev, test)]
    found = [tuned(peer, facet, *([one for _, one in split] for split in splits)) for facet in ("act", "concept")]
    likeliest = trigram(["", "", *(unit.act for _, (_, unit) in own)] for _, own in groupby(known, lambda one: one[0]))
    histories: dict[int, tuple[str, str]] = defaultdict(lambda: ("", ""))
    outcomes = []
    for (number, (_, unit)), act, concept in zip(new, *found, strict=True):
        predicted = [act for act, _ in likeliest(histories[number])]
        outcomes.append(Outcome(number, unit, [Reading(str(act), str(concept), 1.0)], predicted=predicted))
        histories[number] = histories[number][1], str(act)
    return outcomes
