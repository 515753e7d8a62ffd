"""The manual's recipes, on the real libraries."""

import re

import duckdb
import polars as pl
import pytest

import json_suture as js

WHOLE = 30_000  # More than DuckDB samples.


@pytest.fixture
def late_damage(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [f'{{"n":{n},"msg":"up"}}\n' for n in range(WHOLE)]
    lines += ['{"n":-1,"msg":"rm -r build\n', "web | {'n':-2,'msg':'sloppy'}\n"]
    (log := tmp_path / "app.log").write_text("".join(lines))
    return log


def test_each_recipe_finds_damage_that_comes_late(late_damage, corpus):
    page = (corpus.parent / "docs/logs.md").read_text(encoding="utf-8")
    code = re.findall(r"```python\n(.*?)```", page, re.S)[-1]
    exec(code.replace("corpus/logs/damaged.log", late_damage.name), names := {})
    assert names["duckdb_cut"] == names["polars_cut"] == [(-1, ["/msg"])]
    assert names["pandas_cut"].values.tolist() == [[-1, ["/msg"]]]


def test_the_status_needs_no_schema(late_damage):
    js.recover_logs(late_damage, "clean.jsonl", mark="always")
    wanted = {"intact": WHOLE, "partial": 1, "repaired": 1}
    query = "SELECT _suture.status, count(*) FROM read_json_auto('clean.jsonl') GROUP BY 1"
    assert dict(duckdb.sql(query).fetchall()) == wanted
    statuses = pl.read_ndjson("clean.jsonl")["_suture"].struct.field("status")
    assert dict(statuses.value_counts().rows()) == wanted
