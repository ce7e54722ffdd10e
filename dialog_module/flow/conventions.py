"""Finds the phases, exchanges and alerts of a learned flow in what its corpus usually does."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from dialog_module.corpus.dialogue import Unit
from dialog_module.flow.alerts import KINDS
from dialog_module.flow.clustering import communities
from dialog_module.flow.definition import AlertRule, Exchange
from dialog_module.units.labels import parts

_MODULARITY = 0.3  # below this, the usual threshold, a graph has no clear communities
_MAX_EXCHANGES = 20
_REPLY_SHARE = 0.02
_REPLY_LIFT = 2.0
_ANSWERED = 0.3
_LOOP_WINDOW = 12
_ORDINARY = 0.99


def usual_phases(paths: list[list[str]], acts: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    """Sets of states among which dialogues linger, in the order in which they come. Free talk has one phase.

    A phase in the middle is named after the act that `acts` gives for its busiest state.
    """
    visited = Counter(state for path in paths for state in path)
    states = [state for state, _ in visited.most_common()]
    visits = np.zeros((len(states), len(states)))
    for (source, target), count in Counter(pair for path in paths for pair in pairwise(path)).items():
        visits[states.index(source), states.index(target)] = count
    groups, modularity = communities(visits)
    if modularity < _MODULARITY:
        return {"talk": tuple(states)}
    group_of = dict(zip(states, groups, strict=True))
    places = defaultdict(list)
    for path in paths:
        for place, state in enumerate(path):
            places[group_of[state]].append(place / len(path))
    order = sorted(places, key=lambda group: sum(places[group]) / len(places[group]))
    names = {group: acts.get(states[group], "opening") for group in order} | {order[0]: "opening", order[-1]: "closing"}
    phases: dict[str, tuple[str, ...]] = {}
    for group, name in names.items():
        phases[name] = phases.get(name, ()) + tuple(state for state in states if group_of[state] == group)
    return phases


def usual_exchanges(dialogues: Sequence[Sequence[Unit]]) -> dict[str, Exchange]:
    """An act opens an exchange if the other speaker often follows it with acts that are otherwise much rarer.

    The commonest acts choose first, and an act that mostly replies opens nothing.
    """
    counts = Counter(unit.act for units in dialogues for unit in units)
    next_counts: dict[str, Counter[str]] = defaultdict(Counter)
    for units in dialogues:
        for first, second in pairwise(units):
            if first.act and second.act and (first.speaker != second.speaker or not first.speaker):
                next_counts[first.act][second.act] += 1
    total = counts.total()

    def lift(act: str, reply: str) -> float:
        return next_counts[act][reply] / counts[act] / (counts[reply] / total)

    exchanges: dict[str, Exchange] = {}
    as_reply: Counter[str] = Counter()
    for act in sorted(next_counts, key=counts.__getitem__, reverse=True):
        replies = {
            reply: count
            for reply, count in next_counts[act].most_common()
            if reply not in exchanges and count >= _REPLY_SHARE * counts[act] and lift(act, reply) >= _REPLY_LIFT
        }
        if 2 * as_reply[act] < counts[act] and sum(replies.values()) >= _ANSWERED * counts[act]:
            name = next((part for part in parts(act) if part in exchanges), act)
            known = exchanges[name].reply if name in exchanges else ()
            exchanges[name] = Exchange((name,), tuple(dict.fromkeys((*known, *replies))))
            as_reply.update(replies)
    return dict(list(exchanges.items())[:_MAX_EXCHANGES])


def usual_alerts(dialogues: Sequence[Sequence[Unit]], trouble: tuple[str, ...]) -> tuple[AlertRule, ...]:
    """Repeated resets, a long silence, and more `trouble` acts than 99% of the dialogues have.

    No step is required: only a person can say that one is.
    """
    rules = [AlertRule("lost", "resets", KINDS["resets"].message, count=4, within=8)]
    if trouble:
        marks = ([unit.act in trouble for unit in units] for units in dialogues)
        peaks = sorted(np.convolve(marked, np.ones(_LOOP_WINDOW, int)).max() for marked in marks)
        count = max(3, 1 + int(peaks[int(_ORDINARY * len(peaks))] if peaks else 0))
        if count <= _LOOP_WINDOW:
            message = KINDS["loop"].message
            rules.append(AlertRule("going-in-circles", "loop", message, trouble, count=count, within=_LOOP_WINDOW))
    return (*rules, AlertRule("silence", "silence", "Nobody has spoken for two minutes.", seconds=120.0))
