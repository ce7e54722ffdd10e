"""Model-written negotiations with their acts and arguments given. Today is Friday, 1 March 2019."""

import random
from datetime import date

import msgspec
import pytest

from dialog_module.memory.inference import infer_moves
from dialog_module.memory.tracker import Memory, Tracker
from dialog_module.protocol.messages import Argument
from dialog_module.units.labels import Labels
from dialog_module.units.unit import UnitRecord

TODAY = date(2019, 3, 1)
ACTS = (
    *("suggest", "accept", "reject", "give-reason", "explained-reject", "exclude", "confirm", "init", "bye"),
    *("request", "request-comment", "request-clarify", "clarify", "backchannel", "failure"),
)
LABELS = Labels(ACTS, tuple((act, "") for act in ACTS), ())
TRACKER = Tracker(
    msgspec.structs.replace(infer_moves([], LABELS), ends={"end_date": "date"}, hours=("08:00", "18:00")), LABELS
)
MONDAY, TUESDAY, THURSDAY = "2019-03-04", "2019-03-05", "2019-03-07"
WORDS = {
    "English": {"mon": "Monday", "mon2": "the fourth", "tue": "next Tuesday", "thu": "Thursday"}
    | {"ten": "10 am", "half": "half past three"},
    "German": {"mon": "am Montag", "mon2": "den vierten", "tue": "nächsten Dienstag", "thu": "Donnerstag"}
    | {"ten": "zehn Uhr", "half": "halb vier"},
}


def units(script):
    """Each unit is `speaker act`, then `, name=value` for each argument; `/` ends it."""
    found = []
    for line in script.split("/"):
        head, *pairs = line.strip().split(", ")
        speaker, _, act = head.rpartition(" ")
        arguments = tuple(Argument(*pair.split("=")) for pair in pairs)
        found.append(UnitRecord(speaker, act, "", arguments, "", "ok", False))
    return found


def play(script, today=TODAY):
    memory, doubts, normals = TRACKER.start, [], []
    for unit in units(script):
        memory, arguments, raised = TRACKER.update(memory, unit.speaker, unit.act, "", unit.arguments, today)
        doubts += [(doubt.reason, doubt.argument, doubt.candidates) for doubt in raised]
        normals += [argument.normal for argument in arguments]
    return memory, doubts, normals


def agreed(script, today=TODAY):
    return TRACKER.agreed(play(script, today)[0])


