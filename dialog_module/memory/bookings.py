"""What read-backs, bookings, failures and cancellations do to the memory of a call between a client and an agent."""

from msgspec.structs import replace

from dialog_module.arguments.normal.meaning import OPEN_END, WHEN
from dialog_module.memory.matters import present, reopen, take_back
from dialog_module.memory.negotiation import propose
from dialog_module.memory.state import Memory, Offer, Values, among, bounded, has, settle, shelve


def state(memory: Memory, speaker: str, said: Offer) -> None:
    """What a client states is a wish. What anyone else states adds to their offer, or to the booking just made.

    Only the client knows how many they are: "it seats four" changes no count.
    """
    if memory.client is None:
        memory.client = speaker
    if memory.client == speaker:
        propose(memory, speaker, _as_wishes(said))
    elif memory.booked and memory.recent:
        book(memory, speaker, {name: values for name, values in said.items() if name not in memory.current})
    else:
        standing = present(memory) | memory.table
        own = [name for name, values in standing.items() if values[0].kind == "count" and values[0].speaker != speaker]
        propose(memory, speaker, {name: values for name, values in said.items() if name not in own})


def read_back(memory: Memory, speaker: str, said: Offer) -> None:
    """A yes to a read-back agrees to it. The echo of a day alone only checks the hearing.

    What is read back of a booking just made belongs to it. Where the two differ, neither stands until there is a yes.
    """
    if memory.booked and memory.recent and speaker == memory.closer:
        added = {name: values for name, values in said.items() if name not in memory.current}
        take_back(memory, [n for n in memory.current if n in said and not among(said[n], memory.agreed[n])])
        book(memory, speaker, added)
    propose(memory, speaker, said)
    if sum(values[0].kind != "text" for values in said.values()) > 1:
        checked = {name: values for name, values in memory.table.items() if name in said}
        memory.table |= {name: tuple(replace(v, wish=False) for v in values) for name, values in checked.items()}


def book(memory: Memory, speaker: str, said: Offer) -> None:
    """Agrees to all that stands, with the values that the booking names.

    A booking is for one time, the first that it names. So a client's range is left out, and "bring it in before nine"
    books nine. Straight after a failure or a refusal, a bare report of success is about something else.
    """
    if memory.cancelling:
        memory.cancelling, memory.table = False, {}
        return
    if memory.proposer is None and not said and not memory.current:
        return
    if said:
        propose(memory, speaker, {name: values[:1] for name, values in said.items()})
    taken = {
        name: _deadline(values)
        for name, values in (present(memory) | memory.table).items()
        if len(values) == 1 and not (values[0].wish and values[0].form == "interval" and not values[0].echoed)
    }
    take_back(memory, [name for name in memory.current if name not in taken])
    if taken:
        settle(memory, taken, speaker)
        memory.booked = True


def fail(memory: Memory, denied: bool = False) -> None:
    """What could not be had is no longer agreed, but is still wanted. An older booking is not concerned.

    After a read-back that was only `denied`, the next one need repeat no more than the correction.
    """
    undone = take_back(memory, memory.recent if memory.booked else memory.current)
    memory.booked = memory.booked and bool(memory.current)
    shelve(memory, undone)
    memory.table, memory.proposer = bounded(_as_wishes(undone | memory.table, denied)), None


def cancel(memory: Memory, topic: str, said: Offer) -> None:
    """Takes back the matter with this topic, or else the present one. One from outside the call changes nothing."""
    standing = present(memory) | memory.table
    asked = {name: values for name, values in memory.table.items() if values[0].speaker == memory.client}
    if memory.booked and has(asked, *WHEN) and not (topic or said):  # "never mind" withdraws only the change
        memory.table = {}
        return
    if topic and memory.topic and topic != memory.topic:
        concerned = reopen(memory, topic)
    else:
        named = [
            (values, standing[name]) for name, values in said.items() if name in standing and values[0].kind in WHEN
        ]
        concerned = not named or any(among(*pair) for pair in named)
    if concerned:
        take_back(memory, memory.current)
        memory.table, memory.proposer, memory.booked, memory.earlier, memory.spared = {}, None, False, (), {}
    memory.cancelling = True


def _as_wishes(offer: Offer, keep_echo: bool = False) -> Offer:
    return {
        name: tuple([replace(v, wish=True, echoed=keep_echo and v.echoed) for v in values])
        for name, values in offer.items()
    }


def _deadline(values: Values) -> Values:
    [value] = values
    if value.kind == "time" and value.shown.startswith(f"{OPEN_END}/"):
        return (replace(value, shown=value.key[3:], key=value.key[3:], form="normal"),)
    return values
