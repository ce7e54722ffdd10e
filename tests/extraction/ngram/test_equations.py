"""Every expected value here is worked by hand, with add-one smoothing to keep the fractions small."""

import random
from itertools import islice, pairwise

import numpy as np
import pytest
from msgspec.structs import replace

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.extraction.ngram import em
from dialog_module.extraction.ngram.lexicon import Lexicon, Preprocessor
from dialog_module.extraction.ngram.mixtures import Mixtures
from dialog_module.extraction.ngram.model import Ngram
from dialog_module.extraction.ngram.options import NgramOptions
from dialog_module.extraction.ngram.table import Table
from dialog_module.extraction.ngram.training import train_ngram
from dialog_module.extraction.ngram.weights import GENERAL, NgramWeights, Settings
from dialog_module.model import codec
from dialog_module.protocol.messages import Alternative
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation
from dialog_module.units.words import words

ACTS = [Unit("", "yes yes", "a"), Unit("", "no", "b"), Unit("", "yes no", "a+b")]
PAIRS = [replace(unit, concept=concept) for unit, concept in zip(ACTS, "xyx", strict=True)]


def trained(units, pairs=(), base=None, dev=(), **settings):
    corpus = [Dialogue("d", units)]
    labels = Labels.of(corpus, pairs)
    options = NgramOptions(Settings(smoothing=1, **settings), pairs, base)
    return train_ngram(corpus, [Dialogue("dev", list(dev))], labels, options), labels


def heard(text, **fields):
    return Observation(text, words(text), **fields)


def read(model, text, **fields):
    return Ngram(*model).extract([b""], [heard(text, **fields)])


def best(model, text, **fields):
    return model[1].pairs[read(model, text, **fields).pair_probs.argmax()]


def shares(*odds):
    return pytest.approx(np.array(odds) / sum(odds), rel=1e-5)


def test_equation_5_makes_a_compound_act_the_mixture_of_its_parts():
    # P(yes | a) = 4/6 and P(yes | b) = 2/5, so P(yes | a+b) = 8/15. The priors are equal.
    assert read(trained(ACTS), "yes no").pair_probs[0] == shares(2 / 3 * 1 / 3, 8 / 15 * 7 / 15, 2 / 5 * 3 / 5)


def test_equation_8_multiplies_act_and_concept_over_the_defined_pairs_only():
    # P(yes | x) = 2/3 and P(yes | y) = 1/3. With half a unit added to each, P(x) = 5/8 and P(y) = 3/8.
    model = trained(PAIRS)
    assert model[1].pairs == (("a", "x"), ("a+b", "x"), ("b", "y"))
    assert read(model, "yes").pair_probs[0] == shares(
        2 / 3 * 2 / 3 * 5 / 8, 8 / 15 * 2 / 3 * 5 / 8, 2 / 5 * 1 / 3 * 3 / 8
    )


def test_equation_10_interpolates_the_speakers_model_with_everybodys():
    agent = [Unit("agent", "yes yes", "a"), Unit("agent", "no", "b")]
    model = trained([*agent, Unit("customer", "no", "a"), Unit("customer", "yes", "b")])
    assert read(model, "yes", role=0).pair_probs[0] == shares(0.4 * 3 / 4 + 0.6 * 3 / 5, 0.4 * 1 / 3 + 0.6 * 1 / 2)
    assert read(model, "yes").pair_probs[0] == shares(3 / 5, 1 / 2)


def test_n_best_lists_count_each_word_by_its_weight():
    alternatives = ((["yes"], 0.75), (["no"], 0.25))
    odds = [yes**0.75 * (1 - yes) ** 0.25 for yes in (2 / 3, 8 / 15, 2 / 5)]
    assert read(trained(ACTS), "yes", hypotheses=alternatives).pair_probs[0] == shares(*odds)


def test_training_learns_the_recognizers_errors():
    misheard = Unit("", "thai food", "inform", alternatives=(Alternative("tie food"),))
    assert best(trained([misheard, Unit("", "bye", "bye")]), "tie") == ("inform", "")


def test_bigrams_tell_apart_what_differs_only_in_order():
    units = [Unit("", "it is free", "inform"), Unit("", "is it free", "ask")]
    assert read(trained(units), "is it").pair_probs[0] == shares(1, 1)
    assert [best(trained(units, bigrams=True), text)[0] for text in ("is it", "it is")] == ["ask", "inform"]
    assert read(trained(units, bigrams=True), "is it", spotted=True).pair_probs[0] == shares(1, 1)


@pytest.mark.parametrize("previous", [-1, 0, 1, 2])
def test_backed_off_bigrams_sum_to_one(previous):
    weights, _ = trained([replace(unit, speaker="agent") for unit in ACTS], bigrams=True, em_rounds=3)
    probabilities = Mixtures(weights, weights.acts).words(np.ones(3, int), np.full(3, previous), np.arange(3))
    assert probabilities.sum(0) == pytest.approx([1, 1, 1])


@pytest.mark.parametrize("seed", range(10))
def test_em_never_lowers_the_likelihood(seed):
    rng = random.Random(seed)
    members = [rng.sample(range(5), rng.randint(1, 3)) for _ in range(8)]
    occurrences = [(rng.randrange(8), rng.randrange(12), rng.randint(1, 9)) for _ in range(80)]
    rows = [(n, label, word, part, c) for n, (label, word, c) in enumerate(occurrences) for part in members[label]]
    likelihoods = [likelihood for _, likelihood in islice(em.rounds(em.Claims(*np.array(rows).T), 12, 0), 30)]
    assert all(later >= earlier - 1e-9 for earlier, later in pairwise(likelihoods))
    assert likelihoods[-1] > likelihoods[0] + 1


