"""Spanish is one file and these tests. Today is Wednesday, 13 January 2027."""

from datetime import date

import pytest

from dialog_module.arguments.mending import Mender
from dialog_module.arguments.normal.values import Setting, parse
from dialog_module.languages import detect, language
from dialog_module.units.unit import Observation
from dialog_module.units.words import words

VALUES = [
    ("date", "pasado mañana", "2027-01-15"),
    ("date", "el martes que viene", "2027-01-19"),
    ("date", "el miercoles de la semana que viene", "2027-01-20"),
    ("date", "el veintitrés de marzo de dos mil veintiocho", "2028-03-23"),
    ("date", "el treinta y uno de enero", "2027-01-31"),
    ("date", "3/4", "2027-04-03"),
    ("date", "dentro de dos semanas", "2027-01-27"),
    ("date", "hace tres días", "2027-01-10"),
    ("date", "el último jueves de enero", "2027-01-28"),
    ("date", "la próxima semana", "2027-01-18/2027-01-24"),
    ("date", "del 3 al 5 de mayo", "2027-05-03/2027-05-05"),
    ("time", "a las cuatro y media de la tarde", "16:30"),
    ("time", "las nueve menos cuarto de la mañana", "08:45"),
    ("time", "la una y diez de la tarde", "13:10"),
    ("time", "entre las dos y las cuatro de la tarde", "14:00/16:00"),
    ("time", "después de las 16:00", "16:00/.."),
    ("time", "las siete", None),
    ("duration", "una hora y media", "PT1H30M"),
    ("duration", "media hora", "PT30M"),
    ("count", "dos adultos y un niño", "3"),
    ("price", "ciento veinticinco euros", "125 EUR"),
    ("price", "mil trescientos cuarenta y cuatro dólares", "1344 USD"),
]


@pytest.mark.parametrize(("kind", "value", "expected"), VALUES)
def test_values_get_their_normal_form(kind, value, expected):
    assert parse(kind, value, date(2027, 1, 13), Setting(("es",))).normal == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("el lunes no espera el martes", [("el martes", False)]),
        ("el lunes no puedo pero el martes sí", [("el lunes", True), ("el martes", False)]),
        ("cualquier día excepto el viernes", [("el viernes", True)]),
        ("mañana a las ocho de la mañana", [("mañana", False), ("ocho de la mañana", False)]),
    ],
)
def test_values_are_found_repaired_and_negated(text, expected):
    mender = Mender({"date": "date", "time": "time"}, {}, ("es",), lambda act: "states")
    found, _ = mender.mend(Observation(text, words(text)), "inform", ())
    assert [(argument.value, argument.negated) for argument in found] == expected


def test_a_corpus_is_detected_and_its_numbers_are_spelled():
    assert detect(["Hola, quiero una mesa para el viernes."]) == ("es",)
    assert language("es").spell_numbers("a la 1:30, 21 €") == "a la una y treinta, veintiuno euros"
