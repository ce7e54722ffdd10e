"""Widens a trained model to more labels and words, so that training can go on from it."""

from collections.abc import Hashable, Sequence
from itertools import compress

import numpy as np
from msgspec.structs import replace

from dialog_module.arguments.spans import SpanWeights
from dialog_module.arrays import Ints
from dialog_module.corpus.dialogue import Dialogue
from dialog_module.errors import InputError
from dialog_module.extraction.network.layers import LabelFactors
from dialog_module.extraction.network.model import NetworkWeights
from dialog_module.flow.file import format_flow
from dialog_module.memory.moves import Moves, format_moves, known_acts
from dialog_module.model.model import Model
from dialog_module.neural.parameters import Parameters, reindexed
from dialog_module.neural.vocabulary import UNKNOWN, Vocabulary
from dialog_module.units.labels import MAX_ROLES, Labels, parts

Names = Sequence[Hashable]


class Adaptation:
    """`own` are the labels of the dialogues that `base` is to learn, and `examples` those that are one unit long.

    A network learns little from a few examples. So the wide path speaks on the `wide_acts`: the new ones that come as
    examples, and the `scarce_acts`, for which the base relied on its own.
    """

    def __init__(self, base: Model, own: Labels, examples: Sequence[Dialogue]) -> None:
        self.base, self._weights, old = base, base.parts.weights, base.labels
        if self._weights.network is None:
            raise InputError("--from needs a network; a model of --method ngram is adapted with --adapt")
        if self._weights.migrated:
            raise InputError("--from needs a model of format 2; train this one again, or start from a shipped one")
        self._network = self._weights.network.parameters
        roles = tuple(dict.fromkeys([*old.roles, *own.roles]))[:MAX_ROLES]
        self.labels = Labels(tuple(sorted({*old.acts, *own.acts})), tuple(sorted({*old.pairs, *own.pairs})), roles)
        known = known_acts(old)
        self._new_acts = [act for act in self.labels.acts if not known.issuperset(parts(act))]
        self.scarce_acts = _scarce_acts(self._weights.network, old)
        self.wide_acts = self.scarce_acts | set(self._new_acts).intersection(Labels.of(examples).acts)

    def flow(self) -> str:
        """The base's, with the new acts allowed anywhere. A compound of its acts needs no rule."""
        definition, new = self.base.definition, self._new_acts
        return format_flow(replace(definition, anywhere=(*definition.anywhere, *new))) if new else self.base.parts.flow

    def moves(self, inferred: Moves) -> str:
        """The base's, with those that were `inferred` for the new acts and arguments."""
        old, known = self.base.moves, known_acts(self.base.labels)
        acts = {
            move: (*old.acts.get(move, ()), *(a for a in own if a not in known)) for move, own in inferred.acts.items()
        }
        languages = tuple(dict.fromkeys([*old.languages, *inferred.languages]))
        return format_moves(replace(old, acts=old.acts | acts, kinds=inferred.kinds | old.kinds, languages=languages))

    def network(self, vocabulary: Vocabulary) -> Parameters:
        old, new = self.base.labels, self.labels
        factors = [*LabelFactors(old).names, None], [*LabelFactors(new).names, None]
        acts, layers = ([*old.acts, None], [*new.acts, None]), dict(self._network.layers)
        for name in ("direct", "words_head", "context_head"):
            layers[name] = _aligned(layers[name], factors[0][:-1], factors[1][:-1])
        for name in ("partial_head", "partial_bias"):
            layers[name] = _aligned(layers[name], *factors)
        for name in ("next_act_head", "next_act_bias"):
            layers[name] = _aligned(layers[name], *acts)
        layers["label_input"] = _aligned(layers["label_input"].T, factors[0][:-1], factors[1][:-1]).T
        layers["pair_bias"] = _aligned(layers["pair_bias"], old.pairs, new.pairs)
        return replace(self._with_words(self._network, vocabulary, phrases=True), layers=layers)

    def spans(self, vocabulary: Vocabulary, more_names: set[str]) -> SpanWeights | None:
        if (spans := self._weights.tagger.spans) is None:
            return None
        old, new, layers = self.base.labels, self.labels, dict(spans.parameters.layers)
        names = (*spans.names, *sorted(more_names.difference(spans.names)))
        for name in ("output", "output_bias"):
            layers[name] = _aligned(layers[name], range(1 + 2 * len(spans.names)), range(1 + 2 * len(names)))
        layers["pairs"] = _aligned(layers["pairs"].T, [*old.pairs, None], [*new.pairs, None]).T
        layers["roles"] = _aligned(layers["roles"].T, [*old.roles, None], [*new.roles, None]).T
        candidates = spans.candidates[[self._weights.vocabulary.ids.get(word, UNKNOWN) for word in vocabulary.words]]
        return SpanWeights(names, replace(self._with_words(spans.parameters, vocabulary), layers=layers), candidates)

    def boundaries(self, vocabulary: Vocabulary) -> Parameters | None:
        windows = self._weights.segmenter.windows
        return self._with_words(windows, vocabulary) if windows else None

    def _with_words(self, parameters: Parameters, vocabulary: Vocabulary, phrases: bool = False) -> Parameters:
        table = reindexed(parameters.table.astype(np.float32), self._weights.vocabulary, vocabulary, phrases)
        return replace(parameters, table=table.astype(np.int16))


def _scarce_acts(network: NetworkWeights, labels: Labels) -> set[str]:
    if not network.linear or network.calibration.linear < network.calibration.network / 2:
        return set()
    used = set(compress(LabelFactors(labels).names, np.count_nonzero(network.linear.table, 0)))
    return {act for act in labels.acts if ("act", act) in used}


def _aligned(layer: Ints, old: Names, new: Names) -> Ints:
    """The columns of the `old` names in the order of the `new`, with zeros for the others."""
    place = {name: column for column, name in enumerate(old)}
    padded = np.concatenate([layer, np.zeros_like(layer[..., :1])], -1)
    return padded[..., [place.get(name, -1) for name in new]]
