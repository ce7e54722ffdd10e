"""Gathers a model's readings as draft dialogues, and chooses the units that are most worth a person's time."""

import datetime
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from dialog_module.journal.entries import Entry, Inputs
from dialog_module.playback.player import Player
from dialog_module.playback.recording import Recording
from dialog_module.protocol.events import Act, Event, Retract, Summary
from dialog_module.protocol.messages import Argument, Speech
from dialog_module.units.words import words

Place = tuple[str, int]  # a draft's name, and a unit's number in it


class Draft(Struct):
    name: str
    units: list[Act]
    date: datetime.date | None = None


def drafted(recording: Recording) -> Iterator[Event]:
    """Its events, with only the normal values that came with it: others would pass for checked by a person."""
    written: set[Argument] = set()

    def entries() -> Iterator[Entry]:
        for entry in recording.entries():
            speeches = [m for m in entry.messages if isinstance(m, Speech)] if isinstance(entry, Inputs) else []
            written.update(argument for speech in speeches for argument in speech.arguments or () if argument.normal)
            yield entry

    for event in chain.from_iterable(Player(recording).play(entries())):
        if isinstance(event, Act):
            event.arguments = tuple(a if a in written else replace(a, normal=None) for a in event.arguments)
        yield event


def drafts_of(events: Iterable[Event]) -> list[Draft]:
    """One for each session that has units, as they stood in the end. A session id that was used again gets a number."""
    drafts: dict[str, Draft] = {}
    for event in events:
        name = f"{event.session}~{event.generation + 1}" if event.generation else event.session
        if isinstance(event, Act):
            drafts.setdefault(name, Draft(name, [])).units.append(event)
        elif isinstance(event, Retract) and name in drafts:
            units = drafts[name].units
            while units and units[-1].unit >= event.unit:
                units.pop()
        elif isinstance(event, Summary) and name in drafts:
            drafts[name].date = event.date
    return [draft for draft in drafts.values() if draft.units]


def is_guess(unit: Act) -> bool:
    """A label that came with the input is the only reading. Confidence alone will not tell, since it is rounded."""
    return len(unit.alternatives) > 1 or unit.confidence < 1


def _lead(unit: Act) -> float:
    return unit.confidence - max((reading.p for reading in unit.alternatives[1:]), default=0.0)


def least_certain(drafts: Sequence[Draft], count: int) -> set[Place]:
    """The guesses that lead the next best by least. Words that were said before come last: one "um" is enough."""
    guesses = [(unit, (draft.name, unit.unit)) for draft in drafts for unit in draft.units if is_guess(unit)]
    repeats: Counter[tuple[str, ...]] = Counter()
    ranked: list[tuple[int, int, Place]] = []
    for unit, place in sorted(guesses, key=lambda guess: _lead(guess[0])):
        said = tuple(words(unit.text))
        ranked.append((repeats[said], len(ranked), place))
        repeats[said] += 1
    return {place for *_, place in sorted(ranked)[:count]}
