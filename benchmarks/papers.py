"""Reruns the experiments of Fukada et al. (1998) and Reithinger (1995), and prints their tables as Markdown.

    python benchmarks/papers.py CORPORA
    python benchmarks/papers.py CORPORA --table fukada-8 --corpus NAME

The papers' corpora are not public, so compare the effects and not the levels. Our figures are percentages on the test
split, through the engine, on lower-case text without punctuation. The papers' claims are in italics. A gain such as
+2.0 ± 0.5 is in points, with its 95% interval from resampling dialogues; a claim holds if that lies above zero.
"""

import argparse
import sys
from functools import cache
from pathlib import Path

from paper_tables import baselines, fukada, proposals, reithinger
from paper_tables.lab import Corpus

from dialog_module.errors import InputError

EXTRACTION = "travel", "asdc", "dstc2"
PREDICTION = "verbmobil", "maptask", "appointments"
EVERY = "travel", "appointments", "ami", "swda", "mrda", "maptask", "verbmobil", "asdc"
OTHER_SETTING = {"appointments": "travel"}
# The nearest to the paper's deliberation, deviation, reason and clarification, in verbmobil and in maptask.
DEVIATIONS = ["deliberate", "deviate-scenario", "give-reason", "request-clarify", "clarify", "check", "align"]

SECTIONS = {
    "## Fukada: extraction\n\nFigures are act / concept / both, or the act alone where a corpus has no concepts. As in "
    "the paper, `no-tag` units are left out. On dstc2 the caller's units are scored, from the recognizer's n best.": {
        "fukada-3": (fukada.accuracy_tables, EXTRACTION),
        "fukada-4": (fukada.recognition_errors, EXTRACTION),
        "fukada-5": (fukada.shared_errors, EXTRACTION),
        "fukada-7": (fukada.n_best, EXTRACTION),
        "fukada-8": (fukada.bigrams, EXTRACTION),
        "fukada-9": (fukada.training_size, EXTRACTION),
        "em": (fukada.mixtures, EXTRACTION),
        "preprocessing": (fukada.preprocessing, (*EXTRACTION, "verbmobil")),
    },
    "## Fukada: proposals\n\nThe paper gives no figures for these.": {
        "hybrid": (proposals.hybrid, EXTRACTION),
        "history": (proposals.history_prior, EXTRACTION),
        "adaptation": (proposals.adaptation, PREDICTION),
        "pairs": (proposals.unseen_pairs, EXTRACTION),
        "no-tag": (proposals.no_tag, EXTRACTION),
    },
    "## Reithinger: prediction\n\nFigures are hit rates for 1 / 2 / 3 predictions. TS1 to TS10 and the learning curve "
    "use the true history, and neither roles nor clusters. Updating treats the test split as one owner's dialogues.": {
        "ts1-4": (reithinger.complete, PREDICTION),
        "ts5-6": (reithinger.other_setting, PREDICTION),
        "ts7-10": (reithinger.incomplete, PREDICTION),
        "learning-curve": (reithinger.learning_curve, PREDICTION),
        "spotter": (reithinger.spotter, PREDICTION),
        "habits": (reithinger.habits, ("verbmobil", "appointments")),
    },
    "## Both methods at their defaults": {
        "baselines": (baselines.against_plain, EVERY),
        "end-to-end": (baselines.end_to_end, ("travel", "appointments")),
    },
}
TABLES = [name for tables in SECTIONS.values() for name in tables]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("corpora", type=Path, metavar="CORPORA", help="a folder of <corpus>/{train,dev,test}.jsonl.gz")
    add("--table", action="append", choices=TABLES, help="only this table; may be repeated")
    add("--corpus", action="append", metavar="NAME", help="this corpus in place of the usual ones; may be repeated")
    add("--deviation", action="append", metavar="ACT", help="an act that is a deviation; may be repeated")
    add("--other", metavar="NAME", help="a corpus with the same acts in another setting, for ts5-6 and adaptation")
    args = parser.parse_args()

    @cache
    def corpus(name: str) -> Corpus:
        other = args.other or OTHER_SETTING.get(name, name)
        return Corpus(args.corpora / name, set(args.deviation or DEVIATIONS), corpus(other) if other != name else None)

    for heading, tables in SECTIONS.items():
        if wanted := [name for name in tables if name in (args.table or TABLES)]:
            print(heading, end="\n\n")
        for name in wanted:
            experiment, usual = tables[name]
            title, *rest = filter(None, experiment([corpus(name) for name in args.corpus or usual]))
            print(f"{title} (`{name}`)", *rest, sep="\n\n", end="\n\n", flush=True)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
