"""The library's reports: dicts equal to what the command prints, whose keys are attributes too."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, overload

from ._names import (
    Cause,
    ConcernKind,
    Decision,
    DefectClass,
    DefectKind,
    Ending,
    ErrorKind,
    FailureKind,
    Format,
    InferredBy,
    Reason,
    RepairKind,
    Risk,
    Source,
    Status,
    ViolationKind,
)
from ._native import Recovery


class Entry(dict[str, Any]):
    """A declared member that the report leaves out reads as None, or as an empty list."""

    _nested: ClassVar[Mapping[str, Callable[[Any], Entry]]] = {}

    def __init__(self, members: Mapping[str, Any]) -> None:
        super().__init__(members)
        for name, wrap in self._nested.items():
            if (item := self.get(name)) is not None:
                self[name] = list(map(wrap, item)) if isinstance(item, list) else wrap(item)

    # Hidden from type checkers, which would otherwise accept any misspelt attribute.
    if not TYPE_CHECKING:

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
    reason: Reason
    raw: str | None
    candidates: list[Any]


class Inferred(Entry):
    """A value that was not received whole, but that the grammar or the schema forces."""

    path: str
    by: InferredBy


class Open(Entry):
    """A container that may have had more in it."""

    path: str
    may_lack: list[str]


class Repair(Entry):
    """A change to text that was not JSON."""

    kind: RepairKind
    offset: int
    path: str
    text: str | None
    guess: bool | None


class Completion(Entry):
    """The output is the first `keep` bytes of the input, followed by `append`."""

    keep: int
    append: str

    @overload
    def apply(self, text: str) -> str: ...
    @overload
    def apply(self, text: bytes) -> bytes: ...
    def apply(self, text: str | bytes) -> str | bytes:
        """The output, given the input. Use it for a `str`, whose indexes are not bytes."""
        if isinstance(text, str):
            return self.apply(text.encode(errors="backslashreplace")).decode()
        return text[: self.keep] + self.append.encode()


class Violation(Entry):
    """The first byte after which no JSON can obey the schema."""

    kind: ViolationKind
    offset: int
    path: str


class Patch(Entry):
    """A change to a live value: `set` puts `value` at `path`; `append` adds it to a string."""

    op: Literal["set", "append"]
    path: str
    value: Any


class Failure(Entry):
    """What went wrong with a stream, or with the text of a call."""

    kind: ErrorKind | FailureKind
    message: str
    code: str | None
    offset: int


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

    _nested: ClassVar = {**Report._nested, "violation": Violation, "error": Failure}
    event: Literal[
        "start",
        "patch",
        "text",
        "reasoning",
        "arguments",
        "violation",
        "call",
        "server_call",
        "other_call",
        "content",
        "error",
        "end",
    ]
    index: int | None
    choice: int | None
    source: Source | None
    id: str | None
    name: str | None
    stop_reason: str | None
    ending: Ending | None
    concern: str | None
    cause: Cause | None
    namespace: str | None
    type: str | None
    status: Status | Literal["failed"] | None
    truncated: bool | None
    value: Any
    unknown: list[Unknown]
    inferred: list[Inferred]
    open: list[Open]
    repairs: list[Repair]
    others: list[Any]
    proposals: list[Any]
    unlisted: dict[str, int] | None
    completion: Completion | None
    text: str | None
    violation: Violation | None
    error: Failure | None
    op: Literal["set", "append"] | None
    path: str | None
    kind: ViolationKind | None
    offset: int | None
    format: Format | None
    output_tokens: int | None
    recovery: Recovery | None = None
    """For a call or content that did not fail."""


class OpenCall(Entry):
    """A call that is under way. Its `value` is updated in place."""

    index: int
    choice: int
    source: Source
    id: str | None
    name: str | None
    value: Any


class Defect(Entry):
    """One thing that is wrong with a call."""

    class_: DefectClass
    kind: DefectKind
    path: str
    message: str
    offset: int | None
    schema_path: str | None
    rule: str | None
    fields: list[str]


class Unevaluated(Entry):
    """A rule that could not be evaluated."""

    rule: str
    class_: DefectClass
    fields: list[str]
    message: str


class Checked(Entry):
    """What is wrong with one call, if anything. It is true only if the call passed."""

    _nested: ClassVar = {"defects": Defect, "unevaluated": Unevaluated, "coerced": Repair}
    passed: bool
    primary: DefectClass | None
    defects: list[Defect]
    unevaluated: list[Unevaluated]
    coerced: list[Repair]
    arguments: Any
    """With `coerce=True`, the converted arguments: run these, and not the call as it came."""
    recovery: Recovery | None = None
    """The recovery of the call's text, if a value could be read."""

    def __bool__(self) -> bool:
        return self.passed


class Concern(Entry):
    """A reason why the decision is not `execute`."""

    kind: ConcernKind
    path: str
    message: str


class Filled(Entry):
    """A value that a model supplied."""

    path: str
    value: Any
    found: bool


class Change(Entry):
    """A received value that a model changed."""

    path: str
    from_: Any
    to: Any


class Seam(Entry):
    """A place where a model's reply was joined on to a string or a list."""

    path: str
    offset: int
    repeated: int
    proved: bool


class Outcome(Entry):
    """A decision and its arguments. It is true only if the decision is `execute`."""

    _nested: ClassVar = {
        **Checked._nested,
        "unknown": Unknown,
        "concerns": Concern,
        "filled": Filled,
        "changes": Change,
        "seams": Seam,
    }
    decision: Decision
    arguments: Any
    unknown: list[Unknown]
    filled: list[Filled]
    changes: list[Change]
    concerns: list[Concern]
    defects: list[Defect]
    unevaluated: list[Unevaluated]
    primary: DefectClass | None
    passed: bool
    coerced: list[Repair]
    seams: list[Seam]
    rounds: int
    authored: list[str]
    ruled_out: list[str]
    bound: list[str]
    answers: list[dict[str, str]]
    id: str | None
    namespace: str | None
    risk: Risk
    status: Status | Literal["failed"]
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

    version: int
    file: str | None
    offset: int
    length: int
    action: Literal["mended", "skipped"]
    reason: str
    text: str | None
    base64: str | None
    data: bytes
    """The bytes as they were."""


class RecordCounts(Entry):
    """A log's records, by status."""

    total: int
    intact: int
    repaired: int
    guessed: int
    partial: int
    text: int


class ByteCounts(Entry):
    """A log's bytes, by what became of them."""

    input: int
    intact: int
    mended: int
    skipped: int
    framing: int


class Stats(Entry):
    """What became of a log's bytes, as in `suture logs --stats`."""

    _nested: ClassVar = {"records": RecordCounts, "bytes": ByteCounts}
    version: int
    records: RecordCounts
    bytes: ByteCounts
    skipped: int
    warnings: list[str]
