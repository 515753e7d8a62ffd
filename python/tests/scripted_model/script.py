"""What the model means to say, and how much of it fits. It knows no wire format."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

BYTES_PER_TOKEN = 4
RESULT = "ran-ok"
"""What the tests' tools return."""


@dataclass
class Call:
    name: str | None
    """Structured output has none."""
    arguments: Any


@dataclass
class Turn:
    """One of the model's turns in a request's history, and the results that it got."""

    text: str = ""
    calls: list[Call] = field(default_factory=list)
    results: list[str] = field(default_factory=list)


@dataclass
class Part:
    """The text of a reply, or a call with its arguments as JSON."""

    name: str | None
    text: str
    is_cut: bool = False


def write(path: str, size: int) -> Call:
    lines = (f'{n}: say "é{n * 7919 % 1000}" to {path}\t\\ 🙂 {n * n:x}\n' for n in range(size))
    content = ""
    while len(content.encode()) < size:
        content += next(lines)
    return Call("write_file", {"path": path, "content": content, "overwrite": True})


TABLE = {"table": "parts", "rows": [{"id": n, "name": f"part {n**3:x}"} for n in range(300)]}
SCRIPTS = {
    "agent": [
        [write("big.txt", 30_000)],
        [write("a.txt", 400), write("b.txt", 400), write("c.txt", 4000)],
        [Call("insert_rows", TABLE)],
    ],
    "structured": [[Call(None, TABLE)]],
    "write": [[write("one.txt", 9000)]],
    "cut-second": [[write("small.txt", 100)], [write("one.txt", 9000)]],
    "stuck-short": [[write("short.txt", 400)]],
    "stuck-long": [[write("long.txt", 30_000)]],
}
STUCK_AT = {"stuck-short": 100, "stuck-long": 6000}
"""In these scripts the model stops after so many bytes, and starts over whatever it is asked."""


def has_run(turn: Turn) -> bool:
    return bool(turn.results) and all(RESULT in result for result in turn.results)


def rest(whole: dict[str, Any], shown: dict[str, Any]) -> dict[str, Any]:
    """The arguments that go on from those shown, after repeating their last lines or rows."""

    def member(key: str, value: Any) -> Any:
        if key not in shown or len(json.dumps(shown[key])) <= 200:
            return value
        if shown[key] == value:
            return type(value)()
        if isinstance(value, list):
            return value[len(shown[key]) - 2 :]
        repeated = "".join(shown[key].splitlines(keepends=True)[-3:])
        return value[len(shown[key]) - len(repeated) :]

    return {key: member(key, value) for key, value in whole.items()}


def intent(name: str, history: list[Turn]) -> list[Part]:
    script, done = SCRIPTS[name], sum(map(has_run, history))
    if done >= len(script):
        return [Part(None, "Done.")]
    calls = script[done]
    opening = [Part(None, f"Step {done + 1}.")] if calls[0].name else []
    if history and not has_run(history[-1]) and name not in STUCK_AT:
        shown = history[-1].calls or [Call(None, json.loads(history[-1].text))]
        call = calls[len(shown) - 1]
        opening, calls = [], [Call(call.name, rest(call.arguments, shown[-1].arguments))]
    return opening + [
        Part(one.name, json.dumps(one.arguments, ensure_ascii=False)) for one in calls
    ]


def reply(name: str, history: list[Turn], limit: int) -> tuple[list[Part], int]:
    """As much of the reply as `limit` tokens hold, and the tokens that it took."""
    parts: list[Part] = []
    room = left = STUCK_AT.get(name, limit * BYTES_PER_TOKEN)
    for part in intent(name, history):
        text = part.text.encode()
        parts.append(Part(part.name, text[:left].decode(errors="ignore"), len(text) > left))
        left -= len(text)
        if left < 0:
            break
    return parts, (room - max(left, 0)) // BYTES_PER_TOKEN
