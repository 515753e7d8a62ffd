"""Python gives the verdicts that tests/agreement holds the commands to."""

import json
from pathlib import Path

import pytest

import json_suture as js

LINES = (Path(__file__).parents[2] / "corpus/agreement.jsonl").read_text().splitlines()
FORMS = {"text": str, "hex": bytes.fromhex}
CASES = [
    pytest.param(read(case[form]), case["expected"], id=f"{case['id']}-{form}")
    for case in map(json.loads, LINES)
    for form, read in FORMS.items()
    if form in case
]


def through_live(text):
    live = js.Live()
    for at in range(len(text)):
        live.feed(text[at : at + 1])
    return live.finish()


@pytest.mark.parametrize("recover", [js.repair, through_live, lambda text: js.check(text).recovery])
@pytest.mark.parametrize(("text", "expected"), CASES)
def test_the_verdict_is_the_commands(recover, text, expected):
    try:
        recovery = recover(text)
    except js.RepairError:
        recovery = None
    found = {"status": "failed"}
    if recovery is not None:
        found = {"status": recovery.status, "json": recovery.json}
        if recovery.unknown:
            found["unknown"] = [entry.path for entry in recovery.unknown]
    assert found == expected
