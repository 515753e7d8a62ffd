import asyncio
import json

import pytest

import json_suture as js

SCHEMA = {"properties": {"to": {"type": "string"}, "cents": {"type": "integer"}}}
RULES = {"rules": [{"name": "limit", "class": "authority", "expr": "args.cents <= facts.limit"}]}
CUT, QUERY = '{"to":"acct_7","cents":12', "Send 1250 cents to acct_7"
WHOLE = {"to": "acct_7", "cents": 1250}


def model(prompt):
    assert QUERY in prompt
    return '{"cents": 1250}'


async def async_model(prompt):
    await asyncio.sleep(0)
    return model(prompt)


def broken(_):
    raise OSError("key sk-secret was refused")


def test_check():
    checker = js.Checker(SCHEMA, rules=RULES, facts={"limit": 100})
    assert checker.check('{"cents":12}')
    assert not checker.check('{"cents":12}', facts={"limit": 1})
    assert checker.check('{"cents":120}').defects[0].class_ == "authority"
    assert js.check('{"cents":"x"}', SCHEMA).primary == "schema"
    assert js.check(CUT).recovery.status == "partial"
    with pytest.raises(js.RulesError, match="rulez"):
        js.Checker(rules={"rulez": []})


@pytest.mark.parametrize("ask", [model, async_model, lambda prompt: async_model(prompt)])
def test_any_callable_is_a_model(ask):
    outcome = js.recover(CUT, SCHEMA, ask, query=QUERY)
    assert (outcome.decision, outcome.arguments, outcome.attempts) == ("execute", WHOLE, 1)
    assert asyncio.run(js.arecover(CUT, js.Checker(SCHEMA), ask, query=QUERY)) == outcome


def test_a_running_loop_needs_arecover():
    async def run():
        js.recover(CUT, SCHEMA, async_model, query=QUERY)

    with pytest.raises(RuntimeError, match="arecover"):
        asyncio.run(run())


def test_a_failing_model_escalates_without_its_message():
    records = []
    outcome = js.recover(CUT, SCHEMA, broken, audit=records.append)
    assert not outcome and outcome.decision == "escalate"
    assert isinstance(outcome.errors[0], OSError)
    assert "sk-secret" not in records[0] and json.loads(records[0])["text"] == CUT
    assert js.recover(CUT, SCHEMA, broken, fallback=model, query=QUERY).arguments == WHOLE


def test_settings():
    assert js.recover(CUT, SCHEMA).decision == "escalate"
    assert js.recover(CUT, SCHEMA, bind={"/cents": 1250}).arguments == WHOLE
    assert js.recover(CUT, SCHEMA, model, query=QUERY, risk="high").decision == "review"
    assert js.recover(json.dumps(WHOLE), SCHEMA, audit=broken).decision == "review"
    with pytest.raises(TypeError, match="must return"):
        js.recover(CUT, SCHEMA, lambda _: 5)


FILE = "".join(f'line {n}: "é"\n' for n in range(100))
WRITE = {"required": ["content"], "properties": {"content": {"type": "string"}}}
CUT_FILE = json.dumps({"content": FILE[:300]})[:-2]


def test_a_prompt_is_a_string_with_messages_and_a_schema():
    prompts = []
    js.recover(CUT, SCHEMA, prompts.append, attempts=1)
    [prompt] = prompts
    assert (prompt.kind, prompt.prefill, prompt.schema["required"]) == ("fill", None, ["cents"])
    assert isinstance(prompt, str) and prompt.messages == [{"role": "user", "content": prompt}]


@pytest.mark.parametrize(
    ("settings", "concerns"),
    [
        ({"authored": "/content"}, []),
        ({"rules": {"authored": ["/content"]}}, []),
        ({}, ["not_found"]),
        ({"authored": ["/content"], "max_rounds": 2}, ["rounds_used"]),
    ],
)
def test_a_file_is_finished_in_rounds(settings, concerns):
    ends = iter(range(300, len(FILE), 400))

    def write(_):
        at = next(ends)
        return js.Reply(FILE[at - 40 : at + 400], cut=at + 400 < len(FILE))

    outcome = js.recover(CUT_FILE, WRITE, write, attempts=1, **settings)
    assert [concern.kind for concern in outcome.concerns] == concerns
    if outcome.decision != "escalate":
        assert outcome.arguments == {"content": FILE}
        assert [seam["proved"] for seam in outcome.seams] == [True] * outcome.rounds == [True] * 3


def test_a_prefill_finishes_a_list():
    whole = json.dumps([{"id": n} for n in range(50)])

    def go_on(prompt):
        assert prompt.messages[-1] == {"role": "assistant", "content": prompt.prefill}
        return whole[len(prompt.prefill) :][:200]

    outcome = js.recover(whole[:50], None, go_on, authored="", prefill=True)
    assert (outcome.decision, outcome.arguments, outcome.rounds) == (
        "execute",
        json.loads(whole),
        3,
    )
    with pytest.raises(ValueError, match="JSON Pointer"):
        js.recover(CUT, SCHEMA, authored="cents")


def test_formats_and_max_values():
    schema, call = {"properties": {"at": {"format": "date-time"}}}, '{"at":"2026-03-01T10:00"}'
    assert not js.check(call, schema) and js.check(call, schema, formats="lenient")
    assert not js.recover(call, schema) and js.recover(call, schema, formats="off")
    assert js.check("[1,2,3]") and js.check("[1,2,3]", max_values=2).defects[0].kind == "unreadable"
    with pytest.raises(ValueError, match="lenient"):
        js.Checker(formats="loose")


def test_coercion_is_executed_unless_it_is_a_guess():
    schema = {"properties": {"n": {"type": "integer"}}}
    assert js.loads('{"n":"42"}', schema, coerce=True) == {"n": 42}
    for result in (one('{"n":"42"}', schema, coerce=True) for one in (js.check, js.recover)):
        assert result and result.arguments == {"n": 42} and result.coerced[0].text == '"42"'
    assert not js.check('{"n":"42"}', schema)
    assert js.recover('{"n":[42]}', schema, coerce=True).decision == "review"


def test_an_artifact_is_neither_shown_nor_evidence():
    from langchain_core.messages import HumanMessage, ToolMessage

    for artifact in ({"cents": 1299}, object()):
        result = ToolMessage("The invoice is open.", tool_call_id="c", artifact=artifact)
        for context in ([HumanMessage("Pay it"), result], {"messages": [result.model_dump()]}):
            records = []
            outcome = js.recover(
                CUT, SCHEMA, lambda _: '{"cents": 1299}', context=context, audit=records.append
            )
            prompt = json.loads(records[0])["exchanges"][0]["prompt"]
            assert "The invoice is open." in prompt and "1299" not in prompt
            assert not outcome.filled[0].found
