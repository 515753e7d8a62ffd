import re

import pytest


@pytest.mark.parametrize("page", ["docs/python.md", "docs/from-json-repair.md", "python/README.md"])
def test_the_examples_run(corpus, page):
    text = (corpus.parent / page).read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
