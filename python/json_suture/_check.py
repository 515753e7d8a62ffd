"""What is wrong with a tool call, before anything runs it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _native
from ._convert import dumps, json_text
from ._frameworks import call_data
from ._reports import Checked, Update
from ._types import CheckOptions, SchemaLike, Text

if TYPE_CHECKING:
    from typing_extensions import Unpack

Rules: TypeAlias = Mapping[str, Any] | str | bytes
Facts: TypeAlias = Mapping[str, Any]
Call: TypeAlias = Text | Update | Mapping[str, Any] | object
"""A call's text, a decoder's call, or a tool call as a dict or a framework's object."""


class Checker:
    """A schema and rules, compiled once. It can be shared between threads."""

    def __init__(
        self,
        schema: SchemaLike | None = None,
        *,
        tool: str | None = None,
        rules: Rules | None = None,
        facts: Facts | None = None,
        **options: Unpack[CheckOptions],
    ) -> None:
        self._schema = schema
        written = None if rules is None else json_text(rules)
        self._native = _native.Checker(schema, tool, written, options)
        self._native = self._with_facts(facts)

    def check(self, call: Call, *, facts: Facts | None = None) -> Checked:
        """Checks one call. `facts` replaces the checker's own."""
        report, recovery = self._with_facts(facts).check(*call_text(call))
        checked = Checked(report)
        checked.recovery = recovery
        return checked

    def _with_facts(self, facts: Facts | None) -> _native.Checker:
        return self._native if facts is None else self._native.with_facts(dumps(facts))


def call_text(call: Call) -> tuple[Text, bool]:
    """What the native module takes: a call's text or an update's JSON, and whether it is that."""
    if isinstance(call, Text):
        return call, False
    if isinstance(call, Update):
        # Its values are read again from its text, and Python cannot write all of them as JSON.
        values = ("value", "unknown", "others", "proposals")
        return dumps({key: item for key, item in call.items() if key not in values}), True
    if (data := call_data(call)) is None:
        raise TypeError(
            f"expected str, bytes or one tool call, not {type(call).__name__}; "
            "`Decoder.decode` gives the calls in a message"
        )
    return dumps(data), False


def check(
    call: Call,
    schema: SchemaLike | None = None,
    *,
    tool: str | None = None,
    rules: Rules | None = None,
    facts: Facts | None = None,
    **options: Unpack[CheckOptions],
) -> Checked:
    """Classifies a call's defects. For many calls, a `Checker` saves compiling again."""
    return Checker(schema, tool=tool, rules=rules, facts=facts, **options).check(call)
