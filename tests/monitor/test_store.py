import gzip
import random
from pathlib import Path

import msgspec
import pytest

from dialog_module.errors import InputError
from dialog_module.monitor.history import events, replay
from dialog_module.monitor.monitor import LiveMonitor, Monitor
from dialog_module.monitor.node import NodeLink
from dialog_module.monitor.records import LOST, Tally, Trouble
from dialog_module.monitor.search import Search, listing, overview
from dialog_module.monitor.store import SessionStore
from dialog_module.monitor.transcript import Place
from dialog_module.monitor.writer import StoreWriter
from dialog_module.playback.recording import Playing, Recording
from dialog_module.protocol.events import (
    Act,
    Alert,
    Counts,
    FlowStatus,
    Next,
    Partial,
    PlanNode,
    Prediction,
    Retract,
    Source,
    Summary,
)
from dialog_module.protocol.messages import Close
from tests.monitor.talk import MONDAY, agreement, following, said, tell, until, write_messages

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


def written(*events, writer=None):
    writer = writer or StoreWriter(SessionStore())
    writer.take(events, 1.0)
    writer.commit()
    return writer


def names(writer, search=""):
    return [row.session for row in listing(writer.store, Search(search)).rows]


def texts(store, session):
    return [unit.event.text for unit in store.units(session, "1")]


def test_hits_and_resets_are_counted_and_a_retraction_takes_them_back():
    doubtful = unit("s", 2, verdict="deviation", uncertain=True)
    writer = written(opening("s"), *unit("s", 0), *unit("s", 1, "reject"), *doubtful, *unit("s", 3, "bye", "reset"))
    counted = overview(writer.store)
    assert counted.tally == Tally(units=4, deviations=1, resets=1, uncertain=1, scored=3, first=1, three=2)
    assert counted.resets == [("after-accept", "bye", "after-bye", 1)]

    counted = overview(written(Alert("s", "lost", "", 3), Retract("s", 3), *unit("s", 3), writer=writer).store)
    assert counted.tally == Tally(units=4, deviations=1, resets=0, uncertain=1, scored=3, first=2, three=3)
    assert (counted.resets, counted.alerts, writer.store.find("s").trouble) == ([], {}, Trouble.NONE)


def test_trouble_comes_first_and_wears_off():
    writer = written(
        summary("closed"), *unit("a", 0), *unit("y", 0, verdict="reset"), *unit("z", 0), Alert("z", "loop", "", 0)
    )
    assert names(writer) == ["z", "y", "a", "closed"]
    written(*(event for number in range(1, 11) for name in "yz" for event in unit(name, number)), writer=writer)
    assert names(writer) == ["a", "y", "z", "closed"]


def test_a_search_needs_every_term_in_any_case_and_puts_the_exact_id_first():
    writer = written(*unit("a", 0, text="Große Straße 7"), *unit("a", 1, text="100%"), *unit("7", 0, "reject"))
    searches = "STRASSE accept 0%", "strasse reject", " 7 ", '"7 strasse"', "_"
    assert [names(writer, terms) for terms in searches] == [["a"], [], ["7", "a"], [], []]


def test_a_partial_gives_way_to_the_next_of_its_speaker_or_id():
    def partial(speaker, text, id=None):
        return Partial("s", 0, speaker, text, "accept", "", 0.5, False, [], (), id)

    writer = written(partial("a", "so"), partial("b", "well", 1), partial("c", "well then", 1), partial("a", " "))
    assert [event.text for event, _ in writer.store.find("s").partials] == ["well then"]


def test_a_reused_id_is_another_session_even_if_the_summary_was_missed():
    second, third = unit("s", 0, text="second", generation=1), [opening("s"), *unit("s", 0, text="third")]
    store = written(opening("s"), *unit("s", 0, text="first"), *second, *third).store
    found = [store.find("s", number) for number in range(3)]
    assert [(*texts(store, s), s.closed) for s in found] == [("first", LOST), ("second", LOST), ("third", None)]


