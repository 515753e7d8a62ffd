"""Pins the release's names and arguments: a removal or a change fails, and an addition passes."""

import functools
import importlib
import inspect
from pathlib import Path

import pytest

import json_suture as js

PINNED = (Path(__file__).parents[2] / "corpus/release/python.txt").read_text().splitlines()

OPTIONS = {
    "cut": "keep",
    "ended": True,
    "strict": True,
    "refuse": ["quotes", "strings", "structure", "literals", "surroundings", "several", "encoding"],
    "use_defaults": True,
    "proposals": 1,
    "ignore_final_newline": True,
    "max_depth": 9,
    "max_size": 99,
}
LOG_OPTIONS = {
    "format": "lines",
    "cut": "drop",
    "mark": False,
    "keep_text": True,
    "keep_envelope": True,
    "max_record_size": 99,
    "max_depth": 9,
}
SETTINGS = {
    "fallback": str,
    "query": "pay",
    "context": [{"role": "user", "content": "pay"}],
    "answers": [("How much?", "12")],
    "bind": {"/a": 1},
    "tool": "f",
    "rules": {"rules": []},
    "facts": {},
    "risk": "low",
    "attempts": 1,
    "judge": False,
    "templates": {},
    "max_prompt_size": 9999,
    "audit": len,
}


def assert_pinned(line):
    path, _, parameters = line.partition("(")
    *owners, name = path.split(".")
    if owners[:1] == ["spark"]:
        pytest.importorskip("pyspark")
        importlib.import_module("json_suture.spark")
    owner = functools.reduce(getattr, owners, js)
    if inspect.ismodule(owner):
        assert name in owner.__all__
    elif not parameters and any(name in inspect.get_annotations(one) for one in owner.__mro__):
        return
    item = getattr(owner, name)
    if not parameters:
        return
    then = inspect.signature(eval(f"lambda {parameters[:-1]}: None")).parameters
    now = dict(inspect.signature(item).parameters)
    now.pop("self", None)
    for place, old in enumerate(then.values()):
        new = now[old.name]
        assert new.kind in (old.kind, new.POSITIONAL_OR_KEYWORD)
        assert old.kind == old.KEYWORD_ONLY or list(now).index(old.name) == place
        assert old.default in (old.empty, new.default)
    for new in now.values():
        is_optional = new.default is not new.empty or new.kind == new.VAR_KEYWORD
        assert new.name in then or is_optional


@pytest.mark.parametrize("line", PINNED)
def test_a_released_name_is_still_there(line):
    assert_pinned(line)


@pytest.mark.parametrize(
    "line",
    [
        "mend",
        "Recovery.verdict",
        "Unknown.why",
        "repair(source)",
        "repair(schema, text)",
        "repair(text, schema=None, tool=None)",
        "repair(text, *, require='repaired')",
        "repair(text, *, colour=None)",
        "repair()",
    ],
)
def test_the_pin_notices_a_change(line):
    with pytest.raises((AssertionError, AttributeError, KeyError)):
        assert_pinned(line)


def test_released_keywords_are_still_taken(tmp_path):
    for function in (js.repair, js.loads, js.repair_all, js.check):
        assert function("[1]", **OPTIONS)
    for made in (js.Live, js.Decoder, js.Checker):
        assert made(**OPTIONS)
    tool = {"name": "f", "parameters": {}}
    assert js.recover('{"a":1}', tool, **OPTIONS, **SETTINGS).decision == "execute"
    log = tmp_path / "app.log"
    log.write_text("{}\n")
    assert [record.value for record in js.read_logs(log, **LOG_OPTIONS)] == [{}]
    assert js.recover_logs(log, log, **LOG_OPTIONS).records.intact == 1


def test_released_classes_keep_their_bases():
    for error in (js.RepairError, js.RulesError, js.SchemaError, js.StatusError):
        assert issubclass(error, js.Error) and issubclass(error, ValueError)
    for report in (js.Checked, js.Outcome, js.Report, js.Stats, js.Unknown, js.Update):
        assert issubclass(report, dict)
