"""Bare values and values about other things, through the shipped model: its units, acts and spans are what they are."""

from datetime import date
from itertools import product

import pytest

from dialog_module import Listener, load_model

TABLE = "a table for two on friday at seven pm"
ANSWERS = [
    ("a table on friday", "for how many", "four of us", "five", {"count": "5"}),
    ("a table on friday", "what time", "around six o'clock", "seven", {"time": "19:00"}),
    ("i need a flight to boston", "what day", "march fifth", "sixth", {"date": "2027-03-06"}),
    ("i need a hotel from monday", "for how many nights", "two nights", "three nights", {"duration": "P3D"}),
]
MARKERS = ["no", "sorry", "oh wait no", "i mean", "my mistake", "hold on make it", "oh no sorry it's", "scratch that"]


@pytest.fixture(scope="module")
def agreed():
    model = load_model("travel")

    def after(*turns):
        """Turns of the agent start with a colon."""
        listener = Listener(model, date=date(2027, 1, 13))
        for turn in (*turns, ":you're booked"):
            listener.hear("agent" if turn[0] == ":" else "customer", turn.lstrip(":"))
        values = listener.state().memory
        summary = listener.close()
        assert {value.name for value in values if value.status == "accepted"} == summary.agreed.keys()
        return summary.agreed

    return after


@pytest.mark.parametrize(("opening", "question", "first", "second", "expected"), ANSWERS)
def test_a_correction_replaces_the_value_before_it(agreed, opening, question, first, second, expected):
    for marker, between in product(MARKERS, (None, (), (":okay",), (f":{first.replace('of us', 'people')}",))):
        said = [f"{first} {marker} {second}"] if between is None else [first, *between, f"{marker} {second}"]
        assert expected.items() <= agreed(opening, f":{question}", *said).items(), said


@pytest.mark.parametrize(
    "turns",
    [
        ["sorry one moment"],
        ["hang on two seconds"],
        ["oh one more thing"],
        [":sorry eight"],
        [":your name", "sorry eight"],
    ],
)
def test_what_only_sounds_like_a_correction_changes_nothing(agreed, turns):
    assert agreed(TABLE, *turns) == {"count": "2", "date": "2027-01-15", "time": "19:00"}


def test_waiting_is_no_new_length_of_stay(agreed):
    assert agreed("a hotel for three nights", "hang on five minutes")["duration"] == "P3D"


def test_a_number_that_fits_two_parts_of_a_read_back_is_not_guessed(agreed):
    call = "a table for four on friday at seven pm", ":so that's four people on friday at seven pm"
    assert agreed(*call, "sorry five") == {"date": "2027-01-15"}


def test_a_number_that_fits_two_values_corrects_the_nearer(agreed):
    both = [(found["count"], found["time"]) for found in (agreed(TABLE, "sorry three"), agreed(TABLE, "sorry eight"))]
    assert both == [("3", "19:00"), ("2", "20:00")]


@pytest.mark.parametrize(
    ("turns", "changed"),
    [
        ([":what's your date of birth", "the third of may"], {}),
        ([":and when did you join", "june ninth twenty twenty"], {}),
        ([":how many bags", "three"], {}),
        (["when does it end", ":about nine thirty", "okay"], {}),
        (["my flight's at ten"], {}),
        (["i'm in room twelve", "sorry fourteen"], {}),
        ([":we're ten minutes from the airport", "great"], {}),
        ([":you're booked", ":you can cancel for free until thursday"], {}),
        ([":you're booked check in is from three pm"], {}),
        ([":friday at seven for how many", "six"], {"count": "6"}),
        (["you know what let's make it three"], {"count": "3"}),
        ([":i can do six or nine", "we'll take nine"], {"time": "21:00"}),
        (["actually at eight", "fifteen"], {"time": "20:15"}),
        ([":you're booked", "actually can we do saturday", ":sure no problem"], {"date": "2027-01-16"}),
    ],
)
def test_only_the_values_that_the_call_is_about_are_agreed(agreed, turns, changed):
    assert agreed(TABLE, *turns) == {"count": "2", "date": "2027-01-15", "time": "19:00"} | changed


def test_a_garbled_retraction_withdraws_what_it_may_have_corrected(agreed):
    assert agreed("i need a flight to boston", "oops brain fart scratch that wrong town its actually kalamazoo") == {}


LATER = (TABLE, ":inside or outside", "inside", ":anything else")
AS_ASKED = {"date": "2027-01-15", "time": "19:00", "count": "2"}


@pytest.mark.parametrize(
    ("said", "changed"),
    [
        ("make it three", {"count": "3"}),
        ("my sister's coming so make that three", {"count": "3"}),
        ("make it eight", {"time": "20:00"}),
        ("we'll be six not two", {"count": "6"}),
        ("not two six", {"count": "6"}),
        ("three not seven", {"time": "15:00"}),
        ("not friday make it saturday", {"date": "2027-01-16"}),
        ("i can't decide make it eight", {"time": "20:00"}),
        ("i can't make it friday but i can make it saturday", {"date": "2027-01-16"}),
    ],
)
def test_a_late_change_finds_its_value(agreed, said, changed):
    assert agreed(*LATER, said) == AS_ASKED | changed


def test_a_late_change_that_fits_two_values_withdraws_both(agreed):
    assert agreed(*LATER, "make it five") == {"date": "2027-01-15"}


def test_a_late_number_may_still_be_a_new_value(agreed):
    found = agreed("a table for two on friday", *LATER[1:], "make it seven")
    assert found == AS_ASKED


@pytest.mark.parametrize(
    "unable", ["i can't", "we couldn't", "i can't really", "i won't be able to", "we're not going to", "i'm unable to"]
)
def test_a_day_that_someone_cannot_make_is_not_agreed(agreed, unable):
    for day in ("monday", "on monday"):
        assert agreed(*LATER, f"{unable} make it {day}").get("date") != "2027-01-18"
    assert "date" not in agreed(*LATER, f"{unable} make it on friday")


def test_a_corrected_day_does_not_end_a_range(agreed):
    assert agreed("a room for march fourth sorry february fourth i keep doing that") == {"date": "2027-02-04"}
