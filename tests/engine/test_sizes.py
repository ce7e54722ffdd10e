import gc
import tracemalloc

import msgspec

from dialog_module import Alternative, Argument, Close, Engine, Parse, Settings, Speech, Word, events
from dialog_module.engine.state import EngineState
from dialog_module.protocol import limits

LARGE = tuple(Argument("note", f"{number:1000}") for number in range(200))  # 0.2 MB


def causes(engine, messages, now=0):
    return [event.cause for event in engine.process(messages, now) if isinstance(event, events.Error)]


def large(session, **fields):
    return Speech(session, "a", "hello", arguments=LARGE, **fields)


def test_a_session_stops_growing_at_its_limit_and_others_go_on(scheduling):
    engine = Engine({"m": scheduling}, Settings(max_session_megabytes=1))
    assert set(causes(engine, [large("s")] * 20)) == {"the session has reached its limit of 1 MB"}
    assert 1 << 19 < len(msgspec.msgpack.encode(engine.state)) < 1 << 20
    assert causes(engine, [large("other"), Close("s"), large("s")]) == []


def test_partials_count_when_they_become_units_and_not_while_they_replace_each_other(scheduling):
    engine = Engine({"m": scheduling}, Settings(max_session_megabytes=4))
    partials = [Speech("s", "a", f"hello {number}", final=False, arguments=LARGE[:100]) for number in range(100)]
    assert causes(engine, partials) == []
    flushed = [msgspec.structs.replace(partial, id=number) for number, partial in enumerate(partials)]
    assert any(causes(engine, [partial], 20 * number) for number, partial in enumerate(flushed))
    assert len(msgspec.msgpack.encode(engine.state)) < 4 << 20


def test_large_messages_leave_room_for_ordinary_speech_also_after_a_restart(scheduling):
    engine = Engine({"m": scheduling}, Settings(max_megabytes=32))
    assert "large messages have filled their share" in causes(engine, [large(str(n)) for n in range(10)])[0]
    engine.restore(msgspec.msgpack.decode(msgspec.msgpack.encode(engine.state), type=EngineState), engine.models)
    assert len(causes(engine, [large("next"), Speech("0", "a", "hello"), Speech("new", "a", "hello")])) == 1
    assert causes(engine, [Close("0"), Close("1"), large("next")]) == []


def test_ordinary_sessions_are_refused_at_the_nodes_limit(scheduling):
    engine = Engine({"m": scheduling}, Settings(max_megabytes=1))
    refusals = causes(engine, [Speech(str(n), "a", "hello", segmented=True) for n in range(1000)])
    assert set(refusals) == {"the open sessions have reached their limit of 1 MB"}
    assert 100 < len(engine.state.sessions) < 500


def test_a_message_with_too_many_units_has_them_joined_and_loses_no_word(travel, monkeypatch):
    monkeypatch.setattr(limits, "UNITS", 4)
    words = tuple(Word("yes", 9.0 * number, 9.0 * number + 1) for number in range(30))
    units = [e for e in Engine({"m": travel}).process([Speech("s", words=words)]) if isinstance(e, events.Act)]
    assert (len(units), " ".join(unit.text for unit in units).split()) == (4, ["yes"] * 30)


def test_no_cache_keeps_a_long_word_or_value_after_its_session_has_closed(travel):
    def talk(number):
        for long in (f"{number}{letter * 10_000}" for letter in "xé7"):
            values = tuple(Argument(name, long, normal=long) for name in ("date", "destination"))
            yield Speech("s", "customer", f"a flight to {long} on monday", segmented=True)
            yield Speech("s", "customer", "hello", alternatives=(Alternative(long),), keywords=(long,))
            yield Speech("s", "customer", "no i mean friday", act="inform", arguments=values)
            yield Speech("s", "customer", "no i mean friday", parses=(Parse("inform", "", values, 1.0),))
        yield Close("s")

    engine = Engine({"m": travel}, Settings(interchange=True))
    engine.wants_hint = lambda _: True
    assert causes(engine, list(talk(1))) == []
    tracemalloc.start()
    try:
        engine.process(list(talk(2)))
        engine.process([])  # an engine holds its last batch
        gc.collect()
        assert [trace for trace in tracemalloc.take_snapshot().traces if 10_000 < trace.size < 10_200] == []
    finally:
        tracemalloc.stop()
