import json
import pickle
from typing import Literal

import pydantic
import pytest

import json_suture as js

SCHEMA = {
    "type": "object",
    "properties": {"state": {"enum": ["on", "off"]}},
    "additionalProperties": False,
}
TOOL = {"type": "function", "function": {"name": "switch", "parameters": SCHEMA}}


class Switch(pydantic.BaseModel):
    state: Literal["on", "off"]


@pytest.mark.parametrize("kind", [bytes.decode, bytes, bytearray, memoryview])
def test_a_cut_is_reported(kind):
    recovery = js.repair(kind(b'{"to":"ada","cents":12'))
    assert recovery.value == {"to": "ada", "cents": None}
    assert recovery.json == '{"to":"ada","cents":null}'
    assert (recovery.status, recovery.truncated, recovery.is_whole) == ("partial", True, False)
    assert recovery.unknown == [{"path": "/cents", "reason": "cut", "raw": "12"}]
    assert (recovery.unknown[0].raw, recovery.unknown[0].candidates) == ("12", [])
    assert (recovery.open[0].path, recovery.completion.append) == ("", "null}")


def test_the_report_is_the_commands(corpus, suture):
    schema, text = corpus / "reserve_table.schema.json", corpus / "reserve_table.cut.json"
    recovery = js.repair(text.read_bytes(), schema.read_text(), ignore_final_newline=True)
    assert recovery.report() == json.loads(suture("--report", "--schema", schema, text)[0])


@pytest.mark.parametrize(
    "text",
    [
        "[123456789012345678901234567890, -9223372036854775809, 1.0, -0.0, -0, 1e400, 1E2]",
        r'{"\ud800": "\udc00 \ud83d\ude00", "a": 1, "a": 2}',
        '"\ud800"',
        "[" * 400 + "]" * 400,
    ],
)
def test_values_are_those_of_json_loads(text):
    assert ascii(js.loads(text)) == ascii(json.loads(text))


def test_an_integer_past_pythons_limit_stays_exact():
    assert js.loads("[1" + "0" * 5000 + "]") == [10**5000]


@pytest.mark.parametrize(
    "schema",
    [SCHEMA, TOOL, Switch, pydantic.TypeAdapter(Switch), js.Schema(Switch), json.dumps(SCHEMA)],
)
def test_every_kind_of_schema(schema):
    recovery = js.repair('{"state":"of', schema)
    assert (recovery.status, recovery.value) == ("repaired", {"state": "off"})


def test_a_tool_is_chosen_and_pickled():
    assert js.Schema([TOOL, Switch]).tools == ["switch", "Switch"]
    assert pickle.loads(pickle.dumps(js.Schema([TOOL, Switch], "Switch"))).tools == ["Switch"]
    with pytest.raises(js.SchemaError, match="nope"):
        js.repair("{}", [TOOL], tool="nope")


def test_a_changed_schema_is_compiled_again():
    schema = {"enum": ["on"]}
    assert js.loads('"o', schema) == "on"
    schema["enum"][0] = "off"
    assert js.loads('"o', schema) == "off"


def test_options():
    assert js.loads('{"a":"xy', cut="keep") == {"a": "xy"}
    assert js.loads('{"a":12', ended=True) == {"a": 12}
    assert [one.value for one in js.repair_all('{"a":1} {"b":2}')] == [{"a": 1}, {"b": 2}]
    with pytest.raises(js.StatusError, match="/a") as raised:
        js.loads('{"a":12', require="repaired")
    assert raised.value.recovery.value == {"a": None}


@pytest.mark.parametrize(
    ("text", "options", "error", "words"),
    [
        ("", {}, js.RepairError, "empty"),
        ("[[1]]", {"max_depth": 1}, js.RepairError, "depth"),
        ("{'a':1}", {"refuse": ["quotes"], "strict": False}, js.RepairError, "byte 1"),
        (None, {}, TypeError, "NoneType"),
        ("1", {"cut": "x"}, ValueError, "'cut'.*null, keep"),
        ("1", {"ended": 3}, TypeError, "'ended'"),
        ("1", {"colour": 3}, TypeError, "'colour'"),
        ("1", {"schema": object()}, js.SchemaError, "not a schema"),
    ],
)
def test_exceptions(text, options, error, words):
    with pytest.raises(error, match=words) as raised:
        js.repair(text, **options)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
