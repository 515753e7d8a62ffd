import gzip
import lzma
import os
import random
import sys
from urllib.parse import unquote

import pyarrow as pa
import pytest
from pyspark.errors import AnalysisException, PythonException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import json_suture as js
from json_suture.spark import read_logs, recover_logs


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


def spanning_log(seed):
    """Records over several lines and CRI's pieces, some longer than a split, and some damaged."""
    rng, lines = random.Random(seed), []

    def cri(stream, tag, text):
        return f"2026-03-01T10:00:00Z {stream} {tag} {text}"

    for n in range(400):
        size = rng.choice([1, 3, 30, 30, 2500 if n % 50 == 0 else 1])
        stream = rng.choice(["stdout", "stdout", "stderr"])
        frames = ['{"at":"B.java:9"},'] * size
        pieces = [cri(stream, "P", f'{{"n":{n},"m":"'), *[cri(stream, "P", "é" * 9)] * size]
        lines += rng.choice(
            [
                [f'{{"n":{n}}}'] * size,
                [f'{{"n":{n},"trace":[', *frames, "{}]}"],
                [f'{{"n":{n},"cut":[', *frames],
                [*pieces, cri(stream, "F", '"}')],
                [*pieces, f'{{"n":{n}}}', cri(stream, "F", '"}')],
                pieces,
                [*pieces, "\0\0", cri(stream, "F", '"}')],
            ]
        )
    return "\n".join(lines).encode()


@pytest.mark.parametrize("seed", [1, 2])
def test_records_that_span_splits_are_the_commands(spark, tmp_path, suture, seed):
    (log := tmp_path / "app.log").write_bytes(spanning_log(seed))
    logs = recover_logs(spark, log, mark="always").persist()
    rows = logs.records.withColumn("part", F.spark_partition_id()).collect()
    assert len({row.part for row in rows}) >= 8
    assert sorted(row.record for row in rows) == sorted(suture("logs", log, "--mark", "always"))
    rejects = []
    list(js.read_logs(log, on_reject=rejects.append))
    got = sorted((row.offset, row.data, row.reason) for row in logs.rejects.collect())
    assert got == sorted((one.offset, one.data, one.reason) for one in rejects)


def test_a_file_that_is_not_in_lines_is_read_as_the_command_reads_it(spark, tmp_path, suture):
    array = "[\n" + "".join(f'  {{\n    "n": {n}\n  }},\n' for n in range(3000)) + '  {"n": "cu'
    (tmp_path / "array.json").write_text(array)
    (tmp_path / "array.json.gz").write_bytes(gzip.compress(array.encode()))
    (tmp_path / "frames").write_bytes(b'\1\0\0\0\0\0\0\n{"n":100}\n' * 3000)
    wanted = [line for file in tmp_path.iterdir() for line in suture("logs", file)]
    assert len(wanted) == 9002
    assert sorted(row.record for row in read_logs(spark, tmp_path).collect()) == sorted(wanted)
    (har := tmp_path / "cut.har").write_text('{"log":{"entries":[{"n":1},{"n":2}')
    assert read_logs(spark, har, at="/log/entries").count() == 2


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


@pytest.mark.parametrize("path", ["docs/logs.md", "corpus/release/spark.md"])
def test_the_manuals_example(path, spark, corpus, tmp_path):
    page = (corpus.parent / path).read_text(encoding="utf-8")
    example = page.split("```python\n")[1].split("```")[0]
    # The JVM has a working directory of its own.
    for name in ("clean", "rejects"):
        example = example.replace(f'"{name}"', repr(str(tmp_path / name)))
    exec(example.replace('"corpus/', f'"{corpus}/'), {})
    assert spark.read.parquet(str(tmp_path / "rejects")).count() == 4
