import numpy as np
import pytest
from msgspec.structs import replace

from dialog_module import Engine
from dialog_module.hints.hinter import Hinter, terms
from dialog_module.hints.names import model_names
from dialog_module.hints.rescoring import rescore
from dialog_module.protocol.messages import Alternative, Argument, Keyword, Speech


@pytest.fixture
def expecting(hinter, labels):
    def hint(values=(), concept="", **chances):
        return hinter.hint(np.array([chances.get(act, 0) for act in labels.acts], np.float32), values, concept)

    return hint


def test_any_prediction_gives_positive_shares_that_sum_to_one(hinter, models, labels):
    for row in np.random.default_rng(0).dirichlet([0.1] * len(labels.acts), 200).astype(np.float32):
        lm, keywords, blend = hinter.hint(row, ["Paris"], "hotel")
        assert sum(share.p for share in lm) == pytest.approx(1)
        assert all(share.p > 0 and share.name in models.names for share in lm)
        assert all(0 < keyword.weight <= 1 for keyword in keywords)
        assert blend in hinter.preloads()


def test_the_acts_keep_their_predicted_odds(expecting):
    first, second, last = expecting(accept=0.25, reject=0.75)[0]
    assert (first.name, second.name, last.name) == ("reject", "accept", "general")
    assert first.p / second.p == pytest.approx(3, rel=0.01)


def test_keywords_are_those_of_the_likely_acts(expecting):
    assert {keyword.text for keyword in expecting(accept=1)[1][:2]} == {"yes", "please"}


@pytest.mark.parametrize(("concept", "likely", "unlikely"), [("hotel", "stay", "fly"), ("flight+price", "fly", "stay")])
def test_the_last_concept_picks_the_topic(expecting, concept, likely, unlikely):
    lm, keywords, _ = expecting(concept=concept, ask=1)
    weights = {keyword.text: keyword.weight for keyword in keywords}
    assert lm[1].name == f"topic-{concept.partition('+')[0]}"
    assert weights[likely] > 10 * weights[unlikely]


def test_a_remembered_value_weighs_most_before_an_act_that_repeats_values(expecting):
    def weight(**chances):
        return next(keyword.weight for keyword in expecting(["New York"], **chances)[1] if keyword.text == "New York")

    assert weight(confirm=1) > 0.9 > 0.2 > weight(accept=1)


def test_terms_are_the_latest_names(travel):
    def said(*arguments):
        return Speech("s", "customer", "so", segmented=True, act="inform", arguments=arguments)

    engine = Engine({"travel": travel})
    engine.process([said(Argument("origin", "Oaxaca"), Argument("time", "7:30"), Argument("name", "x" * 100))])
    engine.process(
        [said(Argument("origin", "OAXACA"), Argument("count", "two", normal="2"), Argument("city", "Tiree"))]
    )
    assert [term.text for term in engine.hint("s").terms] == ["Tiree", "OAXACA"]


def test_only_rare_keywords_are_preloaded_by_a_neural_recognizer(travel):
    assert travel.hinter.rare([Keyword("please"), Keyword("that"), Keyword("hotel")]) == []
    assert len(travel.hinter.rare(list(map(Keyword, travel.hinter.weights.keywords)))) == 5


def test_there_are_few_terms_however_much_was_said():
    names = [Argument("city", "a" * length) for length in range(1, 50)]
    assert [term.text for term in terms(names)] == [argument.value for argument in names[:8]]


def test_the_blend_leans_to_the_predicted_acts(expecting, hinter):
    lm, _ = hinter.preloads()[expecting(accept=0.9, reject=0.1)[2]]
    assert {share.name for share in lm[:2]} == {"accept", "reject"}


def test_rescoring_overturns_a_close_call_and_not_a_clear_one(expecting, models):
    def best(p):
        heard = [Alternative("yes paris", 1), Alternative("Yes, please.", p)]
        ranked = rescore(heard, expecting(accept=1)[0], models)
        assert sum(alternative.p for alternative in ranked) == pytest.approx(1)
        return ranked[0].text

    assert (best(0.5), best(1e-30), best(0)) == ("Yes, please.", "yes paris", "yes paris")
    assert rescore([], expecting(accept=1)[0], models) == []


def test_names_are_distinct_files_on_any_disk():
    acts = ["Yes", "yes", "../x", "a/b", "a\\b", "general", "CON", "blend-0", "topic-x", "", "é", "e\u0301", "長" * 300]
    names = model_names([*acts, "要求", "-f"], ["x"])
    assert len({name.casefold() for name in names}) == len(names)
    assert not any(set(name) & set('/\\.:*?"<>| ') or len(name.encode()) > 240 for name in names)
    assert not {"", "con", "blend-0"} & set(names)
    assert names[-4:] == ["要求", "_f", "topic-x", "general"]


def test_damaged_weights_are_refused(weights, labels):
    counts = weights.counts
    for damage in (
        {"prior": weights.prior * np.nan},
        {"blends": weights.blends[:0]},
        {"keywords": weights.keywords[1:]},
        {"counts": replace(counts, words="<s> </s>")},
        {"counts": replace(counts, times=counts.times[1:])},
    ):
        with pytest.raises(ValueError, match="the hints"):
            Hinter(replace(weights, **damage), labels)
