"""The median delay from sending a final to a real node until its units are back, with and without audio times.

python benchmarks/timed_finals.py [--count 2000] [--reorder SECONDS]
"""

import argparse
import random
import statistics
import time

from rig import Line, started

from dialog_module import Speech, Word
from dialog_module.protocol.wire import encode

TURNS = [
    ("customer", "i need a flight to boston"),
    ("agent", "which day would you like to leave"),
    ("customer", "next friday in the morning"),
    ("agent", "there is one at nine for two hundred dollars"),
]
TURNS_IN_A_SESSION = 20


def finals(number: int) -> dict[str, Speech]:
    """The same turn of three sessions."""
    session, turn = divmod(number, TURNS_IN_A_SESSION)
    speaker, text = TURNS[turn % len(TURNS)]
    times = {"start": 4.0 * turn, "end": 4.0 * turn + 3}
    words = tuple(Word(word, 4 * turn + n / 3, 4 * turn + (n + 1) / 3) for n, word in enumerate(text.split()))
    kinds = {"plain": {}, "timed": times, "timed, with word times": times | {"words": words}}
    return {kind: Speech(f"{kind} {session}", speaker, text, **fields) for kind, fields in kinds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--reorder", type=float, default=0)
    args = parser.parse_args()
    delays: dict[str, list[float]] = {}
    with started("run", "--reorder", args.reorder) as node:
        line = Line(node, "act/")
        for number in range(args.count):
            for kind, speech in random.sample(list(finals(number).items()), 3):  # the first of a turn costs more
                body, sent = encode(speech), time.perf_counter()
                line.send(body)
                line.receive(b"act/")
                delays.setdefault(kind, []).append(time.perf_counter() - sent)
    medians = {kind: statistics.median(times) for kind, times in delays.items()}
    for kind, median in medians.items():
        print(f"{kind:24} {1000 * median:8.2f} ms  {median / medians['plain']:6.2f} times plain")


if __name__ == "__main__":
    main()
