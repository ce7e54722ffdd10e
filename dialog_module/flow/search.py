"""Looks for the transition that explains an act which has none of its own here.

A `role` of None is unknown, and may take any role's transitions. Among several, the Markov chain chooses.
"""

from collections.abc import Iterable
from functools import lru_cache

from dialog_module.arrays import Floats
from dialog_module.flow.definition import ANYONE, FlowDefinition, Transition
from dialog_module.flow.machine import Exits
from dialog_module.flow.resets import MarkovChain
from dialog_module.units.labels import parts


@lru_cache(maxsize=1024)
def part_set(act: str) -> frozenset[str]:
    return frozenset(parts(act) or [act])


class Search:
    def __init__(self, definition: FlowDefinition, exits: Exits, chain: MarkovChain) -> None:
        self.definition = definition
        self.chain = chain
        self._exits = exits
        self._parts = {transition.act: part_set(transition.act) for transition in definition.transitions}
        self._candidates = lru_cache(maxsize=1024)(self._find_candidates)

    def likeliest_role(self, state: str, act: str) -> str:
        """Who would say this here."""
        transition = self.chain.likeliest(self._matching(state, [act], None))
        return transition.role if transition else ANYONE

    def compound(self, state: str, wanted: frozenset[str], role: str | None) -> Transition | None:
        """The transition of the act that is made of these parts, or else of a compound that has them all."""
        wider = [act for act in self._exits[state] if wanted <= self._parts[act]]
        exact = [act for act in wider if wanted == self._parts[act]]
        return self.chain.likeliest(self._matching(state, exact, role) or self._matching(state, wider, role))

    def part_by_part(self, state: str, act: str, role: str | None) -> Transition | None:
        """The last transition of a path through a compound's parts, in any order that fits."""
        left, last = parts(act), None
        while transitions := self._matching(state, left, role):
            last = transitions[0]
            state = last.target
            left.remove(last.act)
        return last if set(left).issubset(self.definition.anywhere) else None

    def from_belief(self, belief: Floats, act: str, role: str | None) -> Transition | None:
        """The act's likeliest transition out of the states in which the dialogue may be."""
        return self.chain.likeliest(self._candidates(act, role), belief)

    def _find_candidates(self, act: str, role: str | None) -> list[Transition]:
        """Every transition by this act; failing that, by the acts that share a part with it."""
        related = [other for other, own in self._parts.items() if own & part_set(act)]
        for acts in ([act], related):
            if found := [transition for state in self._exits for transition in self._matching(state, acts, role)]:
                return found
        return []

    def _matching(self, state: str, acts: Iterable[str], role: str | None) -> list[Transition]:
        options = [by_role for act in acts if (by_role := self._exits[state].get(act))]
        if role is None:
            return [transition for by_role in options for transition in by_role.values()]
        return [transition for by_role in options if (transition := by_role.get(role) or by_role.get(ANYONE))]
