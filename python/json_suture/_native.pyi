from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypeVar, final, overload

from typing_extensions import Self, Unpack

from . import _reports as reports
from ._types import Adapter, CheckOptions, DecoderOptions, Options, SchemaLike, Status, Text

__all__ = [
    "Checker",
    "Decoder",
    "Live",
    "LogOptions",
    "LogRecord",
    "Records",
    "Recovery",
    "Schema",
    "Session",
    "SplitReader",
    "__version__",
    "loads",
    "recover_lines",
    "repair",
    "repair_all",
    "run_command",
]
_T = TypeVar("_T")
__version__: str

@final
class Schema:
    """A compiled JSON Schema, tool definition, Pydantic model or list of tools."""

    def __new__(cls, definition: SchemaLike, tool: str | None = None) -> Self: ...
    @property
    def tools(self) -> list[str]: ...

@final
class Recovery:
    """Valid JSON, and an account of everything in it that was not received whole."""

    @property
    def value(self) -> Any: ...
    @property
    def json(self) -> str: ...
    @property
    def status(self) -> Status: ...
    @property
    def is_whole(self) -> bool: ...
    @property
    def has_guess(self) -> bool: ...
    @property
    def truncated(self) -> bool: ...
    @property
    def unknown(self) -> list[reports.Unknown]: ...
    @property
    def inferred(self) -> list[reports.Inferred]: ...
    @property
    def open(self) -> list[reports.Open]: ...
    @property
    def repairs(self) -> list[reports.Repair]: ...
    @property
    def others(self) -> list[Any]: ...
    @property
    def proposals(self) -> list[Any]: ...
    @property
    def completion(self) -> reports.Completion | None: ...
    def is_complete(self, pointer: str = "") -> bool: ...
    def report(self) -> reports.Report: ...
    def _unguessed_json(self) -> str: ...

def repair(
    text: Text,
    schema: SchemaLike | None = None,
    *,
    tool: str | None = None,
    **options: Unpack[Options],
) -> Recovery:
    """Recovers the JSON in `text`, and says what could not be recovered."""

def loads(
    text: Text,
    schema: SchemaLike | None = None,
    *,
    tool: str | None = None,
    **options: Unpack[Options],
) -> Any:
    """The value of `repair`. A lost value is `None` and a guess raises, unless `require` is set."""

def repair_all(
    text: Text,
    schema: SchemaLike | None = None,
    *,
    tool: str | None = None,
    **options: Unpack[Options],
) -> list[Recovery]:
    """Recovers every JSON value in `text`."""

@final
class Live:
    """A value that fills in as its text arrives. Its dicts and lists are updated in place."""

    def __new__(
        cls,
        schema: SchemaLike | None = None,
        *,
        tool: str | None = None,
        **options: Unpack[Options],
    ) -> Self: ...
    def feed(self, delta: Text, /) -> None: ...
    def feed_patches(self, delta: Text, /) -> list[reports.Patch]: ...
    @overload
    def partial(self, type: type[_T] | Adapter[_T], /) -> _T | None: ...
    @overload
    def partial(self, type: Any, /) -> Any: ...
    @property
    def value(self) -> Any: ...
    def is_complete(self, pointer: str = "") -> bool: ...
    @property
    def violation(self) -> reports.Violation | None: ...
    def recovery(self) -> Recovery: ...
    def finish(self, *, ended: bool | None = None) -> Recovery: ...

@final
class LogRecord:
    """One record of a log."""

    @property
    def value(self) -> Any: ...
    @property
    def json(self) -> str: ...
    @property
    def status(self) -> Status | Literal["text"]: ...
    @property
    def offset(self) -> int: ...
    @property
    def unknown(self) -> list[str]: ...

# The rest is for the package's own modules.

@final
class Decoder:
    def __new__(cls, schema: SchemaLike | None, keywords: DecoderOptions) -> Self: ...
    def feed(self, chunk: Text) -> list[tuple[dict[str, Any], Recovery | None]]: ...
    def feed_event(self, json: Text) -> list[tuple[dict[str, Any], Recovery | None]]: ...
    def finish(self, stop_reason: str) -> list[tuple[dict[str, Any], Recovery | None]]: ...
    def is_finished(self) -> bool: ...
    def open(self) -> list[tuple[dict[str, Any], Any]]: ...

@final
class Checker:
    def __new__(
        cls,
        schema: SchemaLike | None,
        tool: str | None,
        rules: Text | None,
        keywords: CheckOptions,
    ) -> Self: ...
    def with_facts(self, facts: str) -> Checker: ...
    def check(self, text: Text, is_update: bool) -> tuple[dict[str, Any], Recovery | None]: ...

@final
class Session:
    def __new__(
        cls,
        checker: Checker,
        text: Text,
        is_update: bool,
        about: dict[str, Any],
        policy: dict[str, Any],
        has_model: bool,
    ) -> Self: ...
    def prompt(self) -> dict[str, Any] | None: ...
    def reply(self, text: Text, about: dict[str, Any]) -> None: ...
    def fail(self, error: str) -> None: ...
    def unaudited(self, error: str) -> None: ...
    def audit_record(self) -> str: ...
    def arguments(self) -> str: ...
    def report(self) -> dict[str, Any]: ...

@final
class LogOptions:
    def __new__(cls, schema: SchemaLike | None, options: Mapping[str, object]) -> Self: ...
    def records(self, read: Callable[[int], bytes], rejects: bool) -> Records: ...
    def files(
        self,
        inputs: Sequence[str | PathLike[str]],
        follow: bool,
        rejects: bool,
        notify: Callable[[str | None], bool],
    ) -> Records: ...
    def copy(
        self,
        inputs: Sequence[str | PathLike[str]],
        output: str | PathLike[str],
        rejects: str | PathLike[str] | None,
        threads: int,
        force: bool,
    ) -> dict[str, Any]: ...

@final
class Records:
    def __iter__(self) -> Self: ...
    def __next__(self) -> LogRecord | tuple[dict[str, Any], bytes]: ...
    def stats(self) -> dict[str, Any]: ...

@final
class SplitReader:
    def feed(self, bounds: bytes, data: bytes) -> list[bytes]: ...

def recover_lines(options: LogOptions, offset: int) -> SplitReader: ...
def run_command(args: Sequence[str]) -> int: ...
