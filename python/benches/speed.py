"""json_suture beside jiter, json_repair and repairjson.

Usage: python speed.py [DOCUMENT.json ...]
"""

import gc
import json
import random
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jiter
import json_repair
import repairjson

import json_suture

ROUNDS = 9
SIZE = 16 << 10
WORDS = ["order", "total", "customer", "price", "item", "update", "status", "result", "of", "id"]


def file_call(rng: random.Random) -> str:
    """A call that writes code, with an escape or two on each line."""
    content = ""
    while len(json.dumps(content)) < SIZE:
        name, words = "_".join(rng.sample(WORDS, 2)), rng.sample(WORDS, 5)
        line = rng.choice([f'log("{" ".join(words)}")', f"{name} = sum({', '.join(words)})"])
        content += "    " * rng.randrange(3) + line + "\n"
    return json.dumps({"path": "src/orders.py", "content": content})


def rows_call(rng: random.Random) -> str:
    """A call with many small objects."""
    rows: list[Any] = []
    while len(json.dumps(rows)) < SIZE:
        name, price = " ".join(rng.sample(WORDS, 3)), rng.randrange(9999) / 100
        rows.append({"id": len(rows), "name": name, "price": price, "tags": rng.sample(WORDS, 2)})
    return json.dumps({"table": "orders", "rows": rows})


def seconds(work: Callable[[], object]) -> float:
    start, runs = time.thread_time(), 0
    while (spent := time.thread_time() - start) < 0.03:
        work()
        runs += 1
    return spent / runs


def race(
    name: str,
    ours: Callable[[], object],
    peer: Callable[[], object],
    items: int = 1,
    count: int = ROUNDS,
) -> None:
    """Prints a row with each side's time for one of the `items` that a run handles.

    `name` is the work and the peer, with a slash between them.
    """
    rounds = [(seconds(ours), seconds(peer)) for _ in range(count)]
    own, other = (statistics.median(times) * 1e6 / items for times in zip(*rounds, strict=True))
    ratio = statistics.median(theirs / mine for mine, theirs in rounds)
    work, peer_name = name.split(" / ")
    times = f"{ratio:.{0 if ratio >= 20 else 2}f}x"
    print(f"| {work} | {readable(own)} | {peer_name} {readable(other)} | {times} |", flush=True)


def readable(microseconds: float) -> str:
    return f"{microseconds:.2f} µs" if microseconds < 1000 else f"{microseconds / 1000:.2f} ms"


def received(part: Any, whole: Any) -> bool:
    """Whether everything in `part`, but for what is unknown, is in `whole`."""
    if isinstance(part, dict):
        return all(received(item, whole[key]) for key, item in part.items())
    if isinstance(part, list):
        return all(map(received, part, whole))
    return part is None or part == whole


