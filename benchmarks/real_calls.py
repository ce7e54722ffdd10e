"""The word errors of `listen` on recorded calls, with and without hints.

python benchmarks/real_calls.py CALL.flac... [--whisper base] [--show]

A call has the customer on its first channel and the agent on its second. CALL.json lists its words in order, each with
`speaker` A (the customer) or B and `word`.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from whisper_loop import Turn, errors, scored_words

SPEAKERS = {"A": "customer", "B": "agent"}


def listen(path, *flags):
    command = [sys.executable, "-m", "dialog_module", "listen", path, "--speakers", ",".join(SPEAKERS.values())]
    lines = subprocess.run([*command, "--json", *flags], stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return [event for event in map(json.loads, lines) if event["type"] in ("act", "summary")]


def score(path, units):
    """The word errors and the words, with each speaker's whole side aligned at once."""
    transcript, wrong, total = json.loads(path.with_suffix(".json").read_bytes()), 0, 0
    for letter, speaker in SPEAKERS.items():
        words = scored_words(" ".join(word["word"] for word in transcript if word["speaker"] == letter))
        heard = " ".join(unit["text"] for unit in units if unit["speaker"] == speaker)
        wrong += errors(Turn(speaker, "", "", words, []), heard)[0]
        total += len(words)
    return wrong, total


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("calls", nargs="+", type=Path)
    parser.add_argument("--whisper", default="base")
    parser.add_argument("--show", action="store_true", help="print each unit and the summary")
    args = parser.parse_args()
    for path in args.calls:
        for method, flags in (("no hints", ["--no-hints"]), ("hints", [])):
            *units, summary = listen(path, "--whisper", args.whisper, *flags)
            wrong, total = score(path, units)
            print(f"{path.stem}, {method}: {wrong} errors in {total} words, {wrong / total:.1%}", flush=True)
            if args.show:
                for unit in units:
                    values = ", ".join(f"{argument['name']}={argument['value']}" for argument in unit["arguments"])
                    print(f"  {unit['speaker']}: {unit['text']}  [{unit['act']}] {values}")
                print(f"  agreed: {summary['agreed']}")


if __name__ == "__main__":
    main()
