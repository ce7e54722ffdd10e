"""What a person's corrections buy: act accuracy from five examples for each act, and after correcting units.

    python benchmarks/annotation.py CORPORA [--split test] [--draws 3]

Each draw takes the examples and a pool of unlabelled dialogues from travel/train. In each round the latest model labels
the pool, the chosen units get their true acts, and a new model is trained on the examples and the sheet. Concepts and
arguments are left out. The models are scored in lower case, without punctuation.
"""

import argparse
import json
import random
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from dialog_module.annotation.drafts import Draft, Place, drafts_of, least_certain
from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.corpus.reading import read_corpus
from dialog_module.engine.engine import Engine
from dialog_module.evaluation.scores import score
from dialog_module.evaluation.trial import Conditions, trial
from dialog_module.model.model import Model
from dialog_module.model.training import Recipe, TextFile, train_model
from dialog_module.playback.dialogues import replay

EXAMPLES = 5
POOL = 300  # dialogues
BUDGETS = (200, 1000)


def acts_only(path: Path) -> list[Dialogue]:
    return [replace(d, units=[Unit(u.speaker, u.text, u.act) for u in d.units]) for d in read_corpus(path)]


def flow_with_examples(dialogues: Sequence[Dialogue], rng: random.Random) -> TextFile:
    """A flow of one state that allows every act, with phrases drawn at random."""
    texts = defaultdict(list)
    for unit in (unit for dialogue in dialogues for unit in dialogue.units):
        texts[unit.act].append(unit.text)
    lines = [
        'start = "talk"',
        'final = ["talk"]',
        "[states.talk]",
        *(f'"{act}" = "talk"' for act in texts),
        "[examples]",
    ]
    for act, said in texts.items():
        lines.append(f'"{act}" = {json.dumps(rng.sample(said, min(EXAMPLES, len(said))), ensure_ascii=False)}')
    return TextFile("\n".join(lines), "the examples")


def corrected(pool: Sequence[Dialogue], drafts: Sequence[Draft], chosen: set[Place], keep: bool) -> list[Dialogue]:
    """The sheet after a person has been through it. With `keep`, the unchecked guesses stay in it."""
    sheet = []
    for dialogue, draft in zip(pool, drafts, strict=True):
        units = [
            unit if (draft.name, guess.unit) in chosen else replace(unit, act=guess.act if keep else None)
            for unit, guess in zip(dialogue.units, draft.units, strict=True)
        ]
        sheet.append(replace(dialogue, units=units))
    return sheet


def choose(drafts: Sequence[Draft], done: set[Place], count: int, rng: random.Random | None) -> set[Place]:
    rest = [replace(draft, units=[u for u in draft.units if (draft.name, u.unit) not in done]) for draft in drafts]
    if rng is None:
        return least_certain(rest, count)
    return set(rng.sample([(draft.name, unit.unit) for draft in rest for unit in draft.units], count))


def models(train: list[Dialogue], seed: int) -> Iterator[tuple[str, Model]]:
    rng = random.Random(seed)
    shuffled = rng.sample(train, len(train))
    pool, recipe = shuffled[:POOL], Recipe(flow=flow_with_examples(shuffled[POOL:], rng))
    first = train_model([], None, recipe)
    yield f"{EXAMPLES} examples for each act", first
    for how in ("by uncertainty", "at random"):
        model, chosen = first, set[Place]()
        for budget in BUDGETS:
            drafts = drafts_of(replay(Engine({"latest": model}), pool))
            chosen |= choose(drafts, chosen, budget - len(chosen), rng if how == "at random" else None)
            kept, model = (train_model(corrected(pool, drafts, chosen, keep), None, recipe) for keep in (True, False))
            yield f"{budget} corrected {how}, other guesses left out", model
            yield f"{budget} corrected {how}, other guesses kept", kept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--draws", type=int, default=3)
    args = parser.parse_args()
    train, scored = (acts_only(args.corpora / "travel" / f"{split}.jsonl.gz") for split in ("train", args.split))
    accuracies = defaultdict(list)
    for seed in range(args.draws):
        for name, model in models(train, seed):
            accuracies[name].append(100 * score(trial(model, scored, Conditions(plain=True))).act.value)
    print("| training data | act, % | each draw |\n|---|---|---|")
    for name, values in accuracies.items():
        print(f"| {name} | {statistics.mean(values):.1f} | {', '.join(f'{value:.1f}' for value in values)} |")


if __name__ == "__main__":
    main()
