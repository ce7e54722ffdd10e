import json
import random

import msgspec
import pytest

from dialog_module.errors import InputError
from dialog_module.monitor import board as boards
from dialog_module.monitor import conversation, recorded, views
from dialog_module.monitor.board import Board
from dialog_module.monitor.totals import Tally
from dialog_module.playback.recording import Playing, Recording
from dialog_module.protocol.events import (
    Act,
    Alert,
    Counts,
    FlowStatus,
    Next,
    PlanNode,
    Prediction,
    Retract,
    Source,
    Summary,
)

GUESSES = [Prediction("accept", 0.5), Prediction("reject", 0.3)]


def opening(session, generation=0):
    return Next(session, 0, GUESSES, "model", generation=generation)


def unit(session, number, act="accept", verdict="ok", text="words", uncertain=False, generation=0):
    source, flow = Source((0, len(text)), True), FlowStatus(f"after-{act}", verdict)
    return [
        Act(session, number, "a", text, act, "", 0.9, uncertain, source, [], (), flow, generation=generation),
        Next(session, number + 1, GUESSES, generation=generation),
    ]


def summary(session, units=0):
    return Summary(session, "close", {}, PlanNode("dialogue", "dialogue"), Counts(units, 0, 0, 0))


def board_of(*events, board=None):
    board = board or Board()
    for time, event in enumerate(events):
        board.take(event, time)
    return board


def names(board, search=""):
    return [found.key[0] for found in board.ranked(search, 100)[0]]


def test_hits_and_resets_are_counted_and_a_retraction_takes_them_back():
    doubtful = unit("s", 2, verdict="deviation", uncertain=True)
    board = board_of(opening("s"), *unit("s", 0), *unit("s", 1, "reject"), *doubtful, *unit("s", 3, "bye", "reset"))
    assert board.totals.standing == Tally(units=4, deviations=1, resets=1, uncertain=1, scored=3, first=1, three=2)
    assert views.overview(board).resets == [(("after-accept", "bye", "after-bye"), 1)]

    board_of(Alert("s", "lost", "", 3), Retract("s", 3), *unit("s", 3), board=board)
    assert board.totals.standing == Tally(units=4, deviations=1, resets=0, uncertain=1, scored=3, first=2, three=3)
    assert board.find("s").tally == board.totals.standing
    assert (views.overview(board).resets, board.find("s").trouble, board.totals.published.units) == ([], 0, 5)


def test_trouble_comes_first_and_wears_off():
    board = board_of(summary("closed"), *unit("a", 0), *unit("y", 0, verdict="reset"), *unit("z", 0))
    board.take(Alert("z", "loop", "", 0), 0)
    assert names(board) == ["z", "y", "a", "closed"]
    board_of(*(event for number in range(1, 11) for name in "yz" for event in unit(name, number)), board=board)
    assert names(board) == ["a", "y", "z", "closed"]


def test_a_search_needs_every_term_in_any_case_and_puts_the_exact_id_first():
    board = board_of(*unit("a", 0, text="Große Straße 7"), *unit("7", 0, "reject"))
    assert [names(board, terms) for terms in ("STRASSE accept", "strasse reject", " 7 ")] == [["a"], [], ["7", "a"]]


def test_a_reused_id_is_another_session_even_if_the_summary_was_missed():
    restarted = [opening("s"), *unit("s", 0, text="third")]
    board = board_of(opening("s"), *unit("s", 0, text="first"), *unit("s", 0, text="second", generation=1), *restarted)
    found = [board.find("s", number) for number in range(3)]
    assert [(c.turns[0].event.text, c.closed) for c in found] == [
        ("first", "lost"),
        ("second", "lost"),
        ("third", None),
    ]


def test_kept_events_make_up_for_any_that_were_missed():
    for seed in range(300):
        check_catching_up(seed)


