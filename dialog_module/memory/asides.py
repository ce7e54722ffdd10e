"""Tells the values that a call is about from those that only come up in it, such as a date of birth."""

from datetime import date

from dialog_module.memory.rules import Contribution
from dialog_module.memory.state import Asked, Memory, Mention
from dialog_module.protocol.messages import Argument


def is_aside(
    memory: Memory, heard: Contribution, argument: Argument, mention: Mention, is_alone: bool, ends_range: bool
) -> bool:
    if mention.kind in ("text", "price"):
        return False
    if argument.span and argument.span[0] in heard.cues.asides:
        return True
    held = memory.table.get(argument.name) or (memory.agreed[argument.name] if argument.name in memory.current else ())
    if is_alone and _answers_other_question(memory, heard):
        return bool(held) or mention.kind != "count"  # "how many rooms" may be the only count that there is
    if memory.client is None or "check" in heard.moves:
        return False
    if mention.kind == "duration" and mention.key.startswith("PT"):  # a ride, a delay, or how early to come
        wanted = heard.speaker == memory.client and not heard.cues.change
        return not wanted and not any(value.key.startswith("PT") for value in held)
    if mention.kind == "date" and held and _is_past(mention, heard.today):
        return True
    is_deadline = ends_range and memory.booked and heard.moves == {"state"}  # "you can cancel until Thursday"
    return is_deadline and heard.speaker != memory.client


def _answers_other_question(memory: Memory, heard: Contribution) -> bool:
    asked = memory.asked
    if asked is None or asked.kind != "other" or asked.speaker == heard.speaker or heard.cues.change:
        return False
    return heard.cues.bare is not None or heard.moves.isdisjoint(("propose", "check", "book", "open"))


def _is_past(mention: Mention, today: date | None) -> bool:
    last = mention.key.rpartition("/")[2]
    return mention.form in ("normal", "interval") and today is not None and "0" < last < str(today)


def still_asked(memory: Memory, heard: Contribution, has_values: bool) -> Asked | None:
    """The question that the next value would answer."""
    if heard.cues.asks and not heard.cues.asides and ("ask" in heard.moves or not has_values or "check" in heard.moves):
        return Asked(heard.speaker, heard.cues.asks)
    waits = not has_values and heard.moves.isdisjoint(("ask", "propose", "check", "book", "open", "state"))
    return memory.asked if waits else None
