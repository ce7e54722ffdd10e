import copy
import random

import numpy as np
import pytest
from msgspec.structs import replace

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.prediction import habits as habits_module
from dialog_module.prediction.habits import Habits
from dialog_module.prediction.predictor import WINDOW, Predictor
from dialog_module.prediction.training import train_predictor
from dialog_module.units.labels import Labels


def corpus(*scripts, speakers=("",)):
    """Each letter is an act, and the speakers take turns."""
    units = ([Unit(speakers[n % len(speakers)], "", act) for n, act in enumerate(script)] for script in scripts)
    return [Dialogue("d", own) for own in units]


def trained(train, dev=(), **options):
    labels = Labels.of(train)
    return train_predictor(train, dev, labels, **options), labels


def after(predictor, script, roles=(-1,), habits=None):
    history = predictor.start
    for n, act in enumerate(script):
        if habits is not None:
            predictor.learn(habits, history, act)
        history = predictor.extend(history, act, roles[n % len(roles)])
    return history


def likeliest(model, script, roles=(-1,), habits=None):
    predictor = Predictor(*model)
    return model[1].acts[predictor.predict(after(predictor, script, roles), habits).argmax()]


def test_the_prediction_is_the_papers_interpolation():
    # f(s) = (3, 3, 2) / 8. After b come a once and c twice. After a b come a once and c once.
    weights, labels = trained(corpus("aba", "abc", "bc"))
    predictor = Predictor(replace(weights, trigram=replace(weights.trigram, q=(0.1, 0.4, 0.5, 0, 0))), labels)
    expected = [0.1 * 3 / 8 + 0.4 / 3 + 0.5 / 2, 0.1 * 3 / 8, 0.1 * 2 / 8 + 0.4 * 2 / 3 + 0.5 / 2]
    assert predictor.predict(after(predictor, "ab")) == pytest.approx(expected, abs=1e-4)
    # The context c b never occurred, so the other two weights become 0.2 and 0.8.
    expected = [0.2 * 3 / 8 + 0.8 / 3, 0.2 * 3 / 8, 0.2 * 2 / 8 + 0.8 * 2 / 3]
    assert predictor.predict(after(predictor, "cb")) == pytest.approx(expected, abs=1e-4)


def test_deleted_interpolation_trusts_long_contexts_only_where_they_predict():
    rng = random.Random(0)
    noise = trained(corpus(*("".join(rng.choices("abcdefgh", k=40)) for _ in range(20))))[0].trigram.q
    pattern = trained(corpus(*["aabb" * 10] * 20))[0].trigram.q
    assert noise[0] > 3 * noise[2]
    assert pattern[2] > 20 * (pattern[0] + pattern[1])


def test_the_last_speakers_role_sharpens_the_prediction():
    model = trained(corpus(*["ab"] * 9, speakers="xy") + corpus(*["ac"] * 9, speakers="yx"))
    assert [likeliest(model, "a", roles=[role]) for role in (0, 1)] == ["b", "c"]


def test_deviations_and_unknown_acts_stay_out_of_the_history_but_deviations_are_predicted():
    predictor = Predictor(*trained(corpus("adb", "ab"), deviations=frozenset("d")))
    assert after(predictor, "ad?d") == after(predictor, "a")
    assert predictor.predict(after(predictor, "a"))[2] > 0.2


def test_the_bigrams_for_resets_pass_over_deviations():
    predictor = Predictor(*trained(corpus("adb", "abb", speakers="xy"), deviations=frozenset("d")))
    assert predictor.bigrams().tolist() == [[0, 2, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0], [2, 0, 0, 0]]


def test_a_history_stays_short():
    assert len(after(Predictor(*trained(corpus("ab"))), "ab" * 500)[1]) == WINDOW + 1


