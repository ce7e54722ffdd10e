"""Events as lines for a person to read. Speech cannot steer the terminal: control characters become spaces."""

import msgspec

from dialog_module.protocol import events as out
from dialog_module.protocol.events import Event

_HARMLESS = dict.fromkeys([*range(32), *range(127, 160), 0x2028, 0x2029], " ")
_INDENT = " " * 5
json_lines = msgspec.json.Encoder().encode_lines


def harmless(text: str) -> str:
    return text.translate(_HARMLESS)


def reading(unit: out.Act | out.Partial) -> str:
    label = f"{unit.act} ({unit.concept})" if unit.concept else unit.act
    values = [
        f"{a.name}={'not ' * a.negated}{a.value}" + (f" [{a.normal}]" if a.normal else "") for a in unit.arguments
    ]
    return "  ".join([f"{label} {unit.confidence:.0%}{' uncertain' * unit.uncertain}", *values])


def verdict(unit: out.Act) -> str:
    return {"ok": "ok, now in", "deviation": "DEVIATION, still in", "reset": "RESET, now in"}[
        unit.flow.verdict
    ] + f" {unit.flow.state}"


class Display:
    """Names the session whenever it changes."""

    def __init__(self) -> None:
        self._session: str | None = None

    def text(self, event: Event) -> str:
        lines = _lines(event)
        if lines and event.session != self._session:
            lines.insert(0, f"--- {event.session or 'no session'}")
            self._session = event.session
        return "".join(f"{harmless(line)}\n" for line in lines)


def _lines(event: Event) -> list[str]:
    match event:
        case out.Act():
            said = f"{event.unit:>3}  {event.speaker}{': ' * bool(event.speaker)}{event.text}"
            return [said, f"{_INDENT}act   {reading(event)}", f"{_INDENT}flow  {verdict(event)}"]
        case out.Partial():
            return [f"{event.unit:>3}? {event.speaker}: {event.text} ...  {reading(event)}"]
        case out.Summary(counts=counts):
            agreed = ", ".join(f"{name}={value}" for name, value in event.agreed.items()) or "nothing"
            tally = f"units {counts.units}, deviations {counts.deviations}, resets {counts.resets}"
            return [f"{_INDENT}end   {tally} ({event.reason}); agreed: {agreed}"]
    return [f"{_INDENT}{note}"] if (note := _note(event)) else []


def _note(event: Event) -> str | None:
    match event:
        case out.Next():
            return "next  " + ", ".join(f"{prediction.act} {prediction.p:.0%}" for prediction in event.acts)
        case out.Hint():
            return f"hint  {event.blend}: " + ", ".join(keyword.text for keyword in event.keywords[:10])
        case out.Retract():
            return f"undo  units from {event.unit} on"
        case out.Clarify():
            return f"ask   {event.reason} {event.argument or 'act'}: {', '.join(event.candidates)}".rstrip(": ")
        case out.Alert():
            return f"ALERT {event.message}"
        case out.Error():
            return f"ERROR {event.cause}"
        case out.Gap():
            return f"GAP   message {event.seq} came, {event.expected} was expected"
    return None
