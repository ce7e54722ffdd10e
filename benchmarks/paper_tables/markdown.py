"""Tables, and the sentences that say whether an effect shows in them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from dialog_module.evaluation.measures import Measures
from dialog_module.evaluation.scores import Outcome, correct, in_top

Hit = Callable[[Outcome], bool]
Outcomes = Sequence[Outcome]

ACT, CONCEPT, BOTH = (partial(correct, facet=facet) for facet in ("act", "concept", "both"))
TOP = [partial(in_top, n=n) for n in (1, 2, 3)]
NONE = "–"


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join("| " + " | ".join(str(cell).replace("|", r"\|") for cell in line) + " |" for line in lines)


def share(outcomes: Outcomes, hit: Hit) -> float:
    return 100 * sum(map(hit, outcomes)) / len(outcomes)


def shares(outcomes: Outcomes, hits: Iterable[Hit]) -> str:
    return " / ".join(f"{share(outcomes, hit):.1f}" for hit in hits) if outcomes else NONE


def facets(outcomes: Outcomes) -> list[Hit]:
    return [ACT, CONCEPT, BOTH] if any(outcome.unit.concept for outcome in outcomes) else [ACT]


def accuracy(outcomes: Outcomes) -> str:
    return shares(outcomes, facets(outcomes))


def hit_rates(outcomes: Outcomes) -> str:
    return shares(outcomes, TOP)


def effect(claim: str, runs: Mapping[str, tuple[Outcomes, Outcomes]], hit: Hit = BOTH) -> str:
    """Whether, in each corpus, the second run beats the first by more than resampling its dialogues explains."""
    verdicts: dict[str, list[str]] = {"Holds": [], "**No clear effect**": [], "**The reverse holds**": []}
    better, unclear, worse = verdicts.values()
    for name, (before, after) in runs.items():
        gains = [hit(new) - hit(old) for old, new in zip(before, after, strict=True)]
        gain = Measures([outcome.dialogue for outcome in after]).share(gains)
        low, high = gain.low or 0, gain.high or 0
        group = better if low > 0 else worse if high < 0 else unclear
        group.append(f"{name} ({100 * gain.value:+.1f} ± {50 * (high - low):.1f})")
    sentences = [f"{verdict} on {', '.join(names)}." for verdict, names in verdicts.items() if names]
    return f"- *{claim}* {' '.join(sentences)}" if runs else ""
