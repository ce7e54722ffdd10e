"""What proposing, accepting and rejecting do to a session's memory. Nobody agrees with themselves."""

from msgspec.structs import replace

from dialog_module.arguments.normal.meaning import WHEN, compatible, refines
from dialog_module.memory.matters import present, take_back
from dialog_module.memory.state import Memory, Mention, Offer, Values, among, bounded, has, settle, shelve


def propose(memory: Memory, speaker: str, said: Offer) -> None:
    """Puts values on the table. What they do not replace stays, so "no, Thursday" keeps the time."""
    before = memory.table
    table = {**before, **said}
    replaced = False
    for name, values in said.items():
        if held := before.get(name):
            if len(values) == 1 and (same := _matching(held, values[0])) and len(held) == 1:
                table[name] = (_restated(same, values[0]),)
                continue
            if len(values) == 1 and same:
                table = _chosen(table | {name: held}, name, values) | said | {name: (_restated(same, values[0]),)}
            replaced = True
        elif name in memory.current and len(values) == 1 and _repeats(memory, name, values[0]):
            del table[name]
            continue
        if memory.earlier and values[0].kind == "date" and not values[0].wish and not has(present(memory), "time"):
            table |= {n: v for n, v in _earlier(memory, name, values).items() if v[0].kind == "time" and n not in said}
    if memory.spared:
        if has(said, "time") and not has(table, "date"):
            table |= memory.spared
        memory.spared = {}
    if replaced:
        shelve(memory, before)
    memory.table, memory.proposer, memory.answered = bounded(table), speaker, False


def accept(memory: Memory, speaker: str, changed: Offer) -> None:
    """Agrees to the open proposal, but for a choice that is still open and the arguments being `changed`.

    A wished-for day or time is agreed only along with one that was offered, so a mere search agrees to none.
    """
    if memory.proposer is None:
        return
    theirs = not speaker or (memory.proposer != speaker and memory.client is None)
    single = {name: values[0] for name, values in memory.table.items() if len(values) == 1}
    offered = {
        name: value
        for name, value in single.items()
        if (_is_echoed_time(value) if value.wish else theirs or value.speaker != speaker or value.echoed)
    }
    checked = memory.proposer != speaker and memory.question == "check"
    if checked:
        offered |= {name: value for name, value in single.items() if not value.wish}
    slot = any(value.kind in WHEN for value in offered.values())
    wishes = {
        name: value
        for name, value in single.items()
        if offered and value.wish and (value.kind not in WHEN or (slot and value.form != "interval"))
    }
    taken: Offer = {
        name: (value,) for name, value in (wishes | offered).items() if among(changed.get(name, (value,)), (value,))
    }
    if taken:
        settle(memory, taken, speaker)


def accept_named(memory: Memory, speaker: str, said: Offer) -> None:
    """Agrees to the offer that has these values, open or earlier. A value that nobody offered is a proposal."""
    for name, values in said.items():
        if among(values, memory.table.get(name, ())):
            memory.table = _chosen(memory.table, name, values)
            memory.proposer = memory.table[name][0].speaker if memory.proposer is None else memory.proposer
        elif not among(values, memory.agreed.get(name, ())) and (offer := _earlier(memory, name, values)):
            shelve(memory, memory.table)
            wishes = {other: held for other, held in memory.table.items() if held[0].wish}
            memory.table, memory.proposer = offer | wishes | {name: offer[name]}, offer[name][0].speaker
    new = {name: values for name, values in said.items() if not among(values, memory.table.get(name, ()))}
    if not any(name in memory.table and values[0].form == memory.table[name][0].form for name, values in new.items()):
        accept(memory, speaker, {})  # a value that cannot be compared may be the open one in other words
    elsewhere = {name for name, values in new.items() if name not in memory.table and _stands(memory, name, values)}
    if new := {name: values for name, values in new.items() if name not in elsewhere}:
        propose(memory, speaker, new)
    if not memory.recent:  # summing up invites a last objection
        memory.recent = tuple(name for name, values in said.items() if among(values, memory.agreed.get(name, ())))
        memory.closer = speaker


def reject(memory: Memory, speaker: str) -> None:
    """Turns down the open proposal. The speaker's own wishes stay, unless they are all that there is."""
    table = memory.table
    client = memory.client == speaker
    own = {n: v for n, v in table.items() if v[0].wish or (v[0].speaker == speaker and (client or not v[0].echoed))}
    shelve(memory, table)
    _spare(memory, table)
    memory.table = own if len(own) < len(table) or memory.client is not None else {}
    memory.proposer = None


def retract(memory: Memory) -> Offer:
    """Takes back what was just agreed, and returns it."""
    undone = take_back(memory, memory.recent)
    shelve(memory, undone)
    _spare(memory, undone)
    return undone


