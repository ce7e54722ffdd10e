import random

import pytest

from dialog_module.languages import CODES, detect, language
from dialog_module.units.words import words


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("0, 13, 40 or 1,000,021", "zero, thirteen, forty or one million twenty one"),
        ("2nd 12th 20th 31ST", "second twelfth twentieth thirty first"),
        ("9:00 am, 10:07, 6:45pm", "nine am, ten oh seven, six forty five pm"),
        ("$1, £2.50, €12000", "one dollar, two pounds fifty, twelve thousand euros"),
        ("4.35 stars, 20%", "four point three five stars, twenty percent"),
        ("+1 555-0100", "plus one five five five zero one zero zero"),
        ("2019, 1900, 2005", "twenty nineteen, nineteen hundred, two thousand five"),
        ("gate A7", "gate A seven"),
    ],
)
def test_numbers_are_spelled_as_people_say_them(written, spoken):
    assert language("en").spell_numbers(written) == spoken


@pytest.mark.parametrize("code", CODES)
def test_no_digit_is_ever_left(code):
    chance = random.Random(0)
    for _ in range(2000):
        text = "".join(chance.choices("0123456789٣:,.-+$%th ", k=chance.randrange(30)))
        assert not any(sign.isdigit() for sign in language(code).spell_numbers(text)), text


def test_german_has_its_own_spoken_forms():
    spoken = language("de").spell_numbers("am 23. März um 1:05 Uhr, 1.200 Gäste, 12,50 €")
    assert spoken == "am dreiundzwanzigsten März um ein uhr fünf, eintausendzweihundert Gäste, zwölf euro fünfzig"


@pytest.mark.parametrize("code", CODES)
def test_word_lists_hold_single_words_as_the_models_see_them(code):
    spoken = language(code)
    listed = [*spoken.common, *spoken.negators, *spoken.fillers, *spoken.wishes, *spoken.months, *spoken.days]
    assert [word for word in listed if words(word) != [word]] == []
    assert len(spoken.months) >= 11


@pytest.mark.parametrize(
    ("texts", "codes"),
    [
        (["I need a room for the night", "Sure."], ("en",)),
        (["Ich brauche ein Zimmer", "Was kostet das?"], ("de",)),
        (["Je voudrais une chambre", "東京へ"], ()),
        ([], ()),
    ],
)
def test_a_corpus_is_known_by_its_common_words(texts, codes):
    assert detect(texts) == codes
