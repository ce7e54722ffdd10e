"""The ordinary meaning of the names of acts and arguments, in English and German.

The first pattern that fits decides. A name that fits none means nothing, so opaque tag sets come to no harm.
"""

import re
from collections.abc import Iterable

from dialog_module.arguments.normal.meaning import Kind
from dialog_module.languages import language
from dialog_module.memory.moves import Move
from dialog_module.units.labels import parts
from dialog_module.units.words import fold

_ASKS = r"\b(req|ask|query|question|elicit|check\b|auffor|bitte|erfrag)|frage"
_REJECTS = r"\b(reject|negat(e|ion)|deny|denial|declin|refus|disagree|disconfirm|ablehn|absage|vernein|widerspr)"
_REASONS = r"\b(reason|expla|justif|motivat|grund\b|begruend|erklaer)"
_ACCEPTS = r"(accept|affirm|agree|approv|select|confirm|akzept|annahme|annehm|zustimm|zusage|bejah|bestaetig)"
_SUCCEEDS = r"(succe|booked|erfolg|gebucht)"
_NOT = r"\b(not|no|non|never|cannot|can ?t|do ?n ?t|un|dis|nicht|kein\w*|un(?=\w))"
_ACTS: list[tuple[str, tuple[Move, ...]]] = [
    (rf"(?=.*({_ASKS})).*(alts?\b|alternativ)", ("reject", "state")),
    (rf"(?=.*({_ASKS})).*(comment\b(?! underst)|statement|stellung|assess|opinion|confirm|verif)", ("ask", "propose")),
    (_ASKS, ("ask",)),
    (rf"{_NOT} ?(reject|declin|refus|ablehn|fail|cancel)|\b(maybe|unsure|perhaps|vielleicht)", ()),
    (rf"{_NOT} ?{_ACCEPTS}|{_ACCEPTS}\w* (not|no|nicht|negativ\w*|false)\b", ("reject",)),
    (rf"{_NOT} ?({_SUCCEEDS}|offer|book|availab|help|match|result)|\b(fail|fehlschlag|misserfolg)", ("fail",)),
    (rf"(?=.*({_REJECTS})).*({_REASONS})", ("reject", "reason")),
    (r"\b(negate|deny|vernein)|^(no|nein)$|(reply|answer|antwort) (no?\b|nein)", ("negate",)),
    (rf"{_REJECTS}|(feedback|reply|answer|antwort|rueckmeldung) (negativ|no\b)", ("reject",)),
    (r"\b(exclu|ausschl)", ("exclude",)),
    (r"\b(cancel|withdraw|storn)", ("cancel",)),
    (rf"\b{_SUCCEEDS}", ("book",)),
    (r"\b(affirm|bejah)|^(yes|ja)$|(reply|answer|antwort) (y\b|yes|ja\b)", ("affirm",)),
    (rf"\b({_ACCEPTS}|conf\b|verif)|(feedback|reply|answer|antwort|rueckmeldung) (positiv|yes)", ("accept",)),
    (_REASONS, ("reason",)),
    (r"\b(offer|suggest) intent", ("check", "ask")),
    (r"\binform intent\b", ("open", "state")),
    (r"\b(init|restart|new topic|eroeffn)|\bintent\b", ("open",)),
    (r"\b(suggest|propos|offer|recommend|counter|angebot|anbiet|empfehl)|vorschl", ("propose",)),
    (r"\b((good)?bye|farewell|verabschied)", ("close", "aside")),
    (r"\b(backchannel|acknowledg|deliberat|stall|hold|wait|filler|fragment|deviat|digress|no tag)", ("aside",)),
    (r"\b(abweich|ueberleg|polite|apolog|greet|hello|thank|begruess|dank)", ("aside",)),
]
_KINDS: list[tuple[str, Kind]] = [
    (r"\b(duration|length|nights|days|hours|minutes|naechte|tage)\b|dauer\b", "duration"),
    (r"\b(price|cost|fare|fee|budget)s?\b|(preis|kosten|betrag)\b", "price"),
    (r"\b(date|day|weekday|tag|wochentag|termin)\b|(datum|reisetag)\b", "date"),
    (r"\btime\b|zeit\b", "time"),
    (r"\b(count|quantity|num|number of|people|persons|guests|passengers|party size|personen|menge)\b|anzahl", "count"),
]
_ENDS = r"\b(end|ende|return|out|until|to|last|dropoff|bis)\b|\b(end|rueck|abreise)"
_UMLAUTS = str.maketrans(language("de").respellings)


def moves_of(act: str) -> tuple[Move, ...]:
    """
    >>> moves_of("Aufforderung_Vorschlag"), moves_of("explainedReject"), moves_of("qy^d")
    (('ask',), ('reject', 'reason'), ())
    """
    name = _words(act)
    return next((moves for pattern, moves in _ACTS if re.search(pattern, name)), ())


def informs(act: str) -> bool:
    """Whether the act states things: these are wishes in a service call, and mere facts between equals."""
    return bool(re.search(r"\b(inform|statement|mitteil|angabe|aussage)", _words(act)))


def requests(act: str) -> bool:
    """Whether the act is a plain question, in which a client may well name a wish."""
    return _words(act) in ("request", "question", "frage")


def reads_back(act: str) -> bool:
    return bool(re.fullmatch(r"(expl |impl )?(conf|confirm|read back|verify)", _words(act)))


def clarifies(act: str) -> bool:
    return bool(re.search(r"clarif|klaer", _words(act)))


def trouble_acts(acts: Iterable[str]) -> tuple[str, ...]:
    """Those that refuse, fail or ask what was said, in any of their parts.

    >>> trouble_acts(["Ablehnung", "request-repeat", "negate+request", "clarification-answer", "request"])
    ('Ablehnung', 'request-repeat', 'negate+request')
    """
    return tuple(act for act in acts if any(map(_is_trouble, parts(act))))


def _is_trouble(act: str) -> bool:
    moves = moves_of(act)
    puzzled = ("ask" in moves and clarifies(act)) or bool(re.search(r"\b(repeat|wiederhol)", _words(act)))
    return puzzled or "reject" in moves or "cancel" in moves


def kind_of(argument: str) -> Kind:
    name = _words(argument)
    return next((kind for pattern, kind in _KINDS if re.search(pattern, name)), "text")


def ends_range(argument: str) -> bool:
    return bool(re.search(_ENDS, _words(argument)))


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).translate(_UMLAUTS)))
