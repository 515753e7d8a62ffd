"""Real SDKs and frameworks run an agent whose calls are cut, with the lines of the manual."""

import asyncio
import json
import re
import sys
from pathlib import Path

import pytest
from finishing import Run, loopback_only
from pydantic import BaseModel

import json_suture

with loopback_only():
    import agents
    import anthropic
    import httpx
    import litellm
    import openai
    import pydantic_ai
    from langchain.agents import create_agent
    from langchain_anthropic import ChatAnthropic
    from langchain_openai import ChatOpenAI
    from litellm.llms.custom_httpx.http_handler import HTTPHandler
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.anthropic import AnthropicProvider
    from pydantic_ai.providers.openai import OpenAIProvider

ASK = {"role": "user", "content": "Do the work."}
TURNS = 6

pytestmark = pytest.mark.usefixtures("loopback")


@pytest.fixture(autouse=True)
def settings(monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "none")
    monkeypatch.setattr(litellm, "client_session", None)
    monkeypatch.setattr(litellm, "aclient_session", None)
    monkeypatch.setattr("agents.models._openai_shared._default_openai_client", None)


class Row(BaseModel):
    id: int
    name: str


class Table(BaseModel):
    table: str
    rows: list[Row]


class File(BaseModel):
    path: str
    content: str
    overwrite: bool


FUNCTIONS = [
    {"name": name, "parameters": model.model_json_schema()}
    for name, model in (("write_file", File), ("insert_rows", Table))
]
CHAT_TOOLS = [{"type": "function", "function": one} for one in FUNCTIONS]


def tools(run):
    def write_file(path: str, content: str, overwrite: bool) -> str:
        """Writes a file."""
        return run.call("write_file", {"path": path, "content": content, "overwrite": overwrite})

    def insert_rows(table: str, rows: list[Row]) -> str:
        """Inserts rows."""
        return run.call("insert_rows", Table(table=table, rows=rows).model_dump())

    return [write_file, insert_rows]


