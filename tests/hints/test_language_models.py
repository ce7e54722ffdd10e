import itertools
import math
import random

import numpy as np
import pytest
from pocketsphinx import Config, LogMath, NGramModel

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.errors import InputError
from dialog_module.hints import smoothing
from dialog_module.hints.hinter import Hinter
from dialog_module.hints.language_models import LanguageModels
from dialog_module.hints.training import train_hints
from dialog_module.prediction.training import train_predictor
from dialog_module.protocol.events import Share
from dialog_module.protocol.messages import Keyword
from dialog_module.units.labels import Labels


class Arpa:
    """The textbook reading of an ARPA file, sharing no code with its writer."""

    def __init__(self, model):
        rows = [line.split("\t") for line in "".join(model.arpa()).splitlines() if "\t" in line]
        self.logs = {tuple(row[1].split()): float(row[0]) for row in rows}
        self.backoffs = {tuple(row[1].split()): float(row[2]) for row in rows if len(row) == 3}
        self.words = [ngram[0] for ngram in self.logs if len(ngram) == 1]

    def p(self, *ngram):
        if ngram in self.logs:
            return 10 ** self.logs[ngram]
        return 10 ** self.backoffs.get(ngram[:-1], 0) * self.p(*ngram[1:])

    def sentence(self, text):
        words = ["<s>", *(word if word in self.words else "<unk>" for word in text.split()), "</s>"]
        return math.prod(self.p(*words[max(0, end - 3) : end]) for end in range(2, len(words) + 1))


def trained(*units):
    dialogues = [Dialogue("d", list(units))]
    labels = Labels.of(dialogues)
    weights = train_hints(dialogues, [], labels, train_predictor(dialogues, [], labels))
    return Hinter(weights, labels), LanguageModels(weights.counts, labels)


@pytest.mark.parametrize("seed", range(8))
def test_every_distribution_of_every_model_sums_to_one(seed, monkeypatch):
    monkeypatch.setattr(smoothing, "SHARED_NGRAMS", 10 if seed % 2 else 1000)
    chance = random.Random(seed)
    texts = [" ".join(chance.choices("abcd", k=chance.randrange(5))) for _ in range(2**seed)]
    hinter, models = trained(Unit("", "", "x"), *(Unit("", text, chance.choice(["x", "y", None])) for text in texts))
    blends = [models.mixture(lm) for lm, _ in hinter.preloads().values()]
    blends.append(models.expecting([Share("x", 1)], [Keyword("a c", 500)]))
    for arpa in map(Arpa, [*(models[name] for name in models.names), *blends]):
        for history in itertools.product(arpa.words, repeat=2):
            assert sum(arpa.p(*history, word) for word in arpa.words) == pytest.approx(1, abs=1e-4)
        assert all(ngram[1:] in arpa.logs and ngram[:-1] in arpa.logs for ngram in arpa.logs if len(ngram) > 1)


def test_a_word_with_one_left_neighbour_gets_little_of_the_backed_off_mass():
    _, models = trained(*[Unit("", "san francisco", "x")] * 9, *(Unit("", f"{w} town", "x") for w in "abc"))
    general = Arpa(models["general"])
    assert general.p("town") > general.p("francisco")
    assert general.p("san", "francisco") > general.p("san", "town")


@pytest.mark.parametrize("text", ["where will you fly", "you you where zebra thank", ""])
def test_scores_are_those_of_the_exported_files(models, text):
    expected = 0.25 * Arpa(models["ask"]).sentence(text) + 0.75 * Arpa(models["general"]).sentence(text)
    logs = models.log_probabilities([Share("ask", 0.25), Share("general", 0.75)], [["yes"], text.split()])
    assert logs[1] == pytest.approx(math.log(expected), abs=1e-3)


def test_a_mixture_weighs_its_models_word_by_word(models):
    mixture = Arpa(models.mixture([Share("accept", 0.3), Share("reject", 0.7)]))
    expected = 0.3 * Arpa(models["accept"]).p("<s>", "no") + 0.7 * Arpa(models["reject"]).p("<s>", "no")
    assert mixture.p("<s>", "no") == pytest.approx(expected, rel=1e-3)


def test_a_keyword_gains_on_its_rivals_after_any_history(models):
    lm = [Share("confirm", 1)]
    plain, raised = Arpa(models.mixture(lm)), Arpa(models.expecting(lm, [Keyword("Paris"), Keyword("Zebra")]))
    gains = [
        (raised.p(*history, "paris") / raised.p(*history, "boston"))
        / (plain.p(*history, "paris") / plain.p(*history, "boston"))
        for history in (("that", "is"), ("yes", "please"))
    ]
    assert gains[0] == pytest.approx(gains[1], rel=0.01)
    assert gains[0] > 1.1


def test_an_act_favours_its_own_words_and_still_allows_the_others(models):
    accept, general = Arpa(models["accept"]), Arpa(models["general"])
    assert accept.sentence("yes please") > 0.9 > 0.2 > general.sentence("yes please")
    assert 0 < accept.sentence("no thank you") < general.sentence("no thank you")


def test_pocketsphinx_reads_the_same_probabilities(models, tmp_path):
    path, logs = tmp_path / "tell.arpa", LogMath()
    path.write_text("".join(models["tell"].arpa()))
    theirs, ours = NGramModel(Config(loglevel="FATAL"), logs, str(path)), Arpa(models["tell"])
    for ngram in (["will", "stay", "for"], ["thank", "will", "fly"], ["a", "that", "paris"]):
        assert logs.exp(theirs.prob(ngram[::-1])) == pytest.approx(ours.p(*ngram), rel=0.01)


def test_english_is_written_as_it_is_spoken():
    _, models = trained(Unit("", "I’d like the 21st, at 9:05 for $3.", "x"))
    assert " ".join(models.vocabulary) == "at dollars first five for i'd like nine oh the three twenty"


def test_other_languages_keep_their_digits_and_letters():
    _, models = trained(Unit("", "La straße à 14 h", "x"), Unit("", "東京 हिंदी", "y"))
    assert models.vocabulary == ["14", "h", "la", "straße", "à", "हिंदी", "京", "東"]


def test_a_corpus_of_empty_texts_still_gives_hints():
    hinter, _ = trained(Unit("", "", "x"))
    lm, keywords, blend = hinter.hint(np.ones(1, np.float32), [])
    assert ([share.name for share in lm], keywords, blend) == (["x", "general"], [], "blend-0")


def test_a_name_from_another_model_is_refused(models):
    with pytest.raises(InputError, match="no language model is called 'greet'"):
        models["greet"]
