"""The files of services, annotation tools and published corpora."""

import datetime
import io
import json
import shutil
from pathlib import Path

import pytest
from openpyxl import Workbook

from dialog_module.corpus import reading
from dialog_module.corpus.dialogue import Unit
from dialog_module.corpus.formats import FORMATS
from dialog_module.corpus.options import ReadOptions
from dialog_module.corpus.reading import Found, read_corpus
from dialog_module.errors import InputError
from dialog_module.protocol.messages import Argument

SAMPLES = Path(__file__).parent / "samples"


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("amazon.json", "spk_0", "spk_1"),
        ("contact-lens.json", "AGENT", "CUSTOMER"),
        ("assemblyai.json", "A", "B"),
        ("azure.json", "ch_0", "ch_1"),
        ("azure-fast.json", "1", "2"),
        ("deepgram.json", "ch_0", "ch_1"),
        ("google.json", "1", "2"),
        ("google-v2.json", "1", "2"),
        ("youtube.json", "", ""),
        ("words.json", "A", "B"),
        ("whisperx.json", "SPEAKER_00", "SPEAKER_01"),
        ("call.eaf", "A", "B"),
        ("call.TextGrid", "A", "B"),
        ("call.cha", "A", "B"),
    ],
)
def test_each_format_gives_the_same_call_under_any_file_name(read, name, first, second):
    text = (SAMPLES / name).read_text("utf-8")
    for [dialogue] in (read(name, text), read("saved.txt", "\ufeff\r\n" + text.replace("\n", "\r\n"))):
        found = [(unit.speaker, unit.text, unit.start, unit.end) for unit in dialogue.units]
        assert (found, dialogue.segmented) == ([(first, "Good day.", 0, 1), (second, "Bye.", 2, 3)], False)


def test_tiers_that_are_left_out_are_named_and_can_be_chosen(read):
    found = Found()
    list(read_corpus(SAMPLES / "call.eaf", found=found))
    assert str(found) == "ELAN, 2 speakers, 2 utterances; left out: the tier 'German', the tier 'ref@A'"
    [dialogue] = read_corpus(SAMPLES / "call.eaf", ReadOptions(tiers=("German",)))
    assert dialogue.units == [Unit("B", "Tschüss.", start=2, end=3)]
    rivals = (
        (SAMPLES / "call.eaf").read_text("utf-8").replace('"ref@A"', '"one"').replace('"B">', '"B" PARTICIPANT="A">', 1)
    )
    with pytest.raises(InputError, match="name each with --tier"):
        read("a.eaf", rivals)


def test_a_textgrid_is_read_in_praats_utf_16_and_refused_if_it_is_cut_off(read):
    text = (SAMPLES / "call.TextGrid").read_text().replace('"Bye."', '"Tschüss, ""B""."')
    assert read("a.TextGrid", text.encode("utf-16"))[0].units[1].text == 'Tschüss, "B".'
    with pytest.raises(InputError, match="damaged TextGrid: it ends too early"):
        read("a.TextGrid", text[:150])


def test_swda_has_no_markup_and_a_continuation_joins_its_unit(read):
    expected = [Unit("A", "Well, I, I think so.", "sd"), Unit("B", "Uh-huh.", "b")]
    assert next(read_corpus(SAMPLES / "swda.utt.csv")).units == expected
    original = (
        "FILENAME: 7\n=====\n\nsd   A.1 utt1: Well, I, I think --\n\nb   B.2 utt1: Uh-huh. /\n+   A.3 utt1: so. /\n"
    )
    assert read("sw_7.utt", original)[0].units == expected
    assert read("sw_7.utt", "sd   A.1 utt1: {D\xa0Well, } no. /\n")[0].units == [Unit("A", "Well, no.", "sd")]


def test_a_list_of_words_may_begin_with_one_that_has_no_time(read):
    [dialogue] = read("a.json", '[{"word": "2"}, {"word": "rooms.", "start": 1, "end": 1.5}]')
    assert [unit.text for unit in dialogue.units] == ["2 rooms."]


def test_multiwoz_takes_its_acts_from_the_file_beside_its_splits(tmp_path, read):
    arguments = (Argument("destination", "Ely", (9, 12)),)
    assert next(read_corpus(SAMPLES / "multiwoz.json")).units == [
        Unit("customer", "A cab to Ely.", None, "", arguments)
    ]
    (tmp_path / "dev").mkdir()
    shutil.copy(SAMPLES / "multiwoz.json", tmp_path / "dev")
    acts = {"dialog_act": {"Taxi-Inform": [["destination", "ely"]], "general-thank": [["none", "none"]]}}
    (tmp_path / "dialog_acts.json").write_text(json.dumps({"X.json": {"0": acts}}))
    expected = [Unit("customer", "A cab to Ely.", "inform+thank", "taxi", arguments)]
    assert [dialogue.units for dialogue in read_corpus(tmp_path)] == [expected]
    assert read("data.json", json.dumps({"X": {"log": [acts | {"text": "A cab to Ely."}]}}))[0].units == expected


def test_a_rasa_project_gives_its_examples_with_entities_roles_and_synonyms(tmp_path):
    shutil.copy(SAMPLES / "nlu.yml", tmp_path)
    (tmp_path / "stories.yml").write_text("stories:\n- story: one\n")
    arguments = (Argument("city", "NYC", (3, 6), "New York"), Argument("date", "Monday", (10, 16), "2027-01-04"))
    assert [dialogue.units for dialogue in read_corpus(tmp_path)] == [
        [Unit("", "to NYC on Monday", "yes", "", arguments)],
        [Unit("", "from Ely", "go", "", (Argument("city.from", "Ely", (5, 8), "ely"),))],
    ]


def test_a_workbook_is_read_as_people_fill_it_in(read):
    book, data = Workbook(), io.BytesIO()
    book.active.append(["How to label"])
    sheet = book.create_sheet("calls")
    sheet.append(["Calls of March"])
    sheet.append([])
    sheet.append([None, "Speaker", "Text", "Act", "Start", "Date"])
    sheet.append([None, 1, 12, "inform", datetime.time(0, 1, 5), datetime.date(2027, 1, 4), "a note"])
    sheet.append([None, 2, "=well", None, 70.5])
    book.save(data)
    [dialogue] = read("a.xlsx", data.getvalue())
    assert dialogue.units == [Unit("1", "12", "inform", start=65), Unit("2", "=well", start=70.5)]
    assert dialogue.date == datetime.date(2027, 1, 4)


def test_the_format_on_the_architecture_page_works_once_it_is_listed(read, monkeypatch):
    page = (SAMPLES.parents[2] / "docs" / "architecture.md").read_text().partition("## Adding a format")[2]
    module = {}
    exec(page.split("```")[1].removeprefix("python"), module)
    monkeypatch.setattr(reading, "FORMATS", (*FORMATS[:-1], module["FORMAT"], FORMATS[-1]))
    assert read("a.txt", "1.5~Host~Hello [noise]\n")[0].units == [Unit("Host", "Hello", start=1.5)]
    with pytest.raises(InputError, match=r"a\.txt: line 2: "):
        read("a.txt", "1.5~Host~Hello\nbye\n")
