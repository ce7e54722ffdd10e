"""What a flow file says: the automaton, the plan's phases and exchanges, the alerts, and phrases to learn from."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property, lru_cache
from typing import Annotated

from msgspec import Meta, Struct

from dialog_module.units.labels import parts

EVERY_STATE = "*"
ANYONE = ""
MAX_WINDOW = 60  # an alert keeps one bit for each unit of its window, in one msgpack integer
MAX_CLARIFICATION_DEPTH = 4


def matches_act(act: str, acts: Collection[str]) -> bool:
    """Whether the act, or a part of it, is one of these.

    >>> matches_act("inform+negate", ["negate"]), matches_act("negate", ["inform+negate"])
    (True, False)
    """
    return act in acts or any(part in acts for part in parts(act))


class Transition(Struct, frozen=True, gc=False):
    source: str
    act: str
    target: str
    role: str = ANYONE


class Exchange(Struct, frozen=True, forbid_unknown_fields=True):
    """Acts that call for a reply, and the acts that give it. A clarification is an exchange that keeps the state."""

    open: tuple[str, ...]
    reply: tuple[str, ...]


class AlertRule(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """When to raise an alert. `when` names one of `alerts.KINDS`, which says what other fields it reads."""

    name: str
    when: str
    message: str
    acts: tuple[str, ...] = ()
    before: tuple[str, ...] = ()
    count: Annotated[int, Meta(ge=1, le=MAX_WINDOW)] = 3
    within: Annotated[int, Meta(ge=1, le=MAX_WINDOW)] = 10
    seconds: Annotated[float, Meta(gt=0, le=1e6)] = 120.0


ExchangePart = tuple[str | None, frozenset[str]]
"""An act's part in exchanges: the name of the one that it opens, and of those that it replies to."""


class FlowDefinition(Struct, frozen=True, dict=True):
    """`bystanders` are roles whose units never move the flow. `phases` lists the states of each phase.

    `descriptions` says in one line what an act means.
    """

    start: str
    states: tuple[str, ...]
    transitions: tuple[Transition, ...]
    final: tuple[str, ...] = ()
    anywhere: tuple[str, ...] = ()
    bystanders: tuple[str, ...] = ()
    clarifications: dict[str, Exchange] = {}
    phases: dict[str, tuple[str, ...]] = {}
    exchanges: dict[str, Exchange] = {}
    alerts: tuple[AlertRule, ...] = ()
    examples: dict[str, list[str]] = {}
    words: dict[str, list[str]] = {}
    descriptions: dict[str, str] = {}

    @cached_property
    def deviations(self) -> frozenset[str]:
        """The acts that never move the state: those that are only allowed anywhere or in clarifications."""
        clarifying = (act for exchange in self.clarifications.values() for act in exchange.open + exchange.reply)
        return frozenset((*self.anywhere, *clarifying)) - {transition.act for transition in self.transitions}

    @cached_property
    def roles(self) -> tuple[str, ...]:
        """The speakers that the flow names."""
        return tuple(sorted({transition.role for transition in self.transitions}.union(self.bystanders) - {ANYONE}))

    @cached_property
    def phase_of(self) -> dict[str, str]:
        return {state: phase for phase, states in self.phases.items() for state in states}

    @cached_property
    def in_exchanges(self) -> Callable[[str], ExchangePart]:
        return _part_in(self.exchanges)

    @cached_property
    def in_clarifications(self) -> Callable[[str], ExchangePart]:
        return _part_in(self.clarifications)

    def clarifying(self, pending: tuple[str, ...], act: str) -> tuple[str, ...] | None:
        """The clarifications that are pending after this act, innermost last; None if it is no part of one."""
        opens, answers = self.in_clarifications(act)
        if pending and pending[-1] in answers:
            return pending[:-1]
        if opens is not None:
            return (*pending, opens)[:MAX_CLARIFICATION_DEPTH]
        return None

    def referenced_acts(self) -> Iterator[tuple[tuple[str, ...], str]]:
        """Each act that the flow names, with the keys under which the file has it."""
        for transition in self.transitions:
            yield ("states", transition.source), transition.act
        lists: list[tuple[tuple[str, ...], Collection[str]]] = [(("anywhere",), self.anywhere)]
        lists.append((("acts",), self.descriptions))
        for table, exchanges in (("clarifications", self.clarifications), ("exchanges", self.exchanges)):
            lists += [((table, name), exchange.open + exchange.reply) for name, exchange in exchanges.items()]
        lists += [(("alerts", rule.name), rule.acts + rule.before) for rule in self.alerts]
        yield from ((place, act) for place, acts in lists for act in acts)


def _part_in(exchanges: dict[str, Exchange]) -> Callable[[str], ExchangePart]:
    @lru_cache(maxsize=1024)
    def part(act: str) -> ExchangePart:
        opened = [name for name, exchange in exchanges.items() if act in exchange.open]
        opened += [name for name, exchange in exchanges.items() if matches_act(act, exchange.open)]
        answered = frozenset(name for name, exchange in exchanges.items() if matches_act(act, exchange.reply))
        return next(iter(opened), None), answered

    return part
