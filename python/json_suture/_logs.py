"""Damaged logs to clean records."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterable
from typing import IO, TYPE_CHECKING, Any, TypeAlias

from . import _native
from ._native import LogRecord
from ._reports import Reject, Stats
from ._types import LogOptions, SchemaLike

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

StrPath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = StrPath | bytes | IO[bytes] | io.BufferedIOBase | io.RawIOBase


class LogReader:
    """The records of a log, in order. Made by `read_logs`."""

    def __init__(
        self,
        source: Source,
        options: _native.LogOptions,
        on_reject: Callable[[Reject], object] | None,
    ) -> None:
        self._opened: IO[bytes] | None = None
        file: Any = source
        if isinstance(source, str | os.PathLike):
            file = self._opened = open(source, "rb")  # noqa: SIM115
        elif isinstance(source, bytes | bytearray | memoryview):
            file = io.BytesIO(source)
        elif isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
            raise TypeError(f"expected a path, bytes or a binary file, not {type(source).__name__}")
        # `read1` gives what a pipe has, where `read` would wait for more.
        self._entries = options.records(getattr(file, "read1", file.read), on_reject is not None)
        self._on_reject = on_reject

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> LogRecord:
        for entry in self._entries:
            if isinstance(entry, LogRecord):
                return entry
            if self._on_reject is not None:
                reject = Reject(entry[0])
                reject.data = entry[1]
                self._on_reject(reject)
        self.close()
        raise StopIteration

    @property
    def stats(self) -> Stats:
        """The account so far. It is ahead of the iterator until that has ended."""
        return Stats(self._entries.stats())

    def close(self) -> None:
        """Closes the file, if it was opened here."""
        if self._opened is not None:
            self._opened.close()

    __del__ = close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def read_logs(
    source: Source,
    *,
    schema: SchemaLike | None = None,
    on_reject: Callable[[Reject], object] | None = None,
    **options: Unpack[LogOptions],
) -> LogReader:
    """Iterates over the records of a path, bytes or a binary file: plain, gzip or zstd.

    `on_reject` is called with the original bytes of everything that was mended or skipped.
    """
    return LogReader(source, _native.LogOptions(schema, options), on_reject)


def recover_logs(
    source: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    rejects: StrPath | None = None,
    schema: SchemaLike | None = None,
    threads: int = 0,
    **options: Unpack[LogOptions],
) -> Stats:
    """Writes the records of one or more logs to `output` as JSON Lines, whole or not at all.

    `output` may be one of the inputs. It uses every core, unless `threads` says otherwise.
    """
    inputs = [source] if isinstance(source, str | os.PathLike) else list(source)
    return Stats(_native.LogOptions(schema, options).copy(inputs, output, rejects, threads))
