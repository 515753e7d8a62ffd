"""Runs an agent of several turns on a real model: through `suture proxy` with a token limit that
cuts its calls, and then straight to the server with one that does not. Needs the `openai` package.

Usage: python3 benches/real_agent.py SUTURE URL
"""

import json
import sys
from typing import Any

from openai import OpenAI

from running_proxy import running_proxy

QUERIES = [
    "Call write_file now. Write stack.py: a Stack class with push, pop and peek.",
    "Call write_file now. Write test_stack.py: one short test of that class.",
]
FIELDS = {"path": {"type": "string"}, "content": {"type": "string"}}
TOOL = {
    "name": "write_file",
    "description": "Write a text file.",
    "parameters": {"type": "object", "properties": FIELDS, "required": list(FIELDS)},
}


def written(url: str, limit: int) -> list[Any]:
    """The arguments of every call that the agent runs."""
    client, calls = OpenAI(base_url=url, api_key="none", max_retries=0), []
    messages: list[Any] = []
    tools: list[Any] = [{"type": "function", "function": TOOL}]
    for query in QUERIES:
        messages.append({"role": "user", "content": query})
        with client.chat.completions.stream(
            model="local", messages=messages, tools=tools, max_tokens=limit
        ) as stream:
            message = stream.until_done().current_completion_snapshot.choices[0].message
        messages.append(message.model_dump(include={"role", "content", "tool_calls"}))
        for call in message.tool_calls or []:
            calls.append(json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": "Written."})
    return calls


def main() -> None:
    suture, url = sys.argv[1:]
    with running_proxy(suture, url) as (address, _):
        finished = written(address, 65)
    uncut = written(url, 1000)
    print(f"{len(finished)} calls through the proxy, {len(uncut)} uncut; same: {finished == uncut}")


if __name__ == "__main__":
    main()
