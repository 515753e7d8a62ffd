"""Messages to and from a model, whichever SDK or framework made them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._convert import dumps, json_text
from ._frameworks import event_data, is_event


def context_text(context: Any) -> str | bytes:
    """The conversation as the library reads it, which picks out what a model may see."""
    return json_text(_stored(context))


def _stored(item: Any) -> Any:
    """`item` with each LangChain message as a dict. Its other fields may hold any Python object."""
    if isinstance(item, list | tuple):
        return [_stored(inner) for inner in item]
    if isinstance(item, Mapping):
        is_message = "artifact" in item and "content" in item
        return {k: "" if is_message and k == "artifact" else _stored(v) for k, v in item.items()}
    if hasattr(item, "content") and hasattr(item, "additional_kwargs"):
        names = ("role", "type", "content", "tool_calls", "tool_call_id")
        return {name: getattr(item, name) for name in names if hasattr(item, name)}
    return item


def response_text(answer: Any) -> str:
    """A model's message, or the whole response that it is in, as JSON."""
    if isinstance(text := getattr(answer, "final_output", None), str):
        answer = {"role": "assistant", "content": text}  # The Agents SDK's result of a run.
    elif hasattr(answer, "all_messages"):
        answer = answer.response  # pydantic-ai's.
    if not is_event(answer):
        kind = type(answer).__name__
        raise TypeError(f"the model must return str, Reply or a message, not {kind}")
    return dumps(event_data(answer))
