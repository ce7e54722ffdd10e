"""What an `open` may ask for, and the session that it makes."""

import datetime
from collections.abc import Mapping

from dialog_module.engine.session import Context, Session
from dialog_module.engine.state import EngineState
from dialog_module.errors import ProtocolError
from dialog_module.model.model import Model
from dialog_module.prediction.habits import Habits
from dialog_module.protocol.messages import Open


def open_session(
    state: EngineState, models: Mapping[str, Model], request: Open, now: float, today: datetime.date | None
) -> Session:
    name = next(iter(state.names)) if request.model is None else request.model
    if name not in state.names:
        raise ProtocolError(f"no model {name!r} is loaded; there are: {', '.join(state.names)}")
    model, settings, roles = models[state.names[name]], state.settings, request.roles or {}
    if len(state.sessions) >= settings.max_sessions:
        raise ProtocolError(f"the limit of {settings.max_sessions} open sessions is reached")
    if request.owner is not None and request.owner not in state.owners and len(state.owners) >= settings.max_owners:
        raise ProtocolError(f"the limit of {settings.max_owners} owners is reached")
    for role in roles.values():
        if role.casefold() not in (known := model.labels.roles):
            raise ProtocolError(f"the model {name!r} has no role {role!r}; it has: {', '.join(known) or 'none'}")
    if request.owner is not None:
        state.owners.setdefault(request.owner, {}).setdefault(name, Habits())
    state.held.pop(request.session, None)
    context = Context(
        0, None, model.extractor.start, model.tagger.start, b"",
        model.flow.start, model.tracker.start, model.predictor.start, model.alerts.start,
    )  # fmt: skip
    state.sessions[request.session] = session = Session(
        request.session, state.generations.pop(request.session, 0), name, model.hash, request.owner,
        request.date or today, roles, context, now, timezone=request.timezone,
    )  # fmt: skip
    return session


def check_repeated(request: Open, session: Session) -> None:
    """A second `open` can change nothing. The same zone gives another date after midnight, which is no change."""
    same_zone = request.timezone is not None and request.timezone == session.timezone
    for name, wanted, present in (
        ("model", request.model, session.model_name),
        ("owner", request.owner, session.owner),
        ("date", None if same_zone else request.date, session.date),
        ("roles", request.roles or None, session.roles),
    ):
        if wanted not in (None, present):
            raise ProtocolError(f"the session is already open with another `{name}`; send `open` before any speech")
