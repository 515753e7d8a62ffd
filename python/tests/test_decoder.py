import asyncio
import json
import typing

import anthropic
import openai
import pytest

import json_suture as js

MESSAGES = [{"role": "user", "content": "hello"}]


@pytest.fixture
def client(server):
    return lambda sdk: sdk(base_url=server, api_key="none")


def calls(updates):
    return [update for update in updates if update.event == "call"]


def chunk(arguments, name="pay"):
    call = {"index": 0, "id": "c1", "function": {"name": name, "arguments": arguments}}
    return {"choices": [{"index": 0, "delta": {"tool_calls": [call]}}]}


@pytest.mark.parametrize(
    "name",
    [
        "01-chat-tool-complete.sse",
        "06-chat-tool-cut-in-value.sse",
        "08-messages-tool-cut.sse",
        "09-responses-tool-complete.sse",
    ],
)
def test_sdks_and_bytes_agree_with_the_command(client, corpus, suture, name):
    path = corpus / "streams" / name
    request = {"model": name, "stream": True}
    if "chat" in name:
        stream = client(openai.OpenAI).chat.completions.create(messages=MESSAGES, **request)
    elif "responses" in name:
        stream = client(openai.OpenAI).responses.create(input="hello", **request)
    else:
        create = client(anthropic.Anthropic).messages.create
        stream = create(messages=MESSAGES, max_tokens=9, **request)
    (call,) = calls(js.Decoder().decode(stream))
    assert call.status == call.recovery.status == ("partial" if "cut" in name else "intact")
    assert [call] == calls(js.Decoder().decode(bytes([byte]) for byte in path.read_bytes()))
    assert call in [json.loads(line) for line in suture("stream", path)]


def test_an_async_stream(client):
    async def run():
        async with client(openai.AsyncOpenAI) as sdk:
            stream = await sdk.chat.completions.create(
                model="06-chat-tool-cut-in-value.sse", messages=MESSAGES, stream=True
            )
            return [update async for update in js.Decoder().adecode(stream)]

    assert [call.status for call in calls(asyncio.run(run()))] == ["partial"]


def test_open_calls_are_updated_in_place():
    decoder = js.Decoder()
    decoder.feed(chunk('{"to":"a'))
    (call,) = decoder.open
    decoder.feed(chunk('da","cents":1', name=None))
    assert (call.name, call.value) == ("pay", {"to": "ada"})
    assert calls(decoder.finish())[0].value == call.value == {"to": "ada", "cents": None}
    assert decoder.open == []


def test_a_broken_connection_still_delivers_its_call():
    def stream():
        yield chunk('{"cents":12')
        raise ConnectionError

    updates = []
    with pytest.raises(ConnectionError):
        updates.extend(js.Decoder().decode(stream()))
    assert [(call.value, call.ending) for call in calls(updates)] == [({"cents": None}, "dropped")]


def test_a_decoded_call_is_checked_as_the_tool_that_it_names():
    tools = [{"name": "pay", "parameters": {"properties": {"cents": {"type": "integer"}}}}]

    def call(text, name="pay"):
        stop = {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]}
        return calls(js.Decoder().decode([chunk(text, name), stop]))[0]

    assert js.recover(call('{"cents":12}'), tools).decision == "execute"
    assert js.recover(call('{"cents":12}'), tools[0]["parameters"]).arguments == {"cents": 12}
    assert js.check(call('{"cents":12'), tools).primary == "parse"
    assert js.check(call('{"cents":12')).primary == "parse"
    assert js.check(call('{"cents":12}', "steal"), tools).defects[0].kind == "unknown_tool"
    assert js.check(call('{"cents":1e400}'), tools).defects[0].kind == "number_range"
    # Only the range says that the number is whole, though the decoder's status is `repaired`.
    bounded = {"properties": {"cents": {"type": "integer", "maximum": 20}}}
    (cut,) = calls(js.Decoder(bounded).decode([chunk('{"cents":4')]))
    assert (cut.status, js.recover(cut, bounded).decision) == ("repaired", "review")
    with pytest.raises(TypeError, match="expected a call"):
        js.check(list(js.Decoder().decode([chunk("{}")]))[-1])


def test_the_stubs_name_every_format():
    with pytest.raises(ValueError) as raised:
        js.Decoder(format="none")
    assert f"one of {', '.join(typing.get_args(js._types.Format))}, not" in str(raised.value)


def test_a_calls_namespace_type_and_concern():
    call = {"type": "function_call", "call_id": "1", "name": "f", "namespace": "crm"}
    shell = {"type": "shell_call", "call_id": "2", "action": {"commands": ["ls"]}}
    output = [{**call, "arguments": "{}"}, shell]
    reply = {"object": "response", "status": "completed", "output": output}
    first, second, _ = js.Decoder().decode(reply)
    assert (first.event, first.namespace, first.concern) == ("call", "crm", None)
    assert (second.event, second.type) == ("other_call", "shell_call") and second.concern
    assert js.recover(first).namespace == "crm" and not js.recover(second)


@pytest.mark.parametrize(("reason", "cause"), [(None, None), ("length", "token_limit")])
def test_raw_text_streams_as_deltas(reason, cause):
    decoder = js.Decoder(format="text")
    text = '<think>Hm.</think>Yes.<function=pay>{"to":"é","cents":12}</function>'
    early = [update for character in text for update in decoder.feed(character)]
    joined = [
        "".join(update.text for update in early if update.event == event)
        for event in ("reasoning", "text", "arguments")
    ]
    assert joined == ["Hm.", "Yes.", '{"to":"é","cents":12}']
    assert [(one.name, one.value) for one in decoder.open] == [("pay", {"to": "é", "cents": 12})]
    [call] = calls(decoder.finish(reason))
    assert (call.name, call.status, call.cause) == ("pay", "intact", cause)


@pytest.mark.parametrize(("limit", "cause"), [(9, "token_limit"), (10, None)])
def test_a_request_as_the_schema_gives_its_token_limit(limit, cause):
    request = {"max_tokens": limit, "tools": [{"name": "pay", "parameters": {"type": "object"}}]}
    stop = {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]}
    usage = {"choices": [], "usage": {"completion_tokens": 9}}
    [call] = calls(js.Decoder(request).decode([chunk('{"cents":12}'), stop, usage]))
    assert call.cause == cause
