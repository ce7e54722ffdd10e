"""Counts what is said in each act and on each topic, and fits how far to trust their models over the general one."""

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
CAUTIOUS_TRUST = (0.4, 0.2, 0.4)  # in the acts' models, the topic's and the general one, where there is no dev
_CAUTION = 50  # the cautious trust counts for as many words of dev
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
    about = [topic_of(concept, topics) for concept in concepts]
    words, table, times = _count(sentences, [(len(labels.acts), len(topics)), *zip(acts, about, strict=True)])
    counts = HintCounts(words, topics, table[:3], _narrow(table[3]), _narrow(table[4]), times, language)
    keywords, chances, lifts = _keywords(sentences, (acts, len(labels.acts)), (about, len(topics)))
    predictor = Predictor(sequences, labels)
    prior = np.bincount(acts, minlength=len(labels.acts) + 1)[:-1] + 1
    tables = (_trust(counts, dev, predictor, labels), prior / prior.sum(), chances, lifts, _echoes(train, labels))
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
    """The words that best mark an act or topic, their chances in each act, and how each topic changes those."""
    overall = Counter(word for sentence in sentences for word in set(sentence))
    words = sorted(overall, key=lambda word: (-overall[word], word))[: 5 * MAX_KEYWORDS]
    usual = np.array([overall[word] for word in words]) / len(sentences)
    chances, worths = [], []
    for groups, size in (acts, topics):
        held: list[Counter[str]] = [Counter() for _ in range(size + 1)]
        for sentence, group in zip(sentences, groups, strict=True):
            held[group].update(set(sentence))
        units = np.bincount(groups, minlength=size + 1)[:, None]
        chances.append((np.array([[counter[word] for word in words] for counter in held]) + usual) / (units + 1))
        worths.append(chances[-1] / usual**CONTRAST * np.sqrt(units))
    best = np.argsort(-np.vstack(worths).max(0), kind="stable")[:MAX_KEYWORDS]
    lifts = chances[1] / usual
    lifts[-1] = 1  # no topic mostly means a dialogue's opening, which the predicted acts already tell
    # Only labelled acts are predicted, yet the next unit may be one of the others.
    unlabelled = acts[0].count(acts[1]) / len(sentences)
    by_act = (1 - unlabelled) * chances[0][:-1] + unlabelled * chances[0][-1]
    return tuple(words[index] for index in best), by_act[:, best], lifts[:, best]


def _echoes(train: Sequence[Dialogue], labels: Labels) -> Floats:
    """For each act, the share of its units that repeat an argument value from earlier in their dialogue."""
    echoes, units = np.full(len(labels.acts), 0.5), np.ones(len(labels.acts))
    for dialogue in train:
        said: set[str] = set()
        for unit in dialogue.units:
            values = {argument.value.casefold() for argument in unit.arguments or ()}
            if (act := labels.act_index.get(unit.act or "")) is not None:
                units[act] += 1
                echoes[act] += not said.isdisjoint(values)
            said |= values
    shares: Floats = echoes / units
    return shares


def _trust(counts: HintCounts, dev: Sequence[Dialogue], predictor: Predictor, labels: Labels) -> Floats:
    """The weights of the acts' models, the topic's and the general one that make dev likeliest, by EM."""
    trust = cautious = np.array(CAUTIOUS_TRUST)
    units = [unit for dialogue in dev for unit in dialogue.units][:_TUNING_UNITS]
    if not units:
        return trust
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
        trust = (trust * (parts @ (1 / (trust @ parts))) + _CAUTION * cautious) / (len(unit_of) + _CAUTION)
    return trust
