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
