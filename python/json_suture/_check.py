"""What is wrong with a tool call, before anything runs it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _native
from ._convert import compiled, dumps, json_text
from ._reports import Checked, Update
from ._types import Options, SchemaLike, Text

if TYPE_CHECKING:
    from typing_extensions import Unpack

Rules: TypeAlias = Mapping[str, Any] | str | bytes
Facts: TypeAlias = Mapping[str, Any]


class Checker:
    """A schema and rules, compiled once. It can be shared between threads."""

    def __init__(
        self,
        schema: SchemaLike | None = None,
        *,
        tool: str | None = None,
        rules: Rules | None = None,
        facts: Facts | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._tools = [] if schema is None else _native.Schema(compiled(schema), tool).tools
        native = _native.Checker(schema, tool, None if rules is None else json_text(rules))
        self._native = native.for_call(None, None if facts is None else dumps(facts), options)
        self._options = options

    def check(self, call: Text | Update, *, facts: Facts | None = None) -> Checked:
        """Checks a call's text, or a decoder's call. `facts` replaces the checker's own."""
        checker, text = self._prepare(call, facts)
        report, recovery = checker.check(text)
        checked = Checked(report)
        checked.recovery = recovery
        return checked

    def _prepare(self, call: Text | Update, facts: Facts | None) -> tuple[_native.Checker, Text]:
        written = None if facts is None else dumps(facts)
        if not isinstance(call, Update):
            return self._native.for_call(None, written, self._options), call
        if call.event not in ("call", "server_call", "content"):
            raise TypeError(f"expected a call, not an update whose event is {call.event!r}")
        # The stream knew whether the model had finished, and the text alone does not show it.
        ended = call.status not in ("partial", "failed")
        options: Options = {**self._options, "ended": ended, "ignore_final_newline": False}
        text = call.text or ""
        if ended and not text.strip():
            text = "{}"
        if call.name is not None and call.name not in self._tools:
            # In an envelope the name still picks its rules, and a wrong one is a defect.
            text = dumps({"name": call.name, "arguments": text})
            return self._native.for_call(None, written, options), text
        return self._native.for_call(call.name, written, options), text


def check(
    call: Text | Update,
    schema: SchemaLike | None = None,
    *,
    tool: str | None = None,
    rules: Rules | None = None,
    facts: Facts | None = None,
    **options: Unpack[Options],
) -> Checked:
    """Classifies a call's defects. For many calls, a `Checker` saves compiling again."""
    return Checker(schema, tool=tool, rules=rules, facts=facts, **options).check(call)
