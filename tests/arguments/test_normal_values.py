import calendar
import random
import re
from datetime import date, timedelta

import pytest

from dialog_module.arguments.normal.values import Setting, given, parse, read
from dialog_module.languages import language
from dialog_module.units.words import unpunctuated

FRIDAY = date(2019, 3, 1)
spell_numbers = language("en").spell_numbers


def normal(kind, value, today=FRIDAY, hours=None, **context):
    meaning = parse(kind, value, today, Setting(("en", "de"), hours), **context)
    return meaning and meaning.normal


def cases(table):
    return [(value.strip(), expected) for expected, values in table.items() for value in values.split("|")]


DATES = {
    "2019-03-01": "today | later today | heute | heute morgen | tonight | the 1st",
    "2019-03-02": "tomorrow | morgen | morgen früh | this Saturday | Saturday this week | Sonnabend",
    "2019-03-03": "the day after tomorrow | übermorgen | in two days | in zwei Tagen | 3/3",
    "2019-03-05": "Tuesday | next Tuesday | Tuesday, next week | nächsten Dienstag | am Dienstag nächster Woche"
    "| kommenden Dienstag | Dienstagvormittag | Dienstag morgen | Tuesday afternoon"
    "| Tuesday the 5th | nächste Woche Dienstag",
    "2019-03-08": "next Friday | in a week | a week from today | heute in einer Woche | am achten | the eighth",
    "2019-03-12": "übernächsten Dienstag | the Tuesday after next | Dienstag, den 12. März | zwölfter dritter"
    "| am 12. 3.",
    "2019-03-23": "the twenty third | the twenty-third | twentythird | March 23rd | 23rd of this month | MARCH 23"
    "| am dreiundzwanzigsten März | drei und zwanzigster Maerz | 23. März 2019 | 2019-03-23 | 23/3/2019 | 3/23"
    "| march twenty third twenty nineteen | March 23, two thousand and nineteen | 23. 3. | am 23ten",
    "2019-04-02": "the 2nd of next month | April second | zweiter April",
    "2020-01-07": "January 7th | siebter Januar | 7 Jan next year | siebten Januar zweitausendzwanzig",
    "2020-02-29": "February 29th",
}
WEDNESDAYS = {  # said on Wednesday, 13 January 2027
    "2027-01-10": "three days ago | vor drei Tagen | last Sunday | two days before yesterday",
    "2027-01-22": "a week from Friday | a week on Friday | Freitag in einer Woche | the Friday after next",
    "2027-01-13": "today Wednesday",
    "2027-01-20": "in a week's time | in 7 days time | 20. Jan. 27 | 20270120 | the 20th of the month",
    "2027-01-24": "two Sundays from now",
    "2027-02-20": "next month on the 20th | next month, the 20th",
    "2027-01-25": "Montag in einer Woche | Montag in acht Tagen",
    "2027-01-26": "übernächsten Dienstag | Dienstag übernächste Woche | the Tuesday after the 21st",
    "2027-01-28": "two weeks from tomorrow | morgen in zwei Wochen | a fortnight from tomorrow | two weeks tomorrow"
    "| the last Thursday in January | the last Thursday of the month | am letzten Donnerstag im Januar",
    "2027-02-05": "the first Friday of next month | der erste Freitag im Februar",
    "2027-02-28": "the last day of February",
    "2027-03-13": "in two months",
    "2027-01-07": "Thursday the 7th",
    "2027-12-24": "Christmas Eve | Heiligabend",
    "2027-01-25/2027-01-31": "the week after next | übernächste Woche | the week of the 27th",
    "2027-01-16/2027-01-17": "this weekend | am Wochenende | Saturday and Sunday",
    "2027-02-01/2027-02-28": "in February | nächsten Monat",
    "2027-04-28/2027-05-02": "from the 28th to the 2nd of May | vom 28. bis zum 2. Mai | between April 28 and May 2",
    "2027-01-18/2027-01-20": "Monday to Wednesday next week",
    "2027-01-16/..": "after Friday | ab Samstag | from Saturday onwards | from Saturday on | von Samstag an",
    "../2027-01-31": "before February | no later than the 31st",
}
TIMES = {
    "16:30": "4:30 pm | 4:30 P.M. | 4:30pm | four thirty p m | half past four in the afternoon | evening 4:30 | 16:30"
    "| 16.30 Uhr | sechzehn Uhr dreißig | halb fünf nachmittags | am Nachmittag um halb 5 | sixteen thirty",
    "15:45": "quarter to 4 in the afternoon | a quarter to four pm | dreiviertel vier nachmittags"
    "| Viertel vor vier am Nachmittag",
    "15:25": "fünf vor halb vier nachmittags | twenty-five past three pm | three twenty five pm",
    "08:15": "Viertel nach acht morgens | viertel neun früh | 08:15 | oh eight fifteen | 8:15 a.m.",
    "09:05": "nine oh five am | 9 Uhr 5 | five past nine in the morning",
    "10:00": "zehn Uhr | um 10 Uhr | 10 o'clock in the morning | ten am | 10 am Vormittag",
    "11:45": "quarter to 12 pm | quarter to twelve in the morning | quarter to noon",
    "12:00": "noon | 12 pm | twelve noon | zwölf Uhr mittags | afternoon 12",
    "12:30": "halb eins mittags | half past 12 in the afternoon",
    "13:00": "ein Uhr mittags | one pm | thirteen hundred hours",
    "20:00": "8 in the night | tonight at 8 | 8ish pm | acht Uhr abends | zwanzig Uhr",
    "00:00": "midnight | 12 am | Mitternacht | 24 Uhr",
    "02:00": "zwei Uhr nachts | 2 at night",
    "14:00/16:00": "between two and four pm | from 2 pm to 4 | von 14 bis 16 Uhr | zwischen zwei und vier nachmittags",
    "11:00/13:00": "from eleven to one pm | between 11 am and 1",
    "17:00/19:00": "5 to 7 pm",
    "16:00/..": "after four pm | 4 pm or later | no earlier than 4 pm | ab 16 Uhr",
    "../09:00": "before nine in the morning | 9 am at the latest | spätestens 9 Uhr",
}
AMOUNTS = {
    "duration": {
        "PT1H30M": "an hour and a half | one and a half hours | 90 minutes | anderthalb Stunden | eineinhalb Stunden"
        "| 1,5 Stunden | 1 hour 30",
        "PT30M": "half an hour | a half hour | eine halbe Stunde | dreißig Minuten",
        "PT45M": "three quarters of an hour | eine Dreiviertelstunde",
        "PT15M": "a quarter of an hour | eine Viertelstunde",
        "PT2H30M": "zweieinhalb Stunden | two hours and thirty minutes",
        "P1D": "a day | einen ganzen Tag | one night",
        "P14D": "two weeks | a fortnight | vierzehn Tage",
        "P1Y6M": "eighteen months",
        "3": "three | 3",
    },
    "count": {
        "1": "one | a single room | eine Person | just one",
        "3": "two adults and a child | zu dritt | me and two friends | ich und zwei Kollegen",
        "2": "two people | zu zweit | zwo | party of 2",
        "121": "a hundred and twenty-one | hunderteinundzwanzig",
        "1200": "1,200 | 1.200 | twelve hundred | eintausendzweihundert",
    },
    "price": {
        "192 USD": "$192 | $192.00 | one hundred and ninety two dollars | 192 bucks per night",
        "1344 USD": "$1,344 | one thousand three hundred forty four dollars",
        "12.50 EUR": "12,50 € | zwölf Euro fünfzig | €12.5 | twelve euros and fifty cents",
        "12.05 GBP": "£12.05 | twelve pounds five",
        "1344": "1 344",
        "32": "32 00",
    },
}


