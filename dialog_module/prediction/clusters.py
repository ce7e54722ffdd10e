"""Groups dialogues of like structure, as a mixture of act bigram models trained by EM."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from dialog_module.arrays import Ints

_EM_ROUNDS = 25
_PRIOR_COUNT = 10  # imagined occurrences of each context, which pull a cluster towards the whole corpus


def cluster(dialogues: Sequence[Sequence[tuple[int, int, int]]], count: int) -> Ints:
    """The cluster, below `count`, of each dialogue given as (earlier token, last token, next act). It is repeatable."""
    dialogue_of = np.repeat(np.arange(len(dialogues)), [len(trigrams) for trigrams in dialogues])
    _, last, next_acts = np.array([trigram for trigrams in dialogues for trigram in trigrams]).T
    width = next_acts.max() + 1
    bigrams, columns = np.unique(last * width + next_acts, return_inverse=True)
    contexts = bigrams // width
    counts = csr_array((np.ones(len(dialogue_of)), (dialogue_of, columns)), (len(dialogues), len(bigrams)))
    totals = np.bincount(columns)
    general = totals / np.bincount(contexts, totals)[contexts]
    posteriors = np.random.default_rng(0).dirichlet(np.ones(count), len(dialogues))
    for _ in range(_EM_ROUNDS):
        models = [
            (own + _PRIOR_COUNT * general) / (np.bincount(contexts, own)[contexts] + _PRIOR_COUNT)
            for own in np.asarray(counts.T @ posteriors).T
        ]
        fit = counts @ np.log(models).T + np.log(posteriors.sum(0) + 1)
        posteriors = np.exp(fit - fit.max(1, keepdims=True))
        posteriors /= posteriors.sum(1, keepdims=True)
    chosen: Ints = posteriors.argmax(1)
    return chosen
