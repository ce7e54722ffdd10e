"""What the engine relies on, whichever method a model uses."""

import unicodedata
from functools import partial
from random import Random

import numpy as np
import pytest

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.extraction.methods import DEFAULT, METHODS
from dialog_module.extraction.network.model import Network, NetworkWeights
from dialog_module.extraction.network.training import NetworkTraining
from dialog_module.model import codec
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation
from dialog_module.units.wording import Wording
from dialog_module.units.words import words


def trained(method, train, labels):
    if method in METHODS:
        return METHODS[method].load(METHODS[method].train(train, [], labels), labels)
    training = NetworkTraining(train, labels, Wording(train))
    return training.network(training.train([]))


@pytest.fixture(scope="module", params=[DEFAULT, *METHODS])
def method(request):
    return request.param


@pytest.fixture(scope="module")
def labels(booking_corpus):
    return booking_corpus[2]


@pytest.fixture(scope="module")
def weights(method, booking_corpus, network_weights):
    return METHODS[method].train(*booking_corpus) if method in METHODS else network_weights


@pytest.fixture(scope="module")
def runtime(method, vocabulary):
    return METHODS[method].load if method in METHODS else partial(Network, vocabulary=vocabulary)


@pytest.fixture(scope="module")
def extractor(runtime, weights, labels):
    return runtime(weights, labels)


def heard(text, **fields):
    return Observation(text, words(text), **fields)


def read(extractor, *units):
    return extractor.extract([extractor.start] * len(units), units)


def best(extractor, labels, unit):
    return labels.pairs[read(extractor, unit).pair_probs.argmax()]


def assorted(count):
    random = Random(0)
    stock = words("I'd like a hotel flight in Paris yes no thanks anything else hotels xyzzy 430 東京")
    units = []
    for _ in range(count):
        text = " ".join(random.choices(stock, k=random.randrange(12)))
        other = ((words(text), 0.7), (random.choices(stock, k=3), 0.3))
        extra = random.choice([{}, {}, {}, {"hypotheses": other}, {"spotted": True}, {"given_act": "request"}])
        units.append(heard(text, role=random.randrange(-1, 2), same_speaker=random.random() < 0.5, **extra))
    return units


@pytest.mark.parametrize("role", [1, -1])
def test_a_new_wording_is_read_whether_or_not_the_role_is_known(extractor, labels, role):
    assert best(extractor, labels, heard("find me a flight near Rome", role=role)) == ("request", "flight")


def test_every_row_is_a_distribution(extractor, labels):
    readings = read(extractor, *assorted(50), heard(""), heard("hotel " * 3000), heard("x" * 20_000))
    assert readings.pair_probs.shape == (53, len(labels.pairs))
    for rows in (readings.pair_probs, readings.next_act_probs):
        if rows is not None:
            assert rows.min() >= 0
            assert rows.sum(1) == pytest.approx(1, abs=1e-5)


def test_a_row_is_the_same_to_the_bit_in_any_batch(extractor):
    units = assorted(120)
    states = read(extractor, *reversed(units)).states
    together = extractor.extract(states, units)
    for size in (1, 7):
        for at in range(0, len(units), size):
            some = slice(at, at + size)
            apart = extractor.extract(states[some], units[some])
            assert np.array_equal(apart.pair_probs, together.pair_probs[some])
            assert (apart.states, apart.uncertain) == (together.states[some], together.uncertain[some])
            assert together.next_act_probs is None or np.array_equal(
                apart.next_act_probs, together.next_act_probs[some]
            )


def test_a_state_is_a_few_bytes(extractor):
    assert all(type(state) is bytes and len(state) <= 600 for state in read(extractor, *assorted(5)).states)


def test_a_given_act_leaves_only_its_pairs_and_no_doubt(extractor, labels):
    readings = read(extractor, heard("qwfp zxcv arst", given_act="request"))
    assert [act for (act, _), p in zip(labels.pairs, readings.pair_probs[0], strict=True) if p] == [
        "request",
        "request",
    ]
    assert readings.uncertain == [False]


def test_a_given_concept_overrules_the_words(extractor, labels):
    assert best(extractor, labels, heard("I'd like a hotel in Rome", given_concept="flight")) == ("request", "flight")


def test_an_act_that_the_model_lacks_leaves_the_words_to_decide(extractor, labels):
    assert best(extractor, labels, heard("I'd like a hotel in Rome", given_act="sing")) == ("request", "hotel")


def test_the_n_best_can_outvote_the_first(extractor, labels):
    texts = {"I'd like a hotel in Rome": 0.3, "I'd like a flight in Rome": 0.25, "I'd like a flight in Lima": 0.25}
    texts["like a flight in Rome"] = 0.2
    unit = heard("I'd like a hotel in Rome", hypotheses=tuple((words(text), p) for text, p in texts.items()))
    assert best(extractor, labels, unit) == ("request", "flight")


def test_a_spotters_hits_are_enough(extractor, labels):
    unit = heard("Paris hotel", role=1, spotted=True)
    assert best(extractor, labels, unit) == ("request", "hotel")
    assert read(extractor, unit).uncertain == [False]


@pytest.mark.parametrize("text", ["qwfp zxcv arst neio", "", "これはペンです"])
def test_nonsense_is_uncertain_and_leaves_the_state(extractor, text):
    before = read(extractor, heard("I'd like a hotel in Rome", role=1))
    after = extractor.extract(before.states, [heard(text, role=0)])
    assert (before.uncertain, after.uncertain) == ([False], [True])
    assert after.states == before.states


def test_stored_weights_read_alike(method, runtime, weights, labels, extractor):
    kind = METHODS[method].weights if method in METHODS else NetworkWeights
    loaded = runtime(codec.decode(codec.encode(weights), kind), labels)
    assert np.array_equal(read(loaded, *assorted(20)).pair_probs, read(extractor, *assorted(20)).pair_probs)


def test_weights_for_other_labels_are_refused(runtime, weights, labels):
    more = Labels((*labels.acts, "sing"), (*labels.pairs, ("sing", "")), labels.roles)
    with pytest.raises(ValueError, match="labels"):
        runtime(weights, more)


def test_a_few_phrases_in_any_script_are_enough(method):
    phrases = {
        "greet": ["こんにちは", "おはようございます", "schöne Grüße", "Grüße aus Köln", "नमस्ते जी"],
        "price": ["いくらですか", "値段はいくら", "was kostet das", "wie viel kostet es", "कीमत क्या है"],
    }
    train = [Dialogue(text, [Unit("", text, act)]) for act, texts in phrases.items() for text in texts]
    labels = Labels.of(train)
    extractor = trained(method, train, labels)
    said = ["部屋はいくら", unicodedata.normalize("NFD", "GRÜSSE!"), "कीमत", "おはよう", "Was kostet es?", "नमस्ते"]
    state, acts = extractor.start, []
    for text in said:
        readings = extractor.extract([state], [heard(text)])
        [state] = readings.states
        acts.append(labels.pairs[readings.pair_probs.argmax()][0])
    assert acts == ["price", "greet", "price", "greet", "price", "greet"]
