"""Makes the training corpus of `scheduling` from the model-written dialogues.

python training/build_scheduling.py FOLDER [TEST_CASES]
"""

import sys
from pathlib import Path
from random import Random

import polarity
from contrasts import chained, without
from output import is_dev, write_corpus
from written import read_scripts

from dialog_module import Dialogue, read_corpus

HERE = Path(__file__).parent
FRAMES = {"en": 2000, "de": 2000}


def dialogues(test_cases: Path | None = None) -> list[Dialogue]:
    paths = sorted(HERE.glob("scheduling/dialogues/*.txt"))
    scripts = [script for path in paths for script in read_scripts(path, {"a": "a", "b": "b"})]
    random = Random(0)
    for language, count in FRAMES.items():
        contexts = polarity.contexts_of(scripts, "a", "suggestion", language)
        scripts += polarity.scripts(language, "proposal", ("accept", "reject"), contexts, "b", count, random)
    named = [
        *((script.name, script.units) for script in scripts if script.units),
        *chained(without(scripts, test_cases), random),
    ]
    written = [Dialogue(name, [unit for _, unit in units]) for name, units in named]
    return [*read_corpus(HERE.parent / "models" / "scheduling" / "dialogues.csv"), *written]


if __name__ == "__main__":
    every = dialogues(*map(Path, sys.argv[2:]))
    write_corpus(Path(sys.argv[1]), [d for d in every if not is_dev(d.name)], [d for d in every if is_dev(d.name)])
