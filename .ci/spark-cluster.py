#!/usr/bin/env python3
"""Recovers a large log on a standalone Spark cluster, and kills an executor midway.

  spark-cluster.py [MEGABYTES]

It starts a master and two workers on 127.0.0.1, which use the Python that runs this. That must
have the wheel installed, with its extra `spark`. It needs Linux, Java, and room in TMPDIR.
It fails unless the records are those of `suture logs`, and times Spark's own JSON reader too.
"""

from __future__ import annotations

import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import pyspark
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from json_suture.spark import read_logs

HOST = "127.0.0.1"
SPLITS = 16
SCHEMA = (
    "id long, time string, level string, msg string, ms double, "
    "ctx struct<user long, tags array<string>>"
)
WORDS = "request served cache miss retry upstream café timeout user order paid queue".split()  # noqa: SIM905


def record(number: int, message: str) -> str:
    return (
        f'{{"id":{number},"time":"2026-03-01T10:00:{number % 60:02}Z","level":"info",'
        f'"msg":"{message}","ms":{number % 9973}.5,'
        f'"ctx":{{"user":{number % 977},"tags":["a","b"]}}}}'
    )


def over_lines(text: str) -> str:
    return text.replace(',"', ',\n"') + "\n"


def cri_pieces(text: str) -> str:
    starts = range(0, len(text), 100)
    tags = ["P"] * (len(starts) - 1) + ["F"]
    pieces = zip(tags, starts, strict=True)
    return "".join(
        f"2026-03-01T10:00:00Z stdout {tag} {text[at : at + 100]}\n" for tag, at in pieces
    )


def write_log(path: Path, split: int) -> None:
    """One line in 40 is damaged or spans lines, and a record spans each split's end."""
    rng, number, size = random.Random(1), 0, 0
    messages = [" ".join(rng.choices(WORDS, k=22)) for _ in range(997)]
    kinds: list[Callable[[str], str]] = [
        lambda text: text[: rng.randrange(8, len(text))] + "\n",
        lambda text: text[:100] + text + "\n",
        lambda text: f"web_1  | {text}\n",
        lambda text: "Traceback (most recent call last):\n",
        over_lines,
        cri_pieces,
    ]
    with path.open("wb", buffering=1 << 20) as log:
        for index in range(1, SPLITS + 1):
            while size < index * split - 2000:
                number += 1
                text = record(number, messages[number % len(messages)])
                size += log.write(
                    (text + "\n" if number % 40 else rng.choice(kinds)(text)).encode()
                )
            if index < SPLITS:
                text = record(-index, "x" * 4000)
                size += log.write((over_lines if index % 2 else cri_pieces)(text).encode())


