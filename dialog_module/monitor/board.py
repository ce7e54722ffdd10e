"""Every session that the monitor knows. Past its limits it forgets the longest closed, and then the longest silent."""

import heapq
import math
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import chain

from dialog_module.monitor.conversation import Conversation, Key
from dialog_module.monitor.totals import Totals
from dialog_module.protocol.events import Event, Next, Retract, Summary

MAX_SESSIONS = 20_000
MAX_BYTES = 200_000_000
LOST = "lost"  # why a session closed, when its summary never came


class Board:
    """A `whole` one forgets nothing: a recording has its own limit."""

    def __init__(self, whole: bool = False) -> None:
        self.totals = Totals()
        self.open: OrderedDict[str, Conversation] = OrderedDict()
        self.closed: OrderedDict[Key, Conversation] = OrderedDict()
        self._last_closed: dict[str, Conversation] = {}
        self._whole = whole
        self._weight = 0

    def take(self, event: Event, time: float) -> Conversation:
        conversation = self.open.get(event.session)
        opening = type(event) is Next and event.model is not None
        if conversation is None or conversation.generation != event.generation or (opening and conversation.units):
            conversation = self._place(event, opening, time)
        conversation.heard, conversation.summarised = time, type(event) is Summary
        if not conversation.closed:
            self.open.move_to_end(event.session)
        self._apply(conversation, [event])
        return conversation

    def restore(self, conversation: Conversation, kept: Sequence[Event], meanwhile: Sequence[Event]) -> None:
        """Lay the events that the node kept over a conversation, and then again those that came while it was asked."""
        conversation.missing = None
        if self.find(conversation.key[0]) is not conversation:
            return
        if kept and conversation.expected is None and not conversation.turns:
            conversation.generation = kept[0].generation
        if kept and kept[0].generation != conversation.generation:
            self.lose(conversation)
            return
        events = _unretracted([*kept, *(e for e in meanwhile if e.generation == conversation.generation)])
        coming = next((event for event in reversed(events) if isinstance(event, Next)), None)
        if coming and not meanwhile and coming.unit < conversation.units:
            events.append(Retract(coming.session, coming.unit))
        self._apply(conversation, events)
        conversation.missing = None  # what is still missing, the node no longer has

    def expect(self, name: str, time: float) -> None:
        """Make room for a session that is open at the node, unless that would push out another."""
        if name not in self.open and len(self.open) < MAX_SESSIONS:
            self._begin(name, 0, time).doubt_from(0)
            self._forget()

    def lose(self, conversation: Conversation) -> None:
        conversation.closed = conversation.closed or LOST
        self._file(conversation)

    def find(self, name: str, number: int | None = None) -> Conversation | None:
        """The session with this key or, with no number, the latest of this name."""
        latest = self.open.get(name) or self._last_closed.get(name)
        return latest if number is None or (latest and latest.key[1] == number) else self.closed.get((name, number))

    def ranked(self, search: str, most: int) -> tuple[list[Conversation], int]:
        """The first matches, and how many there are: open before closed, in trouble before calm, and then by id."""
        found: list[Conversation] = [*self.open.values(), *self.closed.values()]
        if terms := search.casefold().split():
            found = [conversation for conversation in found if conversation.matches(terms)]
        name = search.strip()

        def order(c: Conversation) -> tuple[object, ...]:
            return c.key[0] != name, c.closed is not None, -c.trouble, -c.heard if c.closed else 0, c.key

        return heapq.nsmallest(most, found, order), len(found)

    def fork(self) -> "Board":
        """A copy that goes its own way. The two share their closed sessions."""
        twin = Board(self._whole)
        twin.totals, twin._weight = deepcopy(self.totals), self._weight
        twin.open = OrderedDict((name, conversation.fork()) for name, conversation in self.open.items())
        twin.closed, twin._last_closed = self.closed.copy(), self._last_closed.copy()
        return twin

    def _place(self, event: Event, opening: bool, time: float) -> Conversation:
        name = event.session
        if current := self.open.get(name):
            if current.expected is None and not current.turns:  # it was only known by name
                current.generation = event.generation
                return current
            self.lose(current)
        ended = self._last_closed.get(name)
        if ended and ended.generation == event.generation and not opening and not ended.summarised:
            return ended  # the control socket told of its end before its last events arrived
        return self._begin(name, event.generation, time)

    def _begin(self, name: str, generation: int, time: float) -> Conversation:
        ended = self._last_closed.get(name)
        self.open[name] = conversation = Conversation((name, ended.key[1] + 1 if ended else 0), generation, time)
        self._weight += conversation.weight
        return conversation

    def _apply(self, conversation: Conversation, events: Iterable[Event]) -> None:
        self._weight -= conversation.weight
        for event in events:
            conversation.take(event, self.totals)
        self._weight += conversation.weight
        if conversation.closed:
            self._file(conversation)
        self._forget()

    def _file(self, conversation: Conversation) -> None:
        name = conversation.key[0]
        if self.open.get(name) is conversation:
            self.closed[conversation.key] = self._last_closed[name] = self.open.pop(name)

    def _forget(self) -> None:
        while not self._whole and (self._weight > MAX_BYTES or len(self.open) + len(self.closed) > MAX_SESSIONS):
            gone = next(chain(self.closed.values(), self.open.values()))
            name = gone.key[0]
            self._weight -= gone.weight
            if not gone.closed:
                del self.open[name]
            elif self.closed.pop(gone.key) is self._last_closed.get(name):
                del self._last_closed[name]


def _unretracted(events: Sequence[Event]) -> list[Event]:
    standing: list[Event] = []
    undone = math.inf
    for event in reversed(events):
        unit = getattr(event, "unit", None)
        if isinstance(event, Retract):
            undone = min(undone, event.unit)
        elif unit is None or unit < undone + isinstance(event, Next):  # the prediction of the first undone unit stands
            standing.append(event)
    return standing[::-1]