OFFER = "a suggest, date={mon}, time={ten}"
MONDAY_AT_TEN = {"date": MONDAY, "time": "10:00"}
NEGOTIATIONS = {
    "an accepted proposal": (f"{OFFER} / b accept", MONDAY_AT_TEN),
    "a rejected proposal": (f"{OFFER} / b reject / a accept / b accept", {}),
    "a rejected proposal after an agreement": (
        f"{OFFER} / b accept / a suggest, date={{thu}} / b reject",
        MONDAY_AT_TEN,
    ),
    "a counter-proposal": (f"{OFFER} / b reject+suggest, date={{thu}} / a accept", {"date": THURSDAY, "time": "10:00"}),
    "a counter-proposal in two units": (f"{OFFER} / b reject / b suggest, date={{thu}} / a accept", {"date": THURSDAY}),
    "a counter-proposal of the time": (
        f"{OFFER} / b reject / b suggest, time={{half}} / a accept",
        {"date": MONDAY, "time": "15:30"},
    ),
    "an unanswered counter-proposal": (f"{OFFER} / b reject+suggest, date={{thu}} / a bye", {}),
    "a return to an earlier offer": (
        f"{OFFER} / b reject / a suggest, date={{tue}}, time={{half}} / b accept, date={{mon2}}",
        MONDAY_AT_TEN,
    ),
    "an earlier offer proposed again": (
        f"{OFFER} / b suggest, date={{tue}}, time={{half}} / a reject / b suggest, date={{mon}} / a accept",
        MONDAY_AT_TEN,
    ),
    "an earlier day without its rejected time": (
        f"{OFFER} / b reject, time={{ten}} / a suggest, date={{tue}} / b accept, date={{mon}}",
        {"date": MONDAY},
    ),
    "a date that is only a reason": (f"{OFFER} / b give-reason, date={{thu}} / b accept", MONDAY_AT_TEN),
    "a reason for a rejection": (f"{OFFER} / b explained-reject, date={{thu}} / a accept", {}),
    "a reason after an agreement": (f"{OFFER} / b accept / b give-reason, date={{thu}} / a accept", MONDAY_AT_TEN),
    "another day excluded": (f"{OFFER} / b exclude, date={{thu}} / b accept", MONDAY_AT_TEN),
    "no agreement": (f"{OFFER} / b reject / b suggest, date={{tue}} / a reject, date={{tue}} / b accept / a bye", {}),
    "agreeing with oneself": (f"{OFFER} / a accept / a confirm, date={{mon}}", {}),
    "a choice left open": ("a suggest, date={mon}, date={tue} / b accept", {}),
    "a choice made": (
        f"{OFFER}, date={{tue}}, time={{half}} / b accept, date={{tue}}",
        {"date": TUESDAY, "time": "15:30"},
    ),
    "a choice narrowed": ("a suggest, date={mon}, date={tue} / b reject, date={mon} / b accept", {"date": TUESDAY}),
    "a yes to another day": (f"{OFFER} / b accept, date={{thu}}", {}),
    "a yes that adds a time": ("a suggest, date={mon} / b accept, time={ten} / a accept", MONDAY_AT_TEN),
    "a clarification in between": (f"{OFFER} / b request-clarify, date={{mon}} / a clarify / b accept", MONDAY_AT_TEN),
    "a yes taken back": (f"{OFFER} / b accept / b reject", {}),
    "a summary contradicted": (f"{OFFER} / b accept / a confirm, date={{mon}} / b reject", {}),
    "a no to another day after an agreement": (f"{OFFER} / b accept / b reject, date={{thu}}", MONDAY_AT_TEN),
    "a no to another day and then a yes": (f"{OFFER} / b reject, date={{thu}} / b accept", MONDAY_AT_TEN),
    "a no to another day that is acknowledged": (f"{OFFER} / b reject, date={{thu}} / a accept / b accept", {}),
    "a no to a later question": (f"{OFFER} / b accept / a request / b reject", MONDAY_AT_TEN),
    "an agreed day withdrawn": (f"{OFFER} / b accept / a request / b reject, date={{mon}}", {}),
    "a failed booking": (f"{OFFER} / b accept / a failure", {}),
    "a failed booking with another offer": (
        f"{OFFER} / b accept / a failure+suggest, time={{half}} / b accept",
        {"date": MONDAY, "time": "15:30"},
    ),
    "speakers without names": ("suggest, date={mon}, time={ten} / accept", MONDAY_AT_TEN),
    "acts that the model never saw": ("a Vorschlag, date={mon}, time={ten} / b Akzeptanz", MONDAY_AT_TEN),
}


@pytest.mark.parametrize("language", WORDS)
@pytest.mark.parametrize("case", NEGOTIATIONS)
def test_agreed_holds_what_both_sides_settled_on(case, language):
    script, expected = NEGOTIATIONS[case]
    assert agreed(script.format(**WORDS[language])) == expected


def test_an_agreement_can_be_called_off_after_both_have_said_yes():
    assert agreed("a suggest, date=Monday / b accept / a accept / b reject") == {}
    assert agreed("a suggest, date=Monday / b accept / a suggest, time=3 pm / b reject / b reject") == {"date": MONDAY}


def test_without_today_values_are_agreed_as_spoken():
    script = "a suggest, date=am Montag / b reject / a suggest, date=Dienstag / b accept, date=Montag"
    assert agreed(script, None) == {"date": "am Montag"}


