"""Finds what is wrong with a flow that is well-formed, and says where and what was probably meant."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from difflib import get_close_matches

from dialog_module.errors import InputError
from dialog_module.flow.definition import ANYONE, EVERY_STATE, FlowDefinition
from dialog_module.flow.toml import key, quoted
from dialog_module.units.labels import Labels, parts

MAX_STATES = 200
MAX_TRANSITIONS = 20_000
MAX_ENTRIES = 200
_LISTED = 8


def mistake(place: Iterable[str], cause: str) -> InputError:
    return InputError(": ".join(filter(None, (key(*place), cause))))


def require(place: Iterable[str], kind: str, name: str, known: Collection[str]) -> None:
    """Refuse a name that is not known."""
    if name in known:
        return
    if close := get_close_matches(name.casefold(), known, 1):
        advice = f"did you mean {quoted(close[0])}?"
    else:
        names = [*map(quoted, sorted(known)[:_LISTED]), *["..."] * (len(known) > _LISTED)]
        advice = f"known: {', '.join(names) or 'none'}"
    raise mistake(place, f"unknown {kind} {quoted(name[:80])}; {advice}")


def check(definition: FlowDefinition, labels: Labels | None) -> None:
    """Raise InputError for the first mistake. Acts and speakers can only be checked against a model's labels."""
    _check_size(definition)
    _check_states(definition)
    _check_paths(definition)
    if labels is not None:
        _check_labels(definition, labels)


def unplaced(definition: FlowDefinition, acts: Iterable[str]) -> list[str]:
    """The acts for which the automaton has no place, whole or in parts."""
    placed = definition.deviations.union(transition.act for transition in definition.transitions)
    return [act for act in acts if act not in placed and not placed.issuperset(parts(act))]


def _check_size(definition: FlowDefinition) -> None:
    states = len(definition.states)
    transitions = sum(states if t.source == EVERY_STATE else 1 for t in definition.transitions)
    for what, count, limit in (
        ("states", states, MAX_STATES),
        ("transitions", transitions, MAX_TRANSITIONS),
        ("speakers", len(definition.roles), _LISTED),
        ("clarifications", len(definition.clarifications), MAX_ENTRIES),
        ("exchanges", len(definition.exchanges), MAX_ENTRIES),
        ("alerts", len(definition.alerts), MAX_ENTRIES),
    ):
        if count > limit:
            raise InputError(f"{count:,} {what}; a flow may have {limit:,}")


def _check_states(definition: FlowDefinition) -> None:
    states = set(definition.states)
    require(["start"], "state", definition.start, states)
    for transition in definition.transitions:
        require(
            filter(None, ("states", transition.source, transition.role, transition.act)),
            "state",
            transition.target,
            states,
        )
    for phase, members in definition.phases.items():
        for state in members:
            require(["phases", phase], "state", state, states)
    for state, count in Counter(state for members in definition.phases.values() for state in set(members)).items():
        if count > 1:
            raise mistake(["phases"], f"the state {quoted(state)} is in {count} phases")


def _check_paths(definition: FlowDefinition) -> None:
    targets: dict[str, set[str]] = defaultdict(set)
    for transition in definition.transitions:
        targets[transition.source].add(transition.target)
    reached = {definition.start} | targets[EVERY_STATE]
    while new := {target for state in reached for target in targets[state]} - reached:
        reached |= new
    for state in definition.states:
        if state not in reached:
            raise mistake(["states", state], f"unreachable: no path leads here from {quoted(definition.start)}")
        if not (targets[state] or targets[EVERY_STATE] or state in definition.final):
            raise mistake(["states", state], "a dead end: give it a transition, or list it in `final`")


def _check_labels(definition: FlowDefinition, labels: Labels) -> None:
    acts = {name for act in labels.acts for name in (act, *parts(act))}
    for transition in definition.transitions:
        if transition.role != ANYONE:
            place = ["states", transition.source]
            if (dotted := f"{transition.role}.{transition.act}") in acts:
                raise mistake(place, f"an act with a dot needs quotes: {quoted(dotted)}")
            require(place, "speaker", transition.role, labels.roles)
    for role in definition.bystanders:
        require(["bystanders"], "speaker", role, labels.roles)
    for keys, act in definition.referenced_acts():
        require(keys, "act", act, acts)
