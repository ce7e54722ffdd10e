import socket
import subprocess
import sys

import pytest
from prometheus_client.parser import text_string_to_metric_families

from dialog_module.errors import InputError
from dialog_module.monitor.guard import TOKEN_VARIABLE, Token, choose_token
from dialog_module.monitor.monitor import LiveMonitor
from dialog_module.monitor.node import NodeLink
from dialog_module.monitor.server import listen, serving
from dialog_module.node.client import Client
from dialog_module.node.keys import make_keys, read_client_key
from dialog_module.protocol.messages import Speech
from tests.monitor.talk import eventually, get

SECRET = "sixteen letters!"


@pytest.fixture
def serve(free_endpoint):
    """A monitor with no node."""
    monitor = LiveMonitor(NodeLink(free_endpoint(), None, free_endpoint(), None))
    return lambda token: serving(monitor, listen("127.0.0.1", 0), token)


@pytest.mark.parametrize("path", ["", "view", "metrics", "main.js"])
async def test_other_hosts_and_origins_are_refused(serve, path):
    async with serve(None) as url:
        for headers, status in [
            ({}, 200),
            ({"Origin": url.rstrip("/")}, 200),
            ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
            ({"Host": "[::1]:9000"}, 200),
            ({"Host": "rebound.example"}, 403),
            ({"Host": "127.0.0.1.rebound.example:80"}, 403),
            ({"Origin": "http://other.example"}, 403),
            ({"Origin": "http://127.0.0.1:1"}, 403),
            ({"Origin": "null"}, 403),
        ]:
            response = await get(url + path, **headers)
            assert response.status == status, headers
            assert response.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")


@pytest.mark.parametrize("path", ["", "view", "metrics", "sessions.csv"])
async def test_a_token_is_taken_from_the_address_a_header_or_the_cookie_that_it_earns(serve, path):
    async with serve(Token(SECRET, generated=False)) as url:
        assert "token" not in url
        url += path
        for wrong in ("", "?token=", "?token=sixteen", "?token=%C3%BC"):
            assert (await get(url + wrong)).status == 401
        assert (await get(url, Authorization=f"Bearer {SECRET}", Host="monitor.example")).status == 200
        assert (await get(url, Authorization=f"Bearer {SECRET}", Origin="http://other.example")).status == 403
        (cookie,) = (await get(f"{url}?token={SECRET}")).cookies.values()
        assert cookie["httponly"] and cookie["samesite"] == "Lax"
        assert (await get(url, Cookie=f"{cookie.key}={cookie.value}")).status == 200
        assert (await get(url, Cookie=f"{cookie.key}=guess")).status == 401


async def test_any_address_but_loopback_gets_a_token_which_is_printed_if_it_was_made(serve):
    assert [choose_token(host, {}) for host in ("127.0.0.1", "localhost", "[::1]")] == [None] * 3
    assert choose_token("0.0.0.0", {TOKEN_VARIABLE: SECRET + "\n"}) == (SECRET, False)
    with pytest.raises(InputError, match="at least 16"):
        choose_token("0.0.0.0", {TOKEN_VARIABLE: "short"})
    token = choose_token("0.0.0.0", {TOKEN_VARIABLE: ""})
    assert token != choose_token("0.0.0.0", {})
    async with serve(token) as url:
        assert url.endswith(f"/?token={token.text}")
        assert (await get(url)).status == 200


async def test_bad_requests_are_refused(serve):
    async with serve(None) as url:
        for query in ("unit=-2", "page=x", "sort=id;", "blocks=1&blocks=-1", "number=1e99", "search=" + "a" * 301):
            assert (await get(f"{url}view?{query}")).status == 400, query
        assert (await get(url + "..%2Fguard.py")).status == 404


async def test_metrics_count_what_the_node_did(monitored):
    node = monitored()
    url = node.url
    async with Client(node.input, node.output, timeout=60) as client:
        for speaker, act in [("a", "suggestion"), ("b", "deliberation"), ("b", "thanks"), ("a", "bye")]:
            await client.send(Speech("s", speaker, "words", segmented=True, act=act))
    await eventually(url + "metrics", 'node_events_total{kind="act"} 4.0')
    families = text_string_to_metric_families(await eventually(url + "metrics", '{verdict="ok"} 2.0'))
    samples = {
        (s.name.removeprefix("dialog_module_"), *s.labels.values()): s.value for f in families for s in f.samples
    }
    assert [samples["units_total", verdict] for verdict in ("ok", "deviation", "reset")] == [2, 1, 1]
    assert sum(samples["predictions_total", rank] for rank in ("first", "second_or_third", "miss")) == 4
    assert samples["node_up",] == samples["sessions_open",] == samples["alerts_total", "no-agreement"] == 1


async def test_without_a_control_socket_speech_still_shows(start_node, start_monitor, free_endpoint):
    node = start_node("--model", "scheduling")
    url = start_monitor("--output", node.output, "--control", free_endpoint()).url
    await eventually(url + "view", '"status":"no-control"')
    async with Client(node.input, node.output, timeout=60) as client:
        await client.send(Speech("s", "a", "still here", segmented=True))
    assert '"graph":null' in await eventually(url + "view?session=s", "still here")


async def test_it_follows_a_node_that_has_keys(start_node, start_monitor, free_endpoint, tmp_path):
    key = make_keys(tmp_path, ["viewer"])[-1]
    control = free_endpoint()
    node = start_node("--model", "scheduling", "--keys", tmp_path, "--control", control)
    async with Client(node.input, node.output, key=read_client_key(key), timeout=60) as client:
        await client.send(Speech("s", "a", "said before", segmented=True))
    url = start_monitor("--output", node.output, "--control", control, "--key", key).url
    assert "said before" in await eventually(url + "view?session=s", '"start":"start"')


def test_it_prints_one_line_and_ends_when_its_input_closes(free_endpoint):
    flags = ["--until-stdin-closes", "--listen", "0", "--input", free_endpoint(), "--output", free_endpoint()]
    line = [sys.executable, "-m", "dialog_module", "monitor", *flags]
    done = subprocess.run(line, input="", capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr, done.stdout.count("\n")) == (0, "", 1)
    assert done.stdout.startswith("Monitor: http://127.0.0.1:")


def test_mistakes_get_one_line(command, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, cause in [
            (["--listen", f"127.0.0.1:{taken.getsockname()[1]}"], "cannot listen there: Address already in use"),
            (["--listen", "localhost"], "is not HOST:PORT"),
            (["--listen", "0", "--output", "nowhere"], "nowhere: cannot connect there"),
            (["--listen", "0", tmp_path / "absent.txt"], "absent.txt"),
            (["--listen", "0", "--journal", tmp_path], "not a journal's folder"),
        ]:
            done = command("monitor", *arguments)
            assert done.returncode and cause in done.stderr and done.stderr.count("\n") == 1, done.stderr
