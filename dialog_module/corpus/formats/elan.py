"""ELAN's annotation files. An annotation that refers to another has that one's times."""

import codecs
from collections.abc import Iterator
from xml.etree import ElementTree

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.source import Format, SourceFile, damaged
from dialog_module.corpus.tiers import Tier, from_tiers
from dialog_module.protocol.messages import Word


def _tiers(root: ElementTree.Element) -> list[Tier]:
    times, latest = {}, 0.0
    for slot in root.iter("TIME_SLOT"):  # they are in order, and one that was never aligned has no value
        times[slot.get("TIME_SLOT_ID")] = latest = float(slot.get("TIME_VALUE", 1000 * latest)) / 1000
    annotations = {one.get("ANNOTATION_ID"): one for one in root.iterfind("TIER/ANNOTATION/*")}
    elements = {tier.get("TIER_ID"): tier for tier in root.iter("TIER")}
    coded = {
        kind.get("LINGUISTIC_TYPE_ID") for kind in root.iter("LINGUISTIC_TYPE") if kind.get("CONTROLLED_VOCABULARY_REF")
    }

    def ancestors(tier: ElementTree.Element) -> list[ElementTree.Element]:
        return [tier, *ancestors(elements[parent])] if (parent := tier.get("PARENT_REF")) else [tier]

    def word(annotation: ElementTree.Element, text: str) -> Word:
        if referred := annotation.get("ANNOTATION_REF"):
            return word(annotations[referred], text)
        return Word(text, times[annotation.get("TIME_SLOT_REF1")], times[annotation.get("TIME_SLOT_REF2")])

    tiers = []
    for name, tier in elements.items():
        if tier.get("LINGUISTIC_TYPE_REF", "") not in coded:
            said = [word(one, one.findtext("ANNOTATION_VALUE", "")) for one in tier.iterfind("ANNOTATION/*")]
            line = ancestors(tier)
            participant = next(filter(None, (one.get("PARTICIPANT") for one in line)), "")
            speaker = participant or (
                Tier(line[-1].get("TIER_ID", ""), []).speaker if line[1:] and "@" not in str(name) else ""
            )
            tiers.append(Tier(name or "", sorted(said, key=lambda one: one.start or 0.0), speaker, len(line) - 1))
    return tiers


def _read(source: SourceFile) -> Iterator[Dialogue]:
    with damaged("ELAN file"):
        tiers = _tiers(ElementTree.fromstring(source.data().removeprefix(codecs.BOM_UTF8).lstrip()))
    yield from_tiers(source, tiers)


FORMAT = Format(
    "ELAN", (".eaf",), lambda source: source.suffix == ".eaf" or "<ANNOTATION_DOCUMENT" in source.head[:2000], _read
)
