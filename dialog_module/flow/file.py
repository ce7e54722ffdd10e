"""The flow file: TOML in, a checked definition out, and back. `parse_flow(format_flow(flow))` gives the same flow."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from dialog_module.errors import InputError
from dialog_module.flow import toml
from dialog_module.flow.alerts import KINDS
from dialog_module.flow.checks import check, mistake, require
from dialog_module.flow.definition import EVERY_STATE, AlertRule, Exchange, FlowDefinition, Transition
from dialog_module.protocol.limits import NAME_CHARACTERS
from dialog_module.units.labels import Labels

_LISTS = ("final", "anywhere", "bystanders")
_KEYS = ("start", *_LISTS, "states", "clarifications", "phases", "exchanges", "alerts", "examples", "words", "acts")


def parse_flow(text: str, origin: str, labels: Labels | None = None) -> FlowDefinition:
    """Read and check a flow; against a model's acts and roles, if given. `origin` names the file in errors."""
    document = toml.loads(text, origin)
    try:
        definition = _definition(document)
        check(definition, labels)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    return definition


def _definition(document: dict[str, Any]) -> FlowDefinition:
    for name in document:
        require([], "key", name, _KEYS)
    tables = {name: _table(document.get(name, {}), name) for name in _KEYS[1 + len(_LISTS) :]}
    transitions = tuple(t for state, table in tables["states"].items() for t in _transitions(state, table))
    final, anywhere, bystanders = (_texts(document.get(name, []), name) for name in _LISTS)
    states = tuple(dict.fromkeys(state for state in (*tables["states"], *final) if state != EVERY_STATE))
    if not states:
        raise InputError('no states; add a table such as [states.start], with lines such as greeting = "start"')
    for state in final:  # a final state needs no table of its own, so a misspelt one shows only here
        if state not in tables["states"] or state == EVERY_STATE:
            require(["final"], "state", state, {t.target for t in transitions}.union(tables["states"]) - {EVERY_STATE})
    return FlowDefinition(
        start=_text(document.get("start", states[0]), "start"),
        states=states,
        transitions=transitions,
        final=final,
        anywhere=anywhere,
        bystanders=tuple(role.casefold() for role in bystanders),
        clarifications={n: _exchange(table, "clarifications", n) for n, table in tables["clarifications"].items()},
        phases={name: _texts(members, "phases", name) for name, members in tables["phases"].items()},
        exchanges={name: _exchange(table, "exchanges", name) for name, table in tables["exchanges"].items()},
        alerts=tuple(_rule(name, table) for name, table in tables["alerts"].items()),
        examples={act: list(_texts(phrases, "examples", act)) for act, phrases in tables["examples"].items()},
        words={name: list(_texts(values, "words", name)) for name, values in tables["words"].items()},
        descriptions={act: _text(text, "acts", act) for act, text in tables["acts"].items()},
    )


def _table(value: object, *place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise mistake(place, f"expected a table, written [{toml.key(*place)}]")
    if not all(0 < len(name) <= NAME_CHARACTERS for name in value):
        raise mistake(place, f"a name must have 1 to {NAME_CHARACTERS} characters")
    return value


def _text(value: object, *place: str) -> str:
    if isinstance(value, str):
        return value
    misplaced = f"; `{place[-1]}` belongs above the first table" if place[0] != place[-1] in _LISTS else ""
    raise mistake(place, f"expected text in quotes{misplaced}")


def _texts(value: object, *place: str) -> tuple[str, ...]:
    """A list of one may be written without its brackets."""
    return tuple(_text(item, *place) for item in (value if isinstance(value, list) else [value]))


def _transitions(state: str, table: object) -> Iterator[Transition]:
    for name, value in _table(table, "states", state).items():
        if isinstance(value, dict):
            for act, target in _table(value, "states", state, name).items():
                yield Transition(state, act, _text(target, "states", state, name, act), name.casefold())
        else:
            yield Transition(state, name, _text(value, "states", state, name))


def _exchange(value: object, *place: str) -> Exchange:
    table = _table(value, *place)
    for name in table:
        require(place, "key", name, Exchange.__struct_fields__)
    opening, reply = (_texts(table.get(name, []), *place, name) for name in Exchange.__struct_fields__)
    if not (opening and reply):
        raise mistake(place, "needs at least one act in `open` and one in `reply`")
    return Exchange(opening, reply)


def _rule(name: str, value: object) -> AlertRule:
    place = ("alerts", name)
    table = _table(value, *place)
    if "when" not in table:
        raise mistake(place, f"needs `when`, one of {', '.join(map(toml.quoted, KINDS))}")
    when = _text(table["when"], *place, "when")
    require((*place, "when"), "kind of alert", when, KINDS)
    for setting in table:
        require(place, "key", setting, ("when", "message", *KINDS[when].keys))
    acts = {setting: _texts(table.get(setting, []), *place, setting) for setting in ("acts", "before")}
    try:
        rule = msgspec.convert({"name": name, "message": KINDS[when].message, **table, **acts}, AlertRule)
    except msgspec.ValidationError as error:
        cause, _, setting = str(error).partition(" - at `$.")
        raise mistake((*place, setting.rstrip("`")), cause) from None
    if "acts" in KINDS[when].keys and not rule.acts:
        raise mistake(place, "needs at least one act in `acts`")
    if rule.count > rule.within:
        raise mistake(place, f"can never fire: `count` is {rule.count}, but `within` only {rule.within}")
    return rule


def format_flow(definition: FlowDefinition) -> str:
    head = {"start": definition.start} | {name: listed for name in _LISTS if (listed := getattr(definition, name))}
    blocks = ["\n".join(toml.entry(name, value) for name, value in head.items())]
    states = {state: [f"[{toml.key('states', state)}]"] for state in definition.states}
    for t in definition.transitions:
        lines = states.setdefault(t.source, [f"[{toml.key('states', t.source)}]"])
        lines.append(f"{toml.key(*filter(None, (t.role, t.act)))} = {toml.quoted(t.target)}")
    blocks += map("\n".join, states.values())
    asdict = msgspec.structs.asdict
    blocks += (_block(asdict(value), "clarifications", name) for name, value in definition.clarifications.items())
    blocks.append(_block(definition.phases, "phases"))
    blocks += (_block(asdict(value), "exchanges", name) for name, value in definition.exchanges.items())
    for rule in definition.alerts:
        settings = {name: getattr(rule, name) for name in ("when", *KINDS[rule.when].keys, "message")}
        blocks.append(_block(settings, "alerts", rule.name))
    blocks += (_block(definition.examples, "examples"), _block(definition.words, "words"))
    blocks.append(_block(definition.descriptions, "acts"))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _block(table: Mapping[str, toml.Value], *place: str) -> str:
    entries = [toml.entry(name, value) for name, value in table.items()]
    return "\n".join([f"[{toml.key(*place)}]", *entries]) if entries else ""
