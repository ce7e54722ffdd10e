"""Learns a flow from annotated dialogues.

A state stands for the acts that lead to it, grouped by what follows them, and is named after the commonest; where they
are too mixed, after the act that it waits for. The rarest transitions are left out, so that what is unusual shows as
a reset. Every act keeps a place in the flow.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import msgspec
import numpy as np

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.flow.clustering import merge_alike
from dialog_module.flow.conventions import usual_alerts, usual_exchanges, usual_phases
from dialog_module.flow.definition import ANYONE, FlowDefinition, Transition
from dialog_module.units.labels import Labels

MAX_STATES = 20
START = "start"
_LEFT_OUT = 0.003  # the share of the corpus's units whose transitions are too rare to keep
_FINAL = 0.05  # a state is final if this share of the dialogues ends in it
_NAMING_SHARE = 0.5  # an act names a state if it makes up this share of the ways in
_NAME_CHARACTERS = 60

Token = tuple[str, str]
"""A role and an act."""


def learn_flow(train: Sequence[Dialogue], labels: Labels, trouble: tuple[str, ...] = ()) -> FlowDefinition:
    """A corpus that shows no order, such as one of single phrases, gives one state that allows every act.

    Too many `trouble` acts, those of refusal or puzzlement, raise an alert.
    """
    bystanders = labels.unlabelled_roles(train)  # what a model reads into their units must not move the flow
    spoken = [[unit for unit in d.units if unit.speaker.casefold() not in bystanders] for d in train]
    adjacent = Counter(a.act is not None for units in spoken for a, b in pairwise(units) if b.act is not None)
    labelled = [kept for units in spoken if (kept := [unit for unit in units if unit.act in labels.act_index])]
    if adjacent[True] <= max(adjacent[False], len(labelled) // 2):
        loops = tuple(Transition("talk", act, "talk") for act in labels.acts)
        return FlowDefinition("talk", ("talk",), loops, ("talk",), alerts=usual_alerts([], trouble))

    roles = {role: role for role in labels.roles}
    runs = [[(roles.get(unit.speaker.casefold(), ANYONE), unit.act or "") for unit in units] for units in labelled]
    # TOML cannot hold a speaker and an act of one name in one state.
    if not _roles_matter(runs) or not roles.keys().isdisjoint(labels.acts):
        runs = [[(ANYONE, act) for _, act in run] for run in runs]
    state_of = _states(runs)
    paths = [[START, *(state_of[token] for token in run)] for run in runs]
    return msgspec.structs.replace(
        _automaton(runs, paths),
        bystanders=bystanders,
        phases=usual_phases(paths, {state: act for (_, act), state in reversed(state_of.items())}),
        exchanges=usual_exchanges(labelled),
        alerts=usual_alerts(labelled, trouble),
    )


def _roles_matter(runs: list[list[Token]]) -> bool:
    """Whether knowing the act at least halves the mistakes in guessing the role. Between equals it does not."""
    tokens = Counter(token for run in runs for token in run)
    by_role: Counter[str] = Counter()
    best: Counter[str] = Counter()
    for (role, act), count in tokens.items():
        by_role[role] += count
        best[act] = max(best[act], count)
    return 2 * (tokens.total() - best.total()) < tokens.total() - max(by_role.values())


def _states(runs: list[list[Token]]) -> dict[Token, str]:
    """The state to which each token leads, commonest token first."""
    tokens = [token for token, _ in Counter(token for run in runs for token in run).most_common()]
    index = {token: number for number, token in enumerate(tokens)}
    next_counts = np.zeros((len(tokens), len(tokens) + 1))
    for pair, count in Counter(p for run in runs for p in pairwise([*map(index.__getitem__, run), -1])).items():
        next_counts[pair] = count
    groups = merge_alike(next_counts, MAX_STATES - 1)
    names: dict[int, str] = {}
    for group in sorted(set(groups)):
        totals = next_counts[np.equal(groups, group)].sum(0)
        awaited = int(totals[:-1].argmax())
        name = f"{tokens[group][0] or 'after'}-{tokens[group][1]}"
        if next_counts[group].sum() < min(_NAMING_SHARE * totals.sum(), totals[awaited]):
            name = "-".join(filter(None, ("before", *tokens[awaited])))
        name = name[:_NAME_CHARACTERS]
        names[group] = f"{name}-{len(names)}" if name in names.values() else name
    return {token: names[group] for token, group in zip(tokens, groups, strict=True)}


def _automaton(runs: list[list[Token]], paths: list[list[str]]) -> FlowDefinition:
    counts: Counter[Transition] = Counter()
    first: dict[Token, Transition] = {}
    places: dict[str, list[float]] = defaultdict(list)
    for run, path in zip(runs, paths, strict=True):
        for place, ((role, act), (source, target)) in enumerate(zip(run, pairwise(path), strict=True)):
            transition = Transition(source, act, target, role)
            counts[transition] += 1
            first.setdefault((role, act), transition)
            places[target].append(place / len(run))
    # The transition by which each token was first seen is kept, so every state can be reached.
    kept = set(first.values())
    needed = (1 - _LEFT_OUT) * counts.total()
    for transition, count in counts.most_common():
        if needed > 0:
            kept.add(transition)
        needed -= count
    states = (START, *sorted(places, key=lambda state: sum(places[state]) / len(places[state])))
    transitions = sorted(kept, key=lambda t: (states.index(t.source), t.role, -counts[t], t.act))
    ends = Counter(path[-1] for path in paths)
    left = {transition.source for transition in transitions}
    final = tuple(state for state in states if ends[state] >= _FINAL * len(paths) or state not in left)
    return FlowDefinition(START, states, tuple(transitions), final)
