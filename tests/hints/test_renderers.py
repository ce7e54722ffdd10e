import json

import msgpack

from dialog_module.hints import renderers
from dialog_module.hints.psi import PsiEncoder
from dialog_module.protocol.events import Next
from dialog_module.protocol.messages import Keyword

KEYWORDS = [Keyword("yes", 1), Keyword("March 3rd", 0.5), Keyword("Yes", 0.3), Keyword("Zwickau", 0.25), Keyword(" ")]
MANY = [Keyword(f"東京{number}") for number in range(500)]


def test_pocketsphinx_gets_only_phrases_that_it_can_say():
    assert renderers.pocketsphinx(KEYWORDS, {"yes", "march", "third"}) == "yes /1e-1/\nmarch third /1e-8/\n"


def test_vosk_can_still_hear_the_rest_of_the_domain():
    assert json.loads(renderers.vosk(KEYWORDS, ["no"])) == ["yes", "march third", "zwickau", "no", "[unk]"]


def test_sherpa_onnx_gets_a_phrase_and_its_boost_on_each_line():
    assert renderers.sherpa_onnx(KEYWORDS) == "YES :2.00\nMARCH THIRD :1.50\nZWICKAU :1.25\n"


def test_numbers_are_spelled_in_the_language_given_or_stay_digits():
    rooms = [Keyword("3 Zimmer")]
    assert renderers.sherpa_onnx(rooms, language="de") == "drei zimmer :2.00\n"
    assert renderers.sherpa_onnx(rooms, language=None) == "3 zimmer :2.00\n"
    assert renderers.sherpa_onnx(rooms, english=False) == "3 zimmer :2.00\n"


def test_whisper_gets_the_best_keywords_that_fit_as_they_were_written():
    assert renderers.faster_whisper(KEYWORDS) == "yes, March 3rd, Zwickau."
    assert renderers.faster_whisper(KEYWORDS, tokens=16) == "yes, March 3rd."
    assert renderers.faster_whisper([]) == ""
    assert 200 < len(f" {renderers.faster_whisper(MANY, tokens=1000)}".encode()) <= 223


def test_deepgram_stays_under_both_of_its_limits():
    message = json.loads(renderers.deepgram(KEYWORDS))
    assert message == {"type": "Configure", "keyterms": ["yes", "March 3rd", "Zwickau"]}
    assert 480 < len(", ".join(json.loads(renderers.deepgram(MANY))["keyterms"]).encode()) <= 500
    assert len(json.loads(renderers.deepgram([Keyword(str(number)) for number in range(500)]))["keyterms"]) == 100


def test_a_keyword_cannot_add_a_line_a_weight_or_a_control_token():
    sly = [Keyword("a\nb :x /y/ <|endoftext|>")]
    assert renderers.sherpa_onnx(sly) == "A B X Y ENDOFTEXT :2.00\n"
    assert renderers.faster_whisper(sly) == "a b :x /y/ endoftext."


def test_psi_times_are_dotnet_ticks_and_always_rise():
    encoder = PsiEncoder()
    bodies = [msgpack.unpackb(encoder.encode(Next("s", 0, []), now)) for now in (946_684_800, 946_684_800, 5)]
    new_year_2000 = 730_119 * 86_400 * 10**7  # days since the year 1
    assert [body["originatingTime"] - new_year_2000 for body in bodies] == [0, 1, 2]
    assert bodies[0]["message"] == {"type": "next", "session": "s", "unit": 0, "acts": []}
