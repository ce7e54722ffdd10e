"""Follows whose session each recorded message belongs to, without running the engine."""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from dialog_module.engine.deferral import DeferredStep
from dialog_module.engine.numbering import Numbering
from dialog_module.engine.state import EngineState
from dialog_module.journal.entries import Entry, Inputs, Snapshot
from dialog_module.protocol.messages import Close, Message, Open, Refused, Speech

Choice = Callable[[str, str | None], bool]  # of a session's id and its owner


def only(entries: Iterable[Entry], chosen: Choice) -> Iterator[Entry]:
    """The recording as if the chosen sessions had been the only ones."""
    return map(Selection(chosen).of, entries)


class Selection:
    """Give it every entry, in order."""

    def __init__(self, chosen: Choice) -> None:
        self._chosen = chosen
        self._owners: dict[str, str | None] = {}

    def of(self, entry: Entry) -> Entry:
        if isinstance(entry, Snapshot):
            return replace(entry, state=self._state(entry.state))
        if isinstance(entry, Inputs):
            expired = tuple(name for name in entry.expired if self._chosen(name, self._owners.pop(name, None)))
            return replace(entry, messages=list(self._messages(entry.messages)), expired=expired)
        return entry

    def _state(self, state: EngineState) -> EngineState:
        chosen = self._chosen
        self._owners = owners = {name: session.owner for name, session in state.sessions.items()}
        sessions = {name: session for name, session in state.sessions.items() if chosen(name, session.owner)}
        needed = {session.owner for session in sessions.values()}
        series = state.numbering.series.items()
        numbering = Numbering({key: own for key, own in series if key[0] or chosen(key[1], owners.get(key[1]))})
        deferred = {name: list(filter(self._has_step, steps)) for name, steps in state.deferred.items()}
        return replace(
            state,
            sessions=sessions,
            owners={owner: habits for owner, habits in state.owners.items() if owner in needed or chosen("", owner)},
            generations={name: count for name, count in state.generations.items() if chosen(name, None)},
            numbering=numbering,
            held={name: held for name, held in state.held.items() if chosen(name, owners.get(name))},
            deferred={name: steps for name, steps in deferred.items() if steps},
        )

    def _has_step(self, step: DeferredStep) -> bool:
        if step.message:
            return self._has(step.message)
        return self._chosen(step.session, (self._owners.pop if step.expires else self._owners.get)(step.session))

    def _messages(self, messages: list[Message]) -> Iterator[Message]:
        for message in messages:
            if self._has(message):
                yield message
            elif message.sender and message.seq is not None:
                # A sender's series runs through all its sessions, and must not get a gap.
                yield Refused("", "", seq=message.seq, sender=message.sender, oldest=message.oldest)

    def _has(self, message: Message) -> bool:
        """A deferred `open` is recorded even if it is refused later, so a later one may still name the owner."""
        name, owners = message.session, self._owners
        if isinstance(message, Open | Speech) and owners.get(name) is None:
            owners[name] = message.owner if isinstance(message, Open) else None
        return self._chosen(name, owners.pop(name, None) if isinstance(message, Close) else owners.get(name))
