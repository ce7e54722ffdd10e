import csv
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_tutorials_commands_lead_from_transcripts_to_a_live_node(tmp_path, start_node):
    command = f'dialog-module() {{ {shlex.quote(sys.executable)} -m dialog_module "$@"; }}\n'
    for block in re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "train.md").read_text("utf-8"), re.DOTALL):
        if block.startswith("dialog-module run"):
            node = start_node(*shlex.split(block)[2:], cwd=tmp_path)
            continue
        if block.startswith("dialog-module send"):
            block = block.replace(" send ", f" send --input {node.input} --output {node.output} ")
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        done = subprocess.run(["bash", "-ec", command + block], cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, (block, done.stderr)
    with (tmp_path / "mine" / "next.csv").open(encoding="utf-8-sig") as sheet:
        heard = [(row["text"], row["act"]) for row in csv.DictReader(sheet)]
    assert heard == [("the repair made it worse", "complain"), ("goodbye", "goodbye")]
