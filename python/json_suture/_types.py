"""The types of arguments that several functions share."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from ._native import Schema

Text: TypeAlias = str | bytes | bytearray | memoryview
SchemaLike: TypeAlias = Schema | Mapping[str, Any] | Sequence[Any] | type | bool
Status: TypeAlias = Literal["intact", "repaired", "guessed", "partial"]
Cut: TypeAlias = Literal["null", "keep", "drop"]
Family: TypeAlias = Literal[
    "quotes", "strings", "structure", "literals", "surroundings", "several", "encoding"
]


class Options(TypedDict, total=False):
    """How a text is read and completed."""

    cut: Cut
    ended: bool
    strict: bool
    refuse: Sequence[Family]
    use_defaults: bool
    proposals: int
    ignore_final_newline: bool
    max_depth: int
    max_size: int


class LogOptions(TypedDict, total=False):
    """How a log is read."""

    format: Literal["auto", "lines", "cri", "docker", "json-seq", "multiline", "array"]
    cut: Cut
    mark: bool | Literal["always"]
    keep_text: bool
    keep_envelope: bool
    max_record_size: int
    max_depth: int
