"""The public corpora's turns, split into units: by the model-made labels where there are any, else by a teacher."""

import csv
import gzip
import json
import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from concepts import TOPICS, topic_named

from dialog_module import Argument, Unit

LABELS = Path(__file__).parent / "travel" / "labels"
_TRAILING_NOUN = re.compile(r"\s+(people|persons?|guests|of us)$", re.IGNORECASE)


class Turn(NamedTuple):
    """`cuts` are where its units start, with their labels. `arguments` are None where nobody marked them."""

    speaker: str
    text: str
    topic: str
    cuts: list[tuple[int, str | None]]
    arguments: list[Argument] | None
    source_acts: set[str]

    def units(self) -> Iterator[tuple[str, Unit]]:
        inside = [range(a.span[0] + 1, a.span[1]) for a in self.arguments or ()]
        cuts = [cut for cut in self.cuts if not any(cut[0] in span for span in inside)] or [(0, None)]
        for (start, label), (end, _) in pairwise([*cuts, (len(self.text), None)]):
            own = [a for a in self.arguments or () if start <= a.span[0] < end]
            moved = tuple(Argument(a.name, a.value, (a.span[0] - start, a.span[1] - start)) for a in own)
            act, _, about = (label or "").partition("/")
            text = self.text[start:end].rstrip()
            yield self.topic, Unit(self.speaker, text, act or None, about, None if self.arguments is None else moved)


def read_labels(name: str) -> dict[tuple[str, int], dict[str, str]]:
    rows = (row for path in sorted(LABELS.glob(f"{name}*.tsv")) for row in csv.DictReader(path.open(), delimiter="\t"))
    return {(row["dialogue"], int(row["turn"])): row for row in rows}


def read_rows(corpora: Path, name: str) -> dict[str, list[dict[str, Any]]]:
    with gzip.open(corpora / name / "train.jsonl.gz", "rt", encoding="utf-8") as file:
        return {key: list(rows) for key, rows in groupby(map(json.loads, file), lambda row: row["dialogue"])}


def read_turns(corpora: Path, name: str, labels_name: str = "") -> dict[str, list[Turn]]:
    """A label also holds for the same words of the same role elsewhere in its dialogues, as for an agent's template."""
    rows, labels = read_rows(corpora, name), read_labels(labels_name or name)
    by_text = {(rows[key][place]["speaker"], rows[key][place]["text"]): row for (key, place), row in labels.items()}
    labelled, dialogues = {key for key, _ in labels}, {}
    for key, turns in rows.items():
        topic, dialogues[key] = "", []
        for place, row in enumerate(turns):
            topic = _topic(name, row) or topic
            label = labels.get((key, place)) or (key in labelled and by_text.get((row["speaker"], row["text"])))
            dialogues[key].append(_turn(row, topic, label or None))
    return dialogues


def _topic(corpus: str, row: dict[str, Any]) -> str | None:
    if "concept" in row:
        return min(TOPICS.intersection(row["concept"].split("+")), default=None)
    if "their_acts" in row:
        return min({act.partition("-")[0].lower() for act in row["their_acts"]} - {"booking", "general"}, default=None)
    return topic_named(row["text"]) if corpus in ("tourist", "star") and row["speaker"] == "customer" else None


def _turn(row: dict[str, Any], topic: str, label: dict[str, str] | None) -> Turn:
    text, cuts, spans = row["text"], [], None
    if label:
        cuts = [(int(start), act) for start, act in (unit.split(":") for unit in label["units"].split())]
        marked = re.findall(r"(\d+)-(\d+):[-~]?(\S+)", label["arguments"])
        spans = [(name, int(start), int(end)) for start, end, name in marked]
    if "arguments" in row:  # the corpus's own come first
        own = [(a["name"], *a["span"]) for a in row["arguments"] if "span" in a]
        spans = own + [span for span in spans or () if not any(span[1] < o[2] and o[1] < span[2] for o in own)]
    arguments = None if spans is None else [_argument(text, *span) for span in spans]
    return Turn(row["speaker"], text, topic, cuts, arguments, set(row.get("act", "").split("+")) - {""})


def _argument(text: str, name: str, start: int, end: int) -> Argument:
    value = _TRAILING_NOUN.sub("", text[start:end]) if name == "count" else text[start:end]
    return Argument(name, value, (start, start + len(value)))
