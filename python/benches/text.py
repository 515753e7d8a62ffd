"""The format `text` beside parsing the buffer again after each token, as inference servers do.

Usage: python text.py
"""

import json
import random
import time
from collections.abc import Callable
from typing import Any

import partial_json_parser
from speed import file_call

import json_suture

TOKEN = 4


def best(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        start = time.thread_time()
        work()
        times.append(time.thread_time() - start)
    return min(times)


def split(text: str) -> list[str]:
    return [text[at : at + TOKEN] for at in range(0, len(text), TOKEN)]


def main() -> None:
    arguments = file_call(random.Random(8))
    envelope = f'{{"name": "write_file", "arguments": {arguments}}}'
    tokens, inner = split(f"<tool_call>\n{envelope}\n</tool_call>"), split(envelope)

    def ours() -> str:
        updates = json_suture.Decoder(format="text").decode(tokens)
        return "".join(update.text or "" for update in updates if update.event == "arguments")

    def peer() -> Any:
        buffer = ""
        for token in inner:
            buffer += token
            value = partial_json_parser.loads(buffer)
        return value

    assert ours() == arguments and peer() == json.loads(envelope)
    own, other = best(ours, 20) / len(tokens) * 1e6, best(peer, 2) / len(inner) * 1e6
    print(f"16 KB file write, per token: {own:.2f} µs")
    print(f"partial_json_parser, parsing again: {other:.0f} µs, or {other / own:.0f} times as long")


if __name__ == "__main__":
    main()
