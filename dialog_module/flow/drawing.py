"""Draws a flow in Mermaid or Graphviz DOT. States get numbered ids, and every name is escaped, so it stays text."""

from collections import defaultdict
from collections.abc import Callable

from dialog_module.flow.definition import EVERY_STATE, FlowDefinition

_CURRENT = "#ffd966"  # the colour of the state that a dialogue is in


def edges(definition: FlowDefinition) -> dict[tuple[str, str], list[str]]:
    """The acts, as `act` or `role: act`, between each two states. The source `*` stands for every state."""
    labels = defaultdict(list)
    for t in definition.transitions:
        labels[t.source, t.target].append(f"{t.role}: {t.act}" if t.role else t.act)
    return dict(labels)


def mermaid(definition: FlowDefinition, current: str | None = None) -> str:
    def label(*lines: str) -> str:
        return _label(lines, lambda sign: f"#{ord(sign)};", "<br>")

    ids = _ids(definition)
    lines = ["flowchart TD", f'    begin((" ")) --> {ids[definition.start]}']
    for state, node in ids.items():
        text = label("any state" if state == EVERY_STATE else state)
        lines.append(f"    {node}((({text})))" if state in definition.final else f"    {node}([{text}])")
    lines += [f"    {ids[a]} -->|{label(*acts)}| {ids[b]}" for (a, b), acts in edges(definition).items()]
    if notes := _deviations(definition):
        lines.append(f"    deviations[{label(*notes)}]")
    if current is not None:
        lines.append(f"    style {ids[current]} fill:{_CURRENT},color:#000,stroke-width:3px")
    return "\n".join(lines) + "\n"


def dot(definition: FlowDefinition, current: str | None = None) -> str:
    def label(*lines: str) -> str:
        return _label(lines, lambda sign: {"\\": "\\\\", '"': '\\"', "&": "&amp;"}.get(sign, sign), "\\n")

    ids = _ids(definition)
    lines = [
        'node [shape=box, style=rounded, fontname="sans-serif"]',
        'edge [fontname="sans-serif", fontsize=10]',
        "begin [shape=point]",
        f"begin -> {ids[definition.start]}",
    ]
    for state, node in ids.items():
        text = label("any state" if state == EVERY_STATE else state)
        lines.append(f"{node} [label={text}{', peripheries=2' * (state in definition.final)}]")
    lines += [f"{ids[a]} -> {ids[b]} [label={label(*acts)}]" for (a, b), acts in edges(definition).items()]
    if notes := _deviations(definition):
        lines.append(f"deviations [label={label(*notes)}, shape=note, style=dashed, fontsize=10]")
    if current is not None:
        lines.append(f'{ids[current]} [style="rounded,filled,bold", fillcolor="{_CURRENT}"]')
    return "\n    ".join(["digraph flow {", *lines]) + "\n}\n"


def _ids(definition: FlowDefinition) -> dict[str, str]:
    states = dict.fromkeys((*definition.states, *(transition.source for transition in definition.transitions)))
    return {state: f"s{number}" for number, state in enumerate(states)}


def _deviations(definition: FlowDefinition) -> list[str]:
    notes = [f"anywhere: {', '.join(definition.anywhere)}"] if definition.anywhere else []
    notes += [f"{name}: {', '.join(c.open)} → {', '.join(c.reply)}" for name, c in definition.clarifications.items()]
    return notes + [f"bystander: {role}" for role in definition.bystanders]


def _label(lines: tuple[str, ...], escape: Callable[[str], str], line_break: str) -> str:
    def shown(sign: str) -> str:
        if not sign.isprintable():
            return " "
        return escape(sign) if sign.isascii() and not sign.isalnum() and sign not in " -," else sign

    return '"' + line_break.join("".join(map(shown, line)) for line in lines) + '"'
