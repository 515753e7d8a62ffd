"""The real frameworks' objects. test_docs.py runs the recipes in corpus/release/frameworks.md."""

import asyncio
import functools
import operator
import subprocess
import sys
from typing import Annotated

import agents
import anthropic
import openai
import pydantic_ai
import pytest
from langchain_core.messages import AIMessage, AIMessageChunk, message_chunk_to_message
from langchain_core.tools import InjectedToolArg, StructuredTool, Tool, tool
from langchain_openai import ChatOpenAI
from scripted import CUT, WHOLE

import json_suture as js

pytestmark = pytest.mark.usefixtures("endpoint")

PARAMETERS = {
    "type": "object",
    "properties": {"to": {"type": "string"}, "cents": {"type": "integer"}},
    "required": ["to", "cents"],
}
PAY = {"name": "pay", "parameters": PARAMETERS}
ASK = {"model": "local", "messages": [{"role": "user", "content": "Send 1250 cents to acct_7"}]}
CHAT = {**ASK, "tools": [{"type": "function", "function": PAY}]}
RESPONSES = {"model": "local", "input": "pay", "tools": [{"type": "function", **PAY}]}


def pay(to: str, cents: int) -> str:
    """Sends money."""
    return "Paid."


def calls(stream, schema=PAY):
    updates = list(js.Decoder([schema]).decode(stream))
    assert [update for update in updates if update.event == "error"] == []
    return [(one.name, one.status, one.value) for one in updates if one.event == "call"]


CUT_CALL = [("pay", "partial", {"to": "acct_7", "cents": None})]


def test_no_framework_is_imported():
    code = "import json_suture.compat, sys; json_suture.check({}, {}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"agents", "langchain_core", "openai", "pydantic", "pydantic_ai"} & set(loaded)


@pytest.mark.parametrize(
    "made",
    [
        tool(pay),
        StructuredTool(name="pay", description="Pays.", args_schema=PARAMETERS, func=pay),
        pydantic_ai.Tool(pay),
        pydantic_ai.Tool(pay).tool_def,
        agents.function_tool(pay),
    ],
    ids=lambda made: type(made).__name__,
)
def test_tools_are_schemas(made):
    for schema in (made, [made]):
        assert js.Schema(schema).tools == ["pay"]
        assert js.check(WHOLE, schema)
        assert js.check('{"to":"a"}', schema).defects[0].path == "/cents"


def test_a_langchain_tool_has_the_arguments_that_the_model_sees():
    @tool
    def greet(name: str, user: Annotated[str, InjectedToolArg]) -> str:
        """Greets."""
        return name

    assert js.check('{"name":"ada"}', greet)
    search = Tool(name="search", func=str, description="Searches.")
    assert js.check('{"__arg1":"x"}', search) and not js.check("{}", search)


def call_objects(text):
    function = {"name": "pay", "arguments": text}
    chat = {"id": "1", "type": "function", "function": function}
    item = {"type": "function_call", "call_id": "1", **function}
    yield from (chat, item, function)
    yield openai.types.chat.ChatCompletionMessageFunctionToolCall(**chat, extra_content={})
    yield openai.types.responses.ResponseFunctionToolCall(**item)
    yield pydantic_ai.ToolCallPart("pay", text)
    chunk = {"name": "pay", "args": text, "id": "1", "index": 0}
    yield AIMessageChunk("", tool_call_chunks=[chunk]).tool_call_chunks[0]
    invalid = {"name": "pay", "args": text, "id": "1", "error": "not JSON"}
    yield AIMessage("", invalid_tool_calls=[invalid]).invalid_tool_calls[0]


@pytest.mark.parametrize("schema", [None, PAY, [PAY, {"name": "other"}]])
def test_calls_as_dicts_and_objects(schema):
    for call in call_objects(WHOLE):
        assert js.recover(call, schema).arguments == {"to": "acct_7", "cents": 1250}, call
        assert js.check(call, schema), call
    for call in call_objects(CUT):
        outcome = js.recover(call, schema)
        assert not outcome and outcome.arguments == {"to": "acct_7", "cents": None}, call


def test_calls_with_parsed_arguments():
    arguments = {"to": "acct_7", "cents": 1250}
    for call in (
        arguments,
        anthropic.types.ToolUseBlock(type="tool_use", id="1", name="pay", input=arguments),
        AIMessage("", tool_calls=[{"name": "pay", "args": arguments, "id": "1"}]).tool_calls[0],
        pydantic_ai.ToolCallPart("pay", arguments),
    ):
        outcome = js.recover(call, PAY)
        assert outcome and outcome.arguments == arguments
    with pytest.raises(TypeError, match=r"AIMessage.*Decoder"):
        js.check(AIMessage("hello"), PAY)


