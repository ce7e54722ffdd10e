import json
import re
import runpy
import shutil
import subprocess
from pathlib import Path
from typing import get_args

import jsonschema
import msgpack
import msgspec
import pytest

from dialog_module.engine.engine import Engine
from dialog_module.engine.settings import Settings
from dialog_module.protocol.wire import VERSION, encode, topic
from dialog_module.recognizers.dialects import Translator
from dialog_module.recognizers.intake import Intake

PROTOCOLS = Path(__file__).parents[2] / "protocols"
MAKER = runpy.run_path(str(PROTOCOLS / "make_schemas.py"))
SCHEMAS = {name: json.loads((PROTOCOLS / "schemas" / f"{name}.json").read_text()) for name in MAKER["KINDS"]}
VALIDATORS = {name: jsonschema.validators.validator_for(schema)(schema) for name, schema in SCHEMAS.items()}
GOLDEN = [json.loads(line) for line in (PROTOCOLS / "golden.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("name", SCHEMAS)
def test_the_schemas_are_those_of_the_code(name):
    assert SCHEMAS[name] == json.loads(json.dumps(MAKER["schema"](name)))
    VALIDATORS[name].check_schema(SCHEMAS[name])


@pytest.mark.parametrize("golden", GOLDEN, ids=lambda golden: golden["value"].get("type", "speech"))
def test_a_golden_message_fits_its_schema_and_survives_the_code(golden):
    body = bytes.fromhex(golden["msgpack"])
    assert msgpack.unpackb(body) == golden["value"]
    VALIDATORS[golden["schema"]].validate(golden["value"])
    if golden["schema"] == "message":
        [read] = Intake(Translator()).read(b"asr", body)
    else:
        read = msgspec.msgpack.decode(body, type=MAKER["KINDS"][golden["schema"]])
    assert msgpack.unpackb(encode(read)) == {"type": "speech"} | golden["value"]
    if golden["schema"] == "event":
        assert topic(type(read), read.session).decode() == golden["topic"]


@pytest.mark.parametrize("name", SCHEMAS)
def test_every_type_has_a_golden_message_and_every_field_is_in_the_spec(name):
    tags = {kind.__struct_config__.tag for kind in get_args(MAKER["KINDS"][name])}
    assert tags == {golden["value"].get("type", "speech") for golden in GOLDEN if golden["schema"] == name}
    spec = (PROTOCOLS / "README.md").read_text()
    fields = {field for definition in SCHEMAS[name]["$defs"].values() for field in definition["properties"]}
    assert not (fields | tags) - set(re.findall(r"(?:`|### )([a-z_]+)", spec))
    assert f"version {VERSION}" in spec.splitlines()[0]


def test_what_the_engine_says_to_the_golden_messages_fits_the_schema(scheduling):
    engine, intake = Engine({"scheduling": scheduling}, Settings(interchange=True)), Intake(Translator())
    engine.wants_hint = lambda _: True
    bodies = [bytes.fromhex(golden["msgpack"]) for golden in GOLDEN if golden["schema"] == "message"]
    events = [msgpack.unpackb(encode(e)) for body in bodies for e in engine.process(intake.read(b"asr", body))]
    assert {event["type"] for event in events} >= {"act", "next", "hint", "partial", "retract", "summary", "ack"}
    assert "error" not in {event["type"] for event in events}
    for event in events:
        VALIDATORS["event"].validate(event)


def test_the_javascript_client_talks_to_a_node(start_node):
    if not shutil.which("node") or not (PROTOCOLS / "javascript" / "node_modules").is_dir():
        pytest.skip("needs Node.js, and `npm install` in protocols/javascript")
    node = start_node("--model", "scheduling")
    line = ["node", PROTOCOLS / "javascript" / "client.js", node.input, node.output, "a: good morning", "b: goodbye"]
    printed = subprocess.run(line, capture_output=True, text=True, check=True, timeout=60).stdout
    events = list(map(json.loads, printed.splitlines()))
    assert [event["type"] for event in events] == ["next", "act", "next", "act", "next", "summary"]
    assert [event["act"] for event in events if event["type"] == "act"] == ["greeting", "bye"]
