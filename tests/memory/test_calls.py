"""Model-written calls, as the acts of `travel` and `scheduling` give them. Today is Wednesday, 13 January 2027."""

import random
import re
from datetime import date, time

import msgspec
import pytest

from dialog_module.arguments.normal.values import Setting, read
from dialog_module.languages import language
from dialog_module.memory.tracker import Memory

FRIDAY, MONDAY = "2027-01-15", "2027-01-18"
ASK = "c inform-intent a table for [count two] on [date friday] at [time seven]"
ASKED = {"count": "2", "date": FRIDAY, "time": "19:00"}
TODAY = {"date": "2027-01-13"}
SEARCH = "c inform-intent food [date tonight] / a offer [name noma]"
OFFER = "c inform-intent a train on [date friday] / a offer there's one at [time 9 am]"
OFFERED = {"date": FRIDAY, "time": "09:00"}
CHOICE = "c inform-intent a train / a offer [time 3 pm] for [price $9] or [time 1 pm] for [price $20]"
FLIGHT = "c inform-intent:flight to [destination oslo] on [date friday] / a notify-success"
HOTEL = "c inform-intent:hotel a room from [date monday] / a notify-success"
CALLS = {
    "a booking of what was asked for": (f"{ASK} / a acknowledge / a please-wait / a notify-success", ASKED),
    "a wish alone": (f"{ASK} / a acknowledge / a affirm / c acknowledge", {}),
    "a read-back": (f"{ASK} / a confirm so [count two] on [date friday] at [time 7 pm] / c affirm", ASKED),
    "a read-back denied": (f"{ASK} / a confirm [date friday] at [time 7 pm] / c negate / a acknowledge", {}),
    "a read-back corrected": (
        f"{ASK} / a confirm [date friday] at [time 7] / c negate / c inform [time eight] / a notify-success",
        ASKED | {"time": "20:00"},
    ),
    "a correction read back": (
        f"{ASK} / a confirm [date friday] at [time 7] / c negate [date monday] / a confirm [date monday] / c affirm",
        ASKED | {"date": MONDAY},
    ),
    "a search": (f"{SEARCH} / c select", {"name": "noma"}),
    "a search with an echo": ("c inform-intent food [date tonight] / a confirm [date tonight] / c affirm", {}),
    "an offer taken": (f"{OFFER} / c acknowledge / a request does that work / c select", OFFERED),
    "an offer merely heard": (f"{OFFER} / c acknowledge / c goodbye", {}),
    "an offer turned down": (f"{OFFER} / c request-alts / a acknowledge / c affirm", {}),
    "a yes to another question": (f"{OFFER} / c inform hm / a request are you a member / c affirm", {}),
    "a no to another question": (f"{OFFER} / c select / a request a window seat / c negate", OFFERED),
    "a no to booking it": (f"{OFFER} / c select / a offer-intent / c negate", {}),
    "a no to anything else": (f"{ASK} / a notify-success / a req-more / c negate / c negate", ASKED),
    "see you at nine": (f"{OFFER} / c acknowledge / a goodbye see you at [time nine]", OFFERED),
    "details after the booking": (
        "c inform-intent a repair / a notify-success / a notify-success on [date friday] / a inform before [time 9 am]",
        OFFERED,
    ),
    "a range that was wished for": (
        "c inform-intent a taxi on [date friday] after [time 6 pm] / a notify-success",
        {"date": FRIDAY},
    ),
    "today in passing": (f"{ASK} / c inform it is so hot [date today] / a notify-success", ASKED),
    "today as a wish": (f"{ASK} / c inform i would rather have it [date today] / a notify-success", ASKED | TODAY),
    "another day in passing": (
        f"{ASK} / c inform my sister gets married on [date monday] / a notify-success",
        {"count": "2", "time": "19:00"},
    ),
    "opening hours": (f"{SEARCH} / a inform it is open until [time ten pm] / c select", {"name": "noma"}),
    "opening hours asked for": (
        f"{SEARCH} / c request when do they close / a inform [time midnight] / c select",
        {"name": "noma"},
    ),
    "opening hours before a booking": (f"{ASK} / a inform they close at [time 11 pm] / a notify-success", ASKED),
    "a table that is open": (f"{ASK} / a inform one is open at [time eight] / c select", ASKED | {"time": "20:00"}),
    "a bound that is only echoed": (
        "c inform-intent a film [time after 5 pm] / a confirm [time after 5 pm] / a offer [name rex] / c select",
        {"name": "rex"},
    ),
    "see you then": (f"{ASK} / a acknowledge / a goodbye see you then", ASKED),
    "a goodbye alone": (f"{ASK} / a acknowledge / a goodbye see you", {}),
    "a booking summed up": (
        "c inform-intent a table at [time 7 pm] / a notify-success / a confirm for [count two] on [date friday]",
        ASKED,
    ),
    "a booking summed up otherwise": (
        f"{ASK} / a notify-success / a confirm that's [time eight]",
        {"count": "2", "date": FRIDAY},
    ),
    "an offer named": (f"{CHOICE} / c inform [time 1 pm]", {"time": "13:00", "price": "20 USD"}),
    "an offer asked about": (f"{CHOICE} / c request is the [time 1 pm] direct", {}),
    "a failure": (f"{OFFER} / c select / a notify-failure / c acknowledge / a notify-success it's cancelled", {}),
    "a failure and another time": (
        f"{ASK} / a notify-failure [time seven] is full / a offer [time eight] / c select",
        ASKED | {"time": "20:00"},
    ),
    "a failure that offers another time": (
        f"{ASK} / a notify-failure [time seven] is full but [time nine] is free / c select",
        ASKED | {"time": "21:00"},
    ),
    "a failure of something else": (f"{ASK} / a notify-success / c request parking / a notify-failure", ASKED),
    "a booking cancelled": (f"{ASK} / a notify-success / c cancel / a notify-success it's cancelled", {}),
    "a cancellation only reported": (f"{ASK} / a notify-success / a notify-success that's cancelled", {}),
    "a booking that can be cancelled": (f"{ASK} / a notify-success and it can be cancelled for free", ASKED),
    "an address sent": (f"{ASK} / a notify-success i've texted you the address", {}),
    "a confirmation sent": (f"{ASK} / a notify-success i've texted you the confirmation", ASKED),
    "a part of the day added": (
        "c inform-intent a taxi at [time eight] / a confirm [time in the morning] / c affirm / a notify-success",
        {"time": "08:00"},
    ),
    "a part of the day corrected": (
        "c inform-intent a taxi at [time eight] / a confirm [time in the morning] / c negate [time in the evening]"
        " / a notify-success",
        {"time": "20:00"},
    ),
    "a part of the day asked for": (
        "c inform-intent a taxi at [time eight] / a request am or pm / c inform in the evening / a notify-success",
        {"time": "20:00"},
    ),
    "see you at an hour that the tagger missed": (f"{OFFER} / c acknowledge / a goodbye see you at nine", OFFERED),
    "a change withdrawn": (f"{ASK} / a notify-success / c offer or [time eight] / c cancel never mind", ASKED),
    "an older booking cancelled": ("c cancel / a request / c inform [date friday] / a notify-success", {}),
    "the first one": (f"{CHOICE} / c select the first one", {"time": "15:00", "price": "9 USD"}),
    "the earlier one": (f"{CHOICE} / c select the earlier one", {"time": "13:00", "price": "20 USD"}),
    "the cheaper one": (f"{CHOICE} / c select the cheaper one", {"time": "15:00", "price": "9 USD"}),
    "no choice": (f"{CHOICE} / c select", {}),
    "the first of two units": (f"{OFFER} / a offer or [time 11 am] / c select the first one", OFFERED),
    "a second matter": (f"{FLIGHT} / {HOTEL}", {"destination": "oslo", "date": MONDAY}),
    "the second cancelled": (f"{FLIGHT} / {HOTEL} / c cancel:hotel", {"destination": "oslo", "date": FRIDAY}),
    "the first cancelled": (f"{FLIGHT} / {HOTEL} / c cancel:flight", {"date": MONDAY}),
    "the second failed": (f"{FLIGHT} / {HOTEL} / a notify-failure", {"destination": "oslo", "date": FRIDAY}),
    "something else cancelled": (f"{FLIGHT} / c cancel:car", {"destination": "oslo", "date": FRIDAY}),
}
MEETINGS = {
    "a repair across units": (
        "a suggestion [date friday] at [time ten] / a reject no wait / a suggestion [date the friday after that]",
        {"date": "2027-01-22", "time": "10:00"},
    ),
    "a repair in one unit": (
        "a suggestion [date friday] no wait [date the friday after that]",
        {"date": "2027-01-22"},
    ),
    "a repair that keeps the month": ("a suggestion [date march third] no [date the fourth]", {"date": "2027-03-04"}),
    "a refusal that offers": (
        "b suggestion [date thursday] / a reject not [date thursday] but [date friday]",
        {"date": FRIDAY},
    ),
    "a day ruled out first": ("a reject [date tuesday] is bad / a suggestion [date friday]", {"date": FRIDAY}),
    "an agreed time ruled out": (
        "b suggestion [date friday] at [time 3] / a accept / a reason the dentist at [time 3] / a suggestion [time 4]",
        {"date": FRIDAY, "time": "16:00"},
    ),
    "a bare correction": (
        "a suggestion [date friday] at [time ten] / a reject uh no [time eleven]",
        {"date": FRIDAY, "time": "11:00"},
    ),
    "a day on which one time is taken": (
        "a reason i have a meeting on [date friday] at [time ten] / a suggestion [time eleven]",
        {"date": FRIDAY, "time": "11:00"},
    ),
    "the first, tagged as a day": (
        "a suggestion [date friday] or [date monday] / b accept i'll take [date the first]",
        {"date": FRIDAY},
    ),
    "the second, as a day that was offered": (
        "a suggestion [date february 2nd] or [date february 9th] / b accept [date the second]",
        {"date": "2027-02-02"},
    ),
    "an article that the tagger left out": (
        "a suggestion [date Freitag] / a suggestion nee den [date Freitag drauf]",
        {"date": "2027-01-22"},
    ),
    "words that are no date": ("a suggestion [date friday] / a suggestion [date the week of 3 fairs]", {}),
}


