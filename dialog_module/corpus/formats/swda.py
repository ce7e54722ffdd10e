"""The Switchboard Dialog Act corpus, as CSV or as its original `.utt` files.

The markup of disfluencies is left out and their words stay. Tags are clustered into the 42 of its coders' manual, and
a unit tagged `+` is added to the one that it continues.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.corpus.fields import checked_unit
from dialog_module.corpus.formats import tables
from dialog_module.corpus.options import plain
from dialog_module.corpus.source import Format, SourceFile, at

_UTT_LINE = re.compile(r"^(?P<act>\S++)\s++@*+(?P<speaker>[AB])\.\d++ utt\d++:(?P<text>.*)", re.MULTILINE)
_MARKUP = re.compile(r"\*.*|<<?[^<>]*+>+|\{[A-Z]\s|-?/|--|\(\(|\)\)|[{}\[\]+#]")
_CLUSTERS = ("qy qr", "ba fe", "sv fx", "oo_co_cc", "aap_am", "arp_nd", 'fo_o_fw_"_by_bc')
_CLUSTER_OF = {tag: cluster.split()[0] for cluster in _CLUSTERS for tag in re.split("[ _]", cluster)}
_WITH_MODIFIER = {"qy^d": "qy^d", "qw^d": "qw^d", "b^m": "b^m", "nn^e": "ng", "ny^e": "na"}


def _act(tags: str) -> str:
    """
    >>> [_act(tags) for tags in ("sd^e", "qy^d", "^q", "qr(^q),sv", "co")]
    ['sd', 'qy^d', '^q', 'qy', 'oo_co_cc']
    """
    first = re.split(r"[,;]", re.sub(r"[()@*\s]", "", tags))[0]
    base = re.sub(r"(?<=.)\^.*", "", first)
    return _WITH_MODIFIER.get(first) or _CLUSTER_OF.get(base, base)


def _rows(source: SourceFile) -> Iterator[tuple[int, dict[str, str]]]:
    if _UTT_LINE.search(source.head):
        return ((number, row.groupdict()) for number, line in source.lines() if (row := _UTT_LINE.match(line)))
    return tables.rows(source, tables.find_layout(source))


def _read(source: SourceFile) -> Iterator[Dialogue]:
    dialogues: dict[str, list[Unit]] = defaultdict(list)
    for number, row in _rows(source):
        units, speaker, act = dialogues[row.get("dialogue", "")], row.get("speaker", ""), _act(row.get("act", ""))
        text = re.sub(r" (?=[.,?!])", "", " ".join(_MARKUP.sub(" ", row["text"]).split())).lstrip(".,?! ")
        own = (place for place in reversed(range(len(units))) if units[place].speaker == speaker)
        with at(f"line {number}"):
            if act == "+" and (place := next(own, None)) is not None:
                units[place] = replace(
                    units[place], text=checked_unit(speaker="", text=f"{units[place].text} {text}".strip()).text
                )
            else:
                units.append(checked_unit(speaker=speaker, text=text, act=act.strip("+") or None))
    for name, units in dialogues.items():
        yield Dialogue(name, [unit for unit in units if unit.text])


def _recognises(source: SourceFile) -> bool:
    if _UTT_LINE.search(source.head):
        return True
    layout = tables.find_layout(source)
    return "text" in layout.columns and {"acttag", "subutteranceindex"} <= set(map(plain, layout.names))


FORMAT = Format("SwDA", (".csv", ".utt"), _recognises, _read)
