"""The monitor with a real Prometheus, and on an address that is not loopback."""

import json
import shutil
import subprocess
import sys

import pytest

from dialog_module.monitor.guard import TOKEN_VARIABLE
from tests.monitor.talk import agreement, eventually, get, refusals, write_messages

TOKEN = "sixteen+letters!"
NAMESPACE = ["unshare", "--map-root-user", "--net"]  # it has no way out, and ends with its process
ADDRESS = "192.0.2.7"  # reserved for examples
VISITOR = """
import http.client, json, subprocess, sys, urllib.parse
with subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, text=True) as monitor:
    try:
        url = urllib.parse.urlsplit(monitor.stdout.readline().split()[-1])
        def get(path, **headers):
            connection = http.client.HTTPConnection(url.netloc)
            connection.request("GET", path, headers=headers)
            return connection.getresponse()
        cookie = get(f"/?{url.query}").headers["Set-Cookie"].partition(";")[0]
        bearer = "Bearer " + url.query.removeprefix("token=")
        answers = [get("/view"), get("/view?token=guess")]
        answers += [get("/view", Cookie=cookie), get("/view", Authorization=bearer)]
        print(json.dumps([url.hostname, [(answer.status, b"fine" in answer.read()) for answer in answers]]))
    finally:
        monitor.terminate()
"""


@pytest.fixture
def calls(tmp_path):
    return write_messages(tmp_path / "calls.jsonl", [*agreement("calm"), *refusals("stuck")])


@pytest.mark.skipif(not shutil.which("prometheus"), reason="no prometheus on PATH")
async def test_prometheus_scrapes_it_with_a_token(start_monitor, calls, free_endpoint, tmp_path):
    url = start_monitor(calls, "--model", "scheduling", token=TOKEN).url
    job = {"job_name": "monitor", "scrape_interval": "200ms", "authorization": {"credentials": TOKEN}}
    config = {"scrape_configs": [job | {"static_configs": [{"targets": [url.split("/")[2]]}]}]}
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    address = free_endpoint().removeprefix("tcp://")
    flags = "--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"
    with subprocess.Popen(["prometheus", *flags], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as prometheus:
        try:
            assert any("ready to receive" in line for line in prometheus.stderr)
            query = f"http://{address}/api/v1/query?query="
            await eventually(query + "sum(dialog_module_units_total)", '"12"]')
            alerts = (await (await get(query + "dialog_module_alerts_total")).json())["data"]["result"]
        finally:
            prometheus.terminate()
            prometheus.communicate()
    assert {a["metric"]["name"]: a["value"][1] for a in alerts} == {"no-date-suits": "1", "no-agreement": "1"}


def test_off_loopback_only_the_printed_token_lets_a_visitor_in(calls, monkeypatch):
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run([*NAMESPACE, "true"]).returncode:
        pytest.skip("no network namespace can be made here")
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)
    setup = ["sh", "-c", f'ip link set lo up && ip address add {ADDRESS}/32 dev lo && exec "$@"', "sh"]
    monitor = [sys.executable, "-m", "dialog_module", "monitor", calls, "--model=scheduling", f"--listen={ADDRESS}:0"]
    printed = subprocess.check_output([*NAMESPACE, *setup, sys.executable, "-c", VISITOR, *monitor], timeout=60)
    assert json.loads(printed) == [ADDRESS, [[401, False], [401, False], [200, True], [200, True]]]