@pytest.mark.parametrize(("value", "expected"), cases(DATES))
def test_dates_resolve_against_today(value, expected):
    assert normal("date", value) == expected


@pytest.mark.parametrize(("value", "expected"), cases(WEDNESDAYS))
def test_offsets_weeks_and_ranges_resolve_whole(value, expected):
    assert normal("date", value, date(2027, 1, 13)) == expected


@pytest.mark.parametrize(("value", "expected"), cases(TIMES))
def test_times_are_read_however_punctuation_is_treated(value, expected):
    writings = [value, value.upper(), re.sub(r"[^\w ]", " ", value), unpunctuated(value)]
    assert [normal("time", writing) for writing in writings] == [expected] * 4


@pytest.mark.parametrize(("kind", "value", "expected"), [(k, *case) for k in AMOUNTS for case in cases(AMOUNTS[k])])
def test_amounts_get_one_form(kind, value, expected):
    assert normal(kind, value) == expected


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ("3/4 | 3 4 2019 | Friday | Monday or Tuesday | Monday and Thursday | not Monday | soon |", "date"),
        ("Tuesday at 3 | 5th 6th 7th | Easter | the Friday after the fair | early next week | Mondays", "date"),
        (
            "half past four | halb vier | vier Uhr | the afternoon | 3 or 4 pm | after four | 3 pm EST | 45 |",
            "time",
        ),
        ("two or three | a few | more than 4 | 2.5 | two and a half", "count"),
        ("two fifty | cheap | under 100 dollars | $5 or €5", "price"),
        ("a while | two to three hours | 3 miles", "duration"),
    ],
)
def test_what_is_vague_or_ambiguous_has_no_normal_value(values, kind):
    assert {value: found for value in values.split("|") if (found := normal(kind, value))} == {}


