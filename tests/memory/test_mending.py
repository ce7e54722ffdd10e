"""What becomes of a tagger's spans on their way to the memory. `-` marks a negated value."""

from itertools import pairwise
from random import Random

import pytest

from dialog_module.arguments.screening import Screen

MENDED = {
    # whole expressions
    "a week from [date monday] please": "date=a week from monday",
    "[duration a week] from [date monday]": "date=a week from monday",
    "the last [date thursday] in [date march]": "date=the last thursday in march",
    "it leaves at [time 4:30 p].m. for [price $32]": "time=4:30 p.m.; price=$32",
    "let's try [time 8:45 p.m].": "time=8:45 p.m.",
    "open until [time 7 pm]": "time=until 7 pm",
    "[time 6:20 am] that day": "time=6:20 am; date=that day",
    "arriving no [end_time later than 21:00]": "end_time=no later than 21:00",
    "at [time 4].30 p.m.": "time=4.30 p.m.",
    "at [count 430] P.M.": "time=430 P.M.",
    "at four [time thirty] p m": "time=four thirty p m",
    "any time after [time four pm]": "time=after four pm",
    "between [time two] and [end_time four]": "time=between two and four",
    "from [time 5 pm] to 7 pm": "time=5 pm; end_time=7 pm",
    "from [date the 3rd] to [end_date the 5th of may]": "date=the 3rd; end_date=the 5th of may",
    "[date march] uh [date third]": "date=march uh third",
    "[date monday or tuesday]": "date=monday; date=tuesday",
    "on the twenty [date first]": "date=the twenty first",
    "[date tomorrow] week": "date=tomorrow week",
    "from [time 6 pm] on": "time=from 6 pm on",
    "any time past [time 6 pm]": "time=past 6 pm",
    "[duration a fortnight] [date tomorrow]": "date=a fortnight tomorrow",
    "for me and [count three] friends": "count=me and three friends",
    # what stays apart, or as it is
    "[duration two nights] from [date monday]": "duration=two nights; date=monday",
    "for [count 4] [time 11 am]": "count=4; time=11 am",
    "[date monday] 15 people": "date=monday; count=15",
    "from [time 6 pm] on [date monday]": "time=6 pm; date=monday",
    "a table for [time seven]": "time=seven",
    "at [name TGI Friday's]": "name=TGI Friday's",
    "[count three adults and a dog]": "count=three adults and a dog",
    # what cannot be of its kind
    "i have [date the dentist]": "",
    "at [time like]": "",
    "i recommend [name the] [name Ashley Hotel]": "name=Ashley Hotel",
    "[time uh ten sorry]": "time=ten",
    "i'll take [date the first] one": "",
    "from [origin uh] [origin denver]": "origin=denver",
    # what the tagger missed
    "on monday at 7pm for three of us": "date=monday; time=7pm; count=three",
    "i'll be there at eight": "time=eight",
    "could you move it to eight": "time=eight",
    "it's at eight main street": "",
    "we may need it, i sat there for a second": "",
    "i'm so tired today": "",
    "that's [price $90] a night": "price=$90",
    # repairs
    "to [destination leeds] no wait [city york]": "destination=york",
    "to [destination leeds no wait york]": "destination=york",
    "in [city leeds] no sorry not [city leeds] [city york]": "-city=leeds; city=york",
    "[date monday] at [time two] or no make it three": "date=monday; time=three",
    "[date monday] at [time two] sorry i mean [date tuesday]": "time=two; date=tuesday",
    "[count four] well [count five]": "count=five",
    "move it from [date monday] to [date tuesday]": "date=tuesday",
    "[date monday] oh and [date tuesday]": "date=monday; date=tuesday",
    "[date monday] i mean it's the only day i have": "date=monday",
    "for [count two] people no sorry three": "count=three",
    "to [destination leeds] no wait york": "",
    "to [destination leeds] wait no not [city leeds york]": "-destination=leeds; destination=york",
    "[date march fifth] sorry sixth": "date=sixth",
    "[date the tenth of may] no sorry [end_date the twelfth]": "date=the twelfth",
    "[count four] of us oh wait no we're five": "count=five",
    "at [time seven] sorry for [count five]": "time=seven; count=five",
    "[count two] sorry one moment": "count=two",
    "[count four] on [date friday] sorry [time five]": "date=friday; count=five",
    "change it from [date the 3rd] to [end_date the 5th]": "date=the 5th",
    "change it to [date the 3rd] to [end_date the 5th]": "date=the 3rd; end_date=the 5th",
    "[city chicago oops denver]": "city=denver",
    # negation
    "[date monday] and i don't want a window": "date=monday",
    "i forgot about the wedding on [date monday]": "-date=monday",
    "to [destination york] not [destination leeds]": "destination=york; -destination=leeds",
    "but not on monday or tuesday": "-date=monday; -date=tuesday",
    "not [date monday], [date tuesday]": "-date=monday; date=tuesday",
    "i can't do [date monday] but [date tuesday] at [time six] works": "-date=monday; date=tuesday; time=six",
    "[date monday] is no good is [date tuesday] free": "-date=monday; date=tuesday",
    "i've got a meeting at [time three]": "-time=three",
    "i've got one at [time three]": "time=three",
    "no [date monday]": "date=monday",
    "a full service on [date monday]": "date=monday",
    "we're full on [date monday]": "-date=monday",
    "to [destination york not leeds]": "destination=york; -destination=leeds",
    "at [name believe it or not]": "name=believe it or not",
    "[date monday] but actually [date tuesday]": "date=tuesday",
    "why not [date monday]": "date=monday",
    "[date monday] is not bad": "date=monday",
    "not before [time four pm]": "time=not before four pm",
}
MENDED_GERMAN = {
    "um [time zehn], äh, ich meine [time elf]": "time=elf",
    "nicht [date Dienstag], sondern [date Montag]": "-date=Dienstag; date=Montag",
    "ginge nicht auch [time acht Uhr]": "time=acht Uhr",
    "übernächsten [date Mittwoch]": "date=übernächsten Mittwoch",
    "[date morgen] in zwei Wochen": "date=morgen in zwei Wochen",
    "[date Dienstag] morgen": "date=Dienstag",
}


