import numpy as np
import pytest

from dialog_module.memory.moves import Moves
from dialog_module.model.certainty import Certainty
from dialog_module.protocol.events import Reading
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation

PAIRS = ("inform", "bus"), ("inform", "car"), ("negate", ""), ("no-tag", ""), ("reject", ""), ("select", "")
LABELS = Labels(("inform", "negate", "no-tag", "reject", "select"), PAIRS, ())
CERTAINTY = Certainty(LABELS, Moves({"state": ("inform",), "accept": ("select",), "reject": ("negate", "reject")}))


def judge(*chances, words=3, named=0):
    readings = [[Reading(*PAIRS[pair], chances[pair]) for pair in np.argsort(chances)[::-1][:3]]]
    unit = Observation("", ["word"] * words, named=named)
    doubted = CERTAINTY.doubts(np.array([chances], np.float32), readings, [unit])
    return readings[0][0].act, bool(doubted)


@pytest.mark.parametrize(
    ("chances", "expected"),
    [
        ((0.3, 0.29, 0.01, 0.4, 0, 0), ("inform", False)),  # the concepts of one act add up
        ((0.2, 0, 0.41, 0, 0.39, 0), ("negate", False)),  # either way it is a no
        ((0, 0, 0, 0, 0.4, 0.6), ("select", True)),  # a yes, or else a no
        ((0.45, 0, 0, 0, 0, 0.55), ("select", True)),  # a yes needs more than other acts
        ((0.55, 0, 0, 0, 0, 0.45), ("inform", False)),
        ((0.35, 0, 0.1, 0.3, 0, 0.25), ("inform", True)),
    ],
)
def test_an_act_is_uncertain_by_what_else_it_may_be(chances, expected):
    assert judge(*chances) == expected


def test_a_unit_with_arguments_is_certain_if_its_likely_acts_all_put_them_forward():
    assert judge(0.45, 0, 0, 0, 0, 0.55, named=1) == ("select", False)
    assert judge(0, 0, 0, 0, 0.45, 0.55, named=1) == ("select", True)


def test_a_filler_is_certain_and_talk_from_outside_is_not():
    assert [judge(0, 0, 0, 1, 0, 0, words=words)[1] for words in (1, 8)] == [False, True]
