import datetime
import random
import resource
import shutil
import zlib
from contextlib import ExitStack

import pytest

from dialog_module import Dialogue, InputError, Listener, Recipe, Unit, load_model, save_model, train_model
from dialog_module.model.model import Model
from dialog_module.model.store import MAGIC, find_model, shipped_names
from dialog_module.model.training import TextFile

FLOW = (find_model("scheduling") / "flow.toml").read_text()


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(find_model("scheduling"), tmp_path / "model")


@pytest.mark.parametrize("name", ["conversation", "scheduling", "travel"])
def test_a_shipped_model_has_a_card_and_is_under_eight_megabytes(name):
    assert name in shipped_names()
    assert "dialog-module train" in (find_model(name) / "card.md").read_text()
    assert sum(path.stat().st_size for path in find_model(name).iterdir()) < 8e6
    assert Listener(name).hear("someone", "thank you very much")[0].unit == 0


def test_a_saved_model_loads_with_the_same_hash_and_an_edited_flow_changes_it(scheduling, tmp_path):
    model = Model(scheduling.parts)
    save_model(model.parts, tmp_path)
    assert load_model(tmp_path).hash == model.hash
    (tmp_path / "flow.toml").write_text(FLOW + "# mine\n")
    assert load_model(tmp_path).hash != model.hash


def test_a_model_that_cannot_be_saved_leaves_its_folder_as_it_was(travel, folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    allowed = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match="File too large"), ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_FSIZE, allowed)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, allowed[1]))
        save_model(travel.parts, folder)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_saving_over_an_edited_flow_keeps_the_edit(scheduling, folder):
    (folder / "flow.toml").write_text(FLOW + "# mine\n")
    [kept] = save_model(scheduling.parts, folder)
    assert kept.read_text().endswith("# mine\n")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-9], "cut short"),
        (lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:], "damaged"),
        (lambda data: b"\x80\x04cos\nsystem\n", "not a model's weights"),
        (lambda data: MAGIC + b"99\n" + data.partition(b"\n")[2], "format 99"),
        (lambda data: MAGIC + b"1\n" + zlib.compress(b"\x80"), "damaged"),
    ],
)
def test_a_damaged_model_is_refused(folder, damage, cause):
    (folder / "weights.bin").write_bytes(damage((folder / "weights.bin").read_bytes()))
    with pytest.raises(InputError, match=cause):
        load_model(folder)


@pytest.mark.parametrize("method", ["network", "ngram"])
def test_one_seed_gives_one_model(method):
    rng = random.Random(0)
    texts = {"ask": ["where is it", "when is it", "who is there"], "tell": ["over here", "at noon", "a friend"]}
    dialogues = [Dialogue(str(n), [Unit(act, rng.choice(texts[act]), act) for act in texts]) for n in range(20)]
    first, second = (train_model(dialogues, recipe=Recipe(method=method)) for _ in range(2))
    assert first.hash == second.hash
    assert Listener(first).hear("ask", "where is it")[0].act == "ask"


def test_a_mistake_in_the_flow_names_its_file():
    with pytest.raises(InputError, match=r"mine\.toml"):
        train_model([Dialogue("d", [Unit("a", "hi", "wave")])], recipe=Recipe(flow=TextFile("x = 1", "mine.toml")))


def test_a_model_from_examples_alone_predicts_what_its_flow_allows():
    flow = """
    start = "idle"
    states.idle.ask = "asked"
    states.asked.tell = "told"
    states.told.thank = "idle"
    [examples]
    ask = ["where is it", "when is it"]
    tell = ["over here", "at noon"]
    thank = ["thanks", "thank you"]
    """
    listener = Listener(train_model([], recipe=Recipe(flow=TextFile(flow, "flow"))))
    expected = []
    for text in ("where is it", "over here", "thanks"):
        listener.hear("", text)
        expected.append(listener.predictions[0].act)
    assert expected == ["tell", "thank", "ask"]


@pytest.mark.parametrize(("month", "number"), [("January", "01"), ("May", "05"), ("September", "09")])
def test_the_travel_model_hears_dates_of_any_month(travel, month, number):
    listener = Listener(travel, date=datetime.date(2027, 1, 2))
    [unit] = listener.hear("customer", f"I need a flight from Seattle to Boston on {month} 15th")
    assert (unit.uncertain, unit.arguments[-1].normal) == (False, f"2027-{number}-15")
