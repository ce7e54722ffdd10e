"""Ask a running node how it, or one session, is doing. The exit code is 0 only if it answered."""

import argparse
from collections.abc import Iterator

from dialog_module.cli import connection
from dialog_module.cli.display import harmless, json_lines
from dialog_module.errors import InputError
from dialog_module.protocol.control import AskState, AskStatus, State, Status
from dialog_module.protocol.events import PlanNode


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--session", metavar="ID", help="show this session's state, plan and memory")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print the reply as JSON")
    form.add_argument("--prompt", action="store_true", help="print the session as a few lines for an LLM's prompt")
    parser.add_argument("--timeout", type=float, default=2, metavar="S", help="seconds to wait (default: %(default)s)")
    connection.add_arguments(parser, "input", "control")


def run(args: argparse.Namespace) -> None:
    reply: State | Status
    if args.session:
        reply = connection.ask_node(args, AskState(args.session), State, args.timeout)
    elif args.prompt:
        raise InputError("--prompt needs --session ID")
    else:
        reply = connection.ask_node(args, AskStatus(), Status, args.timeout)
    if args.json:
        print(json_lines([reply]).decode(), end="")
    elif args.prompt and isinstance(reply, State):
        print(reply.as_prompt())
    else:
        print(*map(harmless, status_lines(reply) if isinstance(reply, Status) else _state_lines(reply)), sep="\n")


def status_lines(status: Status) -> Iterator[str]:
    yield f"Up for {status.uptime:.0f} s on {status.input} and {status.output}, with {status.sessions} open sessions"
    yield "Models: " + ", ".join(f"{name} ({digest[:8]})" for name, digest in status.models.items())
    yield f"Journal: {status.journal or 'none'}"
    yield "Counts: " + ", ".join(f"{name} {count}" for name, count in status.counters.items())


def _state_lines(state: State) -> Iterator[str]:
    yield f"{state.session}: {state.unit} units, in state {state.state} of {state.model}"
    yield "Agreed: " + (", ".join(f"{name}={value}" for name, value in state.agreed.items()) or "nothing")
    for value in state.memory:
        yield f"  {value.name}={value.normal or value.value}: {value.status} ({value.speaker}, unit {value.unit})"
    for question in state.questions:
        yield f"Open: {question.act} {question.concept} ({question.speaker}, unit {question.unit})"
    yield "Plan:"
    for phase in state.plan.children:
        yield from _tree_lines(phase, "  ")


def _tree_lines(node: PlanNode, indent: str) -> Iterator[str]:
    label = f"{node.kind} {node.name}" if node.unit is None else f"{node.unit} {node.speaker}: {node.name}"
    yield indent + label + " (repaired)" * node.repaired
    for child in node.children:
        yield from _tree_lines(child, indent + "  ")
