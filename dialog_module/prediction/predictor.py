"""Ranks the acts that may come next.

The predictor is shared and read-only. A session holds a short `History` and gets a new one back with each unit.
Deviations never enter a history, so the interrupted exchange resumes, but they are predicted like any other act.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from msgspec import Struct, field

from dialog_module.arrays import Floats
from dialog_module.corpus.dialogue import Unit
from dialog_module.prediction.habits import Habits
from dialog_module.prediction.trigram import NO_TOKEN, START, Trigram, TrigramWeights, act_of, role_of, token_of
from dialog_module.units.labels import MAX_ROLES, Labels
from dialog_module.units.unit import UNKNOWN_ROLE

# A bit for each role that has spoken, and the latest tokens.
History = tuple[int, tuple[int, ...]]

WINDOW = 24
MAX_CLUSTERS = 64
CLUSTER_SHARE = 0.7  # of a cluster's prediction; the rest is the whole corpus's
HABIT_PRIOR_COUNT = 30  # the trigram's weight against an owner's counts, in units for each context
HABIT_MARGIN = 0.3  # a smaller lead over the trigram is taken for chance, and twice this counts in full
_LIFT_SMOOTHING = 0.01
_CACHED = 1 << 13


class PredictorWeights(Struct, frozen=True):
    """`one_side` is counted from each speaker's own units. It serves after `one_sided_after` units of one role.

    `clusters` are the trigrams of dialogues with like structure. `context_roles` had no labelled unit in training.
    `shares` weigh the trigram against an extractor's own prediction, in a whole dialogue and in a one-sided one.
    """

    trigram: TrigramWeights
    one_side: TrigramWeights
    one_sided_after: int = field(name="alone")
    deviations: tuple[str, ...] = ()
    context_roles: tuple[int, ...] = ()
    clusters: tuple[TrigramWeights, ...] = ()
    shares: tuple[float, float] = (0.0, 0.0)


class Predictor:
    start: History = (0, (START, START))

    def __init__(self, weights: PredictorWeights, labels: Labels) -> None:
        if len(weights.clusters) > MAX_CLUSTERS or len(labels.roles) > MAX_ROLES:
            raise ValueError("the predictor has too many clusters or roles")
        if not all(0 <= share <= 1 for share in weights.shares):
            raise ValueError("the trigram's shares are not between 0 and 1")
        self.shares = weights.shares
        self._labels = labels
        self._one_sided_after = weights.one_sided_after
        self._single_roles = {2 << role for role in range(len(labels.roles))}
        tracked = {act: index for act, index in labels.act_index.items() if act not in weights.deviations}
        self._tokens = [
            {} if role in weights.context_roles else {act: token_of(index, role) for act, index in tracked.items()}
            for role in (*range(len(labels.roles)), UNKNOWN_ROLE)
        ]
        self._deviations = [index for act, index in labels.act_index.items() if act not in tracked]
        self.trigram = whole = Trigram(weights.trigram, len(labels.acts))
        self._whole, self._support = lru_cache(_CACHED)(whole.probs), lru_cache(_CACHED)(whole.support)
        self._one_side = lru_cache(_CACHED)(Trigram(weights.one_side, len(labels.acts)).probs)
        self._clusters = [Trigram(cluster, len(labels.acts)) for cluster in weights.clusters]
        self._log_priors = np.log([1 + float(cluster.counts.counts.sum()) for cluster in weights.clusters])
        self._from_clusters = lru_cache(64)(self._clustered)  # every dialogue begins alike
        self._by_cluster = lru_cache(_CACHED)(self._cluster_probs)
        self._log_likelihood = lru_cache(_CACHED * 4)(self._cluster_log_likelihood)
        self._contexts = lru_cache(_CACHED)(self._context_names)

    def extend(self, history: History, act: str, role: int) -> History:
        """The history after one more unit. A deviation, or an act that the model does not know, adds no token."""
        roles, tokens = history
        if latest := self._tokens[role].get(act):
            tokens = tokens[-WINDOW:] + (latest,)  # noqa: RUF005 (no list in between)
        return roles | 1 << role + 1, tokens

    def is_one_sided(self, history: History) -> bool:
        return history[0] in self._single_roles and len(history[1]) - 2 >= self._one_sided_after

    def predict(self, history: History, habits: Habits | None = None, from_words: Floats | None = None) -> Floats:
        """The probability of each act coming next: the trigram's, mixed with the extractor's and an owner's habits.

        The array may be shared, and must not be changed.
        """
        tokens, one_sided = history[1], self.is_one_sided(history)
        trigram = self._one_side if one_sided else self._whole
        clustered = self._clusters and from_words is None and not one_sided
        general = self._from_clusters(tokens) if clustered else trigram(tokens[-2], tokens[-1])
        probs = general if from_words is None else from_words
        if from_words is not None and (share := self.shares[one_sided]):
            probs = from_words + share * (general - from_words)
        if habits is None:
            return probs
        own_counts = [self._habit_counts(habits, context) for context in self._contexts(tokens[-2], tokens[-1])]
        bigram = trigram(NO_TOKEN, tokens[-1])
        if from_words is None:  # the paper's update: the owner's counts join the corpus's
            probs = _with_habits(general, bigram, own_counts, self._support(tokens[-2], tokens[-1]))
        # A large corpus would drown an owner's counts, and an extractor knows more from the words than they do.
        # So what the owner does clearly more often than the trigram expects is added on top.
        lead = _with_habits(general, bigram, own_counts, (0, 0)) - general
        surplus = np.maximum(np.minimum(lead, 2 * (lead - HABIT_MARGIN)), 0)
        blended: Floats = probs * (1 - surplus.sum()) + surplus
        return blended

    def histories(self, units: Iterable[Unit]) -> Iterator[tuple[History, Unit]]:
        """Each unit of a labelled dialogue, with the history before it."""
        history = self.start
        for unit in units:
            yield history, unit
            history = self.extend(history, unit.act or "", self._labels.role(unit.speaker))

    def bigrams(self) -> Floats:
        """The trigram's bigram counts without the deviations, as the flow's resets need them."""
        counts = self.trigram.bigrams()
        counts[:, self._deviations] = 0
        return counts

    def learn(self, habits: Habits, history: History, act: str, count: int = 1) -> None:
        """Note that `act` followed `history`. A count of -1 takes that back."""
        if act in self._labels.act_index:
            for context in self._contexts(*history[1][-2:]):
                habits.add(context, act, count)

    def _habit_counts(self, habits: Habits, context: str) -> Floats:
        counts = np.zeros(len(self._labels.acts))
        for act, count in habits.counts.get(context, {}).items():
            if (index := self._labels.act_index.get(act)) is not None:
                counts[index] = count
        return counts

    def _context_names(self, earlier: int, last: int) -> tuple[str, str]:
        acts, roles = (*self._labels.acts, ""), (*self._labels.roles, "")
        first, second = (f"{roles[role_of(token)]}\t{acts[act_of(token)]}" for token in (earlier, last))
        return second, f"{first}\n{second}"

    def _clustered(self, tokens: tuple[int, ...]) -> Floats:
        """The clusters' predictions, each weighted by how well its cluster explains the latest tokens."""
        fit = sum(map(self._log_likelihood, tokens, tokens[1:], tokens[2:]), self._log_priors)
        posterior = np.exp(fit - fit.max())
        probs: Floats = posterior @ self._by_cluster(tokens[-2], tokens[-1]) / posterior.sum()
        return probs

    def _cluster_probs(self, earlier: int, last: int) -> Floats:
        rows = np.array([cluster.probs(earlier, last) for cluster in self._clusters])
        blended: Floats = CLUSTER_SHARE * rows + (1 - CLUSTER_SHARE) * self._whole(earlier, last)
        return blended

    def _cluster_log_likelihood(self, earlier: int, last: int, latest: int) -> Floats:
        logs: Floats = np.log(self._by_cluster(earlier, last)[:, act_of(latest)])
        return logs


def _with_habits(general: Floats, bigram: Floats, own_counts: list[Floats], support: tuple[float, float]) -> Floats:
    """`general` after an owner's counts for one and for two tokens of context, against `support` in the corpus."""
    lift = (general + _LIFT_SMOOTHING) / (bigram + _LIFT_SMOOTHING)  # what the longer context adds
    probs = general + lift * own_counts[0] / (HABIT_PRIOR_COUNT + support[0])
    probs = probs * ((HABIT_PRIOR_COUNT + support[1]) / probs.sum()) + own_counts[1]
    updated: Floats = probs / probs.sum()
    return updated
