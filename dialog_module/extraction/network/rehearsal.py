"""Plays the corpus for training: mostly as annotated, and now and then as real senders deliver it.

Each pass draws its mishaps afresh: numbers in words, unknown roles, turns in pieces, one side unheard, a spotter's
hits, labels given by the sender, units out of place.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from random import Random

from msgspec.structs import replace

from dialog_module.extraction.network.lessons import UNLABELLED, Lesson, Stretch
from dialog_module.languages import detect, language
from dialog_module.units.labels import Labels
from dialog_module.units.unit import UNKNOWN_ROLE, Observation
from dialog_module.units.words import words

FEW_UNITS = 2_500  # so few show each act in only some of the places where it can come
_SENTENCE_END = re.compile(r"[.?!]\s|[。？！]")


class Rehearsal:
    def __init__(self, stretches: Sequence[Stretch], labels: Labels, seed: int) -> None:
        self._random = Random(seed)
        self._labels = labels
        self._stretches = stretches
        texts = [lesson.heard.text for stretch in stretches for lesson in stretch]
        with_digits = list(filter(re.compile(r"\d").search, texts))
        self._spelled = {
            text: words(language(c).spell_numbers(text)) for c in detect(texts)[:1] for text in with_digits
        }
        # Where a turn often has several units, the corpus itself shows one speaker going on, and needs less help.
        in_turn = sum(lesson.heard.same_speaker for stretch in stretches for lesson in stretch) / len(texts)
        self._mishaps: list[tuple[float, Callable[[Stretch], Stretch]]] = [
            (0.6 * min(1, FEW_UNITS / len(texts)) ** 2, self._out_of_place),
            (0.25, self._transcribed),
            (0.25, self._numbers_in_words),
            (0.08 if in_turn < 0.1 else 0.04, self._one_sided),
            (0.1 if in_turn < 0.1 else 0.03, self._in_pieces),
            (0.03, self._spotted),
            (0.14, self._nameless),
            (0.2, self._given),
        ]
        self._source = self._passes()

    def wordings(self) -> list[Observation]:
        """The units from which to choose a vocabulary."""
        units = [lesson.heard for stretch in self._stretches for lesson in stretch]
        return units + [Observation("", said) for said in list(self._spelled.values())[::2]]

    def lane(self) -> Iterator[tuple[Observation, int, int, bool]]:
        """Endless units, each with its pair, the next act, and whether it continues from the state before it."""
        for stretch in self._source:
            # Lone example phrases mostly inherit a state, or the network would never meet one.
            continues = self._random.random() < 0.7 / len(stretch) ** 2
            for lesson, after in pairwise([*stretch, None]):
                assert lesson is not None
                yield lesson.heard, lesson.pair, after.act if after else UNLABELLED, continues
                continues = True

    def _passes(self) -> Iterator[Stretch]:
        while True:
            for stretch in self._random.sample(self._stretches, len(self._stretches)):
                for chance, mishap in self._mishaps:
                    if self._random.random() < chance:
                        stretch = mishap(stretch)
                yield stretch

    def _out_of_place(self, stretch: Stretch) -> Stretch:
        """Units from elsewhere come in between, so that clear words prevail over what the history expects."""
        mixed = []
        for lesson in stretch:
            if self._random.random() < 0.4:
                stray = self._random.choice(self._random.choice(self._stretches))
                mixed += [stray._replace(act=UNLABELLED), lesson._replace(act=UNLABELLED)]
            else:
                mixed.append(lesson)
        return mixed

    def _numbers_in_words(self, stretch: Stretch) -> Stretch:
        return [
            _altered(lesson, words=said) if (said := self._spelled.get(lesson.heard.text)) else lesson
            for lesson in stretch
        ]

    def _transcribed(self, stretch: Stretch) -> Stretch:
        return [
            _altered(lesson, words=words(lesson.transcript), alternatives=()) if lesson.heard.alternatives else lesson
            for lesson in stretch
        ]

    def _one_sided(self, stretch: Stretch) -> Stretch:
        speaker = self._random.choice(stretch).speaker
        own = [lesson for lesson in stretch if lesson.speaker == speaker]
        return [_altered(lesson, same_speaker=place > 0) for place, lesson in enumerate(own)]

    def _in_pieces(self, stretch: Stretch) -> Stretch:
        """Only a unit's last piece is asked for the label, since the earlier ones have not said it all."""
        pieces = []
        for lesson in stretch:
            said = lesson.heard.words
            for start, stop in pairwise([0, *self._cuts(lesson.heard), len(said)]):
                piece = _altered(lesson, words=said[start:stop], alternatives=())
                if start > 0:
                    piece = _altered(piece, same_speaker=True)._replace(act=UNLABELLED)
                pieces.append(piece._replace(pair=UNLABELLED) if stop < len(said) else piece)
        return pieces

    def _cuts(self, unit: Observation) -> list[int]:
        """Where a speaker might pause: after most sentences, and sometimes anywhere."""
        ends = accumulate(len(words(sentence)) for sentence in _SENTENCE_END.split(unit.text))
        cuts = {end for end in ends if self._random.random() < 0.7}
        if len(unit.words) > 3 and self._random.random() < 0.35:
            cuts.add(self._random.randrange(len(unit.words)))
        return sorted(cut for cut in cuts if 0 < cut < len(unit.words))

    def _spotted(self, stretch: Stretch) -> Stretch:
        def hits(said: list[str]) -> list[str]:
            return self._random.sample(said, min(len(said), self._random.randint(1, 6)))

        return [_altered(lesson, words=hits(lesson.heard.words), alternatives=(), spotted=True) for lesson in stretch]

    def _nameless(self, stretch: Stretch) -> Stretch:
        """Roles are unknown. Some senders do not even tell speakers apart, and then every unit seems to be one's."""
        merged = self._random.random() < 0.25
        return [
            _altered(lesson, role=UNKNOWN_ROLE, same_speaker=lesson.heard.same_speaker or (merged and place > 0))
            for place, lesson in enumerate(stretch)
        ]

    def _given(self, stretch: Stretch) -> Stretch:
        """Labels are given for everyone or for one speaker, with or without the concept.

        Some come with no words, or with misleading ones, as when a reading is corrected. The label must then prevail.
        """
        speaker = self._random.choice((None, self._random.choice(stretch).speaker))
        with_concept = self._random.random() < 0.75

        def told(lesson: Lesson) -> Lesson:
            act, concept = self._labels.pairs[lesson.pair]
            lesson = _altered(lesson, act=act, concept=concept if with_concept else None)
            if self._random.random() < 0.7:
                return lesson
            said = self._random.choice(([], self._random.choice(stretch).heard.words))
            return _altered(lesson, words=said, alternatives=())._replace(pair=UNLABELLED)

        return [told(one) if one.pair != UNLABELLED and speaker in (None, one.speaker) else one for one in stretch]


def _altered(lesson: Lesson, **changes: object) -> Lesson:
    return Lesson(replace(lesson.heard, **changes), *lesson[1:])
