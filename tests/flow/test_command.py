import re
from pathlib import Path

import pytest

from dialog_module.cli.main import main
from dialog_module.flow.file import parse_flow

FLOW = """
[states.idle]
ask = "asked"
[states.asked]
tell = "idle"
[examples]
ask = ["what is it", "where is it"]
tell = ["it is here", "it is a cat"]
sing = ["la la la"]
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flow")
    (folder / "flow.toml").write_text(FLOW)
    assert main(["train", "--flow", str(folder / "flow.toml"), "--method", "ngram", "--output", str(folder / "m")]) == 0
    return str(folder / "m")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(text, *arguments):
        Path("my.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
        return main(["flow", *arguments]), *capsys.readouterr()

    return run


def test_a_sound_file_is_summed_up_with_its_unplaced_acts(command):
    assert command(FLOW, "my.toml") == (
        0,
        "my.toml: sound; 2 states, 2 transitions, 0 clarifications, 0 phases, 0 exchanges, 0 alerts\n",
        'my.toml: warning: these acts have no place of their own in the flow: "sing"\n',
    )


def test_acts_without_examples_are_pointed_out(command):
    _, _, warnings = command('anywhere = "hm"' + FLOW, "my.toml")
    assert 'these acts need examples: "hm"' in warnings


def test_a_file_is_checked_against_a_models_acts(model, command):
    assert command(FLOW.replace("tell =", "tel =", 1), "my.toml", "--model", model) == (
        1,
        "",
        'dialog-module: my.toml: states.asked: unknown act "tel"; did you mean "tell"?\n',
    )


def test_a_models_flow_is_drawn(model, command):
    status, drawing, _ = command("", model, "--format", "dot")
    assert status == 0
    assert 's0 -> s1 [label="ask"]' in drawing


def test_a_missing_file_is_named(command):
    assert command("", "other.toml") == (1, "", "dialog-module: other.toml: No such file or directory\n")


def test_the_manuals_examples_make_one_sound_flow():
    manual = (Path(__file__).parents[2] / "docs" / "flows.md").read_text(encoding="utf-8")
    definition = parse_flow("\n".join(re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)), "flows.md")
    assert {act for _, act in definition.referenced_acts()} == set(definition.examples)
