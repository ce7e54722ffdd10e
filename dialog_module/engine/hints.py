"""Makes `hint` events from what sessions hold. Those of a batch are filled in together, as one array."""

from collections import defaultdict
from collections.abc import Iterable

from dialog_module.arrays import stack
from dialog_module.engine.session import Context, Session
from dialog_module.hints.hinter import terms
from dialog_module.model.model import Model
from dialog_module.protocol.events import Hint
from dialog_module.units.unit import UnitRecord

TOPIC_LASTS = 8  # units for which a concept still says what the talk is about
NAME_LASTS = 60  # units for which a name stays among the terms


class Hints:
    def __init__(self) -> None:
        self._unfilled: dict[Model, list[tuple[Hint, bytes, list[str], str]]] = defaultdict(list)

    def add(self, session: Session, model: Model, context: Context, unfinished: Iterable[UnitRecord] = ()) -> Hint:
        """An event whose language models, keywords and blend are set by `fill`."""
        latest, concept = [*session.units[-NAME_LASTS:], *unfinished][::-1], ""
        for unit in latest[:TOPIC_LASTS]:
            if unit.concept and not unit.uncertain:
                concept = unit.concept
                break
        names = terms([argument for unit in latest if unit.arguments for argument in reversed(unit.arguments)])
        hint = Hint(session.id, context.unit, [], [], "", terms=names, generation=session.generation)
        self._unfilled[model].append((hint, context.next_act_probs, model.tracker.likely(context.memory), concept))
        return hint

    def fill(self) -> None:
        for model, unfilled in self._unfilled.items():
            hints, next_act_probs, values, concepts = zip(*unfilled, strict=True)
            for hint, parts in zip(hints, model.hinter.hints(stack(next_act_probs), values, concepts), strict=True):
                hint.lm, hint.keywords, hint.blend = parts


def current_hint(session: Session, model: Model) -> Hint:
    hints = Hints()
    hint = hints.add(session, model, session.context)
    hints.fill()
    return hint