def exclude(memory: Memory, said: Offer) -> bool:
    """Turns down these values, open or agreed, and says whether anyone had offered one of them.

    A day takes its times with it. A day with a time rules out only that time, and only on that day.
    """
    days = {name: values for name, values in said.items() if values[0].kind == "date"}
    if days and has(said, "time"):
        standing = memory.agreed | memory.spared | memory.table
        if any(name in standing and not among(values, standing[name]) for name, values in days.items()):
            return any(_earlier(memory, name, values) for name, values in days.items())
        said = {name: values for name, values in said.items() if name not in days}
        if not has(standing, "date"):
            _spare(memory, days)
    known = False
    for name, values in said.items():
        offered, agreed = (
            _left(offer.get(name, ()), values) != offer.get(name, ()) for offer in (memory.table, memory.agreed)
        )
        known = known or offered or agreed or bool(_earlier(memory, name, values))
        if offered:
            _exclude_offered(memory, name, values)
        elif agreed:
            times = [n for n in memory.current if values[0].kind == "date" and memory.agreed[n][0].kind == "time"]
            shelve(memory, take_back(memory, [name, *times] if name in memory.current else [name]))
        memory.spared = {} if among(values, memory.spared.get(name, ())) else memory.spared
    return known


def pick(memory: Memory, speaker: str, choice: str) -> Offer:
    """The offer that "the first one" or "the later one" means, as the value that tells it from the others.

    The offers are those of one unit, or else the latest that came one after another.
    """
    kinds = {"earliest": WHEN, "latest": WHEN, "cheapest": ("price",)}.get(choice)
    for name, held in sorted(memory.table.items(), key=lambda item: (len(item[1]) == 1, item[1][0].kind not in WHEN)):
        options = _options(memory, name) if len(held) == 1 else list(held)
        if len(options) < 2 or (speaker and held[0].speaker == speaker) or (kinds and held[0].kind not in kinds):
            continue
        if kinds:
            if len({value.form for value in options}) > 1 or options[0].form not in ("normal", "twelve hours"):
                return {}
            options.sort(key=lambda value: value.key.zfill(20))
        place = int(choice) - 1 if choice.isdecimal() else -(choice in ("last", "latest"))
        return {name: (options[place],)} if place < len(options) else {}
    return {}


def _is_echoed_time(value: Mention) -> bool:
    return value.echoed and value.kind == "time" and value.form != "interval"


def _options(memory: Memory, name: str) -> list[Mention]:
    """The values that one speaker has offered in a row, in that order."""
    options = memory.table[name]
    for offer in memory.earlier:
        before = offer.get(name, ())
        if any(value.speaker != options[0].speaker for value in before):
            break
        options = (*before, *[value for value in options if not among((value,), before)])
        if len(before) > 1:
            break
    return list(options)


def _exclude_offered(memory: Memory, name: str, values: Values) -> None:
    table = memory.table
    if left := _left(table[name], values):
        shelve(memory, table)
        memory.table = _chosen(table, name, left)
        return
    day = values[0].kind == "date"
    shelve(memory, table if day else {name: table[name]})
    falls = {n for n, held in table.items() if n == name or (day and held[0].kind == "time" and not held[0].wish)}
    memory.table, memory.proposer = {n: held for n, held in table.items() if n not in falls}, None


def _left(held: Values, excluded: Values) -> Values:
    """Ruling out one day of a week leaves the week."""
    return tuple(one for one in held if not any(_same(one, other) or _within(one, other) for other in excluded))


def _same(one: Mention, other: Mention) -> bool:
    return one.key == other.key or ("interval" not in (one.form, other.form) and compatible(one, other))


def _within(value: Mention, span: Mention) -> bool:
    return span.form == "interval" and refines(value, span)


def _spare(memory: Memory, offer: Offer) -> None:
    if not has(present(memory), "date"):
        memory.spared = {
            name: values for name, values in offer.items() if values[0].kind == "date" and len(values) == 1
        }


def _matching(held: Values, value: Mention) -> Mention | None:
    return next((one for one in held if among((one,), (value,))), None)


def _restated(held: Mention, value: Mention) -> Mention:
    """A value that is said again keeps its first speaker, and takes the more exact wording."""
    if _within(value, held):
        return value
    if refines(value, held):
        held = replace(held, value=value.value, shown=value.shown, key=value.key, form=value.form)
    return held if held.speaker == value.speaker or _within(held, value) else replace(held, echoed=True)


def _repeats(memory: Memory, name: str, value: Mention) -> bool:
    """Whether this is the agreed value again. The agreement takes a more exact wording."""
    [held] = memory.agreed[name]
    if not among((held,), (value,)) or _within(value, held) or (value.kind == "date" and _within(held, value)):
        return False
    if refines(value, held):
        memory.agreed = memory.agreed | {name: (_restated(held, value),)}
    return True


def _stands(memory: Memory, name: str, values: Values) -> bool:
    return name not in memory.current and any(
        value.key == held.key for value in values for held in memory.agreed.get(name, ())
    )


def _chosen(offer: Offer, name: str, values: Values) -> Offer:
    """Narrows a choice. Choices of one length go together: "Monday at ten or Tuesday at two"."""
    choice = offer[name]
    picked = [index for index, held in enumerate(choice) if among((held,), values)]
    narrowed = {n: tuple(held[i] for i in picked) if len(held) == len(choice) else held for n, held in offer.items()}
    if len(values) == len(picked) == 1 and refines(values[0], held := choice[picked[0]]):
        narrowed[name] = (replace(values[0], speaker=held.speaker, echoed=held.echoed, wish=held.wish),)
    return narrowed


def _earlier(memory: Memory, name: str, values: Values) -> Offer:
    for offer in memory.earlier:
        if any(_same(value, held) for value in values for held in offer.get(name, ())):
            return _chosen(offer, name, values)
    return {}
