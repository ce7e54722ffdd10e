"""What a node answers on its control socket."""

import asyncio
from pathlib import Path

from dialog_module.engine.engine import Engine
from dialog_module.errors import ProtocolError
from dialog_module.model.store import load_models
from dialog_module.node.keys import read_node_keys
from dialog_module.node.node import Node
from dialog_module.protocol import control
from dialog_module.protocol.events import Error
from dialog_module.protocol.messages import Correct
from dialog_module.protocol.wire import VERSION


def from_engine(engine: Engine, request: control.AnyRequest) -> control.AnyReply:
    """The requests that an engine can answer by itself."""
    if isinstance(request, control.AskState):
        return engine.describe(request.session)
    if isinstance(request, control.AskFlow):
        if request.model not in engine.state.names:
            raise ProtocolError(f"no model {request.model!r} is loaded")
        return control.FlowText(engine.models[engine.state.names[request.model]].parts.flow)
    return control.Sessions(list(engine.state.sessions))


async def answer(node: Node, request: control.AnyRequest) -> control.AnyReply:
    match request:
        case control.AskStatus():
            return _status(node)
        case control.AskReload():
            await _reload(node)
            return _status(node)
        case control.AskEvents(session=name, unit=unit):
            live = node.engine.state.sessions.get(name)
            return node.outbox.backlog.since(name, unit, (live.generation, live.context.unit) if live else None)
        case control.AskCorrect(session=name, act=act, concept=concept):
            for event in node.answer([Correct(name, act, concept)]):
                if isinstance(event, Error):
                    raise ProtocolError(event.cause)
            return node.engine.describe(name)
    return from_engine(node.engine, request)


def _status(node: Node) -> control.Status:
    state, journal = node.engine.state, node.options.journal and str(Path(node.options.journal).resolve())
    return control.Status(
        VERSION, node.inbox.endpoint, node.outbox.endpoint, node.clock.now() - node.clock.started,
        len(state.sessions), state.names, node.counters, journal,
    )  # fmt: skip


async def _reload(node: Node) -> None:
    """Load in a thread, so that sessions go on. If anything cannot be read, nothing changes."""
    try:
        keys = read_node_keys(Path(node.options.keys)) if node.options.keys else None
        models = await asyncio.to_thread(load_models, node.options.model)
    except OSError as error:
        raise ProtocolError(str(error)) from None
    node.sockets.keys = keys
    node.configure(models)
