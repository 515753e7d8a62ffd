"""Lists the logs under some paths. Spark's own listing leaves files out without a word."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from pyspark.sql import SparkSession

# Hidden files, and what Spark and the table formats keep beside their data.
_NOT_LOGS = re.compile(
    r"\..*|_(SUCCESS|temporary|spark_metadata|delta_log|(common_)?metadata|(started|committed)_\d+)"
)
_NAMED_IN_WARNING = 5
# Enough for the first lines of a plain file or of gzip, and for the first block of bzip2.
_START, _BZIP2_START = 4096, 1 << 20


@dataclass(frozen=True)
class LogFile:
    """A file that is to be read."""

    uri: str

    @property
    def glob(self) -> str:
        """A pattern for Spark's readers that matches this file alone."""
        return re.sub(r"[][{}*?\\]", r"\\\g<0>", unquote(self.uri))

    @property
    def is_hidden(self) -> bool:
        """Whether Spark's readers pass over it even when they are given its name."""
        return self.uri.rpartition("/")[2].startswith(("_", "."))

    @property
    def needs_decoder(self) -> bool:
        """Whether it is compressed in a way that Spark cannot be relied on to undo."""
        return self.uri.lower().endswith((".zst", ".zstd", ".xz"))


def list_logs(spark: SparkSession, patterns: list[str]) -> list[LogFile]:
    """The files that `patterns` match, and all those below the directories that they match."""
    if not hasattr(spark, "_jvm"):
        warnings.warn(
            "Spark Connect does not list files whose names start with _ or ., so those are skipped",
            RuntimeWarning,
            stacklevel=3,
        )
        found = spark.read.format("binaryFile").load(patterns, recursiveFileLookup=True)
        return [LogFile(row[0]) for row in found.select("_metadata.file_path").collect()]
    skipped: list[str] = []
    uris = [uri for pattern in patterns for uri in _matches(spark, pattern, skipped)]
    if skipped:
        names = ", ".join(skipped[:_NAMED_IN_WARNING])
        message = (
            f"skipped {len(skipped)} hidden or bookkeeping paths; name one to read it: {names}"
        )
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return [LogFile(uri) for uri in dict.fromkeys(uris)]


def read_starts(spark: Any, files: list[LogFile]) -> list[bytes]:
    """The first bytes of each file, which tell its format. Spark Connect cannot give them."""
    if not hasattr(spark, "_jvm"):
        return [b""] * len(files)
    jvm, settings = spark._jvm, spark._jsparkSession.sessionState().newHadoopConf()
    to_path, to_uri = jvm.org.apache.hadoop.fs.Path, jvm.java.net.URI

    def read(file: LogFile) -> bytes:
        path = to_path(to_uri(file.uri))
        stream = path.getFileSystem(settings).open(path)
        try:
            return bytes(stream.readNBytes(_BZIP2_START if file.uri.endswith(".bz2") else _START))
        finally:
            stream.close()

    # On an object store, each takes a round trip.
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(read, files))


def _matches(spark: Any, pattern: str, skipped: list[str]) -> Iterator[str]:
    path = spark._jvm.org.apache.hadoop.fs.Path(pattern)
    system = path.getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())

    def walk(status: Any, is_named: bool) -> Iterator[str]:
        found, is_directory = status.getPath(), status.isDirectory()
        if not is_directory and status.getLen() == 0:
            return
        if not is_named and _NOT_LOGS.fullmatch(found.getName()):
            skipped.append(found.toString())
        elif is_directory:
            for child in system.listStatus(found):
                yield from walk(child, is_named=False)
        else:
            yield found.toUri().toString()

    statuses = system.globStatus(path)
    if not statuses:
        spark.read.text(pattern)  # Raises Spark's own error for a path that does not exist.
    for status in statuses or []:
        yield from walk(status, is_named=status.getPath().getName() == path.getName())
