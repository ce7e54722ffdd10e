"""Makes the training corpus of `scheduling` from the model-written dialogues.

python training/build_scheduling.py FOLDER
"""

import sys
from pathlib import Path

from output import is_dev, write_corpus
from written import read_scripts

from dialog_module import Dialogue, read_corpus

HERE = Path(__file__).parent


def dialogues() -> list[Dialogue]:
    found = list(read_corpus(HERE.parent / "models" / "scheduling" / "dialogues.csv"))
    for path in sorted(HERE.glob("scheduling/dialogues/*.txt")):
        for script in read_scripts(path, {"a": "a", "b": "b"}):
            for number, units in enumerate([script.units, *script.variants]):
                found.append(Dialogue(f"{script.name}#{number}", [unit for _, unit in units]))
    return found


if __name__ == "__main__":
    every = dialogues()
    write_corpus(Path(sys.argv[1]), [d for d in every if not is_dev(d)], list(filter(is_dev, every)))
