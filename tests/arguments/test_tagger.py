import random

import pytest
from msgspec.structs import replace

from dialog_module.arguments.spans import best_tags
from dialog_module.arguments.tagger import Tagger, TaggerWeights
from dialog_module.arguments.training import train_tagger
from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.model import codec
from dialog_module.protocol import limits
from dialog_module.protocol.messages import Alternative, Argument
from dialog_module.units.labels import Labels
from dialog_module.units.observing import observe
from dialog_module.units.wording import Wording

CITIES = ["Boston", "Paris", "New York", "Lima", "Oslo", "San Jose", "Cairo", "Delhi", "Quito", "Rome", "Kyiv", "Bern"]


def marked(speaker, act, *pieces):
    """A unit from plain pieces of text and (name, value) pieces."""
    text, arguments = "", []
    for piece in pieces:
        if isinstance(piece, tuple):
            arguments.append(Argument(*piece, (len(text), len(text) + len(piece[1]))))
        text += piece if isinstance(piece, str) else piece[1]
    return Unit(speaker, text, act, arguments=tuple(arguments))


def trips():
    draw = random.Random(0)
    for number in range(150):
        start, goal, third = draw.sample([*CITIES, "".join(draw.choices("aeioubcdklmn", k=7))], 3)
        question, name = draw.choice([("Where from?", "origin"), ("Where to?", "destination")])
        time = f"{draw.randint(1, 12)}:{draw.choice([15, 30, 45])} pm"
        units = [
            marked("user", "inform", "I fly from ", ("origin", start), " to ", ("destination", goal), ", please."),
            marked("agent", "request", question),
            marked("user", "inform", (name, third), "."),
            marked("agent", "offer", "It is at ", ("time", time), " for ", ("price", f"${draw.randint(20, 400)}"), "."),
            marked("user", "inform", ("origin", draw.choice(["東京", "大阪", "名古屋"])), "から行きます。"),
        ]
        yield Dialogue(str(number), units)


def trained(dialogues, word_lists=None):
    labels = Labels.of(dialogues)
    weights = train_tagger(dialogues, labels, wording := Wording(dialogues))
    return codec.decode(codec.encode(weights), TaggerWeights), labels, wording.features.vocabulary, word_lists


def tag(model, *said):
    """The arguments of the last unit, with no act and no role known."""
    tagger = Tagger(*model)
    units = [Unit("", text) if isinstance(text, str) else text for text in said]
    states = [tagger.start]
    for heard in observe(Dialogue("", units), model[1]):
        [arguments], states = tagger.tag(states, [heard], [-1])
    return arguments


def values(model, *said):
    return [(argument.name, argument.value) for argument in tag(model, *said)]


@pytest.fixture(scope="module")
def travel():
    return trained(list(trips()))


@pytest.fixture(scope="module")
def food():
    """Values without spans, from a recognizer that hears "tie" for "thai"."""
    draw = random.Random(0)
    dialogues = []
    for number in range(120):
        value, heard = draw.choice([("thai", "tie"), ("greek", "greek"), ("french", "french")])
        question, name = draw.choice([("which food", "food"), ("which area", "area")])
        best = draw.choice([heard, "uh"])
        alternatives = Alternative(f"{best} food", 0.6), Alternative(f"{heard} food", 0.4)
        units = [
            Unit("caller", f"{value} food", "inform", "", (Argument("food", value),), alternatives),
            Unit("system", question, "request", "", ()),
            Unit("caller", "any", "inform", "", (Argument(name, "dontcare"),)),
        ]
        dialogues.append(Dialogue(str(number), units))
    return trained(dialogues)


def test_the_question_decides_what_a_bare_city_is(travel):
    assert values(travel, "Where from?", "Boston") == [("origin", "Boston")]
    assert values(travel, "Where to?", "Boston") == [("destination", "Boston")]


def test_an_unseen_city_is_found_from_its_context(travel):
    assert values(travel, "i fly from Zürich to tashkent please") == [("origin", "Zürich"), ("destination", "tashkent")]


@pytest.mark.parametrize(
    ("text", "time", "price"),
    [
        ("It is at 4:30 pm for $159.", "4:30 pm", "$159"),
        ("IT IS AT 4:30 PM FOR 159€!", "4:30 PM", "159€"),
        ("it is at 4 30 pm for  159 ", "4 30 pm", "159"),
        ("it is at 430 pm for 159", "430 pm", "159"),
        (
            "it is at four thirty pm for one hundred fifty nine dollars",
            "four thirty pm",
            "one hundred fifty nine dollars",
        ),
    ],
)
def test_spans_index_the_text_as_any_recognizer_wrote_it(travel, text, time, price):
    assert tag(travel, text) == tuple(
        Argument(name, value, (text.index(value), text.index(value) + len(value)))
        for name, value in [("time", time), ("price", price)]
    )


def test_a_span_can_end_inside_text_without_spaces(travel):
    assert tag(travel, "「名古屋から行きます」") == (Argument("origin", "名古屋", (1, 4)),)


