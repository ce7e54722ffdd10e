"""Prints the accuracy tables of docs/results.md: the default model through the engine, beside the stock classifiers.

    python benchmarks/accuracy.py CORPORA
    python benchmarks/accuracy.py CORPORA --models FOLDER --table accuracy --corpus travel

Every figure is a percentage on a test split, from lower-case text without punctuation.
"""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import regex
from msgspec.structs import replace
from peers import PEERS, peer_trial

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.corpus.reading import read_corpus
from dialog_module.evaluation.measures import Figure
from dialog_module.evaluation.scores import Outcome, Scores, score
from dialog_module.evaluation.trial import Conditions, trial
from dialog_module.languages import language
from dialog_module.model.model import Model
from dialog_module.model.store import load_model, save_model
from dialog_module.model.training import train_model
from dialog_module.units.words import unpunctuated, words

EVERY = "travel", "appointments", "ami", "swda", "mrda", "maptask", "verbmobil", "asdc", "dstc2"
FOREIGN = "swda"
LONG_ENOUGH = 5
PLAIN = Conditions(plain=True, parses=False)
SENTENCE_END = regex.compile(r"(?<=[.?!])\s+(?=\p{Lu})")
Row = dict[str, str]


class Corpus:
    def __init__(self, corpora: Path, name: str, models: Path | None) -> None:
        self.corpora, self.name, self.models = corpora, name, models
        # Where there is a recognizer's n best, only those who spoke to it are scored; the others' acts are given.
        recognized = {unit.speaker for dialogue in self.split("test") for unit in dialogue.units if unit.alternatives}
        self.conditions = replace(PLAIN, speakers=tuple(sorted(recognized)))
        self.model = cache(self._model)

    def split(self, name: str) -> list[Dialogue]:
        return read(self.corpora / self.name / f"{name}.jsonl.gz")

    def _model(self) -> Model:
        if self.models and (self.models / self.name).is_dir():
            return load_model(self.models / self.name)
        train, dev = self.split("train"), self.split("dev")
        started = time.process_time()
        model = train_model(train, dev)
        print(f"{self.name}: trained in {time.process_time() - started:.0f} s of CPU time", file=sys.stderr)
        if self.models:
            save_model(model.parts, self.models / self.name)
        return model

    def outcomes(self, rewrite: Callable[[Unit], list[Unit]] = lambda unit: [unit], **changes: object) -> list[Outcome]:
        test = [replace(d, units=[new for unit in d.units for new in rewrite(unit)]) for d in self.split("test")]
        return trial(self.model(), test, replace(self.conditions, **changes))


@cache
def read(path: Path) -> list[Dialogue]:
    return list(read_corpus(path))


def percent(figure: Figure) -> str:
    return f"{100 * figure.value:.1f}"


def right(scores: Scores) -> str:
    return percent(scores.both or scores.act)


def foreseen(scores: Scores) -> str:
    return " / ".join(map(percent, scores.next_from_words[::2]))


def accuracy(corpus: Corpus) -> Row:
    scores = score(corpus.outcomes())
    figure = scores.both or scores.act
    return {
        "act and concept": right(scores),
        "95% interval": f"{100 * figure.low:.1f} to {100 * figure.high:.1f}",
        "next act, top 1 / 3": foreseen(scores),
        "calibration error": percent(scores.calibration_error),
        "uncertain": percent(scores.uncertain),
    }


def peers(corpus: Corpus) -> Row:
    """The trigram predicts from the acts of the best classifier."""
    splits = [corpus.split(name) for name in ("train", "dev", "test")]
    scores = {name: score(peer_trial(peer, *splits, corpus.conditions)) for name, peer in PEERS.items()}
    best = max(scores.values(), key=lambda own: own.act.value)
    return {name: right(own) for name, own in scores.items()} | {"trigram, top 1 / 3": foreseen(best)}


def foreign(corpus: Corpus) -> Row:
    outcomes = trial(corpus.model(), Corpus(corpus.corpora, FOREIGN, None).split("test"), PLAIN)
    long = [outcome for outcome in outcomes if len(words(unpunctuated(outcome.unit.text))) >= LONG_ENOUGH]
    return {f"uncertain: {FOREIGN} units of {LONG_ENOUGH} words or more": percent(score(long).uncertain)}


def in_pieces(cut: Callable[[str], Sequence[str]]) -> Callable[[Unit], list[Unit]]:
    """The last piece is scored against the whole unit's label."""

    def pieces(unit: Unit) -> list[Unit]:
        *earlier, last = cut(unit.text)
        return [*(Unit(unit.speaker, text) for text in earlier), Unit(unit.speaker, last, unit.act, unit.concept)]

    return pieces


def halves(text: str) -> list[str]:
    said = text.split()
    return [" ".join(said[: len(said) // 2]), " ".join(said[len(said) // 2 :])] if len(said) >= 6 else [text]


def reworded(rewrite: Callable[[str], str]) -> Callable[[Unit], list[Unit]]:
    return in_pieces(lambda text: [rewrite(text)])


def delivery(corpus: Corpus) -> Row:
    roles = corpus.model().labels.roles
    ways = {
        "by sentence": in_pieces(SENTENCE_END.split),
        "in halves": in_pieces(halves),
        "roles unknown": lambda unit: [replace(unit, speaker=f"someone {unit.speaker}")],
        "punctuation deleted": reworded(unpunctuated),
        "numbers in words": reworded(language("en").spell_numbers),
    }
    row = {name: right(score(corpus.outcomes(rewrite))) for name, rewrite in ways.items()}
    alone = [outcome for role in roles for outcome in corpus.outcomes(speakers=(role,), others="unheard")]
    return row | {"one side heard": right(score(alone))}


TABLES = {
    "accuracy": (accuracy, EVERY),
    "peers": (peers, EVERY),
    "foreign": (foreign, ("travel", "appointments")),
    "delivery": (delivery, ("travel", "appointments", "ami")),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("corpora", type=Path, metavar="CORPORA", help="a folder of <corpus>/{train,dev,test}.jsonl.gz")
    add("--table", action="append", choices=TABLES, help="only this table; may be repeated")
    add("--corpus", action="append", metavar="NAME", help="this corpus in place of the usual ones; may be repeated")
    add("--models", type=Path, metavar="FOLDER", help="keep each model in FOLDER/<corpus>, and reuse those there")
    args = parser.parse_args()
    corpus = cache(lambda name: Corpus(args.corpora, name, args.models))
    for title in args.table or TABLES:
        measure, usual = TABLES[title]
        for place, name in enumerate(args.corpus or usual):
            row = {"corpus": name} | measure(corpus(name))
            if place == 0:
                print(f"\n{title}\n\n| {' | '.join(row)} |\n{'|---' * len(row)}|")
            print(f"| {' | '.join(row.values())} |", flush=True)


if __name__ == "__main__":
    main()
