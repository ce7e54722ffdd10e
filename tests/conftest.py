import compileall
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from scipy.io import wavfile

from dialog_module.model.store import load_model

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "dialog_module"]
# The package is compiled once for hundreds of processes. One that is tested with a full disk would write cut bytecode.
compileall.compile_dir(ROOT / "dialog_module", quiet=2)
os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}

NATS_SERVER = shutil.which("nats-server") or shutil.which("nats-server", path="/usr/sbin")


def _free_endpoint():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


class NodeProcess:
    """A real node, on one core unless `--cores` is given. `start` after `stop` or `kill` uses the same ports."""

    def __init__(self, *flags, command="run", **popen):
        self.input, self.output = _free_endpoint(), _free_endpoint()
        flags = ["--cores", 1, *flags] if command == "run" else flags
        self.command = [*COMMAND, command, "--input", self.input, "--output", self.output, *map(str, flags)]
        self.start(**popen)

    def start(self, **popen):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(self.command, stdout=pipe, stderr=pipe, env=ENVIRONMENT, **popen)
        self.announcement = os.read(self.process.stdout.fileno(), 4096).decode()
        assert self.announcement, self.process.communicate()[1].decode()
        control = re.search(r"Control: (\S+)", self.announcement)
        self.control = control and control[1]

    def stop(self):
        """Returns what it wrote to standard error."""
        self.process.terminate()
        return self.process.communicate(timeout=60)[1].decode()

    def kill(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def free_endpoint():
    return _free_endpoint


@pytest.fixture
def start_node():
    nodes = []

    def start(*flags, **options):
        nodes.append(NodeProcess(*flags, **options))
        return nodes[-1]

    yield start
    for node in nodes:
        if node.process.returncode is None:
            node.stop()


@pytest.fixture
def spawn():
    """Starts a program, which is killed when the test ends."""
    processes = []

    def start(*line, **options):
        processes.append(subprocess.Popen(list(map(str, line)), **options))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def start_nats(spawn, tmp_path_factory):
    """Starts a NATS server with the example's configuration, or else with `config`. Returns its `url` and `process`."""
    pytest.importorskip("nats", reason="needs the `cluster` extra")
    if not NATS_SERVER:
        pytest.skip("needs nats-server")

    def start(*flags, config=None):
        url, home = _free_endpoint().replace("tcp", "nats"), tmp_path_factory.mktemp("nats")
        (home / "nats.conf").write_text(config or (ROOT / "examples" / "nats.conf").read_text())
        line = [NATS_SERVER, "-c", "nats.conf", "-a", "127.0.0.1", "-p", url.rpartition(":")[2], *flags]
        return SimpleNamespace(url=url, process=spawn(*line, cwd=home, stderr=subprocess.DEVNULL))

    return start


@pytest.fixture
def start_worker(spawn):
    def start(*flags, partitions="0-7"):
        line = [*COMMAND, "worker", "--partitions", partitions, *flags]
        process = spawn(*line, stdout=subprocess.PIPE, env=ENVIRONMENT)
        assert process.stdout.readline().startswith(b"Serving")
        return process

    return start


@pytest.fixture
def command():
    """Runs `dialog-module` with these arguments."""

    def run(*arguments, **options):
        line = [*COMMAND, *map(str, arguments)]
        return subprocess.run(line, capture_output=True, text=True, env=ENVIRONMENT, timeout=300, **options)

    return run


@pytest.fixture(scope="session")
def hotel():
    """The rate and samples of "I need a hotel in London.", spoken by Piper's voice en_US-ljspeech-medium."""
    return wavfile.read(ROOT / "tests" / "hotel.wav")


@pytest.fixture(scope="session")
def whisper_model():
    pytest.importorskip("faster_whisper")
    return os.environ.get("WHISPER_MODEL", "tiny")


@pytest.fixture(scope="session")
def scheduling():
    return load_model("scheduling")


@pytest.fixture(scope="session")
def travel():
    return load_model("travel")
