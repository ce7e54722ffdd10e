"""Opens stored weights of any format. Those of format 1 become today's classes, and give the results that they gave.

Format 1 had a vocabulary for each network. Here they are merged, and the layers that it lacked are zero.
"""

import numpy as np
from msgspec import Raw, Struct
from msgspec.structs import replace

from dialog_module.arguments.spans import SpanWeights
from dialog_module.arguments.tagger import TaggerWeights
from dialog_module.arguments.values import ValueWeights
from dialog_module.arrays import Floats, Ints
from dialog_module.extraction.network.model import Calibration, NetworkWeights
from dialog_module.model import codec
from dialog_module.model.weights import Statistics, StoredExtractor, Weights
from dialog_module.neural.parameters import BITS, Layers, Parameters, reindexed
from dialog_module.neural.vocabulary import EMPTY, END, GAP, PAD, RESERVED, UNKNOWN, Vocabulary, as_ids
from dialog_module.neural.windows import VECTOR_BITS
from dialog_module.protocol.messages import Argument
from dialog_module.units.segmenter import SegmenterWeights

# A word of these lists that a model lacked stood for the commonest one that it had.
_ALIKE = (
    "januar februar märz april mai juni juli august september oktober november dezember",
    "january february march april june july august september october november december",
    " ".join(
        f"{day}{'th' if 10 < day < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}" for day in range(1, 32)
    ),
)
_NIL = Raw(codec.encode(None))


class _Header(Struct):
    format: int = 1
    ngram: Raw = _NIL


