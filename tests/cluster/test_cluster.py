import asyncio
import datetime

import pytest

from dialog_module import Client, Close, Engine, Open, Speech, ask, control, events

TALK = ["hello", "how about monday at ten am", "no that is bad", "friday at two pm then", "yes fine", "bye"]


@pytest.fixture
def servers(start_nats, free_endpoint):
    """Three servers with the example's configuration, and the flags that name them."""
    routes = [free_endpoint().replace("tcp", "nats") for _ in range(3)]
    cluster = ["--cluster_name", "test", "--routes", ",".join(routes)]
    started = [start_nats("-n", f"n{number}", "--cluster", route, *cluster) for number, route in enumerate(routes)]
    return [server.process for server in started], [flag for server in started for flag in ("--server", server.url)]


async def test_a_lost_worker_and_a_lost_server_change_no_event(servers, start_worker, start_node, scheduling):
    processes, flags = servers

    async def worker(partitions):
        return await asyncio.to_thread(start_worker, "--model", "scheduling", *flags, partitions=partitions)

    first, _ = await worker("0-3"), await worker("4-7")
    bridge = start_node(*flags, command="bridge")
    names = [f"call {number}.*" for number in range(30)]
    rounds = [[Open(name, date=datetime.date(2019, 3, 1)) for name in names]]
    rounds += [[Speech(name, "ab"[n % 2], text, segmented=True) for name in names] for n, text in enumerate(TALK)]
    rounds += [[Close(name) for name in names]]
    async with asyncio.timeout(180), Client(bridge.input, bridge.output, timeout=120) as client:
        for number, messages in enumerate(rounds):
            for message in messages:
                await client.send(message)
            if number == 1:
                await client.flush()
                assert (await ask(bridge.control, control.AskState(names[0]), control.State)).model == "scheduling"
            elif number == 2:
                first.kill()
                await worker("0-3")
            elif number == 4:
                processes[0].kill()
        heard = []
        while sum(isinstance(event, events.Summary) for event in heard) < len(names):
            heard.append(await anext(client))
        await client.send(Speech("timed", "a", "hello", start=1.0, end=2.0))
        assert [type(await anext(client)) for _ in range(2)] == [events.Next, events.Act]
    single = Engine({"scheduling": scheduling}).process([message for messages in rounds for message in messages])
    for name in names:
        expected = [e for e in single if e.session == name and not isinstance(e, events.Ack)]
        assert [e for e in heard if e.session == name and not isinstance(e, events.Alert)] == expected


def test_a_server_without_the_mapping_is_named_as_the_cause(start_nats, command):
    url = start_nats(config="jetstream { store_dir: data }").url
    done = command("worker", "--model", "scheduling", "--partitions", "0", "--server", url)
    assert (done.returncode, "lacks the mapping" in done.stderr) == (1, True)


def configuration(settings):
    mapping = '"dialog.session.*.*": "dialog.partition.{{wildcard(1)}}.{{partition(2,2)}}.{{wildcard(2)}}"'
    return f"{settings}\nmappings {{ {mapping} }}"


async def test_a_client_gets_every_event_once_through_a_bridge_that_is_killed(
    start_nats, start_worker, start_node, scheduling
):
    server = "--server", start_nats().url
    start_worker(*server, "--model", "scheduling")
    bridge, names = start_node(*server, command="bridge"), [f"s{number}" for number in range(20)]
    messages = [Open(name, date=datetime.date(2019, 3, 1)) for name in names]
    messages += [Speech(name, "ab"[n % 2], text, segmented=True) for n, text in enumerate(TALK * 3) for name in names]
    expected = [e for e in Engine({"scheduling": scheduling}).process(messages) if not isinstance(e, events.Ack)]
    async with asyncio.timeout(120), Client(bridge.input, bridge.output, timeout=60) as client:
        heard = []
        for half in (messages[:200], messages[200:]):
            for message in half:
                await client.send(message)
            heard += [*client.waiting(), await anext(client)]
            bridge.kill()
            await asyncio.to_thread(bridge.start)
        heard += [await anext(client) for _ in expected[len(heard) :]]
    assert sorted(heard, key=lambda event: event.session) == sorted(expected, key=lambda event: event.session)
    assert sorted((await ask(bridge.control, control.AskSessions(), control.Sessions)).sessions) == sorted(names)


def test_with_no_worker_send_and_status_fail_and_say_why(start_nats, start_node, command):
    bridge = start_node(
        "--server", start_nats(config=configuration("jetstream { store_dir: data }")).url, command="bridge"
    )
    sent = command("send", "a: hello", "--input", bridge.input, "--output", bridge.output)
    status = command("status", "--input", bridge.input)
    assert (sent.returncode, "no worker has answered" in sent.stderr) == (1, True)
    assert (status.returncode, "no worker serves partitions 0, 1" in status.stderr) == (1, True)


async def test_events_and_replies_larger_than_the_servers_payload_arrive_whole(
    start_nats, start_worker, start_node, scheduling
):
    server = "--server", start_nats(config=configuration("max_payload: 8KB\njetstream { store_dir: data }")).url
    start_worker(*server, "--model", "scheduling", partitions="0-1")
    bridge, twin = start_node(*server, command="bridge"), Engine({"scheduling": scheduling})
    messages = [Open("s", date=datetime.date(2019, 3, 1))]
    messages += [Speech("s", "ab"[n % 2], text, segmented=True) for n, text in enumerate(TALK * 50)]
    twin.process(messages)
    async with asyncio.timeout(120), Client(bridge.input, bridge.output, topics=["summary/", "error/"]) as client:
        for message in (*messages, Speech("s", "a", "x" * 10_000)):
            await client.send(message)
        assert "max_payload" in (await anext(client)).cause
        assert await ask(bridge.control, control.AskState("s"), control.State) == twin.describe("s")
        await client.send(Close("s"))
        assert await anext(client) == twin.process([Close("s")])[-1]


async def test_a_full_store_is_named_as_the_cause(start_nats, start_node):
    url = start_nats(config=configuration("jetstream { store_dir: data, max_file_store: 100KB }")).url
    bridge = start_node("--server", url, command="bridge")
    with pytest.raises(TimeoutError, match="were not acknowledged"):
        async with Client(bridge.input, bridge.output, topics=["error/"], timeout=60) as client:
            for _ in range(10):
                await client.send(Speech("s", "a", "x" * 20_000))
            assert "the cluster's store is full" in (await asyncio.wait_for(anext(client), 60)).cause
            client._timeout = 0.01
    assert any("store is full" in p for p in (await ask(bridge.control, control.AskStatus(), control.Status)).problems)
    assert "could not be stored" in bridge.stop()
