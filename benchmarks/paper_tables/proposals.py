"""What Fukada proposes or assumes without measuring it."""

from collections.abc import Iterator

from msgspec.structs import replace

from dialog_module.evaluation.scores import Outcome
from dialog_module.evaluation.trial import trial
from dialog_module.extraction.ngram.options import EM_ROUNDS, NgramOptions
from dialog_module.extraction.ngram.weights import NO_TAG, Settings
from dialog_module.model.training import Recipe, train_model
from dialog_module.units.labels import Labels
from paper_tables.fukada import parsed
from paper_tables.lab import Corpus, shell, stored, swap
from paper_tables.markdown import ACT, accuracy, effect, table

TOGETHER = {"bigrams": True, "em_rounds": EM_ROUNDS, "history": True}
ADAPTATION_DIALOGUES = 5, 20, 80


def history_prior(corpora: list[Corpus]) -> Iterator[str]:
    yield "### Section 6: a history prior"
    rows = [[c.name, *map(accuracy, (c.read(), c.read(history=True), c.read(**TOGETHER)))] for c in corpora]
    yield table(["", "plain prior", "history prior", "with bigrams and EM too"], rows)
    yield effect("History improves extraction.", {c.name: (c.read(), c.read(history=True)) for c in corpora})


def _with_options(corpus: Corpus, train: list, dev: list, options: NgramOptions) -> list[Outcome]:
    labels = Labels.of(train, options.pairs)
    model = swap(shell(train, labels), extractor=stored(train, dev, labels, options))
    return trial(model, corpus.test, corpus.conditions())


def adaptation(corpora: list[Corpus]) -> Iterator[str]:
    yield "### Section 6: adaptation"
    yield "A model of another corpus, adapted with a few dialogues and none held out. EM is on."
    rows, runs = [], {}
    settings = Settings(em_rounds=EM_ROUNDS)
    for c in (corpus for corpus in corpora if corpus.other):
        base = c.other.extractor(settings)
        options = NgramOptions(settings), NgramOptions(settings, base.labels.pairs, base.extractor.weights)
        unadapted = accuracy(trial(base, c.test, c.conditions()))
        for size in ADAPTATION_DIALOGUES:
            name = f"{c.other.name} to {c.name}, {size} dialogues"
            runs[name] = tuple(_with_options(c, c.train[:size], [], own) for own in options)
            rows.append([name, unadapted, *map(accuracy, runs[name])])
    yield table(["", "the other model", "the few dialogues alone", "adapted"], rows)
    yield effect("Adapting beats the small corpus alone on acts.", runs, ACT)
    yield effect("It does on act and concept together.", runs)


def unseen_pairs(corpora: list[Corpus]) -> Iterator[str]:
    yield "### Equation 9: pairs never seen in training"
    yield "Every fifth pair loses its labels in training, and only test units of those pairs are scored. EM is on."
    rows = []
    settings = Settings(em_rounds=EM_ROUNDS)
    for c in (corpus for corpus in corpora if corpus.has_concepts):
        hidden = set(c.labels.pairs[::5])
        train = [
            replace(d, units=[replace(u, act=None) if (u.act, u.concept) in hidden else u for u in d.units])
            for d in c.train
        ]
        runs = (_with_options(c, train, [], NgramOptions(settings, pairs)) for pairs in ((), c.labels.pairs))
        rows.append([c.name, *(accuracy([o for o in run if (o.unit.act, o.unit.concept) in hidden]) for run in runs)])
    yield table(["", "not defined", "defined in a pair table"], rows)


def no_tag(corpora: list[Corpus]) -> Iterator[str]:
    yield "### `no-tag` units"
    yield "A live system cannot leave these units out as the paper does. Here every unit is scored. EM is on."
    rows = []
    for c in (corpus for corpus in corpora if NO_TAG in corpus.labels.acts):
        models = (c.extractor(Settings(em_rounds=EM_ROUNDS, exclude_no_tag=exclude)) for exclude in (True, False))
        rows.append([c.name, *(accuracy(trial(model, c.test, c.conditions(ignored=()))) for model in models)])
    yield table(["", "left out of training", "learned as an act"], rows)


def hybrid(corpora: list[Corpus]) -> Iterator[str]:
    yield "### Section 4.2.3: the hybrid"
    yield "Whole models as `train` makes them, with every unit of the recognized speaker scored."
    rows, over_grammar, over_statistics = [], {}, {}
    for c in (corpus for corpus in corpora if corpus.has_parses):
        together = train_model(c.train, c.dev, Recipe(method="ngram", ngram=NgramOptions(Settings(**TOGETHER))))
        for method, model in (
            ("unigrams", c.ngram_model),
            ("bigrams, EM, history", together),
            ("network", c.default_model),
        ):
            alone, both = (trial(model, c.test, c.conditions(ignored=(), parses=parses)) for parses in (False, True))
            name = f"{c.name} with {method}"
            over_grammar[name], over_statistics[name] = (parsed(both), both), (alone, both)
            rows.append([name, *map(accuracy, (parsed(both), alone, both)), f"{model.parts.weights.trust:.2f}"])
    yield table(["", "grammar", "statistics", "hybrid", "trust in the grammar"], rows)
    yield effect("The hybrid beats the grammar.", over_grammar)
    yield effect("It beats the statistics.", over_statistics)
    yield (
        "The better the statistics, the less the grammar adds. It parses the same n best that they read, so it brings "
        "no new evidence, and it is far more often wrong: the trust, which is fitted on `dev`, falls accordingly."
    )
