import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "python/README.md", *sorted(ROOT.glob("docs/*.md"))]
SAMPLES = {
    str(page.relative_to(ROOT)): re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
    for page in PAGES
    if page.name != "spark.md"  # test_spark.py runs it, in its session.
}


@pytest.mark.parametrize("page", [page for page, samples in SAMPLES.items() if samples])
def test_the_samples_run(page, corpus, server, tmp_path, monkeypatch, capsys):
    (tmp_path / "corpus").symlink_to(corpus)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", server)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    code = "\n".join(SAMPLES[page])
    exec(code, {})
    assert ("get_weather partial" in capsys.readouterr().out) == ("openai" in code)
