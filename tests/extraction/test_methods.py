"""A new extractor is one file and one registration."""

import re
from pathlib import Path

import pytest

from dialog_module import Dialogue, InputError, Listener, Recipe, Unit, load_model, save_model, train_model
from dialog_module.extraction.methods import METHODS, Method

MANUAL = Path(__file__).parents[2] / "docs" / "architecture.md"
CALLS = [Dialogue("call", [Unit("a", "where is the station", "ask"), Unit("b", "over the bridge", "tell")])]


def test_the_manuals_extractor_is_trained_stored_and_run(monkeypatch, tmp_path):
    file = {}
    exec(re.search(r"## Adding an extractor.*?```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1], file)
    monkeypatch.setitem(METHODS, "overlap", Method(file["OverlapWeights"], file["train_overlap"], file["Overlap"]))
    save_model(train_model(CALLS, recipe=Recipe(method="overlap")).parts, tmp_path)
    listener = Listener(tmp_path)
    heard = [listener.hear("a", text)[0] for text in ("where is it", "over there", "xyzzy")]
    assert [unit.act for unit in heard[:2]] == ["ask", "tell"]
    assert [unit.uncertain for unit in heard] == [False, False, True]
    monkeypatch.delitem(METHODS, "overlap")
    with pytest.raises(InputError, match="no extractor that this version knows"):
        load_model(tmp_path)


def test_an_unknown_method_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match="there are: network, ngram"):
        train_model(CALLS, recipe=Recipe(method="svm"))
