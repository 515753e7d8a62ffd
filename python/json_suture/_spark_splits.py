"""Recovers a file that Spark splits between lines, with the result of reading it whole.

A split cannot be read alone: marks quote offsets, which Spark's reader does not give, and a record
may have begun in an earlier split. So a first pass works out each split's length and its *carry*,
which is what it leaves unfinished. Those are small, and are added up for each file. The second pass
starts each split from the carry of all before it.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from functools import partial
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from . import _native
from ._types import LogOptions

# `key` stands for the file, `split` is the split's start, and `row` numbers its first line.
_SPLITS = "key long, split long, row long, size long, length long, carry string"
_STARTS = "key long, split long, row long, length long, carry string, first boolean, last boolean"
_TYPES = {"long": pa.int64(), "string": pa.string(), "boolean": pa.bool_()}
_CHANGED = "a file changed, or was split differently, between two passes"


def lines_with_carries(
    spark: SparkSession, paths: list[str], schema: _native.Schema | None, options: LogOptions
) -> DataFrame:
    """Each line's bytes. A split's first line also has all that `recover_splits` needs to start."""
    file = F.col("_metadata.file_path")
    is_plain = ~file.rlike(r"\.(gz|bz2|lz4|snappy|deflate)$")
    lines = spark.read.text(paths, lineSep="\n").select(
        file.alias("file"),
        F.xxhash64(file).alias("key"),
        F.col("_metadata.file_block_start").alias("split"),
        F.monotonically_increasing_id().alias("row"),
        F.when(is_plain, F.col("_metadata.file_size")).alias("size"),
        # Unlike a string, this takes bytes that are not UTF-8 to Python unchanged.
        F.col("value").cast("binary").alias("line"),
    )
    splits = lines.drop("file").mapInArrow(partial(_measure, schema, options), _SPLITS)
    in_order = splits.repartition("key").sortWithinPartitions("key", "split")
    starts = in_order.mapInArrow(partial(_add_up, schema, options), _STARTS)
    return lines.join(F.broadcast(starts), ["key", "split", "row"], "left").select(
        F.when(F.col("carry").isNotNull(), F.col("file")).alias("file"),
        *("length", "carry", "first", "last", "line"),
    )


def _as_batch(rows: list[dict[str, Any]], columns: str) -> Any:
    fields = [(name, _TYPES[kind]) for name, kind in map(str.split, columns.split(", "))]
    return pa.RecordBatch.from_pylist(rows, pa.schema(fields))


def _cut(batch: Any, places: Iterable[int]) -> Iterator[Any]:
    for start, end in itertools.pairwise(sorted({0, *places, len(batch)})):
        yield batch.slice(start, end - start)


def _buffers(run: Any) -> tuple[bytes, bytes, int]:
    """The offsets and the data of a run's lines, and their length with newlines."""
    # Concatenating gives buffers that hold this run alone.
    lines = pa.concat_arrays([run["line"]]).cast(pa.large_binary())
    bounds, data = (b"" if one is None else one.to_pybytes() for one in lines.buffers()[1:])
    length = pc.sum(pc.binary_length(lines)).as_py() + len(lines)
    return bounds[: 8 * (len(lines) + 1)], data, length


def _measure(
    schema: _native.Schema | None, options: LogOptions, batches: Iterable[Any]
) -> Iterator[Any]:
    """Gives the length and the carry of each split."""

    def runs(batch: Any) -> Iterator[Any]:
        ends = [pc.run_end_encode(batch[name]).run_ends.to_pylist() for name in ("key", "split")]
        return _cut(batch, itertools.chain(*ends))

    native = _native.LogOptions(schema, options)
    parts = itertools.chain.from_iterable(map(runs, batches))
    for _, split in itertools.groupby(parts, lambda run: (run["key"][0], run["split"][0])):
        carry, row = _native.SplitCarry(native, None), {"length": 0}
        for run in split:
            bounds, data, length = _buffers(run)
            carry.feed(bounds, data)
            row = {name: run[name][0].as_py() for name in ("key", "split", "row", "size")} | row
            row["length"] += length
        yield _as_batch([{**row, "carry": carry.dump()}], _SPLITS)


def _add_up(
    schema: _native.Schema | None, options: LogOptions, batches: Iterable[Any]
) -> Iterator[Any]:
    """Gives each split the carry of those before it in its file."""
    native = _native.LogOptions(schema, options)
    rows = (row for batch in batches for row in batch.to_pylist())
    for _, group in itertools.groupby(rows, itemgetter("key")):
        splits = list(group)
        # The reader drops a byte order mark. A file's last line may also lack its newline.
        size, read = splits[0]["size"], sum(split["length"] for split in splits)
        carry = _native.SplitCarry(native, 3 if size in (read + 2, read + 3) else 0)
        for split in splits:
            own, split["carry"] = split["carry"], carry.dump()
            split.update(first=split is splits[0], last=split is splits[-1])
            carry.append(own)
        yield _as_batch(splits, _STARTS)


def recover_splits(
    options: _native.LogOptions, batches: Iterable[Any]
) -> Iterator[tuple[str, list[Any]]]:
    """Gives the file, and the columns of its entries, for the rows of `lines_with_carries`."""
    reader, file, left, is_last = None, "", 0, False
    for batch in batches:
        for run in _cut(batch, pc.indices_nonzero(batch["carry"].is_valid()).to_pylist()):
            [start] = run.slice(0, 1).to_pylist()
            if (start["carry"] is None) == (left == 0):
                raise RuntimeError(f"{_CHANGED}: {file or start['file']}")
            if left == 0:
                reader = _native.SplitReader(options, start["carry"], start["first"])
                file, left, is_last = start["file"], start["length"], start["last"]
            assert reader is not None
            bounds, data, length = _buffers(run)
            left -= length
            yield from _feed(reader, file, bounds, data)
            if left == 0 and is_last:
                yield from _feed(reader, file, b"", b"")
    if left != 0:
        raise RuntimeError(f"{_CHANGED}: {file}")


def _feed(
    reader: _native.SplitReader, file: str, bounds: bytes, data: bytes
) -> Iterator[tuple[str, list[Any]]]:
    try:
        offsets, *texts = map(pa.py_buffer, reader.feed(bounds, data))
    except ValueError as error:
        raise ValueError(f"{file}: {error} (see whole_files)") from None
    if count := offsets.size // 8:
        columns = [pa.Array.from_buffers(pa.int64(), count, [None, offsets])]
        for pair in zip(texts[::2], texts[1::2], strict=True):
            columns.append(pa.Array.from_buffers(pa.large_binary(), count, [None, *pair]))
        yield file, columns
