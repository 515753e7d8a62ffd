import gzip
import lzma
import os
import sys
from urllib.parse import unquote

import pyarrow as pa
import pytest
from pyspark.errors import AnalysisException, PythonException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import json_suture as js
from json_suture.spark import _recover_lines, read_logs, recover_logs


@pytest.fixture(scope="module")
def spark():
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.files.maxPartitionBytes": "20000",
        "spark.sql.files.openCostInBytes": "0",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "300",
    }
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
        yield session


def test_several_partitions_give_the_commands_records(spark, damaged_log, suture):
    logs = recover_logs(spark, damaged_log).persist()
    rows = logs.records.withColumn("part", F.spark_partition_id()).collect()
    rows.sort(key=lambda row: row.offset)
    assert len({row.part for row in rows}) >= 4
    assert [row.record for row in rows] == suture("logs", damaged_log)
    assert all(row.file.endswith("/app.log") for row in rows)

    rejects = []
    statuses = [record.status for record in js.read_logs(damaged_log, on_reject=rejects.append)]
    assert [row.status for row in rows] == statuses
    got = sorted((row.offset, row.data, row.reason, row.action) for row in logs.rejects.collect())
    assert got == [(one.offset, one.data, one.reason, one.action) for one in rejects]


@pytest.mark.parametrize("whole_files", [False, True])
def test_a_directory(spark, tmp_path, whole_files):
    log = b'{"n":1}\nnoise\n{"state":"of\n'
    zstd = pa.compress(log, "zstd", asbytes=True)
    files = {"a": log, "b.gz": gzip.compress(log), "bom": b"\xef\xbb\xbf" + log, "empty": b""}
    files |= {"c.zst": zstd, "d.zstd": zstd, "e.xz": lzma.compress(log)}
    files |= {"2026/03/f [1] 5%.log": log, "_g 5%.log.gz": gzip.compress(log), "_old/h": log}
    for name, data in {**files, "_SUCCESS": b"", "_temporary/0": log, ".a.swp": log}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    schema = {"properties": {"state": {"enum": ["on", "off"]}}}
    with pytest.warns(RuntimeWarning, match="skipped 2 hidden or bookkeeping paths"):
        rows = read_logs(spark, tmp_path, schema=schema, whole_files=whole_files).collect()
    got = [(unquote(row.file).split(f"{tmp_path}/")[1], row.offset, row.record) for row in rows]
    assert sorted(got) == sorted(
        (name, record.offset, record.json)
        for name, data in files.items()
        for record in js.read_logs(data, schema=schema)
    )


def test_lines_are_joined_across_the_batches_of_one_split():
    def batch(start, *lines):
        columns = [["f"] * len(lines), [start] * len(lines), list(lines)]
        return pa.record_batch(list(map(pa.array, columns)), names=["file", "start", "line"])

    batches = [batch(9, b'{"at":[', b'{"n":1}'), batch(9, b"]}", b'{"m":'), batch(40, b"1}")]
    rows = pa.Table.from_batches(_recover_lines(None, {"mark": False}, batches)).to_pylist()
    assert [(row["offset"], row["text"], row["label"]) for row in rows] == [
        (9, b'{"at":[{"n":1}]}', "intact"),
        (28, b'{"m":null}', "partial"),
        (28, b'{"m":', "cut"),
        (40, b"1}", "not_json"),
    ]


def test_what_cannot_be_read_is_named(spark, tmp_path):
    log = gzip.compress(b'{"n":1}\n' * 100)
    (tmp_path / "no-extension").write_bytes(log)
    with pytest.raises(PythonException, match=r"no-extension: .* compressed with gzip"):
        read_logs(spark, tmp_path).collect()
    with pytest.raises(AnalysisException, match="absent"):
        read_logs(spark, tmp_path / "absent*")
    (tmp_path / "no-extension").write_bytes(log[:-4])
    [reject] = recover_logs(spark, tmp_path, whole_files=True).rejects.collect()
    assert reject.reason == "compression" and b"cut short" in reject.data


@pytest.mark.parametrize("folder", ["docs", "corpus/release"])
def test_the_manuals_example(folder, spark, corpus, tmp_path):
    page = (corpus.parent / folder / "spark.md").read_text(encoding="utf-8")
    example = page.split("```python\n")[1].split("```")[0]
    # The JVM has a working directory of its own.
    for name in ("clean", "rejects"):
        example = example.replace(f'"{name}"', repr(str(tmp_path / name)))
    exec(example.replace('"corpus/', f'"{corpus}/'), {})
    assert spark.read.parquet(str(tmp_path / "rejects")).count() == 4
