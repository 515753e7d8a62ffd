"""The text in a model's message, whichever SDK or framework made it."""

from __future__ import annotations

from typing import Any

from ._errors import Error
from ._frameworks import field, is_event
from ._stream import Decoder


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
