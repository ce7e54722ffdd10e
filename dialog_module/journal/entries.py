"""The four things that can happen to an engine. A node, its recovery and every replay are sequences of these."""

import datetime
from collections.abc import Callable

from msgspec import Struct

from dialog_module.engine.engine import Engine
from dialog_module.engine.settings import Settings
from dialog_module.engine.state import EngineState
from dialog_module.journal.expiry import Expiry, forget
from dialog_module.model.model import Model
from dialog_module.protocol.events import Cursor, Event
from dialog_module.protocol.messages import Message

ModelsByHash = Callable[[str], Model]


class Inputs(Struct, tag=True, array_like=True, omit_defaults=True):
    """Messages, or only a tick. `expired` names the sessions that idled out just before them.

    The work of the `deferred` sessions was put off. An entry that has `caught_up` with such steps has no messages.
    """

    messages: list[Message]
    time: float = 0.0
    today: datetime.date | None = None
    expired: tuple[str, ...] = ()
    deferred: tuple[str, ...] = ()
    caught_up: tuple[str, ...] = ()


class Configuration(Struct, tag=True, array_like=True):
    """A start, at `resumed_at`, or a reload. `names` maps models' names to their hashes.

    A new one has the stream's `RULES`. One that was stored without any ran under the first.
    """

    names: dict[str, str]
    settings: Settings
    resumed_at: float | None = None
    rules: int = 1


class Snapshot(Struct, tag=True, array_like=True):
    """`cursor` is how far the node had published."""

    state: EngineState
    cursor: Cursor | None = None


Entry = Inputs | Configuration | Snapshot | Expiry


def apply(engine: Engine, entry: Entry, model: ModelsByHash) -> list[Event]:
    match entry:
        case Inputs() if entry.caught_up:
            return engine.catch_up(entry.caught_up)
        case Inputs():
            return engine.schedule(entry.messages, entry.time, entry.today, entry.deferred).answer()
        case Configuration():
            models = {name: model(digest) for name, digest in entry.names.items()}
            engine.configure(models, entry.settings, entry.rules)
            if entry.resumed_at is not None:
                engine.resume(entry.resumed_at)
        case Snapshot():
            engine.restore(entry.state, {digest: model(digest) for digest in entry.state.hashes})
        case Expiry():
            forget(engine.state, entry, engine.models.__getitem__)
    return []