def test_em_gives_each_word_to_its_own_concept_and_interjections_to_the_general_words():
    texts = {"temporal": "uh june", "event": "festival", "event+temporal": "festival june"}
    units = [Unit("", text, "inform", concept) for concept, text in texts.items()] * 20
    weights, _ = trained(units, em_rounds=20, interjections=("Uh",))
    counts = weights.concepts.words.dense([2, 3], len(weights.vocabulary), len(weights.concepts.parts))

    def count(word, part):
        return counts[weights.vocabulary.index(word), weights.concepts.parts.index(part)]

    assert count("june", "event") < 0.1 * count("festival", "event")
    assert (count("uh", GENERAL), count("uh", "temporal")) == (20, 0)


def test_a_defined_pair_is_extracted_though_it_was_never_seen():
    units = [Unit("", "please hotel", "request", "hotel"), Unit("", "found flight", "offer", "flight")]
    units += [Unit("", "please car", "request", "car"), Unit("", "found car", "offer", "car")]
    units += [Unit("", "cancel flight", "cancel", "flight"), Unit("", "cancel hotel", "cancel", "hotel")]
    assert best(trained(units * 5), "please flight") != ("request", "flight")
    assert best(trained(units * 5, pairs=(("request", "flight"),)), "please flight") == ("request", "flight")


def test_no_tag_is_an_act_unless_it_is_excluded():
    units = [*ACTS, Unit("", "well I", "no-tag")]
    assert best(trained(units), "well") == ("no-tag", "")
    excluded = trained(units, exclude_no_tag=True)
    assert read(excluded, "yes no").pair_probs[0] == shares(50, 56, 54, 0)
    assert best(excluded, "well", given_act="no-tag") == ("no-tag", "")


def test_a_history_prior_reads_the_same_word_by_what_came_before():
    exchanges = [("is it free", "ask"), ("yes", "answer"), ("take monday", "suggest"), ("yes", "accept")]
    weights, labels = trained([Unit("ab"[n % 2], *said) for n, said in enumerate(exchanges)] * 5, history=True)
    ngram = Ngram(weights, labels)
    first = ngram.extract([ngram.start] * 2, [heard("is it free"), heard("take monday")])
    second = ngram.extract(first.states, [heard("yes")] * 2)
    assert [labels.pairs[pair][0] for pair in second.pair_probs.argmax(1)] == ["answer", "accept"]


def test_an_adapted_model_keeps_what_it_knew_and_prefers_the_new_domain():
    old = [Unit("", "hello", "greet"), Unit("", "cheers", "thank"), Unit("", "goodbye", "bye")]
    base, base_labels = trained(old * 20)
    new = [Unit("", "cheers", "bye"), Unit("", "a pint", "order")]
    adapted = trained(new * 10, base_labels.pairs, base)
    assert [best(adapted, text)[0] for text in ("hello", "cheers", "pint")] == ["greet", "bye", "order"]


def test_held_out_mistakes_lower_the_confidence_but_keep_the_order():
    plain = read(trained(ACTS), "yes yes yes").pair_probs[0]
    calibrated = read(trained(ACTS, dev=[Unit("", "yes yes yes", act) for act in "ab"] * 20), "yes yes yes").pair_probs[
        0
    ]
    assert calibrated.max() < plain.max()
    assert list(calibrated.argsort()) == list(plain.argsort())


@pytest.mark.parametrize(("text", "uncertain"), [("", True), ("zork blip yes", True), ("zork yes", False)])
def test_a_unit_of_mostly_unknown_words_is_uncertain(text, uncertain):
    assert read(trained(ACTS), text).uncertain == [uncertain]


def test_a_given_act_leaves_only_its_pairs_and_no_doubt():
    readings = read(trained(PAIRS), "zork", given_act="b")
    assert (readings.pair_probs.tolist(), readings.uncertain) == ([[0, 0, 1]], [False])


def test_rows_are_the_same_alone_in_a_batch_and_after_storage():
    weights, labels = trained(PAIRS, bigrams=True, em_rounds=2, history=True)
    rng = random.Random(0)
    units = [heard(" ".join(rng.choices(["yes", "no", "zork"], k=rng.randrange(9)))) for _ in range(900)]
    together = Ngram(weights, labels).extract([b""] * len(units), units).pair_probs
    stored = Ngram(codec.decode(codec.encode(weights), NgramWeights), labels)
    assert np.array_equal(together[::9], [stored.extract([b""], [unit]).pair_probs[0] for unit in units[::9]])


@pytest.mark.parametrize(("cell", "count"), [([0, 0, 99, 0], 1), ([0, 0, 1, 0], np.nan), ([0, 0, 1], 1)])
def test_damaged_counts_are_refused(cell, count):
    weights, labels = trained(ACTS)
    damaged = replace(weights.acts, words=Table(np.array([cell]), np.array([count])))
    with pytest.raises(ValueError, match="table of counts"):
        Ngram(replace(weights, acts=damaged), labels)


def test_the_longest_lexicon_entry_wins():
    lexicon = Lexicon(("uh",), ("a",), ("uh huh", "a lot"), {"day": ("Monday", "the day after")}, digits="number")
    tokens = Preprocessor(lexicon)(words("Uh huh, uh, a lot: a MONDAY, the day after, the day 12"))
    assert tokens == ["uh huh", "a lot", "*day*", "*day*", "the", "day", "*number*"]


def test_a_category_carries_over_to_members_that_were_never_seen():
    units = [Unit("", "monday", "suggest"), Unit("", "fine", "accept")]
    assert best(trained(units, lexicon=Lexicon(categories={"day": ("monday", "friday")})), "friday") == ("suggest", "")
