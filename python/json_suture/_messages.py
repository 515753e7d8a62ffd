"""Messages to and from a model, whichever SDK or framework made them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._convert import json_text
from ._errors import Error
from ._frameworks import field, is_event
from ._stream import Decoder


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


def read_message(answer: Any) -> tuple[str, bool] | Error:
    """The text and whether it stopped at a token limit, or else why the model gave no answer."""
    if isinstance(text := getattr(answer, "final_output", None), str):
        return text, False  # The Agents SDK's result of a run.
    if hasattr(answer, "all_messages"):
        answer = answer.response  # pydantic-ai's.
    if not is_event(answer):
        kind = type(answer).__name__
        raise TypeError(f"the model must return str, Reply or a message, not {kind}")
    if field(answer, "role") and not field(answer, "stop_reason"):
        answer = {"choices": [{"message": answer}]}  # A message without the reply around it.
    pieces, is_cut = [], False
    for update in Decoder(events=True).decode(answer):
        if update.event == "text":
            pieces.append(update.text or "")
        elif update.event == "end" and update.ending == "failed":
            return Error(f"the reply failed: {update.stop_reason}")
        elif update.event == "end":
            is_cut = update.ending == "cut"
        # Text that is not a call is no fault in an answer.
        elif update.event == "error" and update.error and update.error.kind != "no_call":
            return Error(update.error.message)
    return "".join(pieces), is_cut
