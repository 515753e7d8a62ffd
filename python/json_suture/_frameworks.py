"""Frameworks' and SDKs' objects as the plain data that the library reads.

Objects are recognised by their attributes, so no framework is imported. Fields are only renamed
here: every verdict is the library's.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

# The `type` of a call as a dict: OpenAI's two, Anthropic's, and LangChain's three.
_CALL_TYPES = (
    "function",
    "function_call",
    "tool_use",
    "tool_call",
    "tool_call_chunk",
    "invalid_tool_call",
)
# What OpenAI's `.stream()` helper and the Agents SDK derive from events that they also pass on.
_DERIVED_EVENTS = (
    "content.",
    "refusal.",
    "logprobs.",
    "tool_calls.",
    "run_item_stream_event",
    "agent_updated_stream_event",
)


def tool_definition(tool: Any) -> dict[str, Any] | None:
    """The definition of a tool of LangChain, pydantic-ai or the OpenAI Agents SDK."""
    if isinstance(tool, type):
        return None
    tool = getattr(tool, "tool_def", tool)
    for name in ("parameters_json_schema", "params_json_schema"):
        if getattr(tool, name, None) is not None:
            return {"name": tool.name, "parameters": getattr(tool, name)}
    # Unlike LangChain's `args_schema`, this leaves out the arguments that the application injects.
    schema = getattr(tool, "tool_call_schema", None)
    if schema is None:
        return None
    if not isinstance(schema, Mapping):
        schema = schema.model_json_schema()
    if getattr(tool, "args_schema", schema) is None and "tool_input" in tool.args:
        # LangChain shows the model this for a `Tool` that takes one string.
        schema = {"properties": {"__arg1": {"type": "string"}}, "required": ["__arg1"]}
    return {"name": tool.name, "parameters": schema}


def call_data(call: Any) -> Mapping[str, Any] | None:
    """One tool call, as a dict or as the object of an SDK or a framework."""
    if not isinstance(call, Mapping):
        return _call_fields(getattr(call, "raw_item", call))
    # Any other dict may be an envelope or bare arguments, which the library tells apart.
    is_tagged = call.get("type") in _CALL_TYPES and ("id" in call or "call_id" in call)
    return (is_tagged and _call_fields(call)) or call


def _call_fields(call: Any) -> dict[str, Any] | None:
    call = field(call, "function") or call
    present = call.__contains__ if isinstance(call, Mapping) else partial(hasattr, call)
    name = next(filter(present, ("tool_name", "name")), None)
    arguments = next(filter(present, ("tool_arguments", "arguments", "input", "args")), None)
    if name is None or arguments is None:
        return None
    envelope = _envelope(field(call, name), field(call, arguments))
    return envelope | {"status": status} if (status := field(call, "status")) else envelope


def field(item: Any, name: str) -> Any:
    """A dict's member or an object's attribute, or else None."""
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def _envelope(name: str | None, arguments: Any) -> dict[str, Any]:
    return {"name": name or "", "arguments": "" if arguments is None else arguments}


def is_event(item: Any) -> bool:
    """Whether `item` is one event or one whole reply, and not a stream of them."""
    is_wrapper = isinstance(getattr(item, "type", None), str)
    return is_wrapper or isinstance(item, Mapping) or _has(item, "model_dump") or _is_parts(item)


def event_data(event: Any) -> Any:
    """An event or a whole reply, ready to be written as JSON. None if it brings nothing new."""
    if isinstance(event, Mapping):
        return event
    kind = getattr(event, "type", None)
    if isinstance(kind, str) and kind.startswith(_DERIVED_EVENTS):
        return None
    if kind == "chunk":
        return event.chunk
    if kind == "raw_response_event":
        return event_data(event.data)
    if _has(event, "invalid_tool_calls", "response_metadata"):
        return _langchain_message(event)
    if _is_parts(event):
        return _pydantic_ai_response(event)
    if hasattr(event, "snapshot"):
        # It repeats all the text so far, which would make a stream take quadratic time.
        return event.model_dump(exclude={"snapshot"}, exclude_unset=True, warnings=False)
    return event


def _has(item: Any, *names: str) -> bool:
    return all(hasattr(item, name) for name in names)


def _is_parts(item: Any) -> bool:
    return _has(item, "parts", "finish_reason")


def _langchain_message(message: Any) -> dict[str, Any]:
    """The fields of its `model_dump()` that matter. The others may hold any Python object."""
    calls = ["tool_call_chunks"] if hasattr(message, "tool_call_chunks") else ["tool_calls"]
    data = {name: getattr(message, name) for name in ("type", "content", *calls)}
    data["invalid_tool_calls"] = message.invalid_tool_calls
    data["usage_metadata"] = message.usage_metadata
    for name in ("response_metadata", "additional_kwargs"):
        members = getattr(message, name).items()
        data[name] = {key: item for key, item in members if isinstance(item, str)}
    if details := message.response_metadata.get("incomplete_details"):
        data["response_metadata"]["incomplete_details"] = details
    return data


def _pydantic_ai_response(response: Any) -> dict[str, Any]:
    """As a reply of OpenAI's Chat Completions."""
    text = "".join(part.content for part in response.parts if part.part_kind == "text")
    calls = [
        {"id": part.tool_call_id, "function": _envelope(part.tool_name, part.args)}
        for part in response.parts
        if part.part_kind == "tool-call"
    ]
    message = {"content": text, "tool_calls": calls}
    usage = {"completion_tokens": field(field(response, "usage"), "output_tokens")}
    choice = {"message": message, "finish_reason": response.finish_reason}
    return {"choices": [choice], "usage": usage}
