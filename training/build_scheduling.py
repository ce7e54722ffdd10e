"""Makes the training corpus of `scheduling` from the model-written dialogues.

python training/build_scheduling.py FOLDER
"""

import sys
from pathlib import Path
from random import Random

from contrasts import chained
from output import is_dev, write_corpus
from written import read_scripts

from dialog_module import Dialogue, read_corpus

HERE = Path(__file__).parent


def dialogues() -> list[Dialogue]:
    paths = sorted(HERE.glob("scheduling/dialogues/*.txt"))
    scripts = [script for path in paths for script in read_scripts(path, {"a": "a", "b": "b"})]
    named = [*((script.name, script.units) for script in scripts), *chained(scripts, Random(0))]
    written = [Dialogue(name, [unit for _, unit in units]) for name, units in named]
    return [*read_corpus(HERE.parent / "models" / "scheduling" / "dialogues.csv"), *written]


if __name__ == "__main__":
    every = dialogues()
    write_corpus(Path(sys.argv[1]), [d for d in every if not is_dev(d.name)], [d for d in every if is_dev(d.name)])
