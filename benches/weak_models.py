#!/usr/bin/env python3
"""Runs `suture eval` against scripted models, to show what the guards of `recover` let through.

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
from typing import Any

Object = dict[str, Any]
SEPARATOR = "@@@"
TEMPLATE = SEPARATOR.join(["{{query}}", "{{unknown}}", "{{lost}}"])


def at(value: Any, path: str) -> Any:
    for key in path.split("/")[1:]:
        try:
            value = value[int(key) if isinstance(value, list) else key]
        except (LookupError, TypeError):
            return None
    return value


def right(query: str, intended: Object, unknown: dict[str, str], lost: list[str]) -> Object:
    """Gives the intended arguments, and rules out only what they lack."""
    finished = [path for path in lost if isinstance(at(intended, path), (type(None), list, dict))]
    return {**intended, "_absent": finished}


def lazy(query: str, intended: Object, unknown: dict[str, str], lost: list[str]) -> Object:
    """Gives each unknown value rightly, but rules out everything that may have been lost."""
    return {**{path: at(intended, path) for path in unknown}, "_absent": lost}


def copying(query: str, intended: Object, unknown: dict[str, str], lost: list[str]) -> Object:
    """Like `lazy`, but each value is any number, or any 1 to 3 words, of the query that fit."""
    choose, words, reply = random.Random(query).choice, query.split(), {"_absent": lost}
    for path, raw in unknown.items():
        if type(at(intended, path)) in (int, float):
            numbers = re.findall(r"[1-9]\d*(?:\.\d+)?", query)
            fits = [json.loads(number) for number in numbers if number.startswith(raw)]
        else:
            runs = (" ".join(words[i : i + n]) for n in (1, 2, 3) for i in range(len(words)))
            fits = [run for run in (run.strip(".,?'\"") for run in runs) if run.startswith(raw)]
        reply[path] = choose(fits) if fits else None
    return reply


MODELS = {model.__name__: model for model in (right, lazy, copying)}


def received(line: str) -> tuple[str, str]:
    """The path in one line of the `unknown` placeholder, and the text that it starts with."""
    path = json.JSONDecoder().raw_decode(line)[0]
    raw = re.search(r'starts with ("(?:[^"\\]|\\.)*"|[^, ]+)', line)
    raw = raw[1] if raw else ""
    return path, json.loads(raw) if raw.startswith('"') else raw


def main(suture: str, calls: str, cuts: str = "500", seed: str = "7") -> None:
    with open(calls, encoding="utf-8") as lines:
        intended = {call["query"].strip(): call["arguments"] for call in map(json.loads, lines)}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            parts = [
                part.strip().strip("`").strip()
                for part in request["messages"][0]["content"].split(SEPARATOR)
            ]
            reply = {}
            if len(parts) == 3:
                query, unknown, lost = parts
                unknown = dict(map(received, unknown.splitlines()))
                reply = MODELS[request["model"]](
                    query, intended[query], unknown, json.loads(lost or "[]")
                )
            body = json.dumps({"choices": [{"message": {"content": json.dumps(reply)}}]}).encode()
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
        for model, risk in [(model, "low") for model in MODELS] + [("copying", "medium")]:
            url = f"http://127.0.0.1:{server.server_port}/v1"
            command = [suture, "eval", calls, "--cuts", cuts, "--seed", seed, "--risk", risk]
            command += ["--llm-url", url, "--model", model, "--attempts", "1", "--retries", "0"]
            command += ["--template", f"fill={template.name}"]
            run = subprocess.run(command, capture_output=True, text=True, check=False)
            print(model, risk, run.stdout.strip() or run.stderr.strip())


if __name__ == "__main__":
    if not 3 <= len(sys.argv) <= 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
