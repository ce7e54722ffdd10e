"""Check a flow file or a model's flow, and draw it."""

import argparse
import sys
from pathlib import Path

from dialog_module.errors import InputError
from dialog_module.flow.checks import unplaced
from dialog_module.flow.definition import FlowDefinition
from dialog_module.flow.drawing import dot, mermaid
from dialog_module.flow.file import format_flow, parse_flow
from dialog_module.flow.toml import quoted
from dialog_module.model.store import load_model, read_text, shipped_names

_FORMATS = {"mermaid": mermaid, "dot": dot, "toml": format_flow}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("flow", nargs="?", metavar="FILE|MODEL", help="a flow file or a model (default: travel)")
    parser.add_argument("--model", help="the model whose acts and speakers FILE must use; alone, the model to check")
    parser.add_argument("--format", choices=_FORMATS, help="print the flow as a diagram or a flow file")


def run(args: argparse.Namespace) -> None:
    name = args.flow or args.model or "travel"
    if args.flow is None or name in shipped_names() or Path(name).is_dir():
        if args.flow and args.model:
            raise InputError(f"{name}: with --model, name a flow file, not a second model")
        model = load_model(name)
        definition, acts = model.definition, model.labels.acts
    else:
        labels = load_model(args.model).labels if args.model else None
        definition = parse_flow(read_text(Path(name)), name, labels)
        acts = labels.acts if labels else tuple(definition.examples)
        if labels is None and definition.examples:
            named = {act for _, act in definition.referenced_acts()}
            _warn(name, "without a corpus, these acts need examples", sorted(named.difference(acts)))
    _warn(name, "these acts have no place of their own in the flow", unplaced(definition, acts))
    if args.format:
        sys.stdout.buffer.write(_FORMATS[args.format](definition).encode())  # all three are UTF-8 in any locale
    else:
        print(f"{name}: sound; {_size(definition)}")


def _warn(name: str, cause: str, acts: list[str]) -> None:
    if acts:
        print(f"{name}: warning: {cause}: {', '.join(map(quoted, acts))}", file=sys.stderr)


def _size(definition: FlowDefinition) -> str:
    tables = ("states", "transitions", "clarifications", "phases", "exchanges", "alerts")
    counts = {table: len(getattr(definition, table)) for table in tables}
    return ", ".join(f"{count} {table if count != 1 else table[:-1]}" for table, count in counts.items())
