"""Everything that an engine knows besides its models. Encoding it is a snapshot, and an engine can start from one."""

from msgspec import Struct, field

from dialog_module.engine.deferral import DeferredStep
from dialog_module.engine.numbering import Numbering
from dialog_module.engine.session import Session
from dialog_module.engine.settings import Settings
from dialog_module.prediction.habits import Habits


class Held(Struct, frozen=True, gc=False, array_like=True):
    """What a session held when it was `dated`: so many units, and the waiting speech and chunks of these digests."""

    dated: float
    units: int = 0
    digests: tuple[int, ...] = ()


class EngineState(Struct):
    """`names` maps the models that new sessions can choose to their hashes; the first is the default.

    Timers run on `time - downtime`. `generations` holds the next generation of the ids that closed most recently.
    `rules` is the version of the stream's rules; what was stored without one ran under the first.
    `held` dates the open sessions and the closed ids, for a journal that lets them expire.
    """

    settings: Settings
    names: dict[str, str]
    time: float = 0.0
    downtime: float = 0.0
    sessions: dict[str, Session] = field(default_factory=dict)
    owners: dict[str, dict[str, Habits]] = field(default_factory=dict)
    generations: dict[str, int] = field(default_factory=dict)
    numbering: Numbering = field(default_factory=Numbering)
    rules: int = 1
    deferred: dict[str, list[DeferredStep]] = field(default_factory=dict)
    held: dict[str, Held] = field(default_factory=dict)

    @property
    def hashes(self) -> set[str]:
        """The models in use."""
        return {*self.names.values(), *(session.model_hash for session in self.sessions.values())}