@pytest.mark.parametrize("seed", range(3))
def test_kept_events_make_up_for_any_that_were_missed(seed):
    chance = random.Random(seed)
    for _ in range(40):
        events, number = [opening("s")], 0
        for _ in range(20):
            if number and chance.random() < 0.2:
                events.append(Retract("s", number := number - 1))
            act, coming = unit("s", number, chance.choice(["accept", "reject", "bye"]), chance.choice(["ok", "reset"]))
            events += [act, *[Alert("s", "lost", "", number)] * (chance.random() < 0.2), coming]
            number += 1
        asked, answered = sorted(chance.sample(range(2, len(events)), 2))
        writer = written(events[0], *(event for event in events[1:asked] if chance.random() < 0.6))
        writer.overlay(writer.open["s"], events[:answered])
        mended, whole = written(*events[asked:], writer=writer).store, written(*events).store
        assert overview(mended) == overview(whole)


def test_a_summary_that_the_control_socket_overtook_closes_the_same_session():
    writer = written(opening("s"))
    writer.close(writer.open["s"], LOST)
    assert names(written(*unit("s", 0), summary("s", 1), writer=writer)) == ["s"]
    assert writer.store.find("s").closed == "close"
    assert names(written(*unit("s", 5), writer=writer)) == ["s", "s"]


async def test_without_a_journal_a_full_monitor_forgets_closed_sessions_first_and_says_so(start_node, monkeypatch):
    monkeypatch.setattr(events, "MAX_BYTES", 350_000)
    node = start_node("--model", "scheduling")
    monitor = LiveMonitor(NodeLink(node.output, None, node.control, None))
    calls = [(said(f"call-{n}", "a", "x" * 20_000, "greeting"), Close(f"call-{n}")) for n in range(20)]
    async with following(monitor):
        await until(lambda: monitor.status == "live")
        await tell(node, *agreement("open"), *(message for call in calls for message in call), *agreement("last"))
        await until(lambda: monitor.history.store.find("last"))
    view = monitor.view(Search(), Place())
    kept = {row.session for row in view.listing.rows}
    assert {"open", "call-19"} <= kept and "call-0" not in kept and "has forgotten sessions" in view.problem


async def test_a_view_stays_small_however_much_was_said(tmp_path):
    messages = [said("long", "a", "well", "deliberation")] * 1500 + [
        said(f"s{n}", "a", "x" * 2000, "greeting") for n in range(300)
    ]
    monitor = Monitor.of(Recording(write_messages(tmp_path / "a.jsonl", messages), Playing(models=["scheduling"])))
    async with following(monitor):
        await until(lambda: monitor.status == "recording")
    view = monitor.view(Search(), Place("long"))
    assert (len(view.listing.rows), view.listing.matches, view.detail.lines) == (100, 301, 1500)
    assert len(msgspec.json.encode(view)) < 100_000


async def test_a_file_that_breaks_off_is_shown_as_far_as_it_goes(tmp_path, monkeypatch):
    monkeypatch.setattr(replay, "FIRST_SLICE", 0)
    monkeypatch.setattr("dialog_module.playback.recording.MESSAGES_AT_ONCE", 100)
    whole = write_messages(tmp_path / "a.jsonl", [said("s", "a", f"unit {n}", "deliberation") for n in range(1500)])
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(whole.read_bytes())[:-20])
    monitor = Monitor.of(Recording(tmp_path / "a.jsonl.gz", Playing(models=["scheduling"])))
    assert monitor.status == "reading"
    async with following(monitor):
        await until(lambda: monitor.status == "recording")
    view = monitor.view(Search(), Place())
    assert view.overview.tally.units > 0 and view.problem.endswith("The rest of the file is left out.")


async def test_the_memory_of_a_moment_is_the_engines_own():
    sheet = Path(__file__).parents[2] / "models" / "scheduling" / "dialogues.csv"
    monitor = Monitor.of(Recording(sheet, Playing(models=["scheduling"], date=MONDAY)))
    async with following(monitor):
        await until(lambda: monitor.status == "recording")
    sessions = list(monitor.history.store.sessions("1"))
    worked_out = [monitor.history.snapshot(session, session.units) for session in sessions]
    assert [(w.agreed, w.matters) for w in worked_out] == [(s.snapshot.agreed, s.snapshot.matters) for s in sessions]
    assert sum(bool(snapshot.agreed) for snapshot in worked_out) > 20


def test_a_file_with_no_dialogue_is_refused(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"session": "s", "text": 5}\n')
    with pytest.raises(InputError, match=r"a\.jsonl: line 1"):
        Monitor.of(Recording(tmp_path / "a.jsonl", Playing(models=["scheduling"])))