def test_next_thursday_is_ambiguous_on_a_monday():
    monday = date(2019, 3, 4)
    assert normal("date", "next Thursday", monday) is None
    assert normal("date", "this Thursday", monday) == "2019-03-07"
    assert normal("date", "Thursday next week", monday) == "2019-03-14"


def test_with_no_today_only_whole_dates_resolve():
    assert [normal("date", v, None) for v in ("tomorrow", "Tuesday", "the 12th", "March 12th")] == [None] * 4
    assert normal("date", "12. März 2021", None) == "2021-03-12"
    assert normal("date", "the 14th", None, said=("2021-03-12",)) == "2021-03-14"


@pytest.mark.parametrize(
    ("value", "said", "expected"),
    [
        ("the 12th", ("2019-06",), "2019-06-12"),
        ("am zwölften", ("2019-06-20",), "2019-06-12"),
        ("the 12th", ("2019-04-03", "2019-03-12"), "2019-03-12"),
        ("the 12th", ("2019-04", "2019-03-12"), "2019-04-12"),
        ("Thursday", ("2019-03-19",), "2019-03-21"),
        ("Donnerstag", ("2019-W12",), "2019-03-21"),
        ("the 2nd", ("2019-W18",), "2019-05-02"),
        ("Monday", ("2019-03-22",), None),
        ("Monday", ("2019-06",), None),
        ("the following day", ("2019-03-31",), "2019-04-01"),
        ("am Tag davor", ("2019-03-31",), "2019-03-30"),
        ("the next day", (), None),
        ("March 5th", ("2021-03-03",), "2021-03-05"),
    ],
)
def test_dates_lean_on_those_said_before(value, said, expected):
    assert normal("date", value, said=said) == expected


def test_the_end_of_a_range_comes_after_its_start():
    assert normal("date", "the 2nd", start="2019-03-30") == "2019-04-02"
    assert normal("date", "Monday", start="2019-03-22") == "2019-03-25"


def test_a_bare_hour_needs_an_earlier_time_or_the_hours_of_the_domain():
    assert normal("time", "halb vier", said=("14:00",)) == "15:30"
    assert normal("time", "halb vier", said=("09:00",)) is None
    assert normal("time", "half past four", hours=("08:00", "19:00")) == "16:30"
    assert normal("time", "nine", hours=("08:00", "22:00")) is None
    assert normal("time", "two", hours=("20:00", "04:00")) == "02:00"
    assert normal("time", "halb zwölf", said=("22:00",)) == "23:30"
    assert normal("time", "neun Uhr", said=("20:00",)) == "21:00"


