"""Times our node and the stock node from outside, in alternating runs over loopback TCP. Run it on a quiet machine.

    python benchmarks/throughput.py TRAIN TALK... [--turns] [--hints]

The stock node learns from TRAIN. TALK's dialogues are interleaved as sessions, and no message is sent twice. The first
go one at a time, for the round trip, and the others with a few hundred in flight.
"""

import argparse
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import zmq
from msgspec.structs import replace
from rig import COMMAND, Line, free_endpoint, interleaved

from dialog_module import Speech, read_corpus
from dialog_module.protocol.wire import encode

RUNS = 5
LONE = 500


class Target:
    """A node that need not speak more of the protocol than `act` and `next`."""

    def __init__(self, command: list[str | Path], topics: list[str], stack: ExitStack) -> None:
        self.input, self.output = free_endpoint(), free_endpoint()
        ends = ["--input", self.input, "--output", self.output]
        process = stack.enter_context(subprocess.Popen([*command, *ends], stdout=subprocess.DEVNULL))
        stack.callback(process.terminate)
        self.line = Line(self, *topics, welcomed=False)
        while not self.line.events.poll(200):
            self.line.send(encode(Speech("warm-up", "customer", "hello", segmented=True)))

    def measure(self, messages: list[Speech]) -> tuple[float, float, float]:
        """Messages and words a second, and the median round trip in microseconds."""
        while self.line.events.poll(300):
            self.line.events.recv_multipart()
        trips = []
        for body in map(encode, messages[:LONE]):
            start = time.perf_counter()
            self.line.send(body)
            self.line.receive(b"act/")
            self.line.receive(b"next/")
            trips.append(time.perf_counter() - start)
        rate, rest = self.line.pump(messages[LONE:]), messages[LONE:]
        return rate, rate * sum(len(speech.text.split()) for speech in rest) / len(rest), median(trips) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("talk", type=Path, nargs="+")
    parser.add_argument("--turns", action="store_true", help="send whole turns, for our node to split into units")
    parser.add_argument("--hints", action="store_true", help="also subscribe to our node's hints")
    args = parser.parse_args()
    spoken = interleaved(dialogue for path in args.talk for dialogue in read_corpus(path))
    messages = [replace(speech, segmented=not args.turns) for speech in spoken if speech.text.strip()]
    topics = ["act/", "next/", *["hint/"] * args.hints]
    with ExitStack() as stack:
        stock = Target([sys.executable, Path(__file__).with_name("stock_node.py"), args.train], topics, stack)
        runs = []
        for run in range(RUNS):
            with ExitStack() as own:  # ours starts anew, so that its caches have not seen this talk
                again = [replace(speech, session=f"{run} {speech.session}") for speech in messages]
                runs.append([stock.measure(again), Target([*COMMAND, "run"], topics, own).measure(again)])
    print("| node | messages/s | words/s | median round trip, µs |\n|---|---|---|---|")
    for name, figures in zip(("stock node", "dialog-module"), zip(*runs, strict=True), strict=True):
        print(f"| {name} |", *(f"{median(column):,.0f} |" for column in zip(*figures, strict=True)))
    zmq.Context.instance().destroy(0)


if __name__ == "__main__":
    main()
