"""The objects that the native module builds are those of `json.loads`."""

import gc
import inspect
import json
import pickle
import random
import struct
import sys
from decimal import Decimal

import pytest

import json_suture as js

NUMBERS = """0 -0 -0.0 0e0 1E+2 1.0 256 257 -5 -6 9223372036854775807 9223372036854775808
    -9223372036854775808 -9223372036854775809 18446744073709551615 18446744073709551616
    123456789012345678901234567890 0.1 0.30000000000000004 9007199254740993.0 9007199254740993.01
    -65.613616999999977 0.000000000000000001 1.7976931348623157e308 1e309 -1e999 5e-324 2e-324
    2.2250738585072011e-308 1e99999999999999999999 1.00000000000000011102230246251565405"""
STRINGS = r"""a \u0000 é ÿ Ā € 😀 \u00e9\u20AC \ud83d\ude00 \ud83d \ude00\ud83d \ud83dx \uffff
    \"\\\/\b\f\n\r\t \\u0041 \u007f"""
AWKWARD = [
    *NUMBERS.split(),
    *(f'"{body * count}"' for body in STRINGS.split() for count in (0, 1, 9, 150)),
    *(f'{{"{body}":1}}' for body in STRINGS.split()),
    "9" * 4300,
    '{"b":1,"a":2,"b":[3],"\\u0061":4}',
    " [ true ,\r\n\tfalse , null , { } , [ ] ] ",
    *("[" * depth + "]" * depth for depth in (198, 199, 200, 201, 300)),
]
SAMPLE = json.dumps(
    {"a": [True, None, -1.5e30, 12, {"b": {}}, []], "é": 'line\n"😀"' * 20, "z": False}, indent=1
)


def ways(text):
    """The value by each route to the builder."""
    return [js.loads(text), js.loads(text.encode(), cut="keep"), js.repair(text).value]


def test_awkward_values():
    for text in AWKWARD:
        for whole in (text, f"[{text}]", f'{{"k": {text}, "and": "some text after it"}}'):
            # A repr tells 1 from 1.0 and True, 0.0 from -0.0, and one order of keys from another.
            assert list(map(repr, ways(whole))) == [repr(json.loads(whole))] * 3


def test_floats_are_the_nearest():
    rng = random.Random(1)
    texts = [f"{rng.uniform(-999, 999):.{rng.randrange(1, 20)}f}" for _ in range(20_000)]
    texts += [json.dumps(struct.unpack("d", rng.randbytes(7) + b"C")[0]) for _ in range(2000)]
    assert js.loads(f"[{','.join(texts)}]") == list(map(float, texts))


def test_an_integer_past_pythons_limit_is_a_decimal():
    assert ways(f"[{'9' * 5000}]") == [[Decimal("9" * 5000)]] * 3


def test_strings_that_differ_in_one_place_are_kept_apart():
    texts = [
        "a" * at + other + "a" * (size - at - 1)
        for size in range(1, 41)
        for at in range(size)
        for other in "ab\0é"
    ]
    value = [{text: text} for text in texts] * 2
    assert js.loads(json.dumps(value, ensure_ascii=False)) == value


@pytest.mark.parametrize("options", [{}, {"cut": "keep"}, {"cut": "drop"}, {"ended": True}])
def test_each_cut_has_the_value_of_its_recovery(options):
    for data in (SAMPLE.encode(), json.dumps(json.loads(SAMPLE), ensure_ascii=False).encode()):
        for end in range(1, len(data) + 1):
            wanted = json.loads(js.repair(data[:end], **options).json)
            assert repr(js.loads(data[:end], **options)) == repr(wanted)


def test_no_container_is_shared_and_no_reference_is_left_behind():
    first, second = js.loads('[{"k":[]},{"k":[]}]')
    assert first is not second and first["k"] is not second["k"]
    (word,) = js.loads('["a word"]')
    before = sys.getrefcount(word)
    for text in ('["a word",["a word",', '["a word",["a word",]]', '["a word","\\ud800"]'):
        js.loads(text)
    # The cache holds one reference, unless another string has taken its place.
    assert sys.getrefcount(word) in (before, before - 1)


@pytest.mark.parametrize("switch", [gc.disable, gc.enable])
def test_the_collector_is_left_as_it_was(switch):
    switch()
    try:
        assert js.loads("[[1],") == js.loads("[[1],]") == [[1]]
        assert gc.isenabled() == (switch is gc.enable)
    finally:
        gc.enable()


@pytest.mark.parametrize("function", [js.loads, js.repair])
def test_the_quick_functions_behave_as_any_other(function):
    class Text(str):
        pass

    assert str(inspect.signature(function)) == "(text, schema=None, *, tool=None, **options)"
    assert function.__doc__.endswith(".") and pickle.loads(pickle.dumps(function)) is function
    assert function(text="[1") == function(Text("[1")) == function("[1", None, cut="null")
    assert function('["\ud800"]') == function(r'["\ud800"]')
    for arguments in ([], [None], ["1", None, None]):
        with pytest.raises(TypeError):
            function(*arguments)
    with pytest.raises(js.RepairError, match="empty"):
        function("")
