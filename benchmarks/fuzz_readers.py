"""Feeds mutated files to the readers, and mutated messages to the dialects.

    python benchmarks/fuzz_readers.py [--count 120000] [--seed 0]

A finding is any exception but InputError or ProtocolError, a message of several lines, a result that a node would
refuse, or an input that takes more than a second of processor time.
"""

import argparse
import gzip
import json
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from dialog_module.corpus.reading import read_corpus
from dialog_module.errors import InputError, ProtocolError
from dialog_module.playback.dialogues import speech_of
from dialog_module.protocol.messages import Open
from dialog_module.protocol.wire import decode_speech, encode
from dialog_module.recognizers.dialects import DIALECTS, Translator

TESTS = Path(__file__).parent.parent / "tests"
PIECES = [
    *(bytes([code]) for code in b"\"',;:|\t\n\r {}[]<>/\\#=*@-+.09e&\0\xff"),
    b"-->",
    b"->",
    b"<v ",
    b"&#",
    b"\\ud800",
]
PIECES += ["²".encode(), "٣".encode(), "İ".encode(), "\u2028".encode(), b"\xef\xbb\xbf", b"nan", b"1e999"]
VALUES = [
    None,
    True,
    0,
    -1,
    2**63,
    10**400,
    1e308,
    float("nan"),
    "",
    " ",
    "x" * 300,
    "a\nb",
    [],
    [[]],
    [None],
    [{}],
    {},
]


def mutate_bytes(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 0, 1, 1, 5, 30, len(data)])
        piece = rng.choice([b"", rng.choice(PIECES), rng.choice(PIECES), data[rng.randrange(len(data) + 1) :][:20]])
        data = data[:start] + piece * (5000 if rng.random() < 0.01 else 1) + data[end:]
    return data


def mutate_value(value: Any, rng: random.Random) -> Any:
    """Replace or remove one part of a JSON value."""
    if not value or not isinstance(value, dict | list) or rng.random() < 0.1:
        return rng.choice(VALUES)
    copy = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = mutate_value(value[key], rng)
    if rng.random() < 0.1:
        del copy[key]
    return copy


def mutate(name: str, data: bytes, rng: random.Random) -> bytes:
    if ".json" not in name or rng.random() < 0.4:
        return mutate_bytes(data, rng)
    if name.endswith(".jsonl"):
        return b"\n".join(mutate(".json", line, rng) if rng.random() < 0.4 else line for line in data.splitlines())
    return json.dumps(mutate_value(json.loads(data), rng)).encode()


def read(path: Path) -> None:
    for dialogue in read_corpus(path):
        msgspec.msgpack.decode(encode(Open(dialogue.name)), type=Open)
        for unit in dialogue.units:
            decode_speech(encode(speech_of(dialogue, unit, given=True)))


def translate(translator: Translator, body: bytes) -> None:
    for message in translator.translate(b"asr/s/a", body):
        msgspec.msgpack.decode(encode(message), type=type(message))


def cases(rng: random.Random, folder: Path) -> Iterator[tuple[str, bytes, Callable[[], None]]]:
    """A file and a message in turn, without end."""
    files = [(path.name, path.read_bytes()) for path in sorted(TESTS.glob("corpus/samples/*"))]
    messages = [(path.name, path.read_bytes()) for path in sorted(TESTS.glob("recognizers/samples/*"))]
    translators = [Translator(dialect) for dialect in DIALECTS] + [Translator()] * 30
    while True:
        name, data = rng.choice(files)
        data = mutate(name, data, rng)
        name = rng.choice(files)[0] if rng.random() < 0.1 else name
        if rng.random() < 0.03:
            name, data = f"{name}.gz", mutate_bytes(gzip.compress(data, mtime=0), rng)
        (folder / name).write_bytes(data)
        yield name, data, partial(read, folder / name)
        name, data = rng.choice(messages)
        data = mutate(name, data, rng) if rng.random() < 0.8 else mutate_bytes(encode(json.loads(data)), rng)
        yield name, data, partial(translate, rng.choice(translators), data)


def outcome(attempt: Callable[[], None]) -> str:
    started = time.process_time()
    try:
        attempt()
        result = "read"
    except (InputError, ProtocolError) as error:
        result = "refused" if "\n" not in str(error) else f"several lines: {error!r}"
    except Exception as error:
        result = f"crash: {error!r}"
    return result if time.process_time() - started < 1 else "slow"


def fuzz(count: int, seed: int) -> tuple[Counter[str], dict[str, bytes]]:
    """How often each outcome came, and the shortest input for each finding."""
    outcomes: Counter[str] = Counter()
    findings: dict[str, bytes] = {}
    with tempfile.TemporaryDirectory() as folder:
        for _, (name, data, attempt) in zip(range(count), cases(random.Random(seed), Path(folder)), strict=False):
            result = outcome(attempt)
            outcomes[result.partition(":")[0]] += 1
            if result not in ("read", "refused"):
                key = f"{name}: {result[:120]}"
                findings[key] = min(data, findings.get(key, data), key=len)
    return outcomes, findings


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=120_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    outcomes, findings = fuzz(args.count, args.seed)
    for finding, data in findings.items():
        print(f"{finding}\n    {data[:300]!r}")
    print(dict(outcomes))
    return bool(findings)


if __name__ == "__main__":
    sys.exit(main())
