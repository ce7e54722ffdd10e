import tomllib
from pathlib import Path

import pytest

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.errors import InputError
from dialog_module.memory.inference import infer_moves
from dialog_module.memory.moves import Moves, format_moves, parse_moves
from dialog_module.memory.tracker import Tracker
from dialog_module.protocol.messages import Argument
from dialog_module.units.labels import Labels

DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"]


def labels_of(*acts):
    return Labels(acts, tuple((act, "") for act in acts), ())


def unit(speaker, act, text="", **arguments):
    return Unit(speaker, text, act, arguments=tuple(Argument(*pair) for pair in arguments.items()))


def inferred(dialogues):
    train = [Dialogue(str(number), units) for number, units in enumerate(dialogues)]
    return infer_moves(train, Labels.of(train))


@pytest.mark.parametrize(
    ("acts", "moves"),
    [
        ("suggestion Vorschlag Gegenvorschlag OFFER", {"propose"}),
        ("accept Akzeptanz feedback_positive Bestätigung Confirmation", {"accept"}),
        ("reject Ablehnung feedback-negative disagree", {"reject"}),
        ("not-accept dont_agree NichtAkzeptiert disconfirm non-confirmation accept-not", {"reject"}),
        ("notify-failure unsuccessful not-booked no_offer canthelp", {"fail"}),
        ("not-reject maybe-accept", set()),
        ("reason Begründung Grund_TA reason-for-appointment give-reason", {"reason"}),
        ("request-for-suggestion Aufforderung_Vorschlag Klaerungsfrage clarification-question", {"ask"}),
        ("request-for-statement Aufforderung_Stellung", {"ask", "propose"}),
        ("Init_Terminabsprache initialisation", {"open"}),
        ("negate+thank-you", {"negate", "aside"}),
        ("sd qy^d S 17 要求 position be-positive clarification-answer", set()),
    ],
)
def test_acts_mean_what_their_names_say(acts, moves):
    found = infer_moves([], labels_of(*acts.split()))
    assert {act: found.of(act) for act in acts.split()} == dict.fromkeys(acts.split(), moves)


def test_a_confirmation_that_waits_for_an_answer_proposes_and_one_that_sums_up_accepts():
    read_back = [[unit("c", "inform", date=day), unit("a", "confirm", date=day), unit("c", "affirm")] for day in DAYS]
    summed_up = [[unit("b", "suggest", date=day), unit("a", "confirm", date=day), unit("b", "bye")] for day in DAYS]
    assert inferred(read_back).of("confirm") == {"check"}
    assert inferred(summed_up).of("confirm") == {"accept"}


def test_an_act_proposes_if_its_values_are_taken_up_whatever_its_name():
    taken = [[unit("a", "x1", date=day), unit("b", "x2", "Really?", date=day)] for day in DAYS]
    ignored = [[unit("a", "inform", date=day), unit("b", "suggest", date="Sunday")] for day in DAYS]
    moves = inferred(taken + ignored)
    assert [moves.of(act) for act in ("x1", "x2", "inform")] == [{"propose"}, {"ask"}, set()]


def test_kinds_come_from_names_and_values():
    moves = inferred(
        [
            [unit("a", "inform", wann=day, slot="4 pm", Gesamtpreis="12", number_of_rooms="two", rating="4.2")]
            for day in DAYS
        ]
        + [[unit("a", "inform", return_date="the 5th", time_zone="Berlin", stay="two nights", floor="3")]]
    )
    assert moves.kinds == {
        "wann": "date",
        "return_date": "date",
        "slot": "time",
        "stay": "duration",
        "Gesamtpreis": "price",
        "number_of_rooms": "count",
        "rating": "text",
        "floor": "text",
        "time_zone": "text",
    }
    assert moves.ends == {"return_date": "wann"}


def test_hours_span_the_certain_times_if_there_are_enough():
    dialogues = [[unit("a", "suggest", time=time)] for time in ("9 am", "17 Uhr", "halb vier")]
    assert inferred(dialogues).hours is None
    assert inferred(dialogues * 5).hours == ("08:00", "18:59")


def test_a_written_file_reads_back_whatever_the_names():
    labels = labels_of('say "yes"\n', "提案")
    moves = infer_moves([], labels)
    moves = Moves(moves.acts | {"accept": labels.acts}, {"a.b": "date", "bis ü": "date"}, {"bis ü": "a.b"}, version=2)
    assert parse_moves(format_moves(moves), "memory.toml", labels) == moves


def test_a_listed_compound_overrules_its_parts():
    text = '[acts]\nreject = ["negate"]\naside = ["negate+thank"]'
    moves = parse_moves(text, "memory.toml", labels_of("negate+thank", "inform+negate"))
    assert (moves.of("negate+thank"), moves.of("inform+negate")) == ({"aside"}, {"reject"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[acts]\npropose = ["ofer"]', 'acts.propose: unknown act "ofer"; did you mean "offer"?'),
        ('[acts]\nproposes = ["offer"]', 'did you mean "propose"?'),
        ('[acts]\npropose = "offer"', "acts.propose: expected a list"),
        ('propose = ["offer"]', 'unknown key "propose"'),
        ('[kinds]\nday = "Date"', 'kinds.day: unknown kind "Date"; did you mean "date"?'),
        ('[acts]\n[ends]\nto = "from"', "ends.to: a range needs"),
        ('hours = ["8", "19"]\n[acts]', "hours: expected two times"),
        ("version = 3\n[acts]", "version"),
        ("", "missing required field `acts`"),
        ('languages = ["eng"]\n[acts]', 'unknown language "eng"; did you mean "en"?'),
        ("[acts", "not TOML"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, message):
    with pytest.raises(InputError, match=r"^memory\.toml: [^\n]*$") as error:
        parse_moves(text, "memory.toml", labels_of("offer"))
    assert message in str(error.value)


def test_a_file_from_the_first_version_keeps_its_meaning():
    moves = parse_moves('version = 1\n[acts]\ncancel = ["sold-out"]', "memory.toml", labels_of("sold-out"))
    assert (moves.of("sold-out"), moves.languages) == ({"fail"}, ("en", "de"))


@pytest.mark.parametrize("model", ["travel", "scheduling"])
def test_the_names_of_the_shipped_acts_give_their_moves(model):
    text = (Path(__file__).parents[2] / "models" / model / "memory.toml").read_text()
    labels = labels_of(*{act for acts in tomllib.loads(text)["acts"].values() for act in acts}, "introduction")
    assert infer_moves([], labels).acts == parse_moves(text, "memory.toml", labels).acts


def test_a_corpus_gives_its_languages_and_the_topics_of_its_matters():
    opening = [Unit("c", "I need a room for the night", "inform-intent", "hotel")]
    dated = [Unit("c", "on the fifth", "inform-intent", "hotel+temporal", (Argument("date", "the fifth"),))]
    moves = inferred([opening, dated] * 5)
    assert (moves.languages, moves.topics) == (("en",), ("hotel",))


def test_an_older_model_in_another_language_keeps_values_that_the_grammar_cannot_read():
    labels = labels_of("offer", "accept")
    text = '[acts]\npropose = ["offer"]\naccept = ["accept"]\n[kinds]\ndate = "date"'
    agreed = []
    for vocabulary in ("à demain merci", "the and you"):
        tracker = Tracker(parse_moves(text, "memory.toml", labels, vocabulary), labels)
        memory = tracker.update(tracker.start, "a", "offer", "", (Argument("date", "demain"),), None)[0]
        agreed.append(tracker.agreed(tracker.update(memory, "b", "accept", "", (), None)[0]))
    assert agreed == [{"date": "demain"}, {}]
