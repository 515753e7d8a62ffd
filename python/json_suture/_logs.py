"""Damaged logs to clean records."""

from __future__ import annotations

import io
import os
import threading
import warnings
from collections.abc import Callable, Iterable
from typing import IO, TYPE_CHECKING, Any, TypeAlias

from . import _native
from ._native import LogRecord
from ._reports import Reject, Stats
from ._types import LogOptions, SchemaLike

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

StrPath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = (
    StrPath | Iterable[StrPath] | bytes | IO[bytes] | io.BufferedIOBase | io.RawIOBase
)


class LogReader:
    """The records of a log, in order. Made by `read_logs`."""

    def __init__(
        self,
        source: Source,
        options: _native.LogOptions,
        on_reject: Callable[[Reject], object] | None,
        follow: bool = False,
    ) -> None:
        self._opened: IO[bytes] | None = None
        self._closed = closed = threading.Event()
        self._on_reject = on_reject
        rejects = on_reject is not None

        def notify(warning: str | None) -> bool:
            if warning is not None:
                warnings.warn(warning, RuntimeWarning, stacklevel=3)
            return not closed.is_set()

        file: Any = source
        if isinstance(source, str | os.PathLike):
            if follow or not os.path.lexists(source):  # It may be a glob.
                self._entries = options.files([source], follow, rejects, notify)
                return
            file = self._opened = open(source, "rb")  # noqa: SIM115
        elif isinstance(source, bytes | bytearray | memoryview):
            file = io.BytesIO(source)
        elif isinstance(source, Iterable) and not hasattr(source, "read"):
            self._entries = options.files(list(file), follow, rejects, notify)
            return
        elif isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
            raise TypeError(f"expected paths, bytes or a binary file, not {type(source).__name__}")
        if follow:
            raise TypeError(f"only paths can be followed, not {type(source).__name__}")
        # `read1` gives what a pipe has, where `read` would wait for more.
        self._entries = options.records(getattr(file, "read1", file.read), rejects)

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
        """Closes the file, if it was opened here. Any thread may call it to stop following."""
        self._closed.set()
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
    follow: bool = False,
    **options: Unpack[LogOptions],
) -> LogReader:
    """Iterates over the records of paths or globs, bytes or a binary file, compressed or not.

    `on_reject` is called with the original bytes of everything that was mended or skipped.
    With `follow`, it waits for the files to grow and reads on through rotations until it is
    closed. A `RuntimeWarning` says when records may have been missed.
    """
    return LogReader(source, _native.LogOptions(schema, options), on_reject, follow)


def recover_logs(
    source: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    rejects: StrPath | None = None,
    schema: SchemaLike | None = None,
    threads: int = 0,
    force: bool = False,
    **options: Unpack[LogOptions],
) -> Stats:
    """Writes the records of one or more logs to `output` as JSON Lines, whole or not at all.

    `output` is compressed if it ends in `.gz`, `.zst`, `.xz` or `.bz2`, and is no more readable
    than the inputs. It may be one of them, if all its content is in the records or `rejects` and
    nothing else is writing to it. Otherwise `ValueError` is raised, unless you pass `force`.
    Every core is used, unless `threads` says otherwise.
    """
    inputs = [source] if isinstance(source, str | os.PathLike) else list(source)
    return Stats(_native.LogOptions(schema, options).copy(inputs, output, rejects, threads, force))
