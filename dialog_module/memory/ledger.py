"""The history of a session's values and questions, read off its memory unit by unit.

The ledger decides nothing about values: each has the status that its place in the memory shows.
"""

from typing import Literal

from msgspec.structs import replace

from dialog_module.memory.moves import Move
from dialog_module.memory.rules import PUTS_FORWARD, Contribution
from dialog_module.memory.state import Memory, Mention, Offer
from dialog_module.protocol.control import Question, Value
from dialog_module.units.unit import UnitRecord

Status = Literal["proposed", "accepted", "rejected", "superseded"]
Identity = tuple[str, str, int]  # the argument, the value's key, and the unit that brought it up


class Ledger:
    def __init__(self) -> None:
        self._values: dict[Identity, Value] = {}
        self._standing: set[Identity] = set()
        self._questions: dict[str, list[Question]] = {}

    @property
    def values(self) -> list[Value]:
        return list(self._values.values())

    @property
    def questions(self) -> list[Question]:
        return sorted((question for asked in self._questions.values() for question in asked), key=lambda q: q.unit)

    def record(self, number: int, unit: UnitRecord, heard: Contribution, memory: Memory) -> None:
        """`memory` is the one after the unit."""
        moves = heard.moves
        turns_down = bool(heard.ruled_out) or not moves.isdisjoint(("reject", "exclude", "fail", "cancel"))
        listed = {identity[:2] for identity in self._standing}
        self.note(memory, turns_down)
        if turns_down:
            said = heard.ruled_out or ({} if "reason" in moves or moves & PUTS_FORWARD else heard.said)
            listed |= {identity[:2] for identity in self._standing}
            unoffered = {name: tuple(m for m in values if (name, m.key) not in listed) for name, values in said.items()}
            self._mark(unoffered, "rejected")
        self._follow_questions(number, unit, moves)

    def note(self, memory: Memory, turns_down: bool) -> None:
        """What stands now, and what has gone."""
        standing = self._mark(memory.table, "proposed") | self._mark(memory.agreed, "accepted")
        for identity in self._standing - standing:
            self._values[identity] = replace(self._values[identity], status="rejected" if turns_down else "superseded")
        self._standing = standing

    def _mark(self, offer: Offer, status: Status) -> set[Identity]:
        marked = set()
        for name, values in offer.items():
            for mention in values:
                identity = (name, mention.key, mention.unit)
                marked.add(identity)
                if identity not in self._values or self._values[identity].status != status:
                    self._values[identity] = Value(
                        name, mention.value, status, mention.speaker, mention.unit, _normal(mention)
                    )
        return marked

    def _follow_questions(self, number: int, unit: UnitRecord, moves: frozenset[Move]) -> None:
        """Anything but a question or an aside answers the other speakers' questions."""
        if not moves or not moves <= {"ask", "aside"}:
            own = self._questions.get(unit.speaker) if unit.speaker else None
            self._questions = {unit.speaker: own} if own else {}
        if "ask" in moves:
            self._questions.setdefault(unit.speaker, []).append(Question(unit.act, unit.concept, unit.speaker, number))


def _normal(mention: Mention) -> str | None:
    return mention.shown if mention.shown != mention.value or mention.form in ("normal", "number", "given") else None
