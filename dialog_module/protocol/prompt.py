"""A session's state as a few lines for a language model's prompt.

Speakers and senders choose values, names and even acts. So every value, and every name that is more than one word, is a
JSON string without line breaks or invisible characters: it can neither begin a line nor leave its quotes.
"""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from dialog_module.protocol.events import Matter, PlanNode

if TYPE_CHECKING:
    from dialog_module.protocol.control import Question, State, Value

MAX_ITEMS = 12
MAX_CHARACTERS = 100
_JOINERS = "\u200c\u200d"  # invisible, but part of the spelling in Persian and Indic scripts


def as_prompt(state: "State") -> str:
    lines = [
        ("Today", [str(state.date)] if state.date else []),
        ("Stage", [_stage(state)]),
        ("Last unit", [_last_unit(state.plan)] if state.unit else []),
        *map(_agreed, state.matters or [Matter(state.agreed)]),
        ("Proposed, still open", [_value(value) for value in state.memory if value.status == "proposed"]),
        ("Rejected", [_value(value) for value in state.memory if value.status == "rejected"]),
        ("Unanswered", [_question(question) for question in state.questions]),
    ]
    return "\n".join(f"{title}: {_latest(items)}" for title, items in lines if items)


def _agreed(matter: Matter) -> tuple[str, list[str]]:
    title = "Agreed" + " and booked" * matter.booked + (f", for {_name(matter.topic)}" if matter.topic else "")
    return title, [f"{_name(name)} {_quoted(value)}" for name, value in matter.agreed.items()] or ["nothing yet"]


def _stage(state: "State") -> str:
    phases = [f"phase {_name(node.name)}" for node in state.plan.children if node.kind == "phase"]
    return ", ".join([*phases[-1:], f"state {_name(state.state)}"])


def _last_unit(node: PlanNode) -> str:
    parent = node
    while node.children:
        parent, node = node, node.children[-1]
    uncertain = (parent.kind, parent.name) == ("deviation", "uncertain")
    return ("not understood" if uncertain else _name(node.name)) + _from(node.speaker)


def _value(value: "Value") -> str:
    normal = f" = {_quoted(value.normal)}" if value.normal and value.normal != value.value else ""
    return f"{_name(value.name)} {_quoted(value.value)}{normal}{_from(value.speaker)}"


def _question(question: "Question") -> str:
    about = f" about {_name(question.concept)}" if question.concept else ""
    return f"{_name(question.act)}{about}{_from(question.speaker)}"


def _from(speaker: str | None) -> str:
    return f" (from {_name(speaker)})" if speaker else ""


def _latest(items: Sequence[str]) -> str:
    earlier = [f"{len(items) - MAX_ITEMS} earlier ones left out"] if len(items) > MAX_ITEMS else []
    return "; ".join([*earlier, *items[-MAX_ITEMS:]])


def _name(name: str) -> str:
    return name if len(name) <= MAX_CHARACTERS and re.fullmatch(r"[\w+-]+", name) else _quoted(name)


def _quoted(text: str) -> str:
    shown = "".join(sign if sign.isprintable() or sign in _JOINERS else " " for sign in text[:MAX_CHARACTERS])
    return json.dumps(shown + "…" * (len(text) > MAX_CHARACTERS), ensure_ascii=False)