def chat_loop(run, ask):
    messages = [ASK]
    for _ in range(TURNS):
        message = ask(messages=messages, tools=CHAT_TOOLS, max_tokens=run.limit)
        if not message.tool_calls:
            return message.content
        messages.append(message.model_dump(exclude_none=True))
        for call in message.tool_calls:
            result = run.call(call.function.name, json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def openai_chat(run, stream):
    api = openai.OpenAI(base_url=run.url, http_client=json_suture.http_client()).chat.completions

    def ask(**request):
        if not stream:
            return api.create(model="m", **request).choices[0].message
        with api.stream(model="m", **request) as events:
            return events.get_final_completion().choices[0].message

    return chat_loop(run, ask)


async def openai_responses(run, stream):
    client = openai.AsyncOpenAI(base_url=run.url, http_client=json_suture.async_http_client())
    request = {"model": "m", "max_output_tokens": run.limit, "input": [ASK]}
    request["tools"] = [{"type": "function", **one} for one in FUNCTIONS]
    for _ in range(TURNS):
        if stream:
            async with client.responses.stream(**request) as events:
                response = await events.get_final_response()
        else:
            response = await client.responses.create(**request)
        calls = [item for item in response.output if item.type == "function_call"]
        if not calls:
            return response.output_text
        request["input"] += [item.model_dump(exclude_none=True) for item in response.output]
        for call in calls:
            result = {
                "call_id": call.call_id,
                "output": run.call(call.name, json.loads(call.arguments)),
            }
            request["input"].append({"type": "function_call_output", **result})


def anthropic_runner(run, stream, has_thread=False):
    client = anthropic.Anthropic(base_url=run.url, http_client=json_suture.http_client())
    runner = client.beta.messages.tool_runner(
        model="m",
        max_tokens=run.limit,
        messages=[ASK],
        tools=[anthropic.beta_tool(tool) for tool in tools(run)],
        stream=stream,
        max_iterations=TURNS,
        **({} if has_thread else {"thread": False}),
    )
    return runner.until_done().content[0].text


async def anthropic_messages(run, stream):
    client = anthropic.AsyncAnthropic(base_url=run.url, http_client=json_suture.async_http_client())
    request = {"model": "m", "max_tokens": run.limit, "messages": [ASK]}
    request["tools"] = [
        {"name": one["name"], "input_schema": one["parameters"]} for one in FUNCTIONS
    ]
    for _ in range(TURNS):
        if stream:
            async with client.messages.stream(**request) as events:
                message = await events.get_final_message()
        else:
            message = await client.messages.create(**request)
        results = [
            {"type": "tool_result", "tool_use_id": one.id, "content": run.call(one.name, one.input)}
            for one in message.content
            if one.type == "tool_use"
        ]
        if not results:
            return message.content[0].text
        request["messages"].append({"role": "assistant", "content": message.content})
        request["messages"].append({"role": "user", "content": results})


def langchain(model):
    def agent(run, stream):
        llm = model(
            model="m",
            base_url=run.url,
            max_tokens=run.limit,
            streaming=stream,
            http_client=json_suture.http_client(),
        )
        return create_agent(llm, tools(run)).invoke({"messages": [ASK]})["messages"][-1].text

    return agent


def pydantic(model, provider):
    async def agent(run, stream):
        async def drain(context, events):
            async for _ in events:
                pass

        own = provider(base_url=run.url, http_client=json_suture.async_http_client())
        settings = {"max_tokens": run.limit}
        agent = pydantic_ai.Agent(
            model("m", provider=own), tools=tools(run), model_settings=settings
        )
        result = await agent.run(ASK["content"], event_stream_handler=drain if stream else None)
        return result.output

    return agent


def agents_sdk(model):
    async def agent(run, stream):
        client = openai.AsyncOpenAI(base_url=run.url, http_client=json_suture.async_http_client())
        agent = agents.Agent(
            name="worker",
            model=model("m", client),
            tools=[agents.function_tool(tool) for tool in tools(run)],
            model_settings=agents.ModelSettings(max_tokens=run.limit),
        )
        if not stream:
            return (await agents.Runner.run(agent, ASK["content"])).final_output
        result = agents.Runner.run_streamed(agent, ASK["content"])
        async for _ in result.stream_events():
            pass
        return result.final_output

    return agent


def litellm_loop(run, stream, **given):
    def ask(**request):
        reply = litellm.completion(api_base=run.url, stream=stream, **given, **request)
        return (litellm.stream_chunk_builder(list(reply)) if stream else reply).choices[0].message

    return chat_loop(run, ask)


def litellm_openai(run, stream):
    litellm.client_session = json_suture.http_client()
    return litellm_loop(run, stream, model="openai/m")


def litellm_anthropic(run, stream):
    client = HTTPHandler(client=json_suture.http_client(httpx.Client()))
    return litellm_loop(run, stream, model="anthropic/m", client=client)


AGENTS = {
    "openai-chat": openai_chat,
    "openai-responses": openai_responses,
    "anthropic-runner": anthropic_runner,
    "anthropic-messages": anthropic_messages,
    "langchain-openai": langchain(ChatOpenAI),
    "langchain-anthropic": langchain(ChatAnthropic),
    "pydantic-ai-chat": pydantic(OpenAIChatModel, OpenAIProvider),
    "pydantic-ai-responses": pydantic(OpenAIResponsesModel, OpenAIProvider),
    "pydantic-ai-anthropic": pydantic(AnthropicModel, AnthropicProvider),
    "agents-chat": agents_sdk(agents.OpenAIChatCompletionsModel),
    "agents-responses": agents_sdk(agents.OpenAIResponsesModel),
    "litellm-openai": litellm_openai,
    "litellm-anthropic": litellm_anthropic,
}
every_agent = pytest.mark.parametrize("name", AGENTS)
streamed_and_not = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
both_modes = pytest.mark.parametrize("mode", ["raisable", "capped"])


def drive(name, run, stream):
    result = AGENTS[name](run, stream)
    return asyncio.run(result) if asyncio.iscoroutine(result) else result


@every_agent
@streamed_and_not
@both_modes
def test_cut_calls_come_out_exact(name, stream, mode):
    run = Run("agent", mode)
    assert drive(name, run, stream) == "Done."
    run.assert_exact()


@every_agent
@streamed_and_not
@pytest.mark.parametrize("script", ["stuck-short", "stuck-long"])
def test_a_call_that_cannot_be_finished_runs_nothing(name, stream, script):
    run = Run(script)
    with pytest.raises(Exception, match=r"json-suture withheld .* \(unfinished\)"):
        drive(name, run, stream)
    assert run.ran == []
    # The SDK did not send its own request again.
    assert run.requests.count({"limit": run.limit, "history": []}) == 1


@streamed_and_not
@pytest.mark.parametrize("script", ["write", "cut-second"])
def test_a_cut_call_in_a_thread_runs_nothing(stream, script):
    run = Run(script)
    with pytest.raises(anthropic.APIError, match=r"\(unsupported\).*`thread`"):
        anthropic_runner(run, stream, has_thread=True)
    assert run.ran == run.calls[:-1]


@streamed_and_not
@both_modes
def test_structured_output_comes_out_exact(stream, mode):
    run = Run("structured", mode)
    ours = {"base_url": run.url, "http_client": json_suture.http_client()}
    chat, messages = openai.OpenAI(**ours).chat.completions, anthropic.Anthropic(**ours).messages
    request = {"model": "m", "messages": [ASK], "max_tokens": run.limit}
    if stream:
        with chat.stream(response_format=Table, **request) as events:
            completion = events.get_final_completion()
        with messages.stream(output_format=Table, **request) as events:
            message = events.get_final_message()
    else:
        completion = chat.parse(response_format=Table, **request)
        message = messages.parse(output_format=Table, **request)
    expected = Table(**run.calls[0]["arguments"])
    assert completion.choices[0].message.parsed == expected
    assert message.parsed_output == expected


def test_litellm_is_finished_when_it_is_async():
    run, litellm.aclient_session = Run("write"), json_suture.async_http_client()
    request = {"messages": [ASK], "tools": CHAT_TOOLS, "max_tokens": run.limit}
    reply = asyncio.run(litellm.acompletion("openai/m", api_base=run.url, **request))
    call = reply.choices[0].message.tool_calls[0]
    assert json.loads(call.function.arguments) == run.calls[0]["arguments"]


def test_the_lines_in_the_manual_run(endpoint):
    page = (Path(__file__).parents[2] / "docs/finish.md").read_text("utf-8")
    lines = re.findall(r"^\|.*\| `(.*json_suture\..*)` \|$", page, re.M)
    assert len(lines) >= 7
    names = {**vars(openai), **vars(anthropic), **vars(agents), **globals()}
    for line in lines:
        exec(line, names)


def test_the_guard_notices_another_host():
    # Only the event is raised: no socket is opened.
    with pytest.raises(AssertionError), loopback_only(), pytest.raises(OSError, match="may not"):
        sys.audit("socket.getaddrinfo", "other.invalid", 443, 0, 0, 0)
