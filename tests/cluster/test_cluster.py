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
