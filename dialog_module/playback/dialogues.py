"""Plays corpus dialogues through an engine, as a recognizer would have sent them."""

import datetime
from collections.abc import Container, Iterable, Iterator

from msgspec import Struct

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.engine.engine import Engine
from dialog_module.protocol.events import Event
from dialog_module.protocol.messages import Close, Message, Open, Speech

DIALOGUES_AT_ONCE = 256
MESSAGES_AT_ONCE = 20_000


class Staging(Struct, frozen=True, kw_only=True):
    """How dialogues are sent. Labels are withheld, except with `keep_labels` or for the speakers in `given`."""

    given: Container[str] = ()
    keep_labels: bool = False
    owner: str | None = None
    date: datetime.date | None = None


def speech_of(dialogue: Dialogue, unit: Unit, given: bool = False) -> Speech:
    """Where the corpus has the recognizer's hypotheses, they stand in place of the person's transcript."""
    known = given and unit.act is not None
    return Speech(
        dialogue.name,
        unit.speaker,
        unit.alternatives[0].text if unit.alternatives else unit.text,
        segmented=dialogue.segmented,
        alternatives=unit.alternatives,
        words=unit.words,
        start=unit.start,
        end=unit.end,
        parses=unit.parses,
        act=unit.act if known else None,
        concept=unit.concept if known else None,
        arguments=unit.arguments if known else None,
        verbatim=unit.start is not None,
    )


def batches(dialogues: Iterable[Dialogue], staging: Staging) -> Iterator[list[Message]]:
    """Whole dialogues one after another, enough at a time for the engine to read them side by side."""
    messages: list[Message] = []
    for count, dialogue in enumerate(dialogues, 1):
        if staging.owner or staging.date or dialogue.date:
            messages.append(Open(dialogue.name, owner=staging.owner, date=staging.date or dialogue.date))
        messages += [speech_of(dialogue, u, staging.keep_labels or u.speaker in staging.given) for u in dialogue.units]
        messages.append(Close(dialogue.name))
        if count % DIALOGUES_AT_ONCE == 0 or len(messages) >= MESSAGES_AT_ONCE:
            yield messages
            messages = []
    yield messages


def replay(engine: Engine, dialogues: Iterable[Dialogue], staging: Staging | None = None) -> Iterator[Event]:
    """Every event, in the order of the dialogues and their units."""
    for messages in batches(dialogues, staging or Staging()):
        yield from engine.process(messages)