@pytest.mark.parametrize("case", CALLS)
def test_agreed_holds_what_a_listener_would_write_down(travel, case):
    script, expected = CALLS[case]
    assert travel.agreed(script) == expected


@pytest.mark.parametrize("case", MEETINGS)
def test_a_yes_agrees_to_what_stands_after_repairs_and_refusals(scheduling, case):
    script, expected = MEETINGS[case]
    assert scheduling.agreed(f"{script} / b accept") == expected


def test_each_matter_keeps_its_own_values(travel):
    matters = travel.tracker.matters(travel.play(f"{FLIGHT} / {HOTEL}")[0])
    assert [(matter.topic, matter.booked, matter.agreed) for matter in matters] == [
        ("flight", True, {"destination": "oslo", "date": FRIDAY}),
        ("hotel", True, {"date": MONDAY}),
    ]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("c inform-intent two seats for the film / a offer [time 9:40]", "21:40"),
        ("c inform-intent i need a mechanic / a offer [time 8:30]", "08:30"),
        ("c inform-intent a taxi [date tonight] at [time 7]", "19:00"),
        ("c inform-intent a table [date tomorrow] morning / a request / c inform [time 8:30]", "08:30"),
        ("c inform [time 7 am] / c inform no [date tonight] at [time 7]", "19:00"),
        ("c inform after [time 6 pm] / a offer [time 10:15]", "22:15"),
        ("a greeting good morning / c inform-intent a train at [time 7]", None),
        ("c inform not in the morning / a offer [time 7]", None),
    ],
)
def test_the_half_of_the_day_comes_from_the_dialogue_or_stays_open(travel, script, expected):
    assert travel.play(script)[1][-1].arguments[-1].normal == expected


