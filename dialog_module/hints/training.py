"""Counts what is said in each act and on each topic, and fits the weights of their models and the general one."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np

from dialog_module.arrays import Floats, Ints
from dialog_module.corpus.dialogue import Dialogue
from dialog_module.hints.blends import choose_blends
from dialog_module.hints.hinter import CONTRAST
from dialog_module.hints.language_models import LanguageModels
from dialog_module.hints.spoken import spoken_words
from dialog_module.hints.topics import choose_topics, last_concepts, topic_of
from dialog_module.hints.trigrams import MARKERS, UNKNOWN, triples
from dialog_module.hints.weights import HintCounts, HintWeights
from dialog_module.languages import detect
from dialog_module.prediction.predictor import Predictor, PredictorWeights
from dialog_module.units.labels import Labels

MAX_WORDS = 2_000_000  # a larger corpus is sampled, so that the counts fit in a model
MAX_KEYWORDS = 400
DEFAULT_MIXTURE = (0.4, 0.2, 0.4)  # of the acts' models, the topic's and the general one, where there is no dev
_PRIOR_WORDS = 50  # the default mixture counts for as many words of dev
_TUNING_UNITS = 10_000


def train_hints(
    train: Sequence[Dialogue], dev: Sequence[Dialogue], labels: Labels, sequences: PredictorWeights
) -> HintWeights:
    units = [unit for dialogue in train for unit in dialogue.units]
    language = next(iter(detect(unit.text for unit in units)), None)
    step = sum(unit.text.count(" ") + 1 for unit in units) // MAX_WORDS + 1
    sentences = [spoken_words(unit.text, language) for unit in units[::step]]
    acts = [labels.act_index.get(unit.act or "", len(labels.acts)) for unit in units[::step]]
    concepts = list(last_concepts(train))[::step]
    topics = choose_topics(concepts, sentences)
    topic_ids = [topic_of(concept, topics) for concept in concepts]
    words, table, times = _count(sentences, [(len(labels.acts), len(topics)), *zip(acts, topic_ids, strict=True)])
    counts = HintCounts(words, topics, table[:3], _narrow(table[3]), _narrow(table[4]), times, language)
    keywords, probs, lifts = _keywords(sentences, (acts, len(labels.acts)), (topic_ids, len(topics)))
    predictor = Predictor(sequences, labels)
    prior = np.bincount(acts, minlength=len(labels.acts) + 1)[:-1] + 1
    tables = (
        _fit_mixture(counts, dev, predictor, labels),
        prior / prior.sum(),
        probs,
        lifts,
        _repeat_probs(train, labels),
    )
    blends = choose_blends(*predictor.trigram.distributions())
    return HintWeights(counts, keywords, *(table.astype(np.float32) for table in (*tables, blends)))


def _count(sentences: Sequence[list[str]], kinds: Sequence[tuple[int, int]]) -> tuple[str, Ints, Ints]:
    """The vocabulary, the distinct columns of three words, act and topic, and how often each occurs.

    The first of `kinds` goes to a sentence of one unknown word, so that even a corpus of empty texts has a trigram.
    """
    words = [*MARKERS, *sorted({word for sentence in sentences for word in sentence})]
    ids = {word: index for index, word in enumerate(words)}
    numbered = [[UNKNOWN], *([ids[word] for word in sentence] for sentence in sentences)]
    table = _narrow(np.vstack([triples(numbered), np.repeat(kinds, [len(row) + 1 for row in numbered], 0).T]))
    table = table[:, np.lexsort(table[::-1])]
    firsts = np.flatnonzero(np.r_[True, (table[:, 1:] != table[:, :-1]).any(0)])
    return " ".join(words), table[:, firsts], _narrow(np.diff(firsts, append=table.shape[1]))


def _narrow(array: Ints) -> Ints:
    return array.astype(np.min_scalar_type(array.max()))


def _keywords(
    sentences: Sequence[list[str]], acts: tuple[list[int], int], topics: tuple[list[int], int]
) -> tuple[tuple[str, ...], Floats, Floats]:
    """The words that best mark an act or topic, their probabilities in each act, and how each topic changes those."""
    overall = Counter(word for sentence in sentences for word in set(sentence))
    words = sorted(overall, key=lambda word: (-overall[word], word))[: 5 * MAX_KEYWORDS]
    base_rates = np.array([overall[word] for word in words]) / len(sentences)
    probs, scores = [], []
    for groups, size in (acts, topics):
        held: list[Counter[str]] = [Counter() for _ in range(size + 1)]
        for sentence, group in zip(sentences, groups, strict=True):
            held[group].update(set(sentence))
        units = np.bincount(groups, minlength=size + 1)[:, None]
        probs.append((np.array([[counter[word] for word in words] for counter in held]) + base_rates) / (units + 1))
        scores.append(probs[-1] / base_rates**CONTRAST * np.sqrt(units))
    best = np.argsort(-np.vstack(scores).max(0), kind="stable")[:MAX_KEYWORDS]
    lifts = probs[1] / base_rates
    lifts[-1] = 1  # no topic mostly means a dialogue's opening, which the predicted acts already tell
    # Only labelled acts are predicted, yet the next unit may be one of the others.
    unlabelled = acts[0].count(acts[1]) / len(sentences)
    by_act = (1 - unlabelled) * probs[0][:-1] + unlabelled * probs[0][-1]
    return tuple(words[index] for index in best), by_act[:, best], lifts[:, best]


def _repeat_probs(train: Sequence[Dialogue], labels: Labels) -> Floats:
    """For each act, the share of its units that repeat an argument value from earlier in their dialogue."""
    repeats, units = np.full(len(labels.acts), 0.5), np.ones(len(labels.acts))
    for dialogue in train:
        said: set[str] = set()
        for unit in dialogue.units:
            values = {argument.value.casefold() for argument in unit.arguments or ()}
            if (act := labels.act_index.get(unit.act or "")) is not None:
                units[act] += 1
                repeats[act] += not said.isdisjoint(values)
            said |= values
    shares: Floats = repeats / units
    return shares


def _fit_mixture(counts: HintCounts, dev: Sequence[Dialogue], predictor: Predictor, labels: Labels) -> Floats:
    """The weights of the acts' models, the topic's and the general one that make dev likeliest, by EM."""
    weights = default = np.array(DEFAULT_MIXTURE)
    units = [unit for dialogue in dev for unit in dialogue.units][:_TUNING_UNITS]
    if not units:
        return weights
    models = LanguageModels(counts, labels)
    sentences = [models.words(unit.text) for unit in units]
    found = models.ngrams.find(sentences)
    p = np.array([models[name].probabilities(found) for name in models.names])
    unit_of = np.repeat(np.arange(len(units)), [len(sentence) + 1 for sentence in sentences])
    histories = (history for dialogue in dev for history, _ in predictor.histories(dialogue.units))
    predicted = np.array([predictor.predict(history) for history in islice(histories, _TUNING_UNITS)])
    topics = np.array([topic_of(concept, counts.topics) for concept in last_concepts(dev)])[unit_of]
    by_acts = (predicted[unit_of].T * p[: len(labels.acts)]).sum(0)
    by_topic = np.where(topics < len(counts.topics), p[len(labels.acts) + topics, np.arange(len(topics))], by_acts)
    parts = np.array([by_acts, by_topic, p[-1]])
    for _ in range(300):
        weights = (weights * (parts @ (1 / (weights @ parts))) + _PRIOR_WORDS * default) / (len(unit_of) + _PRIOR_WORDS)
    return weights
