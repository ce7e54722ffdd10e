"""Topics: the parts of concepts, such as `hotel`, that say most about the words which follow them.

A unit's topic comes from the last concept before it, so it is known when the hint is made.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import log

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.units.labels import parts

MAX_TOPICS = 12
MIN_UNITS = 100


def topic_of(concept: str, topics: Sequence[str]) -> int:
    """The index of the first topic that is part of the concept; one past the last topic if none is.

    >>> topic_of("hotel+price", ["flight", "hotel", "price"]), topic_of("", ["flight"])
    (1, 1)
    """
    held = parts(concept)
    for index, topic in enumerate(topics):
        if topic in held:
            return index
    return len(topics)


def last_concepts(dialogues: Iterable[Dialogue]) -> Iterator[str]:
    """For each unit, the last concept before it that is not empty."""
    for dialogue in dialogues:
        concept = ""
        for unit in dialogue.units:
            yield concept
            concept = unit.concept or concept


def choose_topics(concepts: Sequence[str], sentences: Sequence[list[str]]) -> tuple[str, ...]:
    """Most telling first: the parts after which the words diverge most from the corpus's, by Kullback-Leibler."""
    overall: Counter[str] = Counter()
    after: dict[str, Counter[str]] = defaultdict(Counter)
    for concept, sentence in zip(concepts, sentences, strict=True):
        overall.update(sentence)
        for part in parts(concept):
            after[part].update(sentence)
    size = overall.total()

    def divergence(part: str) -> float:
        counts, total = after[part], after[part].total() or 1
        seen = sum(count * log(count * size / (total * overall[word])) for word, count in counts.items())
        return (seen - len(counts)) / total  # less what a sample of this size shows by chance

    ranked = sorted((part for part in after if divergence(part) > 0), key=divergence, reverse=True)
    units = Counter(topic_of(concept, ranked) for concept in concepts)
    return tuple(part for index, part in enumerate(ranked) if units[index] >= MIN_UNITS)[:MAX_TOPICS]
