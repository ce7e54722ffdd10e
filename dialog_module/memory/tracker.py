"""Follows a session's values: gives each its normal form, and keeps what was proposed and agreed.

The tracker is shared and holds nothing of any session. A `Memory` is bounded whatever the dialogue's length.
"""

from collections.abc import Collection, Iterable, Sequence
from datetime import date
from functools import lru_cache

from msgspec.structs import replace

from dialog_module.arguments.mending import Mender, Stance
from dialog_module.memory import names
from dialog_module.memory.asides import still_asked
from dialog_module.memory.context import ValueReader
from dialog_module.memory.doubts import Doubt, conflicts, without_agreement
from dialog_module.memory.fragments import after_pause, last_named, resolve
from dialog_module.memory.ledger import Ledger
from dialog_module.memory.matters import all_matters, follow
from dialog_module.memory.moves import Move, Moves, known_acts
from dialog_module.memory.rules import PUTS_FORWARD, Contribution, play
from dialog_module.memory.state import Memory as Memory
from dialog_module.memory.state import Offer
from dialog_module.protocol.control import Question, Value
from dialog_module.protocol.events import Matter
from dialog_module.protocol.messages import Argument
from dialog_module.units.labels import Labels, parts
from dialog_module.units.unit import NO_CUES, Cues, UnitRecord

MAX_LIKELY = 12
_TAKES_VALUES = PUTS_FORWARD | {"accept", "affirm", "book"}
_STARTS: frozenset[Move] = frozenset(("open", "cancel"))
_ASIDE: frozenset[Move] = frozenset(("aside",))

Update = tuple[Memory, tuple[Argument, ...], tuple[Doubt, ...]]


