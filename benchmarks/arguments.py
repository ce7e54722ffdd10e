"""Argument F1 through the engine, with the acts that it recognises itself, beside CRFsuite.

    python benchmarks/arguments.py CORPORA [NAME ...]

An argument is right if its name and the words of its value are. On dstc2 only the caller's units are scored, from the
recognizer's n best and without the deployed parser's readings; the system's labels are given.
"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import pycrfsuite
from accuracy import Corpus
from msgspec.structs import replace

from dialog_module.arguments.examples import examples
from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.evaluation.trial import Conditions, trial
from dialog_module.languages import language
from dialog_module.model.model import Model
from dialog_module.neural.vocabulary import word_classes
from dialog_module.protocol.messages import Argument
from dialog_module.units.labels import Labels
from dialog_module.units.words import unpunctuated, words

Rewrite = Callable[[str], str]
FORMS: dict[str, Rewrite] = {
    "punctuation as spaces": lambda text: " ".join(words(text)),
    "punctuation deleted": lambda text: " ".join(words(unpunctuated(text))),
    "numbers spelled out": lambda text: " ".join(words(language("en").spell_numbers(text))),
}
PLACES_AND_NAMES = {"city", "origin", "destination", "name"}
SYLLABLES = [c + v + end for c in "bdfgklmnprstvz" for v in "aeiou" for end in ("", "n", "r", "l")]


def f1(answers: Iterable[tuple[Unit, Iterable[Argument]]], only: set[str] | None = None) -> float:
    right = total = 0
    for unit, arguments in answers:
        true, found = (
            Counter((a.name, *words(a.value)) for a in listed if only is None or a.name in only)
            for listed in (unit.arguments or (), arguments)
        )
        right, total = right + (true & found).total(), total + true.total() + found.total()
    return 200 * right / total


def rewritten(dialogues: list[Dialogue], rewrite: Rewrite, rename: Rewrite = str) -> list[Dialogue]:
    """The text and the true values in another form. `rename` first changes places and names."""

    def changed(unit: Unit) -> Unit:
        text, arguments = unit.text, []
        for argument in sorted(unit.arguments or (), key=lambda argument: argument.span, reverse=True):
            value = rename(argument.value) if argument.name in PLACES_AND_NAMES else argument.value
            text = text[: argument.span[0]] + value + text[argument.span[1] :]
            arguments.append(Argument(argument.name, rewrite(value)))
        return replace(unit, text=rewrite(text), arguments=tuple(arguments))

    return [replace(dialogue, units=list(map(changed, dialogue.units))) for dialogue in dialogues]


def made_up(value: str) -> str:
    """As many words, none of which any corpus has. A value always gets the same ones."""
    draw = random.Random(value)
    return " ".join("".join(draw.choices(SYLLABLES, k=3)) for _ in words(value))


def by_engine(model: Model, test: list[Dialogue], conditions: Conditions) -> list[tuple[Unit, Iterable[Argument]]]:
    return [(outcome.unit, outcome.arguments) for outcome in trial(model, test, conditions)]


def crf_features(said: list[str]) -> list[list[str]]:
    padded = ["^", "^", *said, "$", "$"]
    grams = [(offset, 1) for offset in range(5)] + [(1, 2), (2, 2)]
    return [
        [*word_classes(word), *(f"{at}:{' '.join(padded[i + at : i + at + n])}" for at, n in grams)]
        for i, word in enumerate(said)
    ]


def train_crf(train: list[Dialogue]) -> pycrfsuite.Tagger:
    trainer = pycrfsuite.Trainer("ap", {"max_iterations": 10}, verbose=False)
    for dialogue in examples(train, Labels.of(train)):
        for said, runs in (example.tagged() for example in dialogue):
            tags = ["O"] * len(said)
            for first, stop, name in runs:
                tags[first:stop] = [f"B{name}"] + [f"I{name}"] * (stop - first - 1)
            trainer.append(crf_features(said), tags)
    tagger = pycrfsuite.Tagger()
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(f"{folder}/crf")
        tagger.open(f"{folder}/crf")
    return tagger


def by_crf(tagger: pycrfsuite.Tagger, unit: Unit) -> tuple[Unit, list[Argument]]:
    said = words(unit.text)
    found: list[Argument] = []
    before = "O"
    for word, tag in zip(said, tagger.tag(crf_features(said)), strict=True):
        if tag[0] == "I" and tag[1:] == before[1:]:
            found[-1] = Argument(tag[1:], f"{found[-1].value} {word}")
        elif tag != "O":
            found.append(Argument(tag[1:], word))
        before = tag
    return unit, found


def compare_spans(name: str, model: Model, train: list[Dialogue], test: list[Dialogue]) -> None:
    crf = train_crf(train)
    trials = [(form, rewritten(test, rewrite), None) for form, rewrite in FORMS.items()]
    trials.append(
        ("made-up places and names", rewritten(test, FORMS["punctuation as spaces"], made_up), PLACES_AND_NAMES)
    )
    for form, dialogues, only in trials:
        ours = f1(by_engine(model, dialogues, Conditions()), only)
        theirs = f1((by_crf(crf, unit) for dialogue in dialogues for unit in dialogue.units), only)
        print(f"{name:13} {form:25} dialog-module {ours:.1f}  CRFsuite {theirs:.1f}", flush=True)


def compare_values(name: str, model: Model, test: list[Dialogue]) -> None:
    ours = f1(by_engine(model, test, Conditions(speakers=("caller",), parses=False)))
    calls = [unit for dialogue in test for unit in dialogue.units if unit.speaker == "caller"]
    theirs = f1((unit, unit.parses[0].arguments if unit.parses else ()) for unit in calls)
    print(f"{name:13} {'callers, from n-best':25} dialog-module {ours:.1f}  deployed parser {theirs:.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("names", nargs="*", default=["travel", "appointments", "dstc2"])
    parser.add_argument("--models", type=Path, metavar="FOLDER", help="as for accuracy.py")
    args = parser.parse_intermixed_args()
    for name in args.names:
        corpus = Corpus(args.corpora, name, args.models)
        model, train, test = corpus.model(), corpus.split("train"), corpus.split("test")
        if any(unit.alternatives for dialogue in test for unit in dialogue.units):
            compare_values(name, model, test)
        else:
            compare_spans(name, model, train, test)


if __name__ == "__main__":
    main()
