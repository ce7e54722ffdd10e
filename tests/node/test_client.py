import asyncio
import shutil

import msgpack
import pytest
import zmq
import zmq.asyncio

from dialog_module import Client, Close, ProtocolError, Speech, ask, control, events
from dialog_module.model.store import find_model
from dialog_module.protocol.wire import encode, topic


async def test_a_client_says_when_no_node_is_there(free_endpoint):
    with pytest.raises(TimeoutError, match="no node answered"):
        async with Client(free_endpoint(), free_endpoint(), timeout=0.1):
            pass


async def test_what_is_sent_while_the_node_is_away_arrives_once_and_in_order(start_node):
    node = start_node("--model", "scheduling")
    async with Client(node.input, node.output, topics=["act/"], timeout=60) as client:
        await client.say("before", "a", "hello")
        await client.flush()
        node.kill()
        for number in range(50):
            await client.send(Speech("s", "a", f"{number}", segmented=True))
        await asyncio.to_thread(node.start)
        await client.flush()
        assert [event.text for event in client.waiting()] == ["hello", *map(str, range(50))]
        assert (client.missed, client.lost) == (0, 1)


async def test_a_client_of_one_session_can_ask_for_reports_of_loss(start_node):
    node = start_node("--model", "scheduling")
    async with (
        asyncio.timeout(60),
        Client(node.input, node.output, topics=["summary/b/", "error//"], timeout=60) as client,
    ):
        await client.say("s", "a", "hello")
        await client.flush()
        node.kill()
        await asyncio.to_thread(node.start)
        assert "its open sessions are lost" in (await anext(client)).cause


async def test_a_client_gets_no_report_that_its_topics_leave_out(start_node):
    node = start_node("--model", "scheduling")
    async with asyncio.timeout(60), Client(None, node.output, topics=["heartbeat/"], timeout=60) as client:
        heard = [await anext(client)]
        node.kill()
        await asyncio.to_thread(node.start)
        while not client.lost:
            heard.append(await anext(client))
    assert {type(event) for event in heard} == {events.Heartbeat}


async def test_a_silent_node_is_sent_only_the_oldest_message_and_the_rest_when_it_answers(free_endpoint, monkeypatch):
    monkeypatch.setattr("dialog_module.node.client.RESEND_AFTER", 0.01)
    context, ends = zmq.asyncio.Context(), (free_endpoint(), free_endpoint())
    inbox, outbox = context.socket(zmq.SUB), context.socket(zmq.XPUB)
    inbox.subscribe("asr")
    inbox.bind(ends[0])
    outbox.bind(ends[1])

    async def publish(event):
        await outbox.send_multipart([topic(type(event), event.session), encode(event)])

    async def welcome():
        while not (name := await outbox.recv()).startswith(b"\1welcome/"):
            pass
        await outbox.send_multipart([name[1:], encode(events.Welcome(name.decode().split("/")[1]))])

    async def received():
        return msgpack.unpackb((await inbox.recv_multipart())[1])

    try:
        async with asyncio.timeout(60), asyncio.TaskGroup() as tasks:
            tasks.create_task(welcome())
            first = tasks.create_task(received())  # a bound socket subscribes only while it is in use
            async with Client(*ends, timeout=60) as client:
                for text in "abc":
                    client.send_nowait(Speech("s", "a", text))
                sent = [await first] + [await received() for _ in range(6)]
                assert [message["seq"] for message in sent] == [0, 1, 2, 0, 0, 0, 0]
                assert client._silent_rounds >= 8  # in rounds 1, 2, 4 and 8
                await publish(events.Ack("s", 0, sent[0]["sender"]))
                while (seq := (await received())["seq"]) == 0:
                    pass
                assert (seq, (await received())["seq"]) == (1, 2)
                await publish(events.Ack("s", 2, sent[0]["sender"]))
    finally:
        context.destroy(0)


async def test_a_client_reports_sessions_that_a_crash_took_but_not_those_that_a_stop_closed(start_node):
    node = start_node("--model", "scheduling")
    async with Client(node.input, node.output, topics=["summary/", "error/"], timeout=60) as client:
        for end in (node.stop, node.kill):
            await client.say("s", "a", "hello")
            await client.flush()
            end()
            await asyncio.to_thread(node.start)
        summary, error = await anext(client), await anext(client)
    assert (summary.reason, error.session, "its open sessions are lost" in error.cause) == ("shutdown", "", True)


async def test_the_control_socket_describes_corrects_and_fetches(either):
    node = either
    async with Client(node.input, node.output, topics=["act/", "retract/"]) as client:
        await client.say("s", "a", "how about march the fifth at ten am")
        await client.say("s", "b", "no that is bad")
        await client.flush()
        assert (await ask(node.control, control.AskState("s"), control.State)).agreed == {}
        with pytest.raises(ProtocolError, match="has no act 'dance'"):
            await ask(node.control, control.AskCorrect("s", "dance"), control.State)
        state = await ask(node.control, control.AskCorrect("s", "accept"), control.State)
        assert (state.agreed["time"], state.unit) == ("10:00", 2)
        heard = [await anext(client) for _ in range(4)]
        assert (heard[2], heard[3].act) == (events.Retract("s", 1), "accept")
        assert (await ask(node.control, control.AskSessions(), control.Sessions)).sessions == ["s"]
        await client.send(Close("s"))
    missed = await ask(node.control, control.AskEvents("s", 2), control.Events)
    assert missed.complete and [e for e in missed.events if isinstance(e, events.Act | events.Retract)] == heard[1:]
    with pytest.raises(ProtocolError, match="no session 's' is open"):
        await ask(node.control, control.AskState("s"), control.State)


async def test_a_reload_serves_new_sessions_and_a_failed_one_changes_nothing(start_node, tmp_path):
    folder = shutil.copytree(find_model("scheduling"), tmp_path / "mine")
    node = start_node("--model", folder)
    async with Client(node.input, node.output, topics=["act/"]) as client:
        await client.say("old", "a", "hello")
        await client.flush()
        flow = (folder / "flow.toml").read_text()
        (folder / "flow.toml").write_text("not toml")
        with pytest.raises(ProtocolError, match=r"flow\.toml"):
            await ask(node.control, control.AskReload(), control.Status, timeout=60)
        (folder / "flow.toml").write_text(flow.replace("greeted", "welcomed"))
        await ask(node.control, control.AskReload(), control.Status, timeout=60)
        await client.say("old", "b", "hello")
        await client.say("new", "a", "hello")
        assert [(await anext(client)).flow.state for _ in range(3)] == ["greeted", "greeted", "welcomed"]
