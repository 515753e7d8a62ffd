import doctest
import json
import subprocess
import sys
from typing import get_args

import pytest
from hypothesis import HealthCheck, find, given, settings

import json_suture as js
from json_suture import fuzz

REPEATABLE = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
ORDER = {
    "type": "object",
    "properties": {"n": {"type": "integer", "minimum": 3, "maximum": 5}},
    "required": ["n"],
}


def test_the_module_s_sample_runs():
    assert doctest.testmod(fuzz) == (0, 2)


def test_documents_are_json_and_depend_only_on_their_source():
    for kind in ["any", "portable", "plain"]:
        documents = [fuzz.document(seed, kind) for seed in range(100)]
        assert documents == [fuzz.document(seed, kind) for seed in range(100)]
        assert len({json.dumps(json.loads(text)) for text in documents}) > 50
    assert json.loads(fuzz.document(b"")) in ({}, [])


def test_each_damage_is_done_and_judged():
    for damage in fuzz.DAMAGES:
        made = fuzz.damaged(7, damage)
        assert made.damage == damage and made.data != made.original.encode()
        assert made.judge(js.repair(made.data)) == []
        assert made.judge("{") == [("invalid", "")]
        assert made.judge(None) == [("refused", "")]
    made = fuzz.damaged(b"", "trailing_comma", document="[1,2]")
    assert (made.data, made.offset, made.expected) == (b"[1,2,]", 4, "[1,2]")


def test_an_answer_is_held_to_its_report():
    sent = '{"a":1,"b":25}'
    assert fuzz.judge(sent, {"b": 25, "a": 1.0}) == []
    assert fuzz.judge(sent, '{"a":2,"b":25}') == [("wrong", "/a")]
    assert fuzz.judge(sent, {"a": 1, "b": 2}, received=12) == [("unfinished", "/b")]
    assert fuzz.judge(sent, fuzz.Answer('{"a":1,"b":2}', unknown=["/b"]), received=12) == []
    assert fuzz.judge(sent, fuzz.Answer('{"a":1}'), received=12) == [("unreported", "")]
    assert fuzz.judge(sent, fuzz.Answer('{"a":1}', open=[""]), received=12) == []


def test_chunks_make_up_the_input():
    data = bytes(range(200))
    splits = [fuzz.chunks(seed, data) for seed in range(50)]
    assert all(b"".join(chunks) == data for chunks in splits)
    assert len({len(chunks) for chunks in splits}) > 10


def test_instances_obey_their_schema():
    instances = fuzz.Instances([{"name": "order", "parameters": ORDER}], tool="order")
    assert {json.loads(instances.generate(seed))["n"] for seed in range(60)} == {3, 4, 5}
    with pytest.raises(ValueError, match="no instance"):
        fuzz.Instances({"type": "integer", "minimum": 2, "maximum": 1}).generate(0)


def test_sound_functions_pass():
    harness = fuzz.Harness(bytes, generated=10)
    strict = fuzz.Harness(str, generated=10, ignore=["refused"])
    for findings in [
        harness.cuts(js.repair),
        harness.damage(js.repair),
        strict.cuts(json.loads),
        fuzz.Harness(str, generated=2).chunkings(lambda chunks: js.repair("".join(chunks))),
    ]:
        assert findings.passed and findings.inputs > 10, findings


def crashes_on_nesting(text):
    return {}[text] if "[[" in text else js.repair(text)


@pytest.mark.parametrize(
    ("function", "fault", "smallest"),
    [
        (crashes_on_nesting, "panic", b"[["),
        (lambda text: js.repair(text.replace("7", "8")), "wrong", b'{"":7}'),
        (lambda text: js.repair(text.replace("true", "null")), "lost", b"[true"),
        (json.loads, "refused", b"["),
    ],
)
def test_a_planted_fault_is_found_and_shrunk(function, fault, smallest):
    harness = fuzz.Harness(str, generated=0, documents=['[1, [[true]], {"a": 7}, "text"]'])
    findings = harness.cuts(function)
    assert not findings.passed
    assert findings.faults[fault].input == smallest, findings
    assert f"{fault} ({findings.faults[fault].inputs})" in str(findings)
    assert fault != "panic" or findings.faults[fault].error == "KeyError: '[['"


