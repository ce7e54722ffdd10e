"""What a user can set about the engine. Each description is also the help of its flag."""

from typing import Annotated

from msgspec import Meta, Struct


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    predictions: Annotated[int, Meta(ge=1, description="acts in each `next` event")] = 3
    alternatives: Annotated[int, Meta(ge=1, description="readings in each `act` event")] = 3
    interchange: Annotated[bool, Meta(description="add the C-STAR string to each `act` event")] = False
    idle: Annotated[float, Meta(gt=0, le=1e9, description="seconds without a message before a session closes")] = 3600
    reorder: Annotated[float, Meta(ge=0, le=60, description="seconds to wait for earlier audio, not retract")] = 0
    flush: Annotated[float, Meta(gt=0, le=1e9, description="seconds before an unchanged partial counts as final")] = 10
    max_sessions: Annotated[int, Meta(ge=1, description="most open sessions")] = 200_000
    max_units: Annotated[int, Meta(ge=1, description="most units in one session")] = 100_000
    max_owners: Annotated[int, Meta(ge=1, description="most owners whose habits are kept")] = 100_000
