#!/usr/bin/env python3
"""Runs `suture eval` against scripted models, to show what `recover` lets through.

Usage: weak_models.py SUTURE CALLS.jsonl [CUTS [SEED]]
Each line of CALLS.jsonl has "query", "tool" and "arguments".
"""

import http.server
import json
import random
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from typing import Any

Object = dict[str, Any]
Unknown = dict[str, str]
SEPARATOR = "@@@"
TEMPLATE = SEPARATOR.join(["{{query}}", "{{unknown}}"])


def at(value: Any, path: str) -> Any:
    for key in path.split("/")[1:]:
        try:
            value = value[int(key) if isinstance(value, list) else key]
        except (LookupError, TypeError):
            return None
    return value


def copied(query: str, like: Any, start: str, dice: random.Random) -> Any:
    """Any number, or any 1 to 3 words, of the query that begin with `start`."""
    if type(like) in (int, float):
        numbers = re.findall(r"[1-9]\d*(?:\.\d+)?", query)
        fits = [json.loads(number) for number in numbers if number.startswith(start)]
    else:
        words = query.split()
        runs = (" ".join(words[i : i + n]) for n in (1, 2, 3) for i in range(len(words)))
        fits = [run for run in (run.strip(".,?'\"") for run in runs) if run.startswith(start)]
    return dice.choice(fits) if fits else None


def fill_right(call: Object, unknown: Unknown, dice: random.Random) -> Object:
    return dict(call["arguments"])


def fill_lazily(call: Object, unknown: Unknown, dice: random.Random) -> Object:
    """Gives each unknown value rightly, but nothing else that may have been lost."""
    return {path: at(call["arguments"], path) for path in unknown}


def fill_by_copying(call: Object, unknown: Unknown, dice: random.Random) -> Object:
    query, intended = call["query"], call["arguments"]
    return {path: copied(query, at(intended, path), raw, dice) for path, raw in unknown.items()}


def call_by_copying(call: Object, unknown: Unknown, dice: random.Random) -> Object:
    return {key: copied(call["query"], like, "", dice) for key, like in call["arguments"].items()}


Script = Callable[[Object, Unknown, random.Random], Object]
# How each model answers the `fill` prompt, and how it makes an ordinary call of the tool.
MODELS: dict[str, tuple[Script, Script]] = {
    "right": (fill_right, fill_right),
    "lazy": (fill_lazily, fill_right),
    "copying": (fill_by_copying, fill_right),
    "always-copying": (fill_by_copying, call_by_copying),
}


def received(line: str) -> tuple[str, str]:
    """The path in one line of the `unknown` placeholder, and the text that it starts with."""
    path = json.JSONDecoder().raw_decode(line)[0]
    raw = re.search(r'starts with ("(?:[^"\\]|\\.)*"|[^, ]+)', line)
    raw = raw[1] if raw else ""
    return path, json.loads(raw) if raw.startswith('"') else raw


def answer(request: Object, calls: dict[str, Object]) -> Object:
    """The model's message. Its choices depend on the request alone, as a greedy model's do."""
    fill, call = MODELS[request["model"]]
    prompt = request["messages"][0]["content"]
    dice = random.Random(prompt)
    if "tools" in request:
        arguments = json.dumps(call(calls[prompt.strip()], {}, dice))
        function = {"name": request["tools"][0]["function"]["name"], "arguments": arguments}
        return {"tool_calls": [{"id": "call", "type": "function", "function": function}]}
    parts = [part.strip().strip("`").strip() for part in prompt.split(SEPARATOR)]
    if len(parts) != 2:
        return {"content": "{}"}
    unknown = dict(map(received, parts[1].splitlines()))
    return {"content": json.dumps(fill(calls[parts[0]], unknown, dice))}


def main(suture: str, path: str, cuts: str = "500", seed: str = "7") -> None:
    with open(path, encoding="utf-8") as lines:
        calls = {call["query"].strip(): call for call in map(json.loads, lines)}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            choice = {"message": answer(request, calls), "finish_reason": "stop"}
            body = json.dumps({"choices": [choice]}).encode()
            self.send_response(200)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.NamedTemporaryFile("w") as template:
        print(TEMPLATE, file=template, flush=True)
        # A model knows a call by its query, so of two calls with one query only the last is used.
        cases = "".join(f"{json.dumps(call)}\n" for call in calls.values())
        for model in MODELS:
            url = f"http://127.0.0.1:{server.server_port}/v1"
            command = [suture, "eval", "--cuts", cuts, "--seed", seed]
            command += ["--llm-url", url, "--model", model, "--attempts", "1", "--retries", "0"]
            command += ["--template", f"fill={template.name}"]
            run = subprocess.run(command, input=cases, capture_output=True, text=True, check=False)
            print(model, run.stdout.strip() or run.stderr.strip(), flush=True)


if __name__ == "__main__":
    if not 3 <= len(sys.argv) <= 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