def commands_digest(log: Path) -> tuple[int, int, int]:
    """The number of records, their length, and the sum of their CRCs."""
    count = length = crcs = 0
    command = [sys.executable, "-m", "json_suture", "logs", str(log)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as running:
        assert running.stdout is not None
        for line in running.stdout:
            count, length, crcs = count + 1, length + len(line) - 1, crcs + zlib.crc32(line[:-1])
    assert running.returncode == 0
    return count, length, crcs


def sparks_digest(spark: SparkSession, log: Path) -> tuple[int, ...]:
    text = F.col("record").cast("binary")
    sums = read_logs(spark, log).agg(F.count("*"), F.sum(F.length(text)), F.sum(F.crc32(text)))
    return tuple(sums.collect()[0])


def read_permissively(spark: SparkSession, log: Path) -> tuple[int, ...]:
    """The rows that Spark parses, and its corrupt ones. The hash makes it parse every column."""
    rows = spark.read.json(str(log), f"{SCHEMA}, _corrupt_record string", mode="PERMISSIVE")
    is_corrupt = F.col("_corrupt_record").isNotNull()
    counts = rows.agg(F.count_if(~is_corrupt), F.count_if(is_corrupt), F.sum(F.hash(*rows.columns)))
    return tuple(counts.collect()[0])[:2]


def descendants(parent: int) -> dict[int, float]:
    """The processes below `parent`, each with the CPU seconds that it has used."""
    children: dict[int, dict[int, float]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = stat.read_text().rpartition(")")[2].split()
            seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
            children.setdefault(int(fields[1]), {})[int(stat.parent.name)] = seconds
    found: dict[int, float] = {}
    waiting = [parent]
    while waiting:
        below = children.get(waiting.pop(), {})
        found |= below
        waiting += below
    return found


@contextmanager
def watching(look: Callable[[], object], interval: float) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        while not done.wait(interval):
            look()

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def timed(name: str, log: Path, work: Callable[[], tuple[int, ...]]) -> tuple[int, ...]:
    before, start = descendants(os.getpid()), time.monotonic()
    latest = dict(before)
    with watching(lambda: latest.update(descendants(os.getpid())), 0.5):
        result = work()
    wall = time.monotonic() - start
    cpu = sum((latest | descendants(os.getpid())).values()) - sum(before.values())
    size = log.stat().st_size / 1e6
    print(
        f"{name}: {wall:.1f} s, {size / wall:.1f} MB/s; "
        f"{cpu:.1f} CPU s, {size / cpu:.1f} MB per CPU s"
    )
    return result


def free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        return int(server.getsockname()[1])


def wait_for(what: str, holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + 600
    while not holds():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.5)


def stop(daemon: subprocess.Popen[bytes]) -> None:
    for process in [daemon.pid, *descendants(daemon.pid)]:
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)
    daemon.wait()


def start_cluster(stack: ExitStack, work: Path, split: int) -> tuple[SparkSession, list[int]]:
    """A session, and the workers' process IDs."""
    home = Path(pyspark.__file__).parent
    os.environ.update(
        SPARK_HOME=str(home),
        SPARK_LOCAL_IP=HOST,
        SPARK_LOCAL_HOSTNAME=HOST,
        SPARK_LOCAL_DIRS=str(work),
        SPARK_MASTER_OPTS="-Dspark.master.rest.enabled=false",
        PYSPARK_PYTHON=sys.executable,
    )

    def start(name: str, kind: str, ready: str, *arguments: str) -> int:
        command = [str(home / "bin/spark-class"), f"org.apache.spark.deploy.{kind}", "--host", HOST]
        with (output := work / f"{name}.out").open("wb") as file:
            command += ["--webui-port", str(free_port()), *arguments]
            daemon = subprocess.Popen(command, stdout=file, stderr=file)
        stack.callback(stop, daemon)
        wait_for(name, lambda: ready in output.read_text() or daemon.poll() is not None)
        assert daemon.poll() is None, output.read_text()
        return daemon.pid

    port = free_port()
    master = f"spark://{HOST}:{port}"
    start("master", "master.Master", "New state: ALIVE", "--port", str(port))
    size = ["--cores", "1", "--memory", "2g"]
    workers = [
        start(
            name, "worker.Worker", "Successfully registered", *size, "-d", str(work / name), master
        )
        for name in ("worker1", "worker2")
    ]
    settings = {
        "spark.driver.bindAddress": HOST,
        "spark.driver.host": HOST,
        "spark.executor.memory": "2g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.files.maxPartitionBytes": str(split),
        "spark.sql.files.openCostInBytes": "0",
    }
    spark = stack.enter_context(
        SparkSession.builder.master(master).config(map=settings).getOrCreate()
    )
    context: Any = spark.sparkContext
    # The driver is listed too.
    wait_for("two executors", lambda: context._jsc.sc().getExecutorMemoryStatus().size() == 3)
    return spark, workers


def with_a_kill(spark: SparkSession, worker: int, log: Path) -> tuple[int, ...]:
    """Kills the executor of `worker` when the pass that makes the records is a third done."""
    tracker = spark.sparkContext.statusTracker()
    passes: set[int] = set()
    killed: list[int] = []

    def look() -> None:
        for stage in filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())):
            if stage.numTasks == SPLITS:
                passes.add(stage.stageId)
            is_midway = stage.numCompletedTasks >= SPLITS // 3 and stage.numActiveTasks == 2
            if len(passes) == 2 and stage.stageId == max(passes) and is_midway and not killed:
                for process in descendants(worker):
                    with suppress(OSError):
                        if b"ExecutorBackend" in Path(f"/proc/{process}/cmdline").read_bytes():
                            os.kill(process, signal.SIGKILL)
                            killed.append(stage.stageId)

    with watching(look, 0.05):
        digest = sparks_digest(spark, log)
    stage = tracker.getStageInfo(killed[0]) if killed else None
    assert stage is not None and stage.numFailedTasks > 0, "no task was killed"
    return digest


def main(megabytes: int) -> None:
    split = -(-megabytes * 10**6 // SPLITS)
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_log(log := work / "app.log", split)
        wanted = commands_digest(log)
        spark, workers = start_cluster(stack, work, split)
        # Both readers start with warm JVMs and Python workers.
        write_log(small := work / "small.log", 100_000)
        sparks_digest(spark, small), read_permissively(spark, small)
        print(
            f"{log.stat().st_size} bytes in {SPLITS} splits; load average {os.getloadavg()[0]:.1f}"
        )
        parsed, corrupt = timed("Spark's JSON reader", log, lambda: read_permissively(spark, log))
        print(f"  {parsed} records, and {corrupt} corrupt rows")
        got = timed("json_suture.spark", log, lambda: sparks_digest(spark, log))
        print(f"  {got[0]} records")
        assert got == wanted, f"the cluster gave {got}, and the command {wanted}"
        got = timed("with an executor killed", log, lambda: with_a_kill(spark, workers[0], log))
        assert got == wanted, f"after the kill the cluster gave {got}, and the command {wanted}"
        print(f"The records are the command's. Load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2200)
