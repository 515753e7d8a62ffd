"""Log recovery on Apache Spark. It needs the extra `spark`, on the driver and the executors."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

try:
    import pyarrow as pa
    import pyarrow.fs
    from pyspark.sql import DataFrame, SparkSession
    from pyspark.sql import functions as F
except ImportError as error:
    raise ImportError("json_suture.spark needs `pip install 'json-suture[spark]'`") from error

from . import _native
from ._logs import StrPath
from ._spark_files import LogFile, list_logs, read_starts
from ._spark_splits import lines_with_carries, recover_splits
from ._types import LogOptions, SchemaLike

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["RecoveredLogs", "read_logs", "recover_logs"]

# A row for each record and each reject. A record's action is empty.
_ENTRIES = "file string, offset long, text binary, label string, action string"
_COLUMNS = [column.split()[0] for column in _ENTRIES.split(", ")]
_TYPES = [pa.string(), pa.int64(), pa.binary(), pa.string(), pa.string()]
_BATCH_ROWS = 10_000


@dataclass(frozen=True)
class RecoveredLogs:
    """The records and the rejects of some logs. Nothing is read until one of them is used."""

    _entries: DataFrame

    @property
    def records(self) -> DataFrame:
        """`record` (JSON text), `status`, `file` and `offset`."""
        return self._entries.where(F.col("action") == "").select(
            F.col("text").cast("string").alias("record"),
            F.col("label").alias("status"),
            "file",
            "offset",
        )

    @property
    def rejects(self) -> DataFrame:
        """What was mended or skipped: `data` (binary), `reason`, `action`, `file` and `offset`."""
        return self._entries.where(F.col("action") != "").select(
            F.col("text").alias("data"), F.col("label").alias("reason"), "action", "file", "offset"
        )

    def persist(self) -> RecoveredLogs:
        """Keeps the result, so that `records` and `rejects` share one recovery."""
        self._entries.persist()
        return self

    def unpersist(self) -> RecoveredLogs:
        """Frees what `persist` kept."""
        self._entries.unpersist()
        return self


def recover_logs(
    spark: SparkSession,
    path: StrPath | Iterable[StrPath],
    *,
    schema: SchemaLike | None = None,
    whole_files: bool = False,
    **options: Unpack[LogOptions],
) -> RecoveredLogs:
    """Recovers the files, directories or globs in `path`, on any file system that Spark reads.

    Directories are read to any depth. Spark splits the files between lines. With `whole_files`,
    for zstd and xz, and in any format but `auto` and `lines`, each file goes to one task instead.
    With `whole_files`, a decompression error is a reject whose reason is `compression`, at -1.

    Spark refuses names with a leading `_`, so pyarrow opens those, with its own credentials. Spark
    Connect skips them, and detects no format.
    """
    paths = [os.fspath(one) for one in ([path] if isinstance(path, str | os.PathLike) else path)]
    compiled = None if schema is None else _native.Schema(schema)
    native = _native.LogOptions(compiled, options)  # Bad options fail here, and not in every task.
    files = list_logs(spark, paths)
    hidden = [file for file in files if file.is_hidden]
    listed = [file for file in files if not file.is_hidden]
    plain = [] if whole_files else [file for file in listed if not file.needs_decoder]
    formats = map(native.format_of, read_starts(spark, plain))
    by_line = {file for file, one in zip(plain, formats, strict=True) if one in ("auto", "lines")}
    split = [file.glob for file in listed if file in by_line]
    whole = [file.glob for file in listed if file not in by_line]
    parts: list[tuple[DataFrame, Callable[..., Iterator[Any]]]] = []
    if split:
        parts.append((lines_with_carries(spark, split, compiled, options), _recover_lines))
    if whole:
        contents = spark.read.format("binaryFile").load(whole)
        parts.append((contents.select(F.col("_metadata.file_path"), "content"), _recover_files))
    if hidden:
        parts.append((spark.range(len(hidden)), partial(_recover_hidden, files=hidden)))
    frames = [rows.mapInArrow(partial(work, compiled, options), _ENTRIES) for rows, work in parts]
    frames = frames or [spark.createDataFrame([], _ENTRIES)]
    return RecoveredLogs(reduce(lambda a, b: a.union(b), frames))


def read_logs(
    spark: SparkSession,
    path: StrPath | Iterable[StrPath],
    *,
    schema: SchemaLike | None = None,
    whole_files: bool = False,
    **options: Unpack[LogOptions],
) -> DataFrame:
    """The `records` of `recover_logs`."""
    return recover_logs(spark, path, schema=schema, whole_files=whole_files, **options).records


def _batch(file: str, columns: list[Any]) -> Any:
    arrays = [pa.repeat(file, len(columns[0])), *columns]
    return pa.record_batch([a.cast(t) for a, t in zip(arrays, _TYPES, strict=True)], names=_COLUMNS)


def _recover_lines(
    schema: _native.Schema | None, options: LogOptions, batches: Iterable[Any]
) -> Iterator[Any]:
    return itertools.starmap(_batch, recover_splits(_native.LogOptions(schema, options), batches))


def _recover_files(
    schema: _native.Schema | None, options: LogOptions, batches: Iterable[Any]
) -> Iterator[Any]:
    native = _native.LogOptions(schema, options)
    for batch in batches:
        for file, content in zip(*batch.columns, strict=True):
            yield from _file_batches(file.as_py(), pa.BufferReader(content.as_buffer()), native)


def _recover_hidden(
    schema: _native.Schema | None, options: LogOptions, batches: Iterable[Any], files: list[LogFile]
) -> Iterator[Any]:
    """Reads through pyarrow the files that Spark will not read. A batch has indexes of `files`."""
    native = _native.LogOptions(schema, options)
    for batch in batches:
        for uri in (files[index].uri for index in batch["id"].to_pylist()):
            system, path = pa.fs.FileSystem.from_uri(re.sub("^s3[an]:", "s3:", uri))
            with system.open_input_stream(path, compression=None) as stream:
                yield from _file_batches(uri, stream, native)


def _file_batches(name: str, file: Any, options: _native.LogOptions) -> Iterator[Any]:
    entries = _file_entries(file, options)
    try:
        while rows := list(itertools.islice(entries, _BATCH_ROWS)):
            yield _batch(name, [pa.array(one) for one in zip(*rows, strict=True)])
    except OSError as error:
        raise OSError(f"cannot read {name}: {error}") from error


def _file_entries(file: Any, options: _native.LogOptions) -> Iterator[tuple[int, bytes, str, str]]:
    entries = options.records(file.read, True)
    for entry in entries:
        if isinstance(entry, _native.LogRecord):
            yield entry.offset, entry.json.encode(), entry.status, ""
        else:
            report, data = entry
            yield report["offset"], data, report["reason"], report["action"]
    # Compressed data that could not be decoded has no offset in the text, and so is no true reject.
    for warning in entries.stats()["warnings"]:
        yield -1, warning.encode(), "compression", "skipped"
