"""Input that does not fit in memory raises, and the interpreter lives on."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")

SCRIPT = """
import resource
import json_suture as js
resource.setrlimit(resource.RLIMIT_AS, ({megabytes} << 20,) * 2)
M = 1 << 20
EVENT = 'data: {{"choices":[{{"delta":{{"tool_calls":[{{"function":{{"name":"f","arguments":"['
try:
    {call}
    print("done")
except (MemoryError, js.RepairError) as error:
    print(getattr(error, "kind", "memory"))
print(js.loads("[1,]"))
"""


def outcome(call, megabytes):
    script = SCRIPT.format(call=call, megabytes=megabytes)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    result, later = done.stdout.split()
    assert later == "[1]"
    return result


def test_loads_of_336_megabytes_under_a_cap_of_two_gigabytes():
    row = '{"id":1234567,"name":"abcdefgh","tags":["x","y"]},'
    assert outcome(f"js.loads('[' + {row!r} * {336_000_000 // len(row)})", 2048) == "memory"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("""assert len(js.loads('"' + 'x' * 20 * M + '"')) == 20 * M""", "done"),
        ("js.loads(b'[' + b'[],' * 8 * M)", "memory"),
        ("js.repair(b' ' * 200 * M)", "memory"),
        ("js.repair(bytearray(150 * M))", "memory"),
        ("js.repair(b'[' + b'1,' * 8 * M).is_complete('/0')", "memory"),
        ("""js.repair(b'["' + b'\\x01' * 50 * M)""", "size"),
        ("list(js.Decoder().decode(EVENT + '[],' * 3 * M))", "memory"),
        ("""js.check('{"a":"' + 'x' * 60 * M)""", "memory"),
        ("js.repair_all(b'[1]\\n' * 2 * M)", "size"),
        ("""js.Live().feed(b'[' + b'{"a":1},' * 2 * M)""", "memory"),
        (
            """live = js.Live(); live.feed('['); [live.feed('{"a":1},' * 99) for _ in range(M)]""",
            "memory",
        ),
        ("""js.Schema('{"enum":[' + '{"a":1},' * 2 * M + '1]}')""", "memory"),
        ("""js.check('{}', facts={"a": [{"a": 1}] * 2 * M})""", "memory"),
        ("""js.check('{"a":[' + '{"a":1},' * 2 * M, max_values=99 * M)""", "memory"),
    ],
)
def test_other_calls_under_a_small_cap(call, expected):
    assert outcome(call, 400) == expected