class Tracker:
    def __init__(self, moves: Moves, labels: Labels, declared: Iterable[str] = ()) -> None:
        """`declared` are the phrases of the flow's word lists."""
        self.start = Memory()
        self.mender = Mender(moves.kinds, moves.ends, moves.languages, lru_cache(1 << 10)(self._stance), declared)
        self._moves = moves
        self._reader = ValueReader(moves)
        self._books = bool(moves.acts.get("book"))
        self._known = known_acts(labels)
        self._moves_of = lru_cache(maxsize=1 << 10)(self._look_up_moves)
        self._topic_of = lru_cache(maxsize=1 << 10)(self._look_up_topic)

    def update(
        self,
        memory: Memory,
        speaker: str,
        act: str,
        concept: str,
        arguments: tuple[Argument, ...],
        today: date | None,
        cues: Cues = NO_CUES,
        uncertain: bool = False,
    ) -> Update:
        """The memory after a unit, its arguments with their normal values, and the doubts about them."""
        moves = self._moves_of(act)
        if not arguments and cues == NO_CUES and _changes_nothing(memory, moves, speaker):
            return memory, arguments, ()
        return self._update(
            memory, Contribution(moves, speaker, cues, self._topic_of(concept), today), arguments, uncertain
        )

    def replay(self, memory: Memory, unit: UnitRecord, today: date | None) -> Memory:
        return self.update(
            memory, unit.speaker, unit.act, unit.concept, unit.arguments, today, unit.cues, unit.uncertain
        )[0]

    def agreed(self, memory: Memory) -> dict[str, str]:
        return _shown(memory.agreed)

    def matters(self, memory: Memory) -> list[Matter]:
        return [Matter(_shown(matter.agreed), matter.topic, matter.booked) for matter in all_matters(memory)]

    def likely(self, memory: Memory) -> list[str]:
        """The values that may well be said again, as they were spoken: the open proposal, then what was agreed."""
        offers = (memory.table, memory.agreed, *memory.earlier[:1])
        spoken = [mention.value for offer in offers for values in reversed(offer.values()) for mention in values]
        return list(dict.fromkeys(spoken))[:MAX_LIKELY]

    def ledger(self, units: Sequence[UnitRecord], today: date | None) -> tuple[list[Value], list[Question]]:
        """Every value with what became of it, and the open questions."""
        memory, ledger = self.start, Ledger()
        for number, unit in enumerate(units):
            moves, topic = self._moves_of(unit.act), self._topic_of(unit.concept)
            heard = Contribution(moves, unit.speaker, unit.cues, topic, today, number)
            if unit.arguments or unit.cues != NO_CUES or not _changes_nothing(memory, moves, unit.speaker):
                memory = self._update(memory, heard, unit.arguments, unit.uncertain)[0]
            if unit.uncertain:
                ledger.note(memory, turns_down=False)
            else:
                ledger.record(number, unit, heard, memory)
        return ledger.values, ledger.questions

    def _update(self, memory: Memory, heard: Contribution, arguments: tuple[Argument, ...], uncertain: bool) -> Update:
        if fragment := resolve(memory, heard, arguments, self._reader):
            if fragment.argument is None:
                return _without(memory, fragment.doubted), arguments, ()
            arguments, heard.moves, heard.topic = (fragment.argument,), fragment.moves, ""
            heard.cues = Cues(heard.cues.hours, change=fragment.corrects)
        elif uncertain:
            return self._unsettle(memory, heard, arguments), arguments, ()
        memory, moves = replace(memory), heard.moves
        doubts: list[Doubt] = []
        if "open" in moves or (heard.topic != memory.topic and heard.topic and not moves.isdisjoint(PUTS_FORWARD)):
            follow(memory, heard.topic, "open" in moves, heard.cues.change, self._books)
        if arguments or heard.cues != NO_CUES:
            arguments = self._reader.read(memory, heard, arguments, doubts)
            if (memory.current or self._moves.ends) and not moves.isdisjoint(_TAKES_VALUES):
                doubts += conflicts(memory, heard, self._moves.ends)
            if doubts and doubts[0].reason == "impossible":
                heard.moves = without_agreement(memory, moves, doubts)
        memory.last_named = last_named(memory, heard, arguments)
        memory.asked = still_asked(memory, heard, bool(arguments))
        play(memory, heard)
        return memory, arguments, tuple(doubts)

    def _unsettle(self, memory: Memory, heard: Contribution, arguments: tuple[Argument, ...]) -> Memory:
        """An uncertain unit may have corrected an open value, so a yes no longer agrees to that one."""
        table, last, contradicts = memory.table, memory.last_named, self._reader.contradicts
        doubted = {a.name for a in arguments if a.name in table and contradicts(a, table[a.name], heard)}
        if last and last.speaker == heard.speaker and not doubted and heard.cues.remark == "retraction":
            doubted = set(last.names)
        memory = _without(memory, doubted)
        memory.last_named = after_pause(last, heard, frozenset())
        memory.asked = still_asked(memory, heard, bool(arguments))
        return memory

    def _look_up_moves(self, act: str) -> frozenset[Move]:
        """A sender may give an act that the model never saw. Its name is all there is to go by."""
        unknown = [part for part in parts(act) if part not in self._known]
        return self._moves.of(act).union(*map(names.moves_of, unknown))

    def _look_up_topic(self, concept: str) -> str:
        return next((part for part in parts(concept) if part in self._moves.topics), "")

    def _stance(self, act: str) -> Stance:
        moves = self._moves_of(act)
        if not moves.isdisjoint(("propose", "accept", "book", "close")):
            return "offers"
        if not moves.isdisjoint(_TAKES_VALUES):
            return "states" if moves.isdisjoint(("ask", "negate")) else "other"
        return "other" if moves.isdisjoint(("reject", "exclude", "fail", "reason")) else "refuses"


def _without(memory: Memory, names: Collection[str]) -> Memory:
    return replace(memory, table={name: values for name, values in memory.table.items() if name not in names})


def _changes_nothing(memory: Memory, moves: frozenset[Move], speaker: str) -> bool:
    """Whether a unit without values can be passed over, as most can."""
    if memory.objector is not None or memory.cancelling or not moves.isdisjoint(_STARTS):
        return False
    if memory.last_named or memory.asked:
        return False
    if not (memory.table or memory.agreed or memory.question):
        return True
    answered = not memory.table or memory.answered or memory.proposer == speaker
    return answered and moves == _ASIDE


def _shown(offer: Offer) -> dict[str, str]:
    return {name: values[0].shown for name, values in offer.items()}
