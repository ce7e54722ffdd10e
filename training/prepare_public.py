"""Makes the train splits that `build_travel.py` reads, from public corpora as their makers publish them.

    python training/prepare_public.py CORPORA NAME=PATH...

training/README.md says which file each name stands for. The labels in travel/labels count turns and characters of
exactly this text.
"""

import gzip
import hashlib
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Row = dict[str, Any]
MULTIWOZ_DEV = 200  # the first dialogues of its file
MULTIWOZ_NAMES = {"Day": "date", "Time": "time", "Leave": "time", "Arrive": "end_time", "People": "count"}
MULTIWOZ_NAMES |= {"Depart": "origin", "Dest": "destination", "Stay": "duration", "Name": "name", "Ticket": "price"}
TABLE_NAMES = {"people": "count", "date": "date", "time": "time", "first_name": "name", "last_name": "name"}
_ATTACHED = re.compile(r"[.,?!]+$|n't$|'(s|m|re|ve|ll|d)$", re.IGNORECASE)


def argument(name: str, text: str, start: int, end: int) -> Row:
    return {"name": name, "value": text[start:end], "span": [start, end]}


def tourist(path: Path) -> Iterator[Row]:
    """The file holds prefixes of dialogues. One dialogue in four is for training."""
    longest: dict[str, list[Row]] = {}
    for turns in json.loads(path.read_bytes()):
        longest[turns[0]["text"]] = max(longest.get(turns[0]["text"], []), turns, key=len)
    for number, turns in list(enumerate(longest.values()))[::4]:
        for turn in turns:
            speaker = "customer" if turn["speaker"] == "U" else "agent"
            yield {"dialogue": f"d{number:03}", "speaker": speaker, "text": turn["text"]}


def errands(path: Path) -> Iterator[Row]:
    for name, turns in json.loads(path.read_bytes()).items():
        for turn in turns:
            english = turn["source" if turn["speaker"] == "agent" else "target"]
            yield {"dialogue": name, "speaker": turn["speaker"], "text": english}


def multiwoz(path: Path, skipped: int = MULTIWOZ_DEV) -> Iterator[Row]:
    for name, dialogue in list(json.loads(path.read_bytes()).items())[skipped:]:
        for place, turn in enumerate(dialogue["log"]):
            text, spans = "", []
            for token in turn["text"].split():
                text += " " * bool(text and not _ATTACHED.match(token)) + token
                spans.append((len(text) - len(token), len(text)))
            arguments = [
                argument(MULTIWOZ_NAMES[slot], text, spans[first][0], spans[last][1])
                for act, slot, _, first, last in sorted(turn["span_info"], key=lambda span: span[3])
                if slot in MULTIWOZ_NAMES and (act, slot) != ("Train-Inform", "Time") and first <= last < len(spans)
            ]
            row = {"dialogue": name, "speaker": ("customer", "agent")[place % 2], "text": text}
            yield row | {"their_acts": sorted(turn["dialog_act"]), "arguments": arguments}


def star(folder: Path) -> Iterator[Row]:
    for path in sorted(folder.glob("*.json")):
        dialogue = json.loads(path.read_bytes())
        name = f"star-{dialogue['DialogueID']}"
        if int(hashlib.sha256(name.encode()).hexdigest(), 16) % 100 < 60:
            for event in dialogue["Events"]:
                if event["Action"] in ("utter", "pick_suggestion"):
                    speaker = "customer" if event["Agent"] == "User" else "agent"
                    yield {"dialogue": name, "speaker": speaker, "text": " ".join(event["Text"].split())}


def tables(path: Path) -> Iterator[Row]:
    for number, example in enumerate(json.loads(path.read_bytes())):
        text, spans = example["userInput"]["text"], [(a["slot"], a["valueSpan"]) for a in example.get("labels", ())]
        arguments = [argument(TABLE_NAMES[slot], text, at.get("startIndex", 0), at["endIndex"]) for slot, at in spans]
        asked = example.get("context", {}).get("requestedSlots", [])
        yield {"dialogue": f"t{number}", "speaker": "customer", "text": text, "asked": asked, "arguments": arguments}


if __name__ == "__main__":
    readers = {reader.__name__: reader for reader in (tourist, errands, multiwoz, star, tables)}
    for name, source in (pair.split("=", 1) for pair in sys.argv[2:]):
        target = Path(sys.argv[1], name, "train.jsonl.gz")
        target.parent.mkdir(parents=True, exist_ok=True)
        with gzip.open(target, "wt", encoding="utf-8") as file:
            file.writelines(f"{json.dumps(row)}\n" for row in readers[name](Path(source)))