def test_a_dependence_on_chunking_is_found():
    def decodes_each_chunk(chunks):
        return js.repair("".join(chunk.decode(errors="replace") for chunk in chunks))

    harness = fuzz.Harness(bytes, generated=0, documents=['[1, "é"]'])
    finding = harness.chunkings(decodes_each_chunk).faults["chunking"]
    assert finding.input == '["é"'.encode()
    assert sum(finding.chunks) == len(finding.input)


def test_only_the_named_exceptions_are_refusals():
    harness = fuzz.Harness(str, generated=1, refusals=KeyError)
    assert list(harness.cuts(json.loads).faults) == ["panic"]


def test_an_interrupt_ends_the_run():
    calls = []

    def interrupted(text):
        calls.append(text)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fuzz.Harness(str, generated=3).cuts(interrupted)
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda: fuzz.document(0, "odd"), ValueError, "portable or plain"),
        (lambda: fuzz.document(None), TypeError, "NoneType"),
        (lambda: fuzz.damaged(0, "odd"), ValueError, "odd"),
        (lambda: fuzz.damaged(0, "coerced"), ValueError, "not damage"),
        (lambda: fuzz.Harness(int), TypeError, "str or bytes"),
        (lambda: fuzz.Harness(str, documents=["[1,]"]), ValueError, "column 4"),
        (lambda: fuzz.Harness(str, documents="12"), TypeError, "not one string"),
        (lambda: fuzz.Harness(str, ignore=["odd"]), ValueError, "odd"),
        (lambda: bool(fuzz.Harness(str, generated=0).cuts(str)), TypeError, "passed"),
        (lambda: fuzz.Instances(ORDER, tool="none"), js.SchemaError, "none"),
    ],
)
def test_misuse_is_named(misuse, error, message):
    with pytest.raises(error, match=message):
        misuse()


def test_each_typed_fault_is_the_library_s():
    harness = fuzz.Harness(str, generated=0, documents=["[1]"], ignore=get_args(fuzz.Fault))
    assert harness.cuts(lambda text: "}").passed


def test_mutants_are_json_within_their_limit():
    data, seen = b"{name: 'a', list: [1, 2", set()
    for seed in range(1000):
        data = fuzz.mutate(data, 80, seed)
        mixed = fuzz.cross_over(data, b'{"x": [true]}', 80, seed)
        for mutant in [data, mixed]:
            json.loads(mutant.decode())
            assert len(mutant) <= 80
        seen.add(data)
    assert len(seen) > 500
    assert fuzz.mutate(b"[1, 2, 3]", 0, 0) == b""
    assert fuzz.mutate(b"[1, 2, 3]", sys.maxsize, 0) != b"[1, 2, 3]"


def test_the_fuzzer_s_own_mutation_is_used():
    mutants = [fuzz.mutate(b'{"a":"b"}', 99, seed, lambda *_: b"word") for seed in range(99)]
    assert b'{"a":"word"}' in mutants and b'{"word":"b"}' in mutants
    with pytest.raises(ZeroDivisionError):
        for seed in range(99):
            fuzz.mutate(b'["a"]', 99, seed, lambda *_: 1 / 0)


@REPEATABLE
@given(fuzz.strategy(fuzz.damaged))
def test_hypothesis_draws_damage(made):
    try:
        recovery = js.repair(made.data)
    except js.RepairError:
        return
    assert made.judge(recovery) == []


def test_hypothesis_shrinks_a_document():
    smallest = find(fuzz.strategy(fuzz.document), lambda text: "true" in text, settings=REPEATABLE)
    assert len(smallest) < 30


ATHERIS = """
import json, sys
import atheris
from json_suture import fuzz

@atheris.instrument_func
def target(data):
    value = json.loads(data or "0")
    if isinstance(value, dict) and isinstance(value.get("a"), list) and "open sesame" in value["a"]:
        raise RuntimeError("got behind the parser")

def mutator(data, max_size, seed):
    return fuzz.mutate(data, max_size, seed, atheris.Mutate)

atheris.Setup(sys.argv, target, custom_mutator=mutator, custom_crossover=fuzz.cross_over)
atheris.Fuzz()
"""


def test_atheris_gets_behind_a_parser(tmp_path):
    pytest.importorskip("atheris")
    (tmp_path / "target.py").write_text(ATHERIS)
    (tmp_path / "words").write_text('"open sesame"\n')
    (tmp_path / "seeds").mkdir()
    (tmp_path / "seeds" / "one").write_text('{"a": 1}')
    command = [sys.executable, "target.py", "seeds", "-dict=words", "-seed=1", "-runs=200000"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert "RuntimeError: got behind the parser" in run.stdout + run.stderr