def test_values_resolve_against_what_was_said():
    assert play("a init, date=in June / b suggest, date=the 12th / a suggest, date=Friday")[2] == [
        "2019-06-01/2019-06-30",
        "2019-06-12",
        "2019-06-14",
    ]
    assert play("a suggest, date=the 28th, end_date=May 2nd")[2] == ["2019-04-28", "2019-05-02"]
    assert play("a suggest, date=March 30th / a suggest, end_date=the 2nd")[2][-1] == "2019-04-02"
    assert play("a suggest, time=seven, time=8 pm")[2] == ["19:00", "20:00"]
    assert play("a suggest, date=March 19th / b give-reason, date=June 1st / b suggest, date=the 21st")[2][-1] == (
        "2019-03-21"
    )


def test_a_given_normal_value_is_kept():
    arguments = (Argument("date", "Monday", (0, 6), "2020-01-06"), Argument("time", "teatime", None, "five-ish"))
    assert TRACKER.update(TRACKER.start, "a", "suggest", "", arguments, TODAY)[1] == arguments


def test_an_impossible_value_is_doubted_and_never_agreed():
    memory, doubts, _ = play("a suggest, date=Monday / b suggest, date=April 31st / a accept / b accept")
    assert doubts == [("impossible", "date", ["2019-04-30", "2019-05-01"])]
    assert TRACKER.agreed(memory) == {}


@pytest.mark.parametrize(
    ("later", "doubts"),
    [
        ("a confirm, date=Tuesday", [("conflict", "date", [MONDAY, TUESDAY])]),
        ("a suggest, date=Tuesday / b accept, date=Tuesday", [("conflict", "date", [MONDAY, TUESDAY])]),
        ("a suggest, city=Boston", [("conflict", "city", ["New York", "Boston"])]),
        ("a suggest, end_date=March 2nd", [("conflict", "end_date", [MONDAY, "2019-03-02"])]),
        ("a confirm, date=March 4th, city=NYC", []),
        ("a reject+suggest, date=Tuesday", []),
        ("a give-reason, date=Tuesday", []),
        ("a init / a suggest, date=Tuesday", []),
    ],
)
def test_a_conflict_with_the_agreement_is_doubted_once_and_only_if_unannounced(later, doubts):
    assert play(f"a suggest, date=Monday, city=New York / b accept / {later}")[1] == doubts


@pytest.mark.parametrize(
    ("one", "other", "differ"),
    [
        ("San Diego", "San Francisco", True),
        ("New York", "Newark", True),
        ("Portland", "Porto Alegre", True),
        ("Bern", "Berlin", True),
        ("Las Vegas", "Vegas", False),
        ("San Francisco", "San Fran", False),
        ("Los Angeles", "LA", False),
        ("Philadelphia", "Philly", False),
    ],
)
def test_names_differ_unless_one_shortens_the_other(one, other, differ):
    assert bool(play(f"a suggest, city={one} / b accept / a suggest, city={other}")[1]) == differ


def test_a_point_inside_an_agreed_range_refines_it_without_conflict():
    script = "a suggest, time=between two and four / b accept / a suggest, time=three"
    assert (agreed(script), play(script)[1]) == ({"time": "14:00/16:00"}, [])
    assert agreed(f"{script} / b accept") == {"time": "15:00"}
    assert play(script.replace("three", "five"))[1] == [("conflict", "time", ["14:00/16:00", "17:00"])]


def test_a_memory_stored_by_the_first_version_opens_with_its_agreed_values():
    def stored(value, shown, kind):
        return [[value, shown, shown, "normal", kind, "a", 0, False]]

    values = {"date": stored("Monday", MONDAY, "date"), "time": stored("10 am", "10:00", "time")}
    fields = [{}, "a", values, [], {}, ["time"], "b", ["time"], [MONDAY], ["10:00"], None]
    memory = msgspec.msgpack.decode(msgspec.msgpack.encode(fields), type=Memory)
    assert TRACKER.agreed(memory) == MONDAY_AT_TEN
    assert [matter.agreed for matter in TRACKER.matters(memory)] == [{"date": MONDAY}, {"time": "10:00"}]
    assert TRACKER.agreed(TRACKER.update(memory, "b", "reject", "", (), TODAY)[0]) == {"date": MONDAY}


