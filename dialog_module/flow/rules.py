"""The rules around a flow file's own transitions. `OVERRIDES` come before them, and `FALLBACKS` after.

Real speakers do not strictly take turns, so a unit also fits if it is a part of a turn that fits, or if it fits after
one unit that went unheard. Only then is it a reset.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dialog_module.arrays import Floats
from dialog_module.flow.definition import Transition
from dialog_module.flow.search import Search, part_set
from dialog_module.protocol.events import FlowStatus, Verdict


class Position(NamedTuple):
    """`act` led from `origin` to `state`, and `pending` holds the unanswered clarifications.

    `deviation` is the last unit's act if that was one. `has_floor` says that its speaker is the one who said `act`.
    """

    state: str
    origin: str
    act: str = ""
    pending: tuple[str, ...] = ()
    deviation: str = ""
    has_floor: bool = True


class Step:
    """One unit at one position: the model on which the Machine is fired.

    Each rule gives the position after the unit, or None if it does not apply.
    """

    outcome: tuple[Position, FlowStatus]

    def __init__(
        self, search: Search, before: Position, act: str, role: str | None, same_speaker: bool, uncertain: bool
    ) -> None:
        self.search, self.definition, self.before, self.state = search, search.definition, before, before.state
        self.act, self.role, self.same_speaker, self.uncertain = act, role, same_speaker, uncertain
        # Whoever spoke before a deviation still has the floor after it. The start is anyone's.
        self.has_floor = same_speaker == before.has_floor or not before.act
        self.parts, self.earlier_parts = part_set(act), part_set(before.act)
        self.pending = self.definition.clarifying(before.pending, act)

    def is_ignored(self) -> Position | None:
        ignored = self.uncertain or self.role in self.definition.bystanders
        return self._deviate()._replace(deviation="") if ignored else None

    def repeats_deviation(self) -> Position | None:
        return self._deviate() if self.same_speaker and self.act == self.before.deviation else None

    def answers_clarification(self) -> Position | None:
        return self.clarifies() if self.pending is not None and len(self.pending) < len(self.before.pending) else None

    def continues_compound(self) -> Position | None:
        whole = self.earlier_parts | self.parts
        if not self.has_floor or whole == self.earlier_parts:
            return None
        return _arrive(self.search.compound(self.before.origin, whole, self.role), "+".join(sorted(whole)))

    def clarifies(self) -> Position | None:
        return None if self.pending is None else self._deviate()._replace(pending=self.pending)

    def is_allowed_anywhere(self) -> Position | None:
        anywhere = self.definition.anywhere
        return self._deviate() if self.act in anywhere or self.parts.issubset(anywhere) else None

    def repeats_act(self) -> Position | None:
        return self.repeats_part() if self.parts == self.earlier_parts else None

    def begins_compound(self) -> Position | None:
        return _arrive(self.search.compound(self.state, self.parts, self.role), self.act)

    def fits_part_by_part(self) -> Position | None:
        return _arrive(self.search.part_by_part(self.state, self.act, self.role), self.act)

    def follows_unheard_unit(self) -> Position | None:
        if not self.has_floor:
            return None
        belief = self.search.chain.after_one_unheard(self.state, self.before.act)
        position = self._from_belief(belief, self.role)
        if position is None and self.role is None and self.before.act and self.definition.roles:
            # The last unit may have been taken for the other side's, which leaves this speaker's turn to be missed too.
            return self._from_belief(self.search.chain.one_further(belief), None)
        return position

    def repeats_part(self) -> Position | None:
        repeats = self.has_floor and self.parts <= self.earlier_parts
        return Position(self.state, self.before.origin, self.before.act) if repeats else None

    def fits_elsewhere(self) -> Position | None:
        belief = self.search.chain.when_lost(self.state, self.before.act, self.before.origin)
        return self._from_belief(belief, self.role) or self._from_belief(belief, None)

    def fits_nowhere(self) -> Position:
        """Such an act says nothing about the state, so the state stays."""
        return Position(self.state, self.state, self.act)

    def _deviate(self) -> Position:
        return self.before._replace(deviation=self.act, has_floor=self.has_floor)

    def _from_belief(self, belief: Floats, role: str | None) -> Position | None:
        return _arrive(self.search.from_belief(belief, self.act, role), self.act)


def _arrive(transition: Transition | None, act: str) -> Position | None:
    return Position(transition.target, transition.source, act) if transition else None


Rule = Callable[[Step], Position | None]

OVERRIDES: Sequence[tuple[Rule, Verdict]] = (
    (Step.is_ignored, "deviation"),
    (Step.repeats_deviation, "deviation"),
    (Step.answers_clarification, "deviation"),
    (Step.continues_compound, "ok"),
)
FALLBACKS: Sequence[tuple[Rule, Verdict]] = (
    (Step.clarifies, "deviation"),
    (Step.is_allowed_anywhere, "deviation"),
    (Step.repeats_act, "ok"),
    (Step.begins_compound, "ok"),
    (Step.fits_part_by_part, "ok"),
    (Step.follows_unheard_unit, "ok"),
    (Step.repeats_part, "ok"),
    (Step.fits_elsewhere, "reset"),
    (Step.fits_nowhere, "reset"),
)
