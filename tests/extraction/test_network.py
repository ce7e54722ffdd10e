import numpy as np
import pytest
from msgspec.structs import replace

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.extraction.network import training
from dialog_module.extraction.network.model import Network
from dialog_module.extraction.network.training import NetworkTraining
from dialog_module.model import codec
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation
from dialog_module.units.wording import Wording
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
def listen(network_weights, labels, vocabulary):
    """The readings of a dialogue's last unit."""
    network = Network(network_weights, labels, vocabulary)

    def last(*units):
        states = [network.start]
        for unit in units:
            readings = network.extract(states, [unit])
            states = readings.states
        return readings

    return last


@pytest.mark.parametrize(("question", "answer"), [(OFFER, "accept"), (VERIFY, "affirm")])
def test_the_question_decides_what_is_predicted_and_what_yes_means(listen, labels, question, answer):
    assert labels.acts[listen(WISH, question).next_act_probs.argmax()] == answer
    assert labels.pairs[listen(WISH, question, YES).pair_probs.argmax()] == (answer, "")


def test_a_given_act_steers_the_prediction_without_any_words(listen, labels):
    accept, affirm = labels.act_index["accept"], labels.act_index["affirm"]
    [offered], [verified] = (
        listen(WISH, heard("", AGENT, given_act=act)).next_act_probs for act in ("offer", "verify")
    )
    assert offered[accept] / offered[affirm] > 2 * verified[accept] / verified[affirm]


def test_nonsense_between_question_and_answer_changes_nothing(listen):
    noise = heard("blorp fnord wug", CUSTOMER)
    assert np.array_equal(listen(WISH, OFFER, noise).next_act_probs, listen(WISH, OFFER).next_act_probs)
    assert np.array_equal(listen(WISH, OFFER, noise, YES).pair_probs, listen(WISH, OFFER, YES).pair_probs)


def test_foreign_talk_is_uncertain_though_it_has_known_words(listen):
    assert listen(heard("I think that the senate is like a circus", CUSTOMER)).uncertain == [True]


def test_deleted_punctuation_reads_like_the_written_form(listen):
    deleted = heard("id like a hotel in rome", CUSTOMER), heard("shall i book it for 430", AGENT)
    assert listen(*deleted).states == listen(WISH, OFFER).states


def test_numbers_in_words_are_known_from_a_corpus_with_digits(vocabulary):
    assert {"four", "thirty"} <= set(vocabulary.words[: vocabulary.seen])


@pytest.mark.parametrize("thing", ["hotel", "flight"])
def test_an_unknown_word_is_read_by_its_spelling(listen, labels, thing):
    assert labels.pairs[listen(heard(f"please find me {thing}s in Rome", CUSTOMER)).pair_probs.argmax()][1] == thing


def test_a_turn_in_pieces_is_read_as_a_whole(listen, labels):
    first, rest = heard("shall I book", AGENT), heard("it for 4:30", AGENT, same_speaker=True)
    assert labels.pairs[listen(WISH, first, rest, YES).pair_probs.argmax()] == ("accept", "")


def test_a_word_that_the_corpus_lacks_is_read_by_its_pretrained_vector(listen, labels):
    said = [heard(f"please find me a {thing}", CUSTOMER) for thing in ("motel", "airline")]
    assert [labels.pairs[listen(unit).pair_probs.argmax()][1] for unit in said] == ["hotel", "flight"]


def test_clear_words_prevail_over_what_the_history_expects(listen, labels):
    found = listen(WISH, OFFER, heard("No thanks, goodbye.", CUSTOMER))
    assert labels.pairs[found.pair_probs.argmax()] == ("bye", "")


def test_a_whole_sentence_is_far_likelier_complete_than_its_beginning(listen):
    [begun], [ended] = (listen(heard(text, CUSTOMER, partial=True)).turn_ends for text in ("I'd like a", WISH.text))
    assert begun < 0.05 and ended > 10 * begun


def test_a_joined_form_is_left_alone_where_it_is_the_commoner_word():
    wording = Wording([Dialogue("", [Unit("", "well, well, we'll see, I'm sure")])])
    assert wording.features.vocabulary.aliases == {"im": ("i", "m")}


def test_a_seed_repeats_training_and_odd_held_out_dialogues_do_no_harm(monkeypatch):
    monkeypatch.setattr(training, "USUAL_ROUNDS", 1)
    train = [Dialogue("1", [Unit("a", "hola", "greet"), Unit("b", "", None), Unit("a", "ciao now", "bye")])]
    dev = [Dialogue("2", [Unit("c", "la la", "sing")]), Dialogue("3", [])]
    trainings = (NetworkTraining(train, Labels.of(train), Wording(train), seed) for seed in (1, 1, 2))
    first, again, other = (codec.encode(one.train(dev)) for one in trainings)
    assert first == again != other


@pytest.mark.parametrize(
    "damage",
    [
        lambda p: replace(p, table=p.table[:-1]),
        lambda p: replace(p, table=p.table * np.nan),
        lambda p: replace(p, scale=p.scale * np.nan),
        lambda p: replace(p, layers=p.layers | {"input": p.layers["input"].T}),
        lambda p: replace(p, layers=p.layers | {"partial_head": p.layers["partial_head"][1:]}),
    ],
)
def test_inconsistent_weights_are_refused(network_weights, labels, vocabulary, damage):
    with pytest.raises(ValueError, match=r"network's|shapes"):
        Network(replace(network_weights, parameters=damage(network_weights.parameters)), labels, vocabulary)