def test_openais_stream_helpers():
    client = openai.OpenAI()
    tools = [{"type": "function", "function": {**PAY, "strict": True}}]
    updates = []
    # With strict tools the helper raises at the token limit, after the call is delivered.
    with (
        pytest.raises(openai.LengthFinishReasonError),
        client.chat.completions.stream(**ASK, tools=tools) as stream,
    ):
        updates.extend(js.Decoder(tools).decode(stream))
    assert [(one.name, one.status, one.value) for one in updates if one.event == "call"] == CUT_CALL
    with client.chat.completions.stream(**CHAT) as stream:
        assert calls(stream) == CUT_CALL
    with client.responses.stream(**RESPONSES) as stream:
        assert calls(stream) == CUT_CALL


def test_anthropics_stream_helper(server):
    client = anthropic.Anthropic(base_url=server, api_key="none")
    ask = {**ASK, "model": "08-messages-tool-cut.sse", "max_tokens": 9}
    with client.messages.stream(**ask) as stream:
        found = [one for one in js.Decoder().decode(stream) if one.event == "call"]
    assert [one.status for one in found] == ["partial"]


@pytest.mark.parametrize("use_responses_api", [False, True])
def test_langchains_chunks_and_messages(use_responses_api):
    llm = ChatOpenAI(model="local", use_responses_api=use_responses_api).bind_tools([pay])
    chunks = list(llm.stream("pay"))
    merged = functools.reduce(operator.add, chunks)
    assert merged.tool_calls[0]["args"]["cents"] == 12
    for form in (chunks, merged, [chunk.model_dump() for chunk in chunks], llm.invoke("pay")):
        assert calls(form) == CUT_CALL


@pytest.mark.parametrize(
    "metadata",
    [{"finish_reason": "length"}, {"stop_reason": "max_tokens"}, {"done_reason": "length"}, {}],
)
def test_a_cut_that_langchain_closed_is_opened_again(metadata):
    parameters = {"properties": {"command": {"type": "string"}}, "additionalProperties": False}
    shell = {"name": "shell", "parameters": parameters}
    chunk = {"name": "shell", "args": '{"command":"rm -r build', "id": "1", "index": 0}
    merged = AIMessageChunk("", tool_call_chunks=[chunk], response_metadata=metadata)
    message = message_chunk_to_message(merged)
    assert message.tool_calls[0]["args"] == {"command": "rm -r build"}
    assert calls(message, shell) == [("shell", "partial", {"command": None})]
    message.response_metadata = {"finish_reason": "tool_calls"}
    assert calls(message, shell) == [("shell", "intact", {"command": "rm -r build"})]


def test_pydantic_ais_response():
    parts = [pydantic_ai.TextPart("Paying."), pydantic_ai.ToolCallPart("pay", CUT)]
    assert calls(pydantic_ai.ModelResponse(parts, finish_reason="length")) == CUT_CALL


def test_the_agents_sdks_stream():
    async def first_call():
        agent = agents.Agent(name="a", model="local", tools=[agents.function_tool(pay)])
        events = agents.Runner.run_streamed(agent, "pay").stream_events()
        return [one async for one in js.Decoder(agent.tools).adecode(events) if one.event == "call"]

    assert [(one.name, one.status, one.value) for one in asyncio.run(first_call())] == CUT_CALL


def recovered(model):
    return js.recover(CUT, PAY, model, query="Send 1250 cents to acct_7", attempts=1)


def test_a_model_may_return_a_message():
    client = openai.OpenAI()
    content = [{"type": "text", "text": WHOLE}]
    for answer in (
        client.chat.completions.create(**ASK),
        client.chat.completions.create(**ASK).choices[0].message,
        client.responses.create(model="local", input="pay"),
        anthropic.types.Message.construct(type="message", content=content, stop_reason="end_turn"),
        AIMessage(WHOLE),
        AIMessage([{"type": "thinking", "thinking": '{"cents":1}'}, *content]),
        {"role": "assistant", "content": WHOLE},
    ):
        outcome = recovered(lambda prompt, answer=answer: answer)
        assert outcome and outcome.arguments["cents"] == 1250, answer


def test_a_message_that_was_cut_or_refused_is_not_believed():
    cut = AIMessage('{"to":"acct_7","cents":1250', response_metadata={"finish_reason": "length"})
    assert recovered(lambda prompt: cut).arguments["cents"] is None
    refusal = {"role": "assistant", "content": WHOLE, "refusal": "No."}
    outcome = recovered(lambda prompt: refusal)
    assert not outcome and "No." in str(outcome.errors[0])
    with pytest.raises(TypeError, match="int"):
        recovered(lambda prompt: 12)