@pytest.mark.parametrize(
    ("kind", "value", "today", "instead"),
    [
        ("date", "February 30th", date(2019, 1, 5), ("2019-02-28", "2019-03-01")),
        ("date", "dreißigster Februar", None, ("--02-29", "--03-01")),
        ("date", "31. April", FRIDAY, ("2019-04-30", "2019-05-01")),
        ("date", "Tuesday, March 6th", FRIDAY, ("2019-03-06", "2019-03-05")),
        ("date", "the 32nd", FRIDAY, ()),
        ("date", "13.13.2019", FRIDAY, ()),
        ("time", "25 Uhr", FRIDAY, ()),
        ("time", "4:75 pm", FRIDAY, ()),
        ("time", "14 am", FRIDAY, ("02:00", "14:00")),
    ],
)
def test_an_impossible_value_offers_what_may_have_been_meant(kind, value, today, instead):
    meaning = parse(kind, value, today)
    assert (meaning.normal, meaning.instead) == (None, instead)


def test_a_day_of_this_month_that_has_passed_may_be_in_either_year():
    assert normal("date", "March 11th", date(2019, 3, 15)) is None
    assert normal("date", "February 11th", date(2019, 3, 15)) == "2020-02-11"


def test_an_argument_for_days_and_times_alike_reads_both():
    found = [read("time", value, FRIDAY, Setting(mixed=True)).normal for value in ("next Tuesday", "4 pm", "seven")]
    assert found == ["2019-03-05", "16:00", None]


def test_later_values_lean_only_on_a_given_normal_value_in_our_form():
    assert given("date", "2019-03-12").anchor == "2019-03-12"
    assert given("time", "10:30").anchor == "10:30"
    assert given("date", "week 12").anchor is None


def test_every_spelled_number_reads_back():
    rng = random.Random(0)
    for number in [*range(130), *(rng.randrange(2100, 999_999) for _ in range(300))]:
        assert normal("count", spell_numbers(f"{number:,}")) == str(number)


def test_every_day_of_the_coming_year_and_time_of_day_reads_back():
    for offset in range(365):
        day = FRIDAY + timedelta(offset)
        written = f"{calendar.day_name[day.weekday()]}, {calendar.month_name[day.month]} {day.day}th"
        assert {normal("date", v) for v in (written, spell_numbers(written), f"{day:%d.%m.%Y}")} == {day.isoformat()}
    for hour in range(24):
        for minute in range(0, 60, 7):
            written = f"{hour % 12 or 12}:{minute:02} {'am' if hour < 12 else 'pm'}"
            found = {normal("time", v) for v in (written, spell_numbers(written), unpunctuated(written))}
            assert found == {f"{hour:02}:{minute:02}"}


def test_any_jumble_of_words_gives_a_well_formed_value_or_none():
    rng = random.Random(1)
    values = [value for table in (DATES, WEDNESDAYS, TIMES, *AMOUNTS.values()) for value, _ in cases(table)]
    vocabulary = [*" ".join(values).split(), "0", "00", "99", "9" * 40, "٣", "²", "\0", "-", "last", "month"]
    forms = {"date": r"(\d{4}-\d\d-\d\d|/|\.\.)+", "time": r"(([01]\d|2[0-3]):[0-5]\d|/|\.\.)+"}
    forms |= {"duration": r"P\w+|\d+", "count": r"\d+"}
    forms["price"] = r"\d+(\.\d\d)?( [A-Z]{3})?"
    for _ in range(3000):
        value = rng.choice(" -:").join(rng.choices(vocabulary, k=rng.randint(1, 4)))
        today = rng.choice([FRIDAY, None, date.min, date.max])
        for kind, form in forms.items():
            found = normal(kind, value, today)
            assert found is None or re.fullmatch(form, found), value