def is_valid(kind, value):
    if kind not in ("date", "time"):
        return re.fullmatch(r"P[\dYMDTHS]+|\d+(\.\d\d)?( [A-Z]{3})?", value)
    try:
        return [{"date": date, "time": time}[kind].fromisoformat(end) for end in value.split("/") if end != ".."]
    except ValueError:
        return False


@pytest.mark.parametrize("model", ["travel", "scheduling"])
def test_whatever_is_said_an_agreed_value_is_normal_or_read_by_the_grammar(request, model):
    player, rng = request.getfixturevalue(model), random.Random(0)
    kinds = {"date": "date", "time": "time", "duration": "duration"}
    kinds |= {"end_date": "date", "end_time": "time", "count": "count", "price": "price"} if model == "travel" else {}
    phrases = [phrase for code in ("en", "de") for phrase in language(code).phrases]
    common = "friday;the 3rd;may;next week;7;4:30;pm;from;to;after;not;no wait;the first one;$5;nights;0;99;,;-;x"
    seen = 0

    def word():
        return rng.choice(common.split(";") if rng.random() < 0.7 else phrases)

    def piece():
        said = " ".join(word() for _ in range(rng.randint(1, 3)))
        return f"[{rng.choice(list(kinds))} {said}]" if rng.random() < 0.6 else said

    for _ in range(200):
        heads = [f"{rng.choice('ac')} {rng.choice(player.acts)}:{rng.choice(['', 'hotel', 'car'])}" for _ in range(12)]
        script = " / ".join(" ".join([head, *(piece() for _ in range(rng.choice([0, 1, 2, 3])))]) for head in heads)
        memory, records = player.play(script)
        assert msgspec.msgpack.decode(msgspec.msgpack.encode(memory), type=Memory) == memory
        for name, value in player.tracker.agreed(memory).items():
            seen += 1
            assert is_valid(kinds[name], value) or read(kinds[name], value, player.today, Setting()), script
        values, _ = player.tracker.ledger(records, player.today)
        accepted = {value.name for value in values if value.status == "accepted"}
        assert accepted >= player.tracker.agreed(memory).keys(), script
    assert seen > 15
