"""Prints what `train --from travel` gains from a few dialogues of another domain, and what it keeps.

    python benchmarks/adaptation.py CORPORA [--corpus NAME] [--dialogues N | --acts N]

With `--acts`, it learns all the examples of so many acts, and a customer says the test's.
What it keeps is the share of units in `travel/test` to which the adapted model gives the shipped model's act.
"""

import argparse
from pathlib import Path
from random import Random

from accuracy import PLAIN, percent, read
from learning_curve import sample
from msgspec.structs import replace

from dialog_module import Recipe, load_model, train_model
from dialog_module.evaluation.scores import score
from dialog_module.evaluation.trial import trial


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--corpus", default="appointments")
    parser.add_argument("--dialogues", default="20")
    parser.add_argument("--acts", type=int)
    parser.add_argument("--split", default="test", help="the split to score")
    args = parser.parse_args()
    train = read(args.corpora / args.corpus / "train.jsonl.gz")
    test, old = (read(args.corpora / name / f"{args.split}.jsonl.gz") for name in (args.corpus, "travel"))
    few = sample(train, args.dialogues)
    if args.acts:
        acts = Random(0).sample(sorted({d.units[0].act for d in train}), args.acts)
        few = [replace(d, units=[replace(d.units[0], speaker="")]) for d in train if d.units[0].act in acts]
        test = [replace(d, units=[replace(d.units[0], speaker="customer")]) for d in test if d.units[0].act in acts]
    shipped = load_model("travel")
    models = {"shipped": shipped, "alone": train_model(few), "adapted": train_model(few, None, Recipe(base=shipped))}
    before = [outcome.readings[0].act for outcome in trial(shipped, old[:100], PLAIN)]
    print("| model | act | argument F1 | keeps |\n|---|---|---|---|")
    for name, model in models.items():
        scores = score(trial(model, test, PLAIN))
        kept = sum(o.readings[0].act == act for o, act in zip(trial(model, old[:100], PLAIN), before, strict=True))
        arguments = percent(scores.argument_f1) if scores.argument_f1 else ""
        print(f"| {name} | {percent(scores.act)} | {arguments} | {100 * kept / len(before):.1f} |", flush=True)


if __name__ == "__main__":
    main()