class _Phrases(Struct):
    """`words` begin with unknown, end and gap. A key is its parent's row * len(words) + its first word's row."""

    words: tuple[str, ...]
    keys: tuple[Ints, Ints]
    joined: dict[str, tuple[str, ...]]
    spellings: tuple[str, ...]

    def vocabulary(self) -> Vocabulary:
        count, words = len(self.words), (*RESERVED, *self.words[3:])
        phrases: list[tuple[int, ...]] = [(row,) for row in (UNKNOWN, END, GAP, *range(len(RESERVED), len(words)))]
        for key in np.concatenate(self.keys).tolist():
            [first] = phrases[key % count]
            phrases.append((PAD if first == END else first, *phrases[key // count]))
        stand_ins: dict[str, str] = {}
        for alike in map(str.split, _ALIKE):
            if known := [word for word in words if word in alike]:
                stand_ins |= {word: known[0] for word in alike if word not in known}
        spelled = {word: (word,) for word in stand_ins} | self.joined
        aliases = {word: tuple(stand_ins.get(part, part) for part in parts) for word, parts in spelled.items()}
        bigrams, trigrams = (as_ids((p for p in phrases if len(p) == length), length) for length in (2, 3))
        return Vocabulary(words, len(words), bigrams, trigrams, self.spellings, aliases)


class _Network(Struct):
    vocabulary: _Phrases
    rows: Ints
    row_scale: float
    layers: tuple[Ints, ...]
    pair_sharpness: float
    next_sharpness: float
    uncertain_above: float
    nonsense_above: float

    def migrated(self, own: Vocabulary, merged: Vocabulary) -> NetworkWeights:
        table = np.insert(self.rows, PAD, 0, 0).astype(np.float32)
        table[UNKNOWN] = 0
        heard, recalled, *others = (layer / 2**BITS for layer in self.layers)
        names = (
            "gates",
            "label_input",
            "gate_bias",
            "context_head",
            "direct",
            "pair_bias",
            "next_act_head",
            "next_act_bias",
        )
        layers = dict(zip(names, others, strict=True)) | {"input": heard, "words_head": np.zeros_like(others[3])}
        layers["recurrent"], layers["recurrent_gates"] = np.hsplit(recalled, [heard.shape[1]])
        for name in ("input", "direct"):  # the pools of maxima and of negated words
            layers[name] = np.insert(layers[name], [table.shape[1]] * 2 * table.shape[1], 0, 0)
        parameters = Parameters.of(reindexed(table, own, merged, phrases=True), layers, step=1)
        calibration = Calibration(
            network=self.pair_sharpness, next_act=self.next_sharpness,
            uncertain_above=self.uncertain_above, nonsense_above=self.nonsense_above,
        )  # fmt: skip
        return NetworkWeights(replace(parameters, scale=parameters.scale * self.row_scale), calibration=calibration)


class _Windows(Struct):
    """`embeddings` has a row for the blank, then for each of `spellings`, then for each of `words`."""

    spellings: tuple[str, ...]
    words: tuple[str, ...]
    embeddings: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def vocabulary(self) -> Vocabulary:
        return replace(EMPTY, words=(*RESERVED, *self.words), subwords=tuple(f"#{name}" for name in self.spellings))

    def table(self, rows: Floats, merged: Vocabulary) -> Floats:
        """An unknown word had the row of its narrowest class. Now each class adds to the wider one's."""
        rows, place = rows.astype(np.float32), {name: row for row, name in enumerate(self.spellings, 1)}
        wider = [(f"-{name[2:]}" if len(name) == 4 else "") if name[:1] == "-" else "0" for name in self.spellings]
        parents = [
            0 if not name else place.get(up if up != name else "", place[""])
            for name, up in zip(self.spellings, wider, strict=True)
        ]
        own = rows[[0] * len(RESERVED)], rows[1 + len(place) :], rows[1 : 1 + len(place)] - rows[parents]
        return reindexed(np.vstack(own), self.vocabulary(), merged)

    def migrated(self, merged: Vocabulary, more: Layers) -> Parameters:
        layers = {name: getattr(self, name) for name in ("hidden", "hidden_bias", "output", "output_bias")} | more
        return Parameters.of(self.table(self.embeddings, merged), layers, step=2**-VECTOR_BITS)


class _Spans(Struct):
    names: tuple[str, ...]
    windows: _Windows
    candidates: Ints
    pairs: Floats
    roles: Floats
    context: Floats

    def migrated(self, merged: Vocabulary) -> SpanWeights:
        candidates = self.windows.table(self.candidates[:, None].astype(np.float32), merged)[: len(merged.words), 0]
        candidates[UNKNOWN] = 1
        more = {"pairs": self.pairs, "roles": self.roles, "context": self.context}
        return SpanWeights(self.names, self.windows.migrated(merged, more), candidates.astype(np.uint8))


class _Values(Struct):
    values: tuple[Argument, ...]
    features: tuple[str, ...]
    embeddings: Floats
    output: Floats
    output_bias: Floats

    def migrated(self) -> ValueWeights:
        layers = {"output": self.output, "output_bias": self.output_bias}
        return ValueWeights(self.values, self.features, Parameters.of(self.embeddings, layers, step=2**-7))


class _Tagger(Struct):
    spans: _Spans | None
    values: _Values | None


class _Segmenter(Struct):
    windows: _Windows | None
    pauses: Floats
    threshold: float


class _Weights(Statistics, frozen=True, kw_only=True):
    network: _Network | None = None
    segmenter: _Segmenter
    tagger: _Tagger


def format_of(packed: bytes) -> int:
    return codec.decode(packed, _Header).format


def decode_weights(packed: bytes) -> Weights:
    header = codec.decode(packed, _Header)
    weights = _from_format_1(codec.decode(packed, _Weights)) if header.format == 1 else codec.decode(packed, Weights)
    return (
        weights if header.ngram == _NIL else replace(weights, extractor=StoredExtractor("ngram", bytes(header.ngram)))
    )


def _from_format_1(old: _Weights) -> Weights:
    network, cuts, spans, values = old.network, old.segmenter.windows, old.tagger.spans, old.tagger.values
    own = network.vocabulary.vocabulary() if network else EMPTY
    every = [own, *(windows.vocabulary() for windows in (cuts, spans and spans.windows) if windows)]
    merged = replace(
        own,
        words=tuple(dict.fromkeys(word for vocabulary in every for word in vocabulary.words)),
        subwords=tuple(dict.fromkeys(subword for vocabulary in every for subword in vocabulary.subwords)),
    )
    return Weights(
        **{name: getattr(old, name) for name in Statistics.__struct_fields__},
        migrated=True,
        vocabulary=merged,
        network=network.migrated(own, merged) if network else None,
        segmenter=SegmenterWeights(
            cuts.migrated(merged, {}) if cuts else None, old.segmenter.pauses, old.segmenter.threshold
        ),
        tagger=TaggerWeights(spans.migrated(merged) if spans else None, values.migrated() if values else None),
    )
