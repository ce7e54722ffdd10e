"""Everything that an engine knows besides its models. Encoding it is a snapshot, and an engine can start from one."""

from msgspec import Struct, field

from dialog_module.engine.deferral import DeferredStep
from dialog_module.engine.numbering import Numbering
from dialog_module.engine.session import Session
from dialog_module.engine.settings import Settings
from dialog_module.prediction.habits import Habits


class EngineState(Struct):
    """`names` maps the models that new sessions can choose to their hashes; the first is the default.

    Timers run on `time - downtime`. `generations` holds the next generation of the ids that closed most recently.
    `rules` is the version of the stream's rules; what was stored without one ran under the first.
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

    @property
    def hashes(self) -> set[str]:
        """The models in use."""
        return {*self.names.values(), *(session.model_hash for session in self.sessions.values())}
