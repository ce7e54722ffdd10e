"""How a corpus is worded, for every network that learns from it: its vocabulary, and other ways to say its text."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain
from random import Random

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.languages import detect, language
from dialog_module.neural.encoder import Encoder
from dialog_module.neural.vocabulary import EMPTY, Vocabulary
from dialog_module.neural.word_training import MAX_WORDS, WordFeatures, choose_vocabulary
from dialog_module.units.words import unpunctuated, words

MAX_COPIES = 3  # a template that is repeated more often should not crowd other phrases out
DISFLUENCY = 0.08  # the chance, at each word, of a filler or a repetition


class Wording:
    """`base` is a vocabulary to extend."""

    def __init__(self, dialogues: Sequence[Dialogue], encoder: Encoder | None = None, base: Vocabulary = EMPTY) -> None:
        copies = Counter(unit.text for dialogue in dialogues for unit in dialogue.units)
        texts = [text for text, count in copies.items() for _ in range(min(count, MAX_COPIES))]
        codes = detect(texts)
        self.encoder, self._languages = encoder, [language(code) for code in codes]
        self._codes, self.spell_numbers = codes, cache(self._spell_numbers)
        self._fillers = sorted({word for known in self._languages for word in known.fillers})
        heard = [best.text for dialogue in dialogues for unit in dialogue.units for best in unit.alternatives]
        spelled = [other for text in texts if (other := self.spell_numbers(text)) != text]
        sentences = list(map(words, [*texts, *heard, *spelled[::2]]))
        counts = Counter(chain.from_iterable(sentences))
        aliases = _joined(texts)
        kinds = [kind for known in self._languages for kind in (known.months, known.days)]
        for kind in kinds:  # a corpus is collected in one season, but its model hears dates all year
            if counts[commonest := max(kind, key=counts.__getitem__, default="")]:
                aliases |= {word: (commonest,) for word in kind if not counts[word]}
        self._months = {month: known.months for known in self._languages for month in known.months}
        self._month = re.compile(rf"\b(?:{'|'.join(self._months)})\b", re.IGNORECASE | re.ASCII)
        more = chain(self._fillers, *kinds, *map(words, spelled), *(words(unpunctuated(text)) for text in texts))
        negators = sorted({word for known in self._languages for word in known.negators})
        self.features = WordFeatures(choose_vocabulary(sentences, list(more), aliases, negators, "en" in codes, base))

    def _spell_numbers(self, text: str) -> str:
        if not self._codes or not re.search(r"\d", text):
            return text
        own = [code for code in detect([text]) if code in self._codes] if len(self._codes) > 1 else []
        return language((own or self._codes)[0]).spell_numbers(text)

    def disfluent(self, said: list[str], random: Random) -> list[str]:
        """The words with a few fillers and repetitions among them."""
        spoken: list[str] = []
        for word in said:
            if self._fillers and len(word) > 1 and random.random() < DISFLUENCY * (1 if spoken else 2):
                spoken.append(random.choice(self._fillers) if random.random() < 0.7 else word)
            spoken.append(word)
        return spoken

    def in_another_month(self, text: str, random: Random) -> str:
        return (
            self._month.sub(lambda found: random.choice(self._months[found[0].lower()]), text) if self._months else text
        )


def _joined(texts: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """What "i'm" and "4:30" become when punctuation is deleted, unless that is more often a word of its own."""
    forms: Counter[tuple[str, ...]] = Counter()
    for chunk, count in Counter(chain.from_iterable(map(str.split, texts))).items():
        forms[tuple(words(chunk))] += count
    likeliest: dict[str, tuple[str, ...]] = {}
    for form, _ in forms.most_common():
        likeliest.setdefault("".join(form), form)
    return dict(
        [(word, form) for word, form in likeliest.items() if len(form) > 1 and words(word) == [word]][:MAX_WORDS]
    )