@pytest.mark.parametrize("text", ["", " ?! ", "Where to?"])
def test_a_unit_without_arguments_gets_none(travel, text):
    assert tag(travel, text) == ()


@pytest.mark.parametrize("model", ["travel", "food"])
def test_results_and_states_do_not_depend_on_the_batch(model, request):
    model = request.getfixturevalue(model)
    tagger, labels = Tagger(*model), model[1]
    draw = random.Random(1)
    vocabulary = [*CITIES, "from", "to", "at", "4:30", "pm", "$20", "tie", "food", "any", "zzz"]
    units = observe(
        Dialogue("", [Unit("user", " ".join(draw.choices(vocabulary, k=n % 12))) for n in range(200)]), labels
    )
    pairs = [draw.randrange(-1, len(labels.pairs)) for _ in units]
    _, states = tagger.tag([tagger.start] * 200, units[::-1], pairs)
    alone = [tagger.tag([state], [unit], [pair]) for state, unit, pair in zip(states, units, pairs, strict=True)]
    assert tagger.tag(states, units, pairs) == ([found for [found], _ in alone], [state for _, [state] in alone])
    assert any(found for [found], _ in alone)
    assert max(map(len, states)) <= 600


def test_the_search_picks_one_name_for_a_run_whose_words_disagree():
    #            O  Ba Ia Bb Ib
    scores = [[0, 2, 0, 1, 0], [0, 0, 1, 0, 5]]
    assert best_tags(scores, [3, 4], {1, 4}) == [(3, 3), (4, 4)]
    assert best_tags(scores, [3, 7], {1, 4}) == [(3, 1)]


def test_a_value_is_learned_from_how_the_recognizer_mishears_it(food):
    assert tag(food, "tie food") == (Argument("food", "thai"),)


def test_a_value_is_found_in_a_later_hypothesis(food):
    unit = Unit("caller", "", alternatives=(Alternative("uh food", 0.6), Alternative("greek food", 0.4)))
    assert values(food, unit) == [("food", "greek")]


def test_the_question_decides_what_any_means(food):
    assert values(food, "which area", "any") == [("area", "dontcare")]
    assert values(food, "which food", "any") == [("food", "dontcare")]


def test_values_that_stand_in_the_text_are_learned_as_spans():
    dialogues = [
        Dialogue(city, [Unit("", f"Weather in {city}?", "ask", "", (Argument("city", city.lower()),))])
        for city in CITIES
    ]
    assert tag(trained(dialogues), "weather in Accra") == (Argument("city", "Accra", (11, 16)),)


def test_a_span_that_ends_inside_a_word_is_learned_as_the_whole_word():
    dialogues = [
        Dialogue("", [marked("", "inform", "저는 ", ("origin", city), "에서 가요")]) for city in ("서울", "부산")
    ]
    assert values(trained(dialogues), "저는 서울에서 가요") == [("origin", "서울에서")]


def test_units_that_nobody_annotated_teach_nothing():
    annotated = [marked("", "ask", "to ", ("city", "Rome")), marked("", "thank", "thanks")]
    assert values(trained([Dialogue("", [*annotated, *[Unit("", "to Rome", "ask")] * 9])]), "to Rome") == [
        ("city", "Rome")
    ]


def test_declared_phrases_serve_a_model_with_no_argument_labels():
    lists = {"city": ["York", "New York", "Chi-town", "?"], "size": ["groß"]}
    model = trained([Dialogue("", [Unit("", "hello", "greet")])], lists)
    assert tag(model, "NEW  YORK, chitown; Yorkshire? GROSS") == (
        Argument("city", "NEW  YORK", (0, 9)),
        Argument("city", "chitown", (11, 18)),
        Argument("size", "GROSS", (31, 36)),
    )
    assert len(tag(model, "york " * 4000)) == limits.ARGUMENTS


def test_a_list_adds_new_names_but_does_not_overrule_context_for_a_learned_one(travel):
    model = *travel[:3], {"origin": ["Oslo"], "hub": ["Lima"], "manner": ["please"]}
    assert values(model, "I fly from Lima to Oslo, please.") == [
        ("hub", "Lima"),
        ("destination", "Oslo"),
        ("manner", "please"),
    ]


def test_a_seed_makes_training_repeatable(travel):
    assert codec.encode(trained(list(trips()))[0]) == codec.encode(travel[0])


@pytest.mark.parametrize(("model", "part"), [("travel", "spans"), ("food", "values")])
def test_weights_that_do_not_fit_are_refused(model, part, request):
    weights, *rest = request.getfixturevalue(model)
    own = getattr(weights, part)
    layers = own.parameters.layers | {"output": own.parameters.layers["output"][:, 1:]}
    with pytest.raises(ValueError, match=r"fit|shapes"):
        Tagger(replace(weights, **{part: replace(own, parameters=replace(own.parameters, layers=layers))}), *rest)


def test_the_other_speakers_question_still_counts_after_a_filler(travel):
    said = [Unit("a", "Where from?"), Unit("b", "uh"), Unit("b", "Boston")]
    assert values(travel, *said) == [("origin", "Boston")]
