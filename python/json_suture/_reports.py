"""The library's reports: dicts equal to what the command prints, whose keys are attributes too."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Literal

from ._native import Recovery
from ._types import Status


class Entry(dict[str, Any]):
    """A declared member that the report leaves out reads as None, or as an empty list."""

    _nested: ClassVar[Mapping[str, Callable[[Any], Entry]]] = {}

    def __init__(self, members: Mapping[str, Any]) -> None:
        super().__init__(members)
        for name, wrap in self._nested.items():
            if (item := self.get(name)) is not None:
                self[name] = list(map(wrap, item)) if isinstance(item, list) else wrap(item)

    def __getattr__(self, name: str) -> Any:
        # `class_` is for `class`, and `from_` for `from`.
        if (key := name.removesuffix("_")) in self:
            return self[key]
        if declared := type(self).__annotations__.get(name):
            return [] if declared.startswith("list[") else None
        raise AttributeError(f"{type(self).__name__} has no member {name!r}")


class Unknown(Entry):
    """A value that could not be recovered."""

    path: str
    reason: str
    raw: str | None
    candidates: list[Any]


class Inferred(Entry):
    """A value that was not received whole, but that the grammar or the schema forces."""

    path: str
    by: str


class Open(Entry):
    """A container that may have had more in it."""

    path: str
    may_lack: list[str]


class Repair(Entry):
    """A change to text that was not JSON."""

    kind: str
    offset: int
    path: str
    text: str | None
    guess: bool | None


class Completion(Entry):
    """The output is the first `keep` bytes of the input, followed by `append`."""

    keep: int
    append: str


class Violation(Entry):
    """The first byte after which no JSON can obey the schema."""

    kind: str
    offset: int
    path: str


class Report(Entry):
    """All of a `Recovery`. Each list has its first 100 entries, and `unlisted` counts the rest."""

    _nested: ClassVar = {
        "unknown": Unknown,
        "inferred": Inferred,
        "open": Open,
        "repairs": Repair,
        "completion": Completion,
    }
    status: Status
    truncated: bool
    value: Any
    unknown: list[Unknown]
    inferred: list[Inferred]
    open: list[Open]
    repairs: list[Repair]
    others: list[Any]
    proposals: list[Any]
    unlisted: dict[str, int] | None
    completion: Completion | None


class Update(Entry):
    """One thing that a provider's stream has brought: a line of `suture stream --events`."""

    _nested: ClassVar = {**Report._nested, "violation": Violation, "error": Entry}
    event: Literal[
        "start", "patch", "text", "violation", "call", "server_call", "content", "error", "end"
    ]
    index: int | None
    id: str | None
    name: str | None
    stop_reason: str | None
    ending: str | None
    status: Status | Literal["failed"] | None
    value: Any
    unknown: list[Unknown]
    open: list[Open]
    text: str | None
    violation: Violation | None
    error: Entry | None
    recovery: Recovery | None = None
    """For a call or content that did not fail."""


class OpenCall(Entry):
    """A call that is under way. Its `value` is updated in place."""

    index: int
    choice: int
    source: str
    id: str | None
    name: str | None
    value: Any


class Defect(Entry):
    """One thing that is wrong with a call."""

    class_: str
    kind: str
    path: str
    message: str
    offset: int | None
    schema_path: str | None
    rule: str | None
    fields: list[str]


class Checked(Entry):
    """What is wrong with one call, if anything. It is true only if the call passed."""

    _nested: ClassVar = {"defects": Defect, "unevaluated": Entry}
    passed: bool
    primary: Literal["parse", "schema", "domain", "authority"] | None
    defects: list[Defect]
    unevaluated: list[Entry]
    recovery: Recovery | None = None
    """The recovery of the call's text, if a value could be read."""

    def __bool__(self) -> bool:
        return self.passed


class Concern(Entry):
    """A reason why the decision is not `execute`."""

    kind: str
    path: str
    message: str


class Outcome(Entry):
    """A decision and its arguments. It is true only if the decision is `execute`."""

    _nested: ClassVar = {
        **Checked._nested,
        "unknown": Unknown,
        "concerns": Concern,
        "filled": Entry,
        "changes": Entry,
    }
    decision: Literal["execute", "review", "clarify", "regenerate", "reject", "escalate"]
    arguments: Any
    unknown: list[Unknown]
    filled: list[Entry]
    changes: list[Entry]
    concerns: list[Concern]
    defects: list[Defect]
    attempts: int
    question: str | None
    tool: str | None
    json: str
    """The arguments as text, in which numbers keep their spelling."""
    errors: list[Exception]
    """What the models and `audit` raised."""

    def __bool__(self) -> bool:
        return self.decision == "execute"


class Reject(Entry):
    """Input of a log that was mended or skipped: a line of `suture logs --rejects`."""

    offset: int
    length: int
    action: Literal["mended", "skipped"]
    reason: str
    text: str | None
    data: bytes
    """The bytes as they were."""


class Stats(Entry):
    """What became of a log's bytes, as in `suture logs --stats`."""

    _nested: ClassVar = {"records": Entry, "bytes": Entry}
    records: Entry
    bytes: Entry
    skipped: int
    warnings: list[str]
