"""The samples of today's manual and of the last release's run, and pass the type checkers."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import json_suture

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "python/README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES += sorted(ROOT.glob("corpus/release/*.md"))
SAMPLES = {
    str(page.relative_to(ROOT)): "\n".join(samples)
    for page in PAGES
    if (samples := re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
}
PRINTS = {
    "frameworks.md": ("paid 1250 to acct_7", 4),
    "python.md": ("pay partial", 1),
}
MISSPELT = """import json_suture
json_suture.repair("[").stauts
json_suture.repair("[").unknown[0].pth
json_suture.check("[").defects[0].mesage
json_suture.recover("[").decison
json_suture.parse("[", list[int]).value.apend
"""
ADAPTER = """import logging
import json_suture
json_suture.http_client(log=logging.LoggerAdapter(logging.getLogger(), {}))
"""


# test_spark.py and test_data_tools.py run these, the first in its own Spark session.
SPARK_PAGES = ("docs/logs.md", "corpus/release/spark.md")


@pytest.mark.parametrize("page", [page for page in SAMPLES if page not in SPARK_PAGES])
def test_the_samples_run(page, corpus, endpoint, tmp_path, monkeypatch, capsys):
    (tmp_path / "corpus").symlink_to(corpus)
    monkeypatch.chdir(tmp_path)
    exec(compile(SAMPLES[page], page, "exec"), {"__name__": "__main__"})
    if Path(page).name in PRINTS:
        words, count = PRINTS[Path(page).name]
        assert capsys.readouterr().out.count(words) == count


def mypy(folder):
    command = [sys.executable, "-m", "mypy", "--output=json", "--check-untyped-defs", "."]
    command.append(f"--cache-dir={os.devnull}")
    lines = subprocess.run(command, cwd=folder, capture_output=True).stdout.splitlines()
    errors = [json.loads(line) for line in lines if line]
    return [
        (one["file"], one["line"], one["message"]) for one in errors if one["severity"] == "error"
    ]


def pyright(folder):
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable]
    report = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)
    errors = [one for one in report["generalDiagnostics"] if one["severity"] == "error"]
    return [(one["file"], one["range"]["start"]["line"] + 1, one["message"]) for one in errors]


@pytest.mark.parametrize("checker", [mypy, pyright])
def test_the_samples_pass_a_type_checker_and_misspellings_do_not(checker, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(json_suture.__file__).parents[1]))
    monkeypatch.setenv("PYRIGHT_PYTHON_IGNORE_WARNINGS", "1")  # or it looks for a newer release
    for page, code in {**SAMPLES, "adapter": ADAPTER, "misspelt": MISSPELT}.items():
        (tmp_path / (re.sub(r"\W", "_", page) + ".py")).write_text(code, "utf-8")
    errors = checker(tmp_path)
    wrong = [str(error) for error in errors if not error[0].endswith("misspelt.py")]
    assert not wrong, "\n".join(wrong)
    assert {line for _, line, _ in errors} == {2, 3, 4, 5, 6}
