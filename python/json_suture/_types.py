"""The types of arguments that several functions share."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, TypeVar

from ._names import Cut as Cut
from ._names import Family as Family
from ._names import Format as Format
from ._names import Formats
from ._names import Status as Status
from ._native import Schema

Text: TypeAlias = str | bytes | bytearray | memoryview
SchemaLike: TypeAlias = Schema | Mapping[str, Any] | Sequence[Any] | type | bool | Any
"""A schema, a tool, a list of tools or a type. Frameworks' tools have no base class in common."""
T_co = TypeVar("T_co", covariant=True)


class Adapter(Protocol[T_co]):
    """What is used of Pydantic's `TypeAdapter`."""

    def validate_json(self, data: str, /) -> T_co: ...
    def json_schema(self) -> dict[str, Any]: ...


class Options(TypedDict, total=False):
    """How a text is read and completed. `suture --help` describes the flags of the same names.

    `ignore_final_newline` ignores one final line ending when deciding what was cut.
    """

    require: Status | None
    cut: Cut
    ended: bool
    strict: bool
    refuse: Sequence[Family]
    use_defaults: bool
    coerce: bool
    proposals: int
    ignore_final_newline: bool
    max_depth: int
    max_size: int


class DecoderOptions(Options, total=False):
    """How a provider's reply is read."""

    format: Format | None
    events: bool
    cumulative: bool
    max_event_size: int | None
    max_open_calls: int | None


class CheckOptions(Options, total=False):
    """How a call is read and checked."""

    formats: Formats
    max_values: int


class LogOptions(TypedDict, total=False):
    """How a log is read."""

    format: Literal[
        "auto", "lines", "cri", "docker", "docker-stream", "json-seq", "multiline", "array"
    ]
    at: str
    cut: Cut
    mark: bool | Literal["always"]
    keep_text: bool
    keep_envelope: bool
    max_record_size: int
    max_depth: int