def test_with_one_side_heard_that_speakers_next_act_is_predicted():
    model = trained(corpus(*["aXbYcZ"] * 5, speakers=("customer", "shop")))
    assert likeliest(model, "aXb", roles=(0, 1)) == "Y"
    assert likeliest(model, "ab", roles=(0,)) == "c"


def test_a_role_that_was_never_labelled_leaves_the_history_alone():
    predictor = Predictor(*trained([Dialogue("d", [Unit("agent", "hello"), Unit("user", "", "a")])]))
    assert after(predictor, "a", roles=(0,))[1] == predictor.start[1]


def test_clusters_follow_the_kind_of_dialogue_and_are_kept_only_if_they_help():
    train = corpus(*["xab" * 6, "yab" * 6] * 20)
    model = trained(train, train[:20])
    assert [likeliest(model, script) for script in ("xabxab", "yabyab")] == ["x", "y"]
    assert not trained(train, train[:20], clusters=1)[0].clusters
    assert not trained(train, [])[0].clusters
    rng = random.Random(0)
    noise = corpus(*("".join(rng.choices("abcde", k=20)) for _ in range(80)))
    assert not trained(noise[:50], noise[50:])[0].clusters


@pytest.fixture
def habitual():
    """Everybody says b after a, but this owner has said c twenty times."""
    model = trained(corpus(*["ab"] * 2000, "c"))
    habits = Habits()
    for _ in range(20):
        after(Predictor(*model), "ac", habits=habits)
    return model, habits


def test_a_habit_wins_over_a_large_corpus_for_its_owner_only(habitual):
    model, habits = habitual
    assert [likeliest(model, "a", habits=own) for own in (habits, Habits(), None)] == ["c", "b", "b"]


def test_a_habit_wins_over_another_methods_prediction(habitual):
    model, habits = habitual
    predictor = Predictor(*model)
    row = predictor.predict(after(predictor, "a"), habits, np.array([0.0, 1.0, 0.0]))
    assert (row.argmax(), row.sum()) == (2, pytest.approx(1))


def test_an_owner_like_everybody_leaves_another_methods_prediction_as_it_is():
    predictor = Predictor(*trained(corpus(*["ab", "ac"] * 50)))
    habits = Habits()
    for script in ["ab", "ac", "ab"] * 3:
        after(predictor, script, habits=habits)
    assert predictor.predict(after(predictor, "a"), habits, np.array([0, 0.1, 0.9])).tolist() == [0, 0.1, 0.9]


def test_habits_outlive_the_model(habitual):
    assert likeliest(trained(corpus(*["ab"] * 50, "ABc")), "a", habits=habitual[1]) == "c"
    assert likeliest(trained(corpus("ab")), "a", habits=habitual[1]) == "b"


def test_learning_is_undone_without_a_trace(habitual):
    model, habits = habitual
    predictor, before = Predictor(*model), copy.deepcopy(habits)
    for count in 1, -1:
        for script, act in ("a", "c"), ("a", "a"), ("cb", "a"):
            predictor.learn(habits, after(predictor, script), act, count)
    assert habits == before


def test_full_habits_take_in_nothing_new(monkeypatch):
    monkeypatch.setattr(habits_module, "MAX_ENTRIES", 2)
    habits = Habits()
    for context in "abca":
        habits.add(context, "x", 1)
    habits.add("c", "x", -1)
    assert habits.counts == {"a": {"x": 2}, "b": {"x": 1}}


def test_with_no_dialogues_every_act_is_as_likely():
    labels = Labels(("a", "b"), (("a", ""), ("b", "")), ("x",))
    predictor = Predictor(train_predictor([], [], labels), labels)
    assert predictor.predict(predictor.start).tolist() == [0.5, 0.5]
    habits = Habits()
    after(predictor, "ab", roles=(0,), habits=habits)
    assert predictor.predict(after(predictor, "a", roles=(0,)), habits).argmax() == 1
    assert after(predictor, "a", roles=(0,))[1] != predictor.start[1]
