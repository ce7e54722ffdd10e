from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

from dialog_module.neural.calibration import calibrate
from dialog_module.neural.parameters import Embedding, Parameters, reindexed
from dialog_module.neural.word_training import choose_vocabulary, pretrained_vectors


def test_each_word_gets_the_longest_phrase_that_ends_there():
    vocabulary = choose_vocabulary([["a", "b", "c"]] * 3 + [["d"]])
    tokens = vocabulary.encode([["d", "b", "c"], ["a", "b", "z"]])
    phrases = [" ".join(vocabulary.words[word] for word in own) for own in (*vocabulary.bigrams, *vocabulary.trigrams)]
    found = [[*vocabulary.words, *phrases][row] for row in vocabulary.phrases(tokens.ids)]
    assert [name for name in found if name != "<pad>"] == [
        *("<pad> d", "b", "b c", "b c <end>"),
        *("<pad> a", "<pad> a b", "<unknown>", "<end>"),
    ]


@pytest.mark.parametrize("seed", range(5))
def test_a_table_gives_the_same_vectors_under_a_larger_vocabulary(seed):
    random = Random(seed)
    stock = ["".join(random.choices("abc1", k=random.randint(1, 5))) for _ in range(40)]
    sentences = [random.choices(stock[: 5 + number // 4], k=4) for number in range(140)]
    small = choose_vocabulary(sentences[:50] * 3)
    large = choose_vocabulary(sentences[30:100] * 3, base=small)
    table = np.random.default_rng(seed).integers(-9, 9, (small.size(True) + len(small.subwords), 3)).astype("f")
    vectors = []
    for vocabulary, rows in ((small, table), (large, reindexed(table, small, large, phrases=True))):
        tokens, embedding = vocabulary.encode(sentences), Embedding(vocabulary, Parameters.of(rows, {}, 1), True)
        vectors.append(embedding(tokens, np.array(vocabulary.phrases(tokens.ids))))
    assert len(large.words) > len(small.words) and np.array_equal(*vectors)


def test_phrases_of_words_that_are_not_there_are_refused():
    vocabulary = choose_vocabulary([["a", "b"]])
    with pytest.raises(ValueError, match="phrases"):
        replace(vocabulary, bigrams=vocabulary.bigrams + 99)


def test_pretrained_vectors_put_like_words_together_and_tell_good_from_bad():
    rows, vectors = pretrained_vectors()
    hotel, motel, banana, lovely, awful = (vectors[rows[w]] for w in ["hotel", "motel", "banana", "lovely", "awful"])
    assert hotel @ motel > hotel @ banana + 0.3
    assert lovely[-1] > 0 > awful[-1]


def test_overconfidence_is_scaled_away():
    # Odds of 9 to 1 that come true 3 times in 4 need their square root.
    fit = calibrate([np.log(np.tile([0.9, 0.1], (4000, 1)))], np.tile([0, 0, 0, 1], 1000), [1.0])
    assert fit.scales == [pytest.approx(0.5, abs=0.01)]


def test_a_blend_leaves_out_scores_that_are_noise():
    rng = np.random.default_rng(0)
    telling, noise = rng.standard_normal((2, 4000, 3))
    targets = (2 * telling + rng.gumbel(size=telling.shape)).argmax(1)  # drawn from softmax(2 * telling)
    assert calibrate([telling, noise], targets, [1.0, 1.0]).scales == pytest.approx([2, 0], abs=0.12)
