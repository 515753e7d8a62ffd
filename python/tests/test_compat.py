import inspect
import io

import json_repair as peer
import pytest

import json_suture as js
from json_suture.compat import json_repair

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", ["loads", "load", "repair_json", "from_file"])
def test_the_arguments_are_the_peers(name):
    def arguments(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(one.name, one.kind, one.default) for one in found]

    assert arguments(json_repair) == arguments(peer)


@pytest.mark.parametrize(
    "text",
    [
        '{"a":  1.50, "é": [true]}',
        "{'a': None, b: 'x',}",
        'Here:\n```json\n{"a": 1}\n```',
        '{"a": 1} {"b": 2}',
        '"text"',
        "",
    ],
)
def test_where_nothing_is_lost_the_result_is_the_peers(text, tmp_path):
    for keywords in ({}, {"indent": 2, "ensure_ascii": False}, {"return_objects": True}):
        assert json_repair.repair_json(text, **keywords) == peer.repair_json(text, **keywords)
    (path := tmp_path / "a.json").write_text(text, "utf-8")
    assert json_repair.from_file(path) == json_repair.load(io.StringIO(text)) == peer.loads(text)


@pytest.mark.parametrize(
    ("text", "keywords", "value", "words"),
    [
        ('{"cents": 12', {}, {"cents": None}, "/cents"),
        ('{"a": 1} {"b": "x', {}, [{"a": 1}, {"b": None}], "/b"),
        ('{"a": "x', {"stream_stable": True}, {"a": "x"}, "ends early"),
        ("sorry, no", {}, "", "no JSON"),
        ("[[1],[2", {"schema": {}, "schema_repair_mode": "salvage"}, [[1]], "/1"),
        ('{"a": 1} {"b": 2}', {"schema": {"required": ["b"]}}, {"b": 2}, "other_value"),
    ],
)
def test_a_loss_warns_at_the_callers_line(text, keywords, value, words):
    with pytest.warns(js.LossWarning, match=words) as caught:
        assert json_repair.loads(text, **keywords) == value
    assert [warning.filename for warning in caught] == [__file__]


def test_the_other_keywords():
    log = [{"text": "trailing_comma", "context": ""}]
    assert json_repair.loads("[1,]", logging=True) == ([1], log)
    schema = {"properties": {"n": {"type": "integer"}}}
    assert json_repair.loads('{"n": "1"}', schema=schema) == {"n": 1}
    for text, keywords in [
        ('{"n": "one"}', {"schema": schema}),
        ('{"n": 1', {"strict": True}),
        ('{"a": 1} {"b": 2}', {"strict": True}),
    ]:
        with pytest.raises(js.Error):
            json_repair.loads(text, **keywords)


def test_the_text_is_always_json():
    assert json_repair.repair_json("[1e400,]") == "[1e400]"
    assert json_repair.repair_json("1" * 5000) == "1" * 5000
