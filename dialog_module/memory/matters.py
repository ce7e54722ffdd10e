"""Keeps the matters of a dialogue apart, so that a hotel's dates do not replace a flight's."""

from collections.abc import Collection

from msgspec.structs import replace

from dialog_module.memory.state import Matter, Memory, Offer, bounded

MAX_MATTERS = 16


def present(memory: Memory) -> Offer:
    return {name: memory.agreed[name] for name in memory.current}


def all_matters(memory: Memory) -> list[Matter]:
    """Those in which something stands agreed, in the order last dealt with."""
    return [m for m in (*_closed(memory), Matter(memory.topic, present(memory), memory.booked)) if m.agreed]


def follow(memory: Memory, topic: str, opens: bool, changes: bool, books: bool) -> None:
    """Moves on to another matter if a unit does. In a model that `books`, a matter stays open until it is booked.

    A topic alone may be misread, so it does not end a matter that is still open.
    """
    other = bool(topic and memory.topic and topic != memory.topic)
    finished = memory.booked or not books
    if other and changes and reopen(memory, topic):
        return
    if (other and (opens or memory.booked)) or (opens and finished and memory.current and not changes):
        _close(memory, other)
    memory.topic = memory.topic or topic


def reopen(memory: Memory, topic: str) -> bool:
    """Goes back to the latest matter with this topic, and says whether there is one."""
    if matter := next((matter for matter in reversed(memory.matters) if matter.topic == topic), None):
        _close(memory, True)
        memory.topic, memory.booked, memory.table = topic, matter.booked, {}
        _rebuild(memory, [other for other in memory.matters if other is not matter], matter.agreed)
    return matter is not None


def take_back(memory: Memory, names: Collection[str]) -> Offer:
    """Undoes the latest agreement on each name, and returns those. One from an earlier matter then stands again."""
    undone = {name: memory.agreed[name] for name in names if name in memory.agreed}
    memory.recent = ()
    if undone:
        closed = [
            replace(
                matter,
                agreed={
                    name: v for name, v in matter.agreed.items() if name in memory.current or v != undone.get(name)
                },
            )
            for matter in _closed(memory)
        ]
        _rebuild(memory, closed, {name: values for name, values in present(memory).items() if name not in undone})
    return undone


def _close(memory: Memory, new_topic: bool) -> None:
    """A search that came to nothing passes its days and its number of people on."""
    memory.matters = tuple(all_matters(memory)[-MAX_MATTERS:])
    if memory.booked or new_topic:
        kept = () if memory.current else ("date", "count")
        memory.table = {
            name: values for name, values in memory.table.items() if values[0].wish and values[0].kind in kept
        }
        memory.earlier, memory.spared, memory.times = (), {}, ()
    memory.current, memory.recent, memory.topic, memory.booked = (), (), "", False


def _closed(memory: Memory) -> tuple[Matter, ...]:
    """A memory stored by version 0.1 lists none, but has their values."""
    if memory.matters or len(memory.agreed) == len(memory.current):
        return memory.matters
    return (Matter("", {name: values for name, values in memory.agreed.items() if name not in memory.current}),)


def _rebuild(memory: Memory, closed: list[Matter], standing: Offer) -> None:
    memory.matters = tuple(matter for matter in closed if matter.agreed)
    memory.agreed = bounded({name: values for matter in closed for name, values in matter.agreed.items()} | standing)
    memory.current = tuple(name for name in standing if name in memory.agreed)