def check_catching_up(seed):
    chance, events, number = random.Random(seed), [opening("s")], 0
    for _ in range(20):
        if number and chance.random() < 0.2:
            events.append(Retract("s", number := number - 1))
        events += unit("s", number, chance.choice(["accept", "reject", "bye"]), chance.choice(["ok", "reset"]))
        number += 1
    asked, answered, read = sorted(chance.sample(range(2, len(events)), 3))
    board = board_of(*(event for event in events[:asked] if chance.random() < 0.6), events[asked])
    board_of(*events[asked + 1 : read], board=board)
    board.restore(board.find("s"), events[:answered], events[asked + 1 : read])
    board_of(*events[read:], board=board)
    whole = board_of(*events)
    assert (board.find("s").turns, board.totals.standing) == (whole.find("s").turns, whole.totals.standing), seed


@pytest.mark.parametrize("text", ["words", "others"])
def test_a_session_that_began_anew_unseen_keeps_nothing_of_the_old_one(text):
    board = board_of(opening("s"), *unit("s", 0), *unit("s", 1, verdict="reset"), Alert("s", "lost", "", 1))
    board.restore(board.find("s"), [opening("s"), *unit("s", 0, text=text)], [])
    found = board.find("s")
    assert (found.units, found.trouble, [turn.event.text for turn in found.turns.values()]) == (1, 0, [text])


def test_a_summary_that_the_control_socket_overtook_closes_the_same_session():
    board = board_of(opening("s"))
    board.lose(board.find("s"))
    assert names(board_of(*unit("s", 0), summary("s", 1), board=board)) == ["s"]
    assert board.find("s").closed == "close"
    assert names(board_of(*unit("s", 5), board=board)) == ["s", "s"]


def test_past_its_limits_the_board_forgets_the_closed_and_then_the_silent(monkeypatch):
    monkeypatch.setattr(boards, "MAX_SESSIONS", 3)
    board = board_of(opening("a"), opening("b"), summary("c"), opening("d"))
    assert names(board) == ["a", "b", "d"]
    assert names(board_of(*unit("a", 0), opening("e"), board=board)) == ["a", "d", "e"]
    monkeypatch.setattr(boards, "MAX_BYTES", 50_000)
    assert names(board_of(*unit("d", 0, text="x" * 20_000), *unit("e", 0, text="x" * 20_000), board=board)) == ["e"]


def test_a_view_stays_small_however_much_was_said():
    board = board_of(*(event for number in range(1500) for event in unit("long", number, text="x" * 20_000)))
    board_of(*(event for number in range(1000) for event in unit(f"s{number}", 0, text="x" * 20_000)), board=board)
    assert len(board.find("long").turns) == conversation.MAX_UNITS
    rows, matches = views.listing(board, "", 0)
    detail = views.detail(board.find("long"), None, 0, None, None)
    assert (len(rows), matches, detail.lines[-1].event.unit, detail.earlier) == (100, 1001, 1499, True)
    assert len(msgspec.json.encode([rows, detail])) < 400_000


@pytest.fixture
def recording(tmp_path):
    acts = ["greeting", "suggestion", "reject", "thanks", "suggestion", "accept", "bye"]
    rows = [
        {"session": name, "speaker": "ab"[place % 2], "text": act, "act": act, "segmented": True}
        for place, act in enumerate(acts)
        for name in "xy"
    ]
    rows.insert(8, {"type": "close", "session": "x"})
    (tmp_path / "talk.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return Recording(tmp_path / "talk.jsonl", Playing(models=["scheduling"]))


def test_a_moment_looks_the_same_however_it_is_reached(recording, monkeypatch):
    def look(source, at):
        return [msgspec.json.encode(source.view(views.Query(at=at, session=name, number=0))) for name in (None, "x")]

    in_order = recorded.Recorded(recording)
    wanted = [look(in_order, at) for at in range(21)]  # 3 openings, 14 units and 3 closes
    assert len(set(map(tuple, wanted))) == 21
    monkeypatch.setattr(recorded, "STEPS_BETWEEN_MARKS", 4)
    jumping = recorded.Recorded(recording)
    for at in random.Random(0).choices(range(21), k=60):
        assert look(jumping, at) == wanted[at]


def test_a_recording_past_the_limit_is_refused(recording, monkeypatch):
    monkeypatch.setattr(recorded, "MAX_STEPS", 19)
    with pytest.raises(InputError, match=r"talk\.jsonl: more than the monitor's 19 steps"):
        recorded.Recorded(recording)
