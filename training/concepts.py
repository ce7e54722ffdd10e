"""Gives the units of a service call their concepts: the topic of the talk, and what their arguments are about."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from dialog_module import Dialogue, Unit

TOPICS = {"flight", "hotel", "bus", "train", "car", "attraction", "weather"}
TASK_ACTS = {"inform-intent", "request", "inform", "offer", "offer-intent", "confirm", "select", "request-alts"}
TASK_ACTS |= {"notify-success", "notify-failure", "cancel"}
MIN_USES = 20  # a rarer pair of act and concept loses parts of its concept

_ABOUT = {"count": "quantity", "name": "name", "phone": "contact", "price": "price"}
_ABOUT |= dict.fromkeys(("date", "end_date", "time", "end_time", "duration"), "temporal")
_ABOUT |= dict.fromkeys(("origin", "destination", "origin_stop", "destination_stop", "city", "address"), "location")
_CUES = {
    "hotel": r"hotel|motel|hostel|place to (stay|sleep)|bed and breakfast",
    "flight": r"flight|plane",
    "weather": r"weather",
    "attraction": r"museum|landmark|attraction|place to go|park|garden|temple",
    "other": r"restaurant|dine|eat|lunch|dinner|table|ride|doctor|party|apartment|meeting",
}


def topic_named(text: str) -> str | None:
    """For corpora that do not say what a turn is about."""
    return next((topic for topic, cue in _CUES.items() if re.search(rf"\b({cue})s?\b", text, re.IGNORECASE)), None)


def with_concepts(name: str, units: Iterable[tuple[str, Unit]]) -> Dialogue:
    """A unit comes with its topic, and a request with what it asks about. An answer is about the same."""
    found, asked = [], ("", "")
    for topic, unit in units:
        about = {_ABOUT.get(argument.name, "features") for argument in unit.arguments or ()}
        if unit.act == "request":
            asked = unit.speaker, unit.concept
        if unit.act == "request" or (unit.act == "inform" and not about and asked[0] != unit.speaker):
            about |= set(asked[1].split("+")) - {"", *TOPICS}
        if unit.act in TASK_ACTS - {"request"}:
            asked = "", ""
        concept = "+".join(sorted(about | (TOPICS & {topic}))) if unit.act in TASK_ACTS else ""
        found.append(replace(unit, concept=concept))
    return Dialogue(name, found)


def without_rare_pairs(dialogues: Sequence[Dialogue]) -> list[Dialogue]:
    """A rare concept becomes the widest common one that it holds, with its topic if there is such a one."""
    uses = Counter((unit.act, unit.concept) for dialogue in dialogues for unit in dialogue.units)

    def common(act: str | None, concept: str) -> str:
        parts = set(concept.split("+"))
        held = {c: set(c.split("+")) for (a, c), count in uses.items() if a == act and count >= MIN_USES}
        fitting = [c for c, own in held.items() if own <= parts]
        return max(fitting, key=lambda c: (bool(held[c] & TOPICS), len(held[c]), uses[act, c]), default="")

    chosen = {pair: common(*pair) for pair in uses}
    return [replace(d, units=[replace(u, concept=chosen[u.act, u.concept]) for u in d.units]) for d in dialogues]
