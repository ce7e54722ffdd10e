import numpy as np
import pytest
from msgspec.structs import replace

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.extraction.network import training
from dialog_module.extraction.network.calibration import sharpen
from dialog_module.extraction.network.model import Network
from dialog_module.extraction.network.phrases import Phrases
from dialog_module.extraction.network.training import train_network
from dialog_module.extraction.network.vocabulary import choose_vocabulary
from dialog_module.model import codec
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation
from dialog_module.units.words import words

AGENT, CUSTOMER = 0, 1


def heard(text, role=-1, **fields):
    return Observation(text, words(text), role, **fields)


WISH = heard("I'd like a hotel in Rome", CUSTOMER)
OFFER, VERIFY = heard("Shall I book it for 4:30?", AGENT), heard("Is that the right city?", AGENT)
YES = heard("yes", CUSTOMER)


@pytest.fixture(scope="module")
def labels(booking_corpus):
    return booking_corpus[2]


@pytest.fixture(scope="module")
def listen(network_weights, labels):
    """The readings of a dialogue's last unit."""
    network = Network(network_weights, labels)

    def last(*units):
        states = [network.start]
        for unit in units:
            readings = network.extract(states, [unit])
            states = readings.states
        return readings

    return last


@pytest.mark.parametrize(("question", "answer"), [(OFFER, "accept"), (VERIFY, "affirm")])
def test_the_question_decides_what_is_foreseen_and_what_yes_means(listen, labels, question, answer):
    assert labels.acts[listen(WISH, question).next_acts.argmax()] == answer
    assert labels.pairs[listen(WISH, question, YES).pairs.argmax()] == (answer, "")


def test_a_given_act_steers_the_prediction_without_any_words(listen, labels):
    accept, affirm = labels.act_index["accept"], labels.act_index["affirm"]
    [offered], [verified] = (listen(WISH, heard("", AGENT, act=act)).next_acts for act in ("offer", "verify"))
    assert offered[accept] / offered[affirm] > 2 * verified[accept] / verified[affirm]


def test_nonsense_between_question_and_answer_changes_nothing(listen):
    noise = heard("blorp fnord wug", CUSTOMER)
    assert np.array_equal(listen(WISH, OFFER, noise).next_acts, listen(WISH, OFFER).next_acts)
    assert np.array_equal(listen(WISH, OFFER, noise, YES).pairs, listen(WISH, OFFER, YES).pairs)


def test_foreign_talk_is_uncertain_though_it_has_known_words(listen):
    assert listen(heard("I think that the senate is like a circus", CUSTOMER)).uncertain == [True]


def test_deleted_punctuation_reads_like_the_written_form(listen):
    deleted = heard("id like a hotel in rome", CUSTOMER), heard("shall i book it for 430", AGENT)
    assert listen(*deleted).states == listen(WISH, OFFER).states


def test_numbers_in_words_are_known_from_a_corpus_with_digits(network_weights):
    assert {"four", "thirty"} <= set(network_weights.vocabulary.words)


@pytest.mark.parametrize("thing", ["hotel", "flight"])
def test_an_unknown_word_is_read_by_its_spelling(listen, labels, thing):
    assert labels.pairs[listen(heard(f"please find me {thing}s in Rome", CUSTOMER)).pairs.argmax()][1] == thing


def test_a_turn_in_pieces_is_read_as_a_whole(listen, labels):
    first, rest = heard("shall I book", AGENT), heard("it for 4:30", AGENT, same_speaker=True)
    assert labels.pairs[listen(WISH, first, rest, YES).pairs.argmax()] == ("accept", "")


def test_each_word_gets_the_longest_phrase_that_ends_there():
    vocabulary = choose_vocabulary([heard("a b c")] * 3 + [heard("d")])
    rows = Phrases(vocabulary).find([heard("d b c"), heard("a b z")]).rows[-1]
    lengths = np.searchsorted(np.cumsum([1, len(vocabulary.words) - 1, len(vocabulary.keys[0])]), rows, "right")
    # d | b | b c | b c END, then END a | END a b | unknown | END
    assert lengths.tolist() == [1, 1, 2, 3, 2, 3, 0, 1]


def test_a_joined_form_is_left_alone_where_it_is_the_commoner_word():
    vocabulary = choose_vocabulary([heard("well, well, we'll see, I'm sure")])
    assert vocabulary.joined == {"im": ("i", "m")}


def test_overconfidence_is_scaled_away():
    # Odds of 9 to 1 that come true 3 times in 4 need their square root.
    fit = sharpen(np.tile([0.9, 0.1], (4000, 1)), np.tile([0, 0, 0, 1], 1000))
    assert fit.sharpness == pytest.approx(0.5, abs=0.01)


def test_a_seed_repeats_training_and_odd_held_out_dialogues_do_no_harm(monkeypatch):
    monkeypatch.setattr(training, "USUAL_ROUNDS", 1)
    train = [Dialogue("1", [Unit("a", "hello", "greet"), Unit("b", "", None), Unit("a", "bye now", "bye")])]
    dev = [Dialogue("2", [Unit("c", "la la", "sing")]), Dialogue("3", [])]
    first, again, other = (codec.encode(train_network(train, dev, Labels.of(train), seed)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    "damage",
    [
        lambda w: replace(w, rows=w.rows[:-1]),
        lambda w: replace(w, rows=w.rows * np.nan),
        lambda w: replace(w, layers=w.layers[:-1]),
        lambda w: replace(w, layers=(w.layers[0].T, *w.layers[1:])),
        lambda w: replace(w, pair_sharpness=float("nan")),
        lambda w: replace(w, uncertain_above=float("nan")),
        lambda w: replace(w, vocabulary=replace(w.vocabulary, words=w.vocabulary.words[::-1])),
        lambda w: replace(w, vocabulary=replace(w.vocabulary, keys=tuple(k + 2**40 for k in w.vocabulary.keys))),
    ],
)
def test_inconsistent_weights_are_refused(network_weights, labels, damage):
    with pytest.raises(ValueError, match="the network's"):
        Network(damage(network_weights), labels)
