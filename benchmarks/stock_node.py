"""The node that ours is timed against: fastText for act and concept, CRFsuite for arguments, a `transitions` Machine.

    python benchmarks/stock_node.py CORPUS --input ENDPOINT --output ENDPOINT

It takes each message as one unit, and answers with `act` and `next`. It has no normal values, memory, alerts or hints.
"""

import argparse
import asyncio
import re
import tempfile
from collections import defaultdict
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path

import fasttext
import msgpack
import pycrfsuite
import zmq.asyncio
from peers import trigram
from transitions import Machine

from dialog_module import Dialogue, read_corpus

WORD = re.compile(r"\w+")
OUTSIDE, START = "O", "start"


def windows(said: list[str]) -> list[tuple[str, ...]]:
    edged = ["^", "^", *said, "$", "$"]
    near = zip(edged, edged[1:], said, edged[3:], edged[4:], strict=False)
    return [("a" + a, "b" + b, "c" + word, "d" + d, "e" + e, "z" + word[-3:]) for a, b, word, d, e in near]


class StockParts:
    def __init__(self, dialogues: list[Dialogue]) -> None:
        units = [unit for dialogue in dialogues for unit in dialogue.units if unit.act]
        self._classifiers, self._tagger, crf = [], pycrfsuite.Tagger(), pycrfsuite.Trainer("ap", verbose=False)
        for unit in units[::3]:
            found = list(WORD.finditer(unit.text.lower()))
            names = {at: a.name for a in unit.arguments or () if a.span for at in range(*a.span)}
            crf.append(windows([word[0] for word in found]), [names.get(word.start(), OUTSIDE) for word in found])
        with tempfile.NamedTemporaryFile() as file:
            for labels in zip(*((unit.act, unit.concept) for unit in units), strict=True):
                said = (" ".join([unit.speaker, *WORD.findall(unit.text.lower())]) for unit in units)
                Path(file.name).write_text("".join(map("__label__{} {}\n".format, labels, said)))
                settings = {"wordNgrams": 2, "epoch": 3, "dim": 64, "bucket": 500_000, "thread": 1, "verbose": 0}
                self._classifiers.append(fasttext.train_supervised(file.name, **settings))
            crf.set("max_iterations", 3)
            crf.train(file.name)
            self._tagger.open(file.name)
        acts = [[START, *(unit.act for unit in dialogue.units if unit.act)] for dialogue in dialogues]
        arcs = sorted({(act, before, act) for own in acts for before, act in pairwise(own)})
        states = sorted({act for own in acts for act in own})
        self._machine = Machine(
            states=states, initial=START, transitions=list(map(list, arcs)),
            auto_transitions=False, ignore_invalid_triggers=True,
        )  # fmt: skip
        likeliest = trigram([[START, *own] for own in acts])
        self._next_acts = cache(lambda history: [{"act": act, "p": p} for act, p in likeliest(history)])
        self._histories = defaultdict(lambda: [START, START])

    def answer(self, speech: dict) -> tuple[dict, dict]:
        text, history = speech["text"], self._histories[speech["session"]]
        found = list(WORD.finditer(text.lower()))
        said = [word[0] for word in found]
        line = " ".join([speech["speaker"], *said])
        (labels, chances), ([concept], _) = self._classifiers[0].predict(line, 3), self._classifiers[1].predict(line)
        readings = [{"act": label[9:], "p": p} for label, p in zip(labels, chances.tolist(), strict=True)]
        arguments, place = [], 0
        for name, run in groupby(self._tagger.tag(windows(said))):
            first, place = place, place + len(list(run))
            if name != OUTSIDE:
                span = found[first].start(), found[place - 1].end()
                arguments.append({"name": name, "value": text[slice(*span)], "span": span})
        act, number = readings[0]["act"], len(history) - 2
        self._machine.set_state(history[-1])
        flow = {"state": act, "verdict": "ok" if self._machine.trigger(act) else "reset"}
        history.append(act)
        speech.update(type="act", unit=number, act=act, concept=concept[9:], confidence=readings[0]["p"])
        speech.update(alternatives=readings, arguments=arguments, flow=flow)
        following = self._next_acts((history[-2], act))
        return speech, {"type": "next", "session": speech["session"], "unit": number + 1, "acts": following}


async def serve(parts: StockParts, source: str, sink: str) -> None:
    context = zmq.asyncio.Context()
    speech, events = context.socket(zmq.SUB), context.socket(zmq.PUB)
    speech.rcvhwm = events.sndhwm = 0
    speech.subscribe("asr")
    speech.bind(source)
    events.bind(sink)
    while True:
        for event in parts.answer(msgpack.unpackb((await speech.recv_multipart())[1])):
            await events.send_multipart(["{type}/{session}/".format_map(event).encode(), msgpack.packb(event)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--input", required=True)
    parser.add_argument("--output", required=True)
    args = parser.parse_args()
    asyncio.run(serve(StockParts(list(read_corpus(args.corpus))), args.input, args.output))
