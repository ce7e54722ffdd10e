"""Plays the corpus for training: mostly as annotated, and now and then as real speakers and senders deliver it.

Each pass draws its augmentations afresh: fillers, numbers in words, unknown roles, turns in pieces, one side unheard, a
spotter's hits, labels given by the sender, units out of place.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from random import Random

from dialog_module.extraction.network.examples import Example
from dialog_module.neural.autodiff import UNLABELLED
from dialog_module.units.labels import Labels
from dialog_module.units.unit import UNKNOWN_ROLE, Observation
from dialog_module.units.wording import Wording
from dialog_module.units.words import words

FEW_UNITS = 2_500  # so few show each act in only some of the places where it can come
_SENTENCE_END = re.compile(r"[.?!]\s|[。？！]")

Examples = list[Example]


class Augmenter:
    def __init__(self, sequences: Sequence[Examples], labels: Labels, wording: Wording, random: Random) -> None:
        self._sequences, self._labels, self._wording, self._random = sequences, labels, wording, random
        self._spelled = cache(lambda text: words(wording.spell_numbers(text)))
        count = sum(map(len, sequences))
        # Where a turn often has several units, the corpus itself shows one speaker going on, and needs less help.
        whole_turns = sum(example.unit.same_speaker for examples in sequences for example in examples) < 0.1 * count
        self._augmentations: list[tuple[float, Callable[[Examples], Examples]]] = [
            (0.03 + 0.6 * min(1, FEW_UNITS / count) ** 2, self._out_of_place),
            (0.25, self._transcribed),
            (0.25, self._numbers_in_words),
            (0.08 if whole_turns else 0.04, self._one_sided),
            (0.1 if whole_turns else 0.02, self._in_pieces),
            (0.15, self._disfluent),
            (0.03, self._spotted),
            (0.14, self._nameless),
            (0.2, self._given),
        ]
        self._source = self._passes()

    def lane(self) -> Iterator[tuple[Example, int, bool]]:
        """Endless examples, each with the next act and whether it continues from the state before it."""
        for examples in self._source:
            # Lone example phrases mostly inherit a state, or the network would never meet one.
            continues = self._random.random() < 0.7 / len(examples) ** 2
            for example, following in zip(examples, [*(e.act for e in examples[1:]), UNLABELLED], strict=True):
                yield example, following, continues
                continues = True

    def _passes(self) -> Iterator[Examples]:
        while True:
            for examples in self._random.sample(self._sequences, len(self._sequences)):
                for chance, augment in self._augmentations:
                    if self._random.random() < chance:
                        examples = augment(examples)
                yield examples

    def _out_of_place(self, examples: Examples) -> Examples:
        """Units from elsewhere come in between, so that clear words prevail over what the history expects."""
        mixed = []
        for example in examples:
            if self._random.random() < 0.4:
                stray = self._random.choice(self._random.choice(self._sequences))
                mixed += [stray._replace(act=UNLABELLED), example._replace(act=UNLABELLED)]
            else:
                mixed.append(example)
        return mixed

    def _numbers_in_words(self, examples: Examples) -> Examples:
        return [example.altered(words=self._spelled(example.unit.text)) for example in examples]

    def _transcribed(self, examples: Examples) -> Examples:
        return [
            e.altered(text=e.transcript, words=words(e.transcript), hypotheses=()) if e.unit.hypotheses else e
            for e in examples
        ]

    def _disfluent(self, examples: Examples) -> Examples:
        return [e.altered(words=self._wording.disfluent(e.unit.words, self._random)) for e in examples]

    def _one_sided(self, examples: Examples) -> Examples:
        speaker = self._random.choice(examples).speaker
        own = [example for example in examples if example.speaker == speaker]
        return [example.altered(same_speaker=place > 0) for place, example in enumerate(own)]

    def _in_pieces(self, examples: Examples) -> Examples:
        """Only a unit's last piece is asked for the label, since the earlier ones have not said it all."""
        pieces = []
        for example in examples:
            said = example.unit.words
            for start, stop in pairwise([0, *self._cuts(example.unit), len(said)]):
                piece = example.altered(words=said[start:stop], hypotheses=())
                if start > 0:
                    piece = piece.altered(same_speaker=True)._replace(act=UNLABELLED)
                pieces.append(piece._replace(pair=UNLABELLED, ends_turn=0) if stop < len(said) else piece)
        return pieces

    def _cuts(self, unit: Observation) -> list[int]:
        """Where a speaker might pause: after most sentences, and sometimes anywhere."""
        ends = accumulate(len(words(sentence)) for sentence in _SENTENCE_END.split(unit.text))
        cuts = {end for end in ends if self._random.random() < 0.7}
        if len(unit.words) > 3 and self._random.random() < 0.35:
            cuts.add(self._random.randrange(len(unit.words)))
        return sorted(cut for cut in cuts if 0 < cut < len(unit.words))

    def _spotted(self, examples: Examples) -> Examples:
        def hits(said: list[str]) -> list[str]:
            return self._random.sample(said, min(len(said), self._random.randint(1, 6)))

        return [e.altered(words=hits(e.unit.words), hypotheses=(), spotted=True) for e in examples]

    def _nameless(self, examples: Examples) -> Examples:
        """Roles are unknown. Some senders do not even tell speakers apart, and then every unit seems to be one's."""
        merged = self._random.random() < 0.25
        return [
            example.altered(role=UNKNOWN_ROLE, same_speaker=example.unit.same_speaker or (merged and place > 0))
            for place, example in enumerate(examples)
        ]

    def _given(self, examples: Examples) -> Examples:
        """Labels are given for everyone or for one speaker, with or without the concept.

        Some come with no words, or with misleading ones, as when a unit is corrected. The label must then prevail.
        """
        speaker = self._random.choice((None, self._random.choice(examples).speaker))
        with_concept = self._random.random() < 0.75

        def labelled(example: Example) -> Example:
            act, concept = self._labels.pairs[example.pair]
            example = example.altered(given_act=act, given_concept=concept if with_concept else None)
            if self._random.random() < 0.7:
                return example
            said = self._random.choice(([], self._random.choice(examples).unit.words))
            return example.altered(words=said, hypotheses=())._replace(pair=UNLABELLED)

        return [labelled(one) if one.pair != UNLABELLED and speaker in (None, one.speaker) else one for one in examples]