def cut(name: str, text: str) -> None:
    prefix = text[: len(text) * 9 // 10]
    # With `keep`, a cut string is built too, as json_repair builds it.
    assert received(json_suture.loads(prefix), json.loads(text))
    assert len(json_suture.repair(prefix, cut="keep").json) > len(prefix) * 0.99
    assert json_repair.loads(prefix)
    data = prefix.encode()

    def ours() -> object:
        return json_suture.loads(data, cut="keep")

    def peer() -> object:
        return jiter.from_json(data, partial_mode="trailing-strings")

    assert len(json.dumps(peer())) > len(json.dumps(ours())) * 0.99
    race(f"cut {name} / jiter", ours, peer)
    # We put off the cycle collector, so a value that lives on has yet to pay for its first visit.
    race(
        f"cut {name}, kept past a collection / jiter",
        lambda: (ours(), gc.collect(0)),
        lambda: (peer(), gc.collect(0)),
    )
    race(f"cut {name} / json_repair", ours, lambda: json_repair.loads(prefix), count=3)


def small() -> None:
    """Every cut of a small call, so that the figure is the cost of a call and not of its bytes."""
    call = b'{"to": "acct_7", "cents": 1250, "currency": "EUR", "note": "see you at ten"}'
    cuts = [call[:end] for end in range(1, len(call))]
    loads, repair, from_json = json_suture.loads, json_suture.repair, jiter.from_json

    def peer() -> object:
        return [from_json(text, partial_mode=True) for text in cuts]

    for name, ours in {
        "loads": lambda: [loads(text) for text in cuts],
        "repair().value": lambda: [repair(text).value for text in cuts],
        "repair().unknown": lambda: [repair(text).unknown for text in cuts],
    }.items():
        race(f"every cut of a small call, {name} / jiter", ours, peer, len(cuts))


def small_call(rng: random.Random) -> dict[str, Any]:
    """Arguments of about 100 bytes, whose keys and values differ from call to call."""
    values = [
        " ".join(rng.sample(WORDS, 4)),
        rng.choice(WORDS),
        rng.randrange(9999),
        rng.randrange(9999) / 100,
        rng.choice([True, False, None]),
        rng.sample(WORDS, 2),
    ]
    return dict(zip(rng.sample(WORDS, 5), rng.sample(values, 5), strict=True))


def varied(calls: list[dict[str, Any]], rng: random.Random) -> None:
    """Many calls, each cut once, so that the processor cannot learn their branches."""
    texts = [json.dumps(call).encode() for call in calls]
    cuts = [text[: rng.randrange(1, len(text))] for text in texts]
    loads, from_json = json_suture.loads, jiter.from_json
    assert all(map(received, map(loads, cuts), calls))
    race(
        "small calls cut at random, loads / jiter",
        lambda: [loads(text) for text in cuts],
        lambda: [from_json(text, partial_mode=True) for text in cuts],
        len(cuts),
    )


def sloppy(name: str, texts: list[str], calls: list[dict[str, Any]]) -> None:
    repair, peer = json_suture.repair, repairjson.repair
    assert [json.loads(repair(text).json) for text in texts] == calls
    assert [json.loads(peer(text)) for text in texts] == calls
    race(
        f"small calls {name}, to text / repairjson",
        lambda: [repair(text).json for text in texts],
        lambda: [peer(text) for text in texts],
        len(texts),
    )


def as_javascript(call: dict[str, Any]) -> str:
    """With bare keys and a trailing comma."""
    return "{" + " ".join(f"{key}: {json.dumps(value)}," for key, value in call.items()) + "}"


def stream(name: str, text: str) -> None:
    data = text.encode()
    deltas = [data[at : at + 4] for at in range(0, len(data), 4)]

    def read_once() -> Any:
        live = json_suture.Live()
        for delta in deltas:
            live.feed(delta)
        return live.value

    def read_each() -> Any:
        live = json_suture.Live()
        for delta in deltas:
            live.feed(delta)
            value = live.value
        return value

    def peer() -> Any:
        buffer = b""
        for delta in deltas:
            buffer += delta
            value = jiter.from_json(buffer, partial_mode="trailing-strings")
        return value

    assert read_once() == read_each() == peer() == json.loads(text)
    race(f"deltas, {name} / jiter", read_once, peer)
    race(f"deltas, {name}, read after each / jiter", read_each, peer)


def main() -> None:
    print("| Work | json_suture | Peer | Ratio |\n|---|--:|---|--:|")
    small()
    rng = random.Random(9)
    calls = [small_call(rng) for _ in range(1000)]
    varied(calls, rng)
    sloppy("as Python", [repr(call) for call in calls], calls)
    sloppy("as JavaScript", [as_javascript(call) for call in calls], calls)
    sloppy("in a fence", [f"```json\n{json.dumps(call)}\n```" for call in calls], calls)
    rng = random.Random(8)
    for name, text in {"16 KB file": file_call(rng), "16 KB of rows": rows_call(rng)}.items():
        cut(name, text)
        stream(name, text)
    for path in map(Path, sys.argv[1:]):
        cut(path.name, path.read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
