"""What Python programmers expect of any package."""

import copy
import os
import pickle
import signal
import subprocess
import sys
import sysconfig
import time
from importlib import metadata
from pathlib import Path

import pytest

import json_suture as js

TEXT = "{'a': [1.50, 2], 'b': {'c': 'x"


def streamed():
    call = {"function": {"name": "f", "arguments": TEXT}}
    return next(js.Decoder().decode({"choices": [{"message": {"tool_calls": [call]}}]}))


RESULTS = {
    "recovery": lambda: js.repair(TEXT),
    "report": lambda: js.repair(TEXT).report(),
    "checked": lambda: js.check(TEXT),
    "outcome": lambda: js.recover(TEXT),
    "update": streamed,
    "parsed": lambda: js.parse("[1, 2", list[int]),
    "record": lambda: next(js.read_logs(b'{"a":1')),
    "stats": lambda: js.read_logs(b"").stats,
}
COPIES = [copy.copy, copy.deepcopy, lambda result: pickle.loads(pickle.dumps(result))]


@pytest.mark.parametrize("duplicate", COPIES)
@pytest.mark.parametrize("name", RESULTS)
def test_results_can_be_pickled_and_copied(name, duplicate):
    result = RESULTS[name]()
    twin = duplicate(result)
    assert type(twin) is type(result) and twin == result and repr(twin) == repr(result)
    assert getattr(twin, "__dict__", None) == getattr(result, "__dict__", None)


@pytest.mark.parametrize("duplicate", COPIES)
def test_a_copied_recovery_says_all_that_the_original_does(duplicate):
    for text, options in [(TEXT, {}), ('{"a": "é", "b": tr', {}), ('{"a":[1]} {"b":2}', {})]:
        recovery = js.repair(text, **options)
        twin = duplicate(recovery)
        for name in dir(recovery):
            if not name.startswith("_") and not callable(member := getattr(recovery, name)):
                assert getattr(twin, name) == member
        for path in ("", "/a", "/a/0", "/b", "/b/c", "/z"):
            assert twin.is_complete(path) == recovery.is_complete(path)
        assert twin.report() == recovery.report() and twin != js.repair("[]")
    assert js.repair(TEXT).is_complete("/a") and not js.repair(TEXT).is_complete("/b")
    with pytest.raises(js.StatusError) as raised:
        js.loads(TEXT, require="repaired")
    assert duplicate(raised.value).recovery == raised.value.recovery


@pytest.mark.parametrize("text", ['{"é😀": "ü", "b": "x', '["\ud800é", tr', '["é", "😀'])
def test_a_completion_applies_to_a_str(text):
    recovery = js.repair(text)
    assert recovery.completion.apply(text) == recovery.json
    data = text.encode(errors="backslashreplace")
    assert recovery.completion.apply(data) == recovery.json.encode()


def test_every_member_of_a_report_is_declared_for_type_checkers():
    def undeclared(item):
        if isinstance(item, list):
            return [name for one in item for name in undeclared(one)]
        if not isinstance(item, js._reports.Entry):
            return []
        declared = {name.removesuffix("_") for name in type(item).__annotations__}
        own = [f"{type(item).__name__}.{key}" for key in item if key not in declared]
        return own + undeclared(list(item.values()))

    outcome = js.recover('{"a": 1', {"required": ["a"]}, lambda prompt: '{"a": 12}', query="12")
    assert undeclared([outcome, *(make() for make in RESULTS.values())]) == []


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
@pytest.mark.parametrize("call", ["repair", "repair_all", "check"])
def test_ctrl_c_stops_a_long_call(call):
    # The work outlasts the test by far, so only an interruption can end it in time.
    code = f"""if True:
        import json_suture, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        text = b"{{a:1}} {{b:2}} " * 10_000_000
        print(flush=True)
        json_suture.{call}(text)"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as child:
        try:
            child.stdout.readline()
            time.sleep(0.2)
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=10)[1]
        finally:
            child.kill()


@pytest.mark.parametrize("kind", [str, str.encode, lambda text: bytearray(text.encode())])
def test_a_text_that_is_read_on_another_thread(kind):
    text = '["' + "é" * (3 << 20) + '", 1'
    assert js.repair(kind(text)).json == text[:-3] + "]"


def commands():
    yield [sys.executable, "-m", "json_suture"]
    if any(one.name == "suture" for one in metadata.entry_points(group="console_scripts")):
        yield [Path(sysconfig.get_path("scripts"), "suture")]


@pytest.mark.parametrize("command", list(commands()))
def test_the_package_has_the_whole_command(command, suture):
    def run(*args, text=""):
        done = subprocess.run([*command, *args], input=text, capture_output=True, text=True)
        return done.returncode, done.stdout

    assert run(text='{"a":12') == (0, '{"a":null}\n')
    assert run("--require", "repaired", text='{"a":12') == (1, "")
    assert run("--no-such-flag") == (2, "")
    assert run("--help")[1].splitlines() == suture("--help")
