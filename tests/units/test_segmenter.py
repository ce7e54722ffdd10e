import random

import numpy as np
import pytest
from msgspec.structs import replace

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.model import codec
from dialog_module.protocol.messages import Speech, Word
from dialog_module.units.segmenter import Segment, Segmenter, SegmenterWeights
from dialog_module.units.segmenter_training import train_segmenter
from dialog_module.units.wording import Wording
from dialog_module.units.words import words

SAYINGS = ["Okay.", "I like the red one.", "Do you agree?", "We can meet on Monday.", "はい。", "行きます。"]


def chats(**times):
    draw = random.Random(0)
    turns = [[(speaker, draw.choice(SAYINGS)) for speaker in "aaabb"] for _ in range(40)]
    return [Dialogue("", [Unit(speaker, text, **times) for speaker, text in turn]) for turn in turns]


def spoken(text, pauses):
    """Words of a second each, with the given pause before the words at some indices."""
    timed, now = [], 0.0
    for index, word in enumerate(text.split()):
        now += pauses.get(index, 0) + 1
        timed.append(Word(word, now - 1, now))
    return Speech("s", text=text, words=tuple(timed))


def trained(dialogues):
    weights = train_segmenter(dialogues, [], wording := Wording(dialogues))
    return codec.decode(codec.encode(weights), SegmenterWeights), wording.features.vocabulary


def pieces(weights, speech):
    speech = Speech("s", text=speech) if isinstance(speech, str) else speech
    [segments] = Segmenter(*weights).split([speech])
    return [speech.text[slice(*segment.span)] for segment in segments]


@pytest.fixture(scope="module")
def chat():
    return trained(chats())


@pytest.fixture(scope="module")
def whole_turns():
    return trained([Dialogue("", [Unit(speaker, "Okay. Do you agree?") for speaker in "abab"])] * 30)


def test_words_alone_split_an_utterance(chat):
    assert pieces(chat, "okay i like the red one do you agree") == ["okay", "i like the red one", "do you agree"]


def test_punctuation_stays_with_its_unit(chat):
    assert pieces(chat, ' OKAY... "Do you agree?" ') == ["OKAY...", '"Do you agree?"']


def test_text_without_spaces_is_split(chat):
    assert pieces(chat, "はい。行きます") == ["はい。", "行きます"]


def test_one_written_token_is_never_split(chat):
    assert pieces(chat, "okay-okay") == ["okay-okay"]


@pytest.mark.parametrize(("text", "span"), [("", (0, 0)), ("  ", (0, 0)), (" ?", (1, 2))])
def test_an_utterance_without_words_is_one_segment(chat, text, span):
    assert Segmenter(*chat).split([Speech("s", text=text)]) == [[Segment(span, None, None)]]


def test_segments_take_their_times_from_the_words(chat):
    assert Segmenter(*chat).split([spoken("okay do you agree", {1: 0.5})]) == [
        [Segment((0, 4), 0, 1), Segment((5, 17), 1.5, 4.5)]
    ]


def test_times_are_found_when_the_word_list_differs_from_the_text(chat):
    speech = replace(spoken("okay uh do you agree", {}), text="Okay. Do you agree?")
    assert Segmenter(*chat).split([speech]) == [[Segment((0, 5), 0, 1), Segment((6, 19), 2, 5)]]


def test_a_corpus_of_whole_turns_splits_only_at_a_long_pause(whole_turns):
    assert whole_turns[0].windows is None
    assert pieces(whole_turns, "Okay. Do you agree?") == ["Okay. Do you agree?"]
    assert pieces(whole_turns, spoken("okay do you agree", {1: 1.5})) == ["okay do you agree"]
    assert pieces(whole_turns, spoken("okay do you agree", {1: 2.5})) == ["okay", "do you agree"]


def test_times_on_whole_units_do_not_make_every_timed_word_a_boundary():
    weights = trained(chats(start=0.0, end=0.0))
    assert pieces(weights, spoken("we can meet on monday okay", {})) == ["we can meet on monday", "okay"]


def test_a_pause_decides_where_the_words_cannot():
    draw = random.Random(0)
    dialogues = []
    for _ in range(200):
        cut = draw.randint(1, 7)
        timed = spoken("la " * 8, {cut: 0.4}).words
        dialogues.append(
            Dialogue("", [Unit("a", "la " * len(part), words=part) for part in (timed[:cut], timed[cut:])])
        )
    weights = trained(dialogues)
    assert pieces(weights, spoken("la la la la la la la la", {3: 0.4})) == ["la la la", "la la la la la"]


def test_segments_keep_every_word_in_order_in_any_batch(chat):
    draw = random.Random(0)
    tokens = [*" ".join(SAYINGS).split(), "don't", "zzz", " ", "\n", "-"]
    batch = [Speech("s", text=" ".join(draw.choices(tokens, k=n % 20))) for n in range(200)]
    segmenter = Segmenter(*chat)
    for speech, segments in zip(batch, segmenter.split(batch), strict=True):
        assert [segments] == segmenter.split([speech])
        assert [word for s in segments for word in words(speech.text[slice(*s.span)])] == words(speech.text)


def test_damaged_weights_are_refused(chat):
    weights, vocabulary = chat
    with pytest.raises(ValueError, match="pauses"):
        Segmenter(replace(weights, pauses=weights.pauses * np.nan), vocabulary)
    with pytest.raises(ValueError, match="vocabulary"):
        Segmenter(weights, replace(vocabulary, subwords=vocabulary.subwords[1:]))