def test_the_ledger_says_who_brought_up_each_value_and_what_became_of_it():
    script = (
        "a suggest, date=Monday / b reject / b exclude, date=Wednesday / b suggest, date=Tuesday"
        "/ b suggest, date=Thursday / a accept / a suggest, time=10 am"
    )
    values, _ = TRACKER.ledger(units(script), TODAY)
    assert [(v.value, v.normal, v.status, v.speaker, v.unit) for v in values] == [
        ("Monday", MONDAY, "rejected", "a", 0),
        ("Wednesday", "2019-03-06", "rejected", "b", 2),
        ("Tuesday", TUESDAY, "superseded", "b", 3),
        ("Thursday", THURSDAY, "accepted", "b", 4),
        ("10 am", "10:00", "proposed", "a", 6),
    ]


def test_the_ledger_skips_uncertain_units():
    offer, answer = units("a suggest, date=Monday / b accept")
    values, _ = TRACKER.ledger([offer, msgspec.structs.replace(answer, uncertain=True)], TODAY)
    assert [value.status for value in values] == ["proposed"]


@pytest.mark.parametrize(
    ("named", "status"), [("Tuesday", "superseded"), ("monday", "accepted"), ("today", "accepted")]
)
def test_a_yes_does_not_agree_to_a_day_that_an_uncertain_unit_may_have_corrected(named, status):
    offer, doubt, answer = units(f"a suggest, date=Monday / a suggest, date={named} / b accept")
    values, _ = TRACKER.ledger([offer, msgspec.structs.replace(doubt, uncertain=True), answer], TODAY)
    assert [(value.value, value.status) for value in values] == [("Monday", status)]


@pytest.mark.parametrize(
    ("script", "open_units"),
    [
        ("a request / a suggest / b backchannel", [0]),
        ("a request / b suggest", []),
        ("a request / b request-clarify", [0, 1]),
        ("a request / b request-clarify / a clarify", [0]),
        ("a request-comment / b accept", []),
    ],
)
def test_a_question_is_open_until_another_speaker_answers(script, open_units):
    assert [question.unit for question in TRACKER.ledger(units(script), TODAY)[1]] == open_units


def test_the_open_proposal_is_likelier_to_be_spoken_than_the_agreement():
    assert TRACKER.likely(play("a suggest, date=Monday / b accept / a suggest, time=noon")[0]) == ["noon", "Monday"]


def test_in_any_dialogue_the_memory_is_bounded_unchanging_storable_and_agrees_with_the_ledger():
    rng = random.Random(0)
    pool = [("date", v) for v in ("Monday", "the 5th", "June", "next week", "April 31st", "May 2nd", "soon")]
    pool += [("time", v) for v in ("ten", "4 pm", "seven", "abends")] + [("end_date", "the 3rd"), ("price", "$5")]
    for length in [*[25] * 150, 2000]:
        memory, heard = TRACKER.start, []
        for number in range(length):
            named = rng.choices([*pool, (f"name{number}", "x")], k=rng.choice([0, 0, 1, 2, 3]))
            speaker, act = rng.choice("abc"), "+".join(rng.sample(ACTS[:7] * 3 + ACTS, rng.choice([1, 1, 2])))
            stored = msgspec.msgpack.encode(memory)
            after, arguments, _ = TRACKER.update(memory, speaker, act, "", tuple(Argument(*n) for n in named), TODAY)
            assert msgspec.msgpack.decode(stored, type=Memory) == memory
            assert len(stored) < 40_000
            memory = after
            heard.append(UnitRecord(speaker, act, "", arguments, "", "ok", False))
        accepted = {v.name: v.normal or v.value for v in TRACKER.ledger(heard, TODAY)[0] if v.status == "accepted"}
        assert accepted == TRACKER.agreed(memory)
