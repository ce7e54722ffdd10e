import argparse

import pytest

from dialog_module.cli import ngram_options
from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.errors import InputError
from dialog_module.extraction.ngram.lexicon import Preprocessor
from dialog_module.extraction.ngram.options import NgramOptions
from dialog_module.model.store import save_model
from dialog_module.model.training import Recipe, train_model
from dialog_module.units.words import words


def options(*flags):
    parser = argparse.ArgumentParser()
    ngram_options.add_arguments(parser)
    return ngram_options.options_from(parser.parse_args(list(map(str, flags))))


def test_no_flags_give_the_defaults():
    assert options() == NgramOptions()


@pytest.mark.parametrize(
    ("flags", "text", "tokens"),
    [
        (["en"], "Uh, how many rooms are there on Monday?", "how many|*room*|are there|on|*day-of-week*"),
        (["en", "--preprocess", "drop"], "Uh, how many rooms?", "how|many|rooms"),
        (["en", "--preprocess", "none"], "Uh, 2 rooms", "uh|2|rooms"),
        (["de"], "Ähm, wie wäre es am dreißigsten März?", "wie wäre es|am|*ordinal*|*month*"),
    ],
)
def test_the_shipped_lexicons_preprocess(flags, text, tokens):
    assert Preprocessor(options("--lexicon", *flags).settings.lexicon)(words(text)) == tokens.split("|")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('fillers = ["uh"]\n[categories]\nx = ["UH"]', "'UH' stands in two lists"),
        ('fillers = ["?"]', "must have 1 to 12 words"),
        ('filers = ["uh"]', "unknown field `filers`"),
        ("fillers = [uh]", "line 1"),
    ],
)
def test_a_wrong_lexicon_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "own.toml").write_text(text)
    with pytest.raises(InputError, match=rf"own\.toml: .*{cause}"):
        options("--lexicon", tmp_path / "own.toml")


@pytest.mark.parametrize(
    "text",
    [
        "act,concept\nrequest,hotel+price\nbye,\n",
        "\ufeffPairs\r\nConcept;Act\r\nhotel + price;request\r\n;\r\n;bye\r\n",
    ],
)
def test_a_pair_table_is_read_as_spreadsheets_save_it(tmp_path, text):
    (tmp_path / "pairs.csv").write_text(text, encoding="utf-8")
    assert options("--pairs", tmp_path / "pairs.csv").pairs == (("request", "hotel+price"), ("bye", ""))


@pytest.mark.parametrize("flags", [["--speaker-weight", "nan"], ["--preprocess", "drop"], ["--lexicon", "fr"]])
def test_flags_that_cannot_work_are_refused(flags):
    with pytest.raises(InputError):
        options(*flags)


def test_adapting_keeps_the_base_models_pairs_and_settings(tmp_path):
    old = [Dialogue("d", [Unit("a", "hello", "greet"), Unit("b", "goodbye", "bye")])]
    save_model(train_model(old, [], Recipe(method="ngram", ngram=options("--bigrams"))).parts, tmp_path)
    new = [Dialogue("d", [Unit("a", "a pint", "order")])]
    adapted = train_model(new, [], Recipe(method="ngram", ngram=options("--adapt", tmp_path)))
    assert adapted.labels.acts == ("bye", "greet", "order")
    assert adapted.extractor.weights.settings.bigrams
    with pytest.raises(InputError, match="keeps the n-gram options"):
        options("--adapt", tmp_path, "--em")
