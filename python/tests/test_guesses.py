"""No guess passes for data."""

import pickle

import pydantic
import pytest

import json_suture as js
from json_suture.compat import json_repair

GUESSED = '{"a": 1, "x": len("abc")}'
HIDDEN = '{"a": 1, "x": len("abc"), "y": 12'


class Call(pydantic.BaseModel):
    x: str
    y: int | None = None


@pytest.mark.parametrize(("text", "status"), [(GUESSED, "guessed"), (HIDDEN, "partial")])
def test_a_value_with_a_guess_raises_unless_it_is_allowed(text, status):
    for call in (js.loads, lambda text, **options: js.parse(text, Call, **options)):
        with pytest.raises(js.StatusError, match="wrapper at byte 14") as raised:
            call(text)
        assert raised.value.recovery == js.repair(text)
    assert js.loads(text, require=status)["x"] == "abc"
    assert js.parse(text, Call, require=status).value.x == "abc"
    with pytest.warns(js.LossWarning, match="wrapper"):
        assert json_repair.loads(text)["x"] == "abc"


@pytest.mark.parametrize("text", [GUESSED, HIDDEN])
def test_a_guess_is_neither_whole_nor_complete(text):
    recovery, live, allowing = js.repair(text), js.Live(), js.Live(require="partial")
    live.feed(text)
    allowing.feed(text)
    assert recovery.has_guess and not recovery.is_whole
    for result in (recovery, pickle.loads(pickle.dumps(recovery)), live, allowing):
        assert [result.is_complete(path) for path in ("", "/a", "/x")] == [False, True, False]
    with pytest.raises(js.StatusError):
        live.partial(Call)
    assert allowing.partial(Call).x == "abc"


def test_a_lost_value_is_none():
    assert js.loads("{'a': 1, 'y': 12") == {"a": 1, "y": None}


def test_require_is_an_option_of_every_function():
    with pytest.raises(js.StatusError):
        js.repair_all('{"a":1} {"b":', require="repaired")
    live = js.Live(require="repaired")
    live.feed("[1,")
    assert live.recovery().status == "partial"
    with pytest.raises(js.StatusError) as raised:
        live.finish()
    assert raised.value.recovery.value == [1]
    schema = {"properties": {"a": {"type": "integer"}}}
    assert js.check('{"a": "1"}', schema, coerce=True)
    assert not js.check('{"a": "1"}', schema, coerce=True, require="intact")
    call = {"id": "c", "function": {"name": "f", "arguments": "{a: 1}"}}
    reply = {"choices": [{"message": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]}
    update = next(js.Decoder(require="intact").decode(reply))
    assert (update.status, update.error.kind) == ("failed", "status")


# Closed JSON marks its own end, so it needs no stop reason.
@pytest.mark.parametrize(
    ("ending", "decision"),
    [("finished", "execute"), ("dropped", "execute"), ("failed", "review"), ("cut", "review")],
)
def test_a_model_can_say_how_its_reply_ended(ending, decision):
    outcome = js.recover(
        '{"path": "a.txt", "text": "Back up at two. Keep th',
        {"properties": {"path": {}, "text": {"type": "string"}}, "additionalProperties": False},
        lambda prompt: js.Reply('{"text": "Back up at two. Keep thirty days."}', ending=ending),
        authored="/text",
    )
    assert outcome.decision == decision