def shown(arguments):
    return "; ".join(f"{'-' * argument.negated}{argument.name}={argument.value}" for argument in arguments)


@pytest.mark.parametrize("marked", MENDED)
def test_spans_are_mended(travel, marked):
    assert shown(travel.mend("inform", marked)[0]) == MENDED[marked]


@pytest.mark.parametrize("marked", MENDED_GERMAN)
def test_german_spans_are_mended(scheduling, marked):
    assert shown(scheduling.mend("suggestion", marked)[0]) == MENDED_GERMAN[marked]


def test_a_number_that_is_tagged_without_its_unit_gets_the_whole_normal_value(travel):
    [nights], _ = travel.mend("inform", "for [duration three] nights")
    assert (nights.value, nights.normal) == ("three", "P3D")


def test_the_act_decides_what_a_day_is_there_for(travel):
    found = [shown(travel.mend(act, "on monday")[0]) for act in ("offer", "thank-you")]
    assert found == ["date=monday", ""]
    assert shown(travel.mend("notify-failure", "they shut on [date monday]")[0]) == "-date=monday"


def test_a_repair_in_the_next_unit_takes_back_the_last_value(travel):
    found = [shown(travel.mend("inform", "to [city york]", rest)[0]) for rest in (" no wait leeds", " no rush")]
    assert found == ["", "city=york"]


def test_a_no_and_a_value_in_the_next_unit_replace_the_last_one_of_that_kind(travel):
    rests = (" no tuesday", " no stops", " no tuesday is no good")
    found = [shown(travel.mend("inform", "[city york] on [date monday]", rest)[0]) for rest in rests]
    assert found == ["city=york", "city=york; date=monday", "city=york; date=monday"]


@pytest.mark.parametrize("marked", MENDED)
def test_the_quick_screen_passes_only_what_the_grammar_would_leave_alone(travel, marked, monkeypatch):
    screened = travel.mend("inform", marked)
    monkeypatch.setattr(Screen, "passes", lambda *_: False)
    assert travel.mend("inform", marked) == screened


def test_a_repair_is_found_after_fillers(travel):
    assert travel.mend("inform", "on [date monday]", ", uh um let's say tuesday")[0] == ()


def test_any_spans_that_a_grammar_sends_are_mended_within_their_text(travel):
    random = Random(0)
    pieces = ["$", "people", "the", "4", "4th", "p.m.", "not", "uh", "until", "friday", ",", "-", "two", "days", "東京"]
    for _ in range(1500):
        text = " ".join(random.choices(pieces, k=random.randint(1, 6)))
        cuts = [0, *sorted(random.choices(range(len(text) + 1), k=4)), len(text)]
        parts = [text[start:end] for start, end in pairwise(cuts)]
        first, second = random.choices(["date", "time", "count", "price", "duration", "end_date", "name"], k=2)
        marked = "{}[{} {}]{}[{} {}]{}".format(parts[0], first, parts[1], parts[2], second, *parts[3:])
        for argument in travel.mend(random.choice(["inform", "offer", "request", "negate"]), marked)[0]:
            assert text[slice(*argument.span)] == argument.value, marked
