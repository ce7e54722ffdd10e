"""Vosk's partial results, results and n-best lists.

An empty partial says nothing. An empty final is passed on, because it withdraws the partial before it.
"""

import math

from msgspec import Struct, convert

from dialog_module.protocol.messages import Speech, Word
from dialog_module.recognizers.result import Payload, Result, n_best
from dialog_module.recognizers.text import spoken

UNKNOWN = "[unk]"
_ONLY_OURS = set(Speech.__struct_fields__) - {"session", "speaker", "text"}


class _Word(Struct):
    word: str
    start: float | None = None
    end: float | None = None
    conf: float | None = None


class _Hypothesis(Struct):
    text: str
    result: list[_Word] = []
    confidence: float = 0.0  # a log likelihood, often in the hundreds


class _Partial(Struct):
    partial: str
    partial_result: list[_Word] = []


def matches(payload: Payload) -> bool:
    best = payload.get("alternatives")
    scored = isinstance(best, list) and any(isinstance(first, dict) and "confidence" in first for first in best[:1])
    bare = UNKNOWN in str(payload.get("text")) and payload.keys().isdisjoint(_ONLY_OURS)
    return scored or bare or isinstance(payload.get("partial"), str) or isinstance(payload.get("result"), list)


def results(payload: Payload) -> list[Result]:
    final = "partial" not in payload
    if final:
        hypotheses = convert(payload.get("alternatives") or [payload], list[_Hypothesis])
    else:
        partial = convert(payload, _Partial)
        hypotheses = [_Hypothesis(partial.partial, partial.partial_result)]
    hypotheses.sort(key=lambda hypothesis: -hypothesis.confidence)
    best = hypotheses[0]
    weights = [math.exp(hypothesis.confidence - best.confidence) for hypothesis in hypotheses]
    total = sum(weights)
    words = tuple(Word(word.word, word.start, word.end, word.conf) for word in best.result if spoken(word.word))
    result = Result(
        spoken(best.text),
        final,
        words=words,
        alternatives=n_best([spoken(h.text) for h in hypotheses], [weight / total for weight in weights]),
        start=words[0].start if words else None,
        end=words[-1].end if words else None,
    )
    return [result] if final or result.text else []
