"""These need the extra `encoder`, and fetch a real encoder of 23 MB."""

import shutil

import pytest

from dialog_module import (
    Argument,
    Dialogue,
    Engine,
    InputError,
    Listener,
    Recipe,
    Speech,
    Unit,
    events,
    load_model,
    save_model,
    train_model,
)
from dialog_module.model import model as models

pytest.importorskip("onnxruntime")
hub = pytest.importorskip("huggingface_hub")

NAME = "Xenova/all-MiniLM-L6-v2"
EXAMPLES = {
    "complain": ["the soup is cold", "this tastes terrible", "my fork is dirty"],
    "pay": ["the bill please", "do you take cards", "how much do i owe"],
    "order": [f"i would like the {dish}" for dish in ("salmon", "steak", "pasta", "salad")],
}


def example(act, text):
    dish = text.rpartition(" ")[2]
    arguments = (Argument("dish", dish, (len(text) - len(dish), len(text))),) if act == "order" else ()
    return Dialogue(text, [Unit("", text, act, arguments=arguments)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A copy of the encoder in a folder, and beside it a model that was trained with it."""
    folder = tmp_path_factory.mktemp("encoded")
    (folder / "encoder" / "onnx").mkdir(parents=True)
    for file in ("onnx/model_quantized.onnx", "tokenizer.json"):
        shutil.copyfile(hub.hf_hub_download(NAME, file), folder / "encoder" / file)
    dialogues = [example(act, text) for act, texts in EXAMPLES.items() for text in texts]
    save_model(train_model(dialogues, recipe=Recipe(encoder=str(folder / "encoder"))).parts, folder / "model")
    return folder


def test_words_that_no_example_has_are_understood(folder):
    listener = Listener(folder / "model")
    assert listener.hear("", "undercooked and inedible")[0].act == "complain"
    [order] = listener.hear("", "i would like the bouillabaisse")
    assert [(argument.name, argument.value) for argument in order.arguments] == [("dish", "bouillabaisse")]


def test_results_do_not_depend_on_the_batch(folder):
    model = load_model(folder / "model")
    batch = [Speech(str(n), "", text) for n, text in enumerate(["cold " * 300, "the bill", "", "東京 salad?"])]
    together = [event for event in Engine({"m": model}).process(batch) if isinstance(event, events.Act)]
    alone = [e for one in batch for e in Engine({"m": model}).process([one]) if isinstance(e, events.Act)]
    assert together == alone and len(alone) == 3


def test_a_changed_or_missing_encoder_is_named(folder):
    tokenizer = folder / "encoder" / "tokenizer.json"
    original = tokenizer.read_bytes()
    models._encoder.cache_clear()
    tokenizer.write_bytes(original + b"\n")
    with pytest.raises(InputError, match="other bytes than in training"):
        load_model(folder / "model")
    tokenizer.unlink()
    with pytest.raises(InputError, match="is missing: restore the folder"):
        load_model(folder / "model")
    tokenizer.write_bytes(original)


def test_a_folder_that_holds_no_encoder_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"tokenizer\.json and one of"):
        train_model([example("pay", "the bill")], recipe=Recipe(encoder=str(tmp_path)))
