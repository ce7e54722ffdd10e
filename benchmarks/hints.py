"""Measures the hints that the engine gives: perplexity, keyword recall, and rescoring of real n-best lists.

python benchmarks/hints.py CORPORA [CORPUS ...] [--split dev] [--models FOLDER]
"""

import argparse
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

from dialog_module.corpus.reading import read_corpus
from dialog_module.engine.engine import Engine
from dialog_module.evaluation.measures import Measures
from dialog_module.hints.language_models import LanguageModels
from dialog_module.hints.names import GENERAL
from dialog_module.hints.rescoring import rescore
from dialog_module.model.store import load_model
from dialog_module.model.training import train_model
from dialog_module.playback.dialogues import Staging, replay
from dialog_module.protocol.events import Hint, Share

NO_HINT = [Share(GENERAL, 1.0)]
WEIGHTS = (0.25, 0.5, 0.75, 1, 1.5, 2, 3)
BONUSES = (0, 1, 2, 3, 4, 5, 6, 8, 10)


def read(folder, split):
    return list(read_corpus(folder / f"{split}.jsonl.gz"))


def word_errors(reference, hypothesis):
    """The fewest substitutions, insertions and deletions."""
    row = list(range(len(hypothesis) + 1))
    for count, said in enumerate(reference, 1):
        corner, row[0] = row[0], count
        for place, heard in enumerate(hypothesis, 1):
            corner, row[place] = row[place], min(row[place] + 1, row[place - 1] + 1, corner + (said != heard))
    return row[-1]


def reduction(dialogues, before, after):
    """By what share the sum of `after` is below that of `before`, with a 95% interval over dialogues."""
    ratio = Measures(dialogues).ratio(after, before)
    return f"{1 - ratio.value:.1%} ({1 - ratio.high:.1%} to {1 - ratio.low:.1%})"


def hinted(model, dialogues, given=()):
    """Each unit with its dialogue's number, and the hint that came before it."""
    engine = Engine({"model": model})
    engine.wants_hint = lambda session: True
    hints = {(e.session, e.unit): e for e in replay(engine, dialogues, Staging(given=given)) if isinstance(e, Hint)}
    return [(n, unit, hints[d.name, place]) for n, d in enumerate(dialogues) for place, unit in enumerate(d.units)]


def perplexity(model, models, rows):
    sentences = [models.words(unit.text) for _, unit, _ in rows]
    lengths = np.array([len(sentence) + 1 for sentence in sentences])
    found = models.ngrams.find(sentences)
    p = np.array([models[name].probabilities(found) for name in models.names], float)
    shares = np.zeros((len(p), len(rows)))
    for column, (_, _, hint) in enumerate(rows):
        for share in hint.lm:
            shares[models.names.index(share.name), column] = share.p
    by_unit = np.add.reduceat(np.log(p), lengths.cumsum() - lengths, axis=1)
    blends = np.repeat([hint.blend for _, _, hint in rows], lengths)
    blended = (
        models.mixture(lm).probabilities(found)[blends == name] for name, (lm, _) in model.hinter.preloads().items()
    )
    logs = {
        "general": by_unit[-1].sum(),
        "mixed by unit": np.logaddexp.reduce(by_unit + np.log(shares.clip(1e-300))).sum(),
        "mixed by word": np.log((p * np.repeat(shares, lengths, 1)).sum(0)).sum(),
        "best blend": np.log(np.concatenate(list(blended))).sum(dtype=float),
        "top act alone": by_unit[shares[: len(model.labels.acts)].argmax(0), np.arange(len(rows))].sum(),
    }
    for name, log in logs.items():
        change = np.exp((logs["general"] - log) / lengths.sum()) - 1
        print(f"  perplexity, {name}: {np.exp(-log / lengths.sum()):.2f} ({change:+.1%})")


def recall(models, train, rows):
    """The share of each unit's distinct words that are among the first words of the list."""
    held = Counter(word for d in train for unit in d.units for word in sorted(set(models.words(unit.text))))
    said = [set(models.words(unit.text)) for _, unit, _ in rows]
    lists = [list(dict.fromkeys(word for k in hint.keywords for word in models.words(k.text))) for _, _, hint in rows]
    total = sum(map(len, said))
    for length in (20, 50):
        fixed = [word for word, _ in held.most_common(length)]
        by_fixed = sum(len(words.intersection(fixed)) for words in said)
        by_hints = sum(len(words.intersection(listed[:length])) for words, listed in zip(said, lists, strict=True))
        print(f"  keyword recall at {length}: fixed list {by_fixed / total:.1%}, hints {by_hints / total:.1%}")


def tune(models, rows, choose):
    """The weight and word bonus that leave the fewest errors."""
    errors = Counter()
    for _, unit, hint in rows:
        sentences = [models.words(alternative.text) for alternative in unit.alternatives]
        wrong = [word_errors(models.words(unit.text), sentence) for sentence in sentences]
        own = np.log([max(alternative.p, 1e-300) for alternative in unit.alternatives])
        logs, lengths = models.log_probabilities(choose(hint), sentences), np.array(list(map(len, sentences)))
        for weight, bonus in product(WEIGHTS, BONUSES):
            errors[weight, bonus] += wrong[(own + weight * logs + bonus * lengths).argmax()]
    return min(errors, key=errors.get)


def rescoring(model, models, dev, scored):
    """The machine's own acts are given. Each way of rescoring gets its own best settings from dev."""
    machines = {u.speaker for d in dev for u in d.units} - {u.speaker for d in dev for u in d.units if u.alternatives}
    tuning, rows = ([row for row in hinted(model, part, machines) if row[1].alternatives] for part in (dev, scored))
    references = [models.words(unit.text) for _, unit, _ in rows]
    texts = {"first hypothesis": [unit.alternatives[0].text for _, unit, _ in rows]}
    for name, choose in (("general model", lambda hint: NO_HINT), ("hints", lambda hint: hint.lm)):
        settings = tune(models, tuning, choose)
        best = [rescore(unit.alternatives, choose(hint), models, *settings)[0].text for _, unit, hint in rows]
        texts[f"{name}, weight and bonus {settings}"] = best
    errors = [list(map(word_errors, references, map(models.words, best))) for best in texts.values()]
    for name, wrong in zip(texts, errors, strict=True):
        print(f"  word error, {name}: {sum(wrong) / sum(map(len, references)):.2%}")
    print(f"  hints' errors below the general model's: {reduction([row[0] for row in rows], *errors[1:])}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("names", nargs="*", metavar="CORPUS", help="default: all")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--models", type=Path, help="a folder with a model for each corpus, in place of training them")
    args = parser.parse_args()
    for name in args.names or sorted(path.parent.name for path in args.corpora.glob("*/train.jsonl.gz")):
        train, dev, scored = (read(args.corpora / name, split) for split in ("train", "dev", args.split))
        model = load_model(args.models / name) if args.models else train_model(train, dev)
        models = LanguageModels(model.hinter.weights.counts, model.labels)
        rows = hinted(model, scored)
        print(f"{name}/{args.split}: {len(rows):,} units", flush=True)
        perplexity(model, models, rows)
        recall(models, train, rows)
        if any(unit.alternatives for _, unit, _ in rows):
            rescoring(model, models, dev, scored)


if __name__ == "__main__":
    main()
