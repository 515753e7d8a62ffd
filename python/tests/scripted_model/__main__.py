"""A scripted model on loopback, for the tests of both packages. It needs only Python.

It prints its URL, and serves until its standard input closes. A run's base URL is
`URL/MODE/SCRIPT/ID`, and any provider's path may follow. In the mode `raisable` the model honours
any token limit. In `capped` it never writes more than the client's own limit, so that long text
must be continued in rounds.

A GET of the base URL gives the `limit` for the client to set, the `calls` and the `history` that
the script should end with, and each of the `requests` so far, with its own limit and history.
"""

from __future__ import annotations

import json
import sys
import threading
from collections import defaultdict
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import script
from wires import WIRES, Anthropic, Reply

# What fits in the first is short enough to be asked for again, and what fits in the second is not.
LIMITS = {"raisable": 500, "capped": 1000}
REQUESTS: defaultdict[tuple[str, ...], list[Any]] = defaultdict(list)
THREADS: dict[str, list[Any]] = {}
"""The messages that Anthropic's server holds, by the id of the last."""


def summary(turn: script.Turn) -> dict[str, Any]:
    results = [script.RESULT if script.RESULT in result else result for result in turn.results]
    return asdict(turn) | {"results": results}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    @property
    def run(self) -> tuple[str, ...]:
        return tuple(self.path.split("/")[1:4])

    def do_GET(self) -> None:
        mode, name, _ = self.run
        turns = [
            script.Turn(f"Step {at + 1}.", calls, [script.RESULT] * len(calls))
            for at, calls in enumerate(script.SCRIPTS[name])
        ]
        report = {
            "limit": LIMITS[mode],
            "calls": [asdict(call) for turn in turns for call in turn.calls],
            "history": [summary(turn) for turn in turns],
            "requests": REQUESTS[self.run],
        }
        self.send_json(200, report)

    def do_POST(self) -> None:
        (mode, name, _), path = self.run, self.path.partition("?")[0]
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wire = next(wire for end, wire in WIRES.items() if path.lower().endswith(end))
        if previous := request.get("thread", {}).get("previous_message_id"):
            request["messages"] = THREADS[previous] + request["messages"]
        history, limit = wire.history(request), wire.limit(request) or LIMITS[mode]
        REQUESTS[self.run].append({"limit": limit, "history": [summary(one) for one in history]})
        if mode == "capped" and limit > LIMITS[mode]:
            # Anthropic refuses a limit that is too high. Many other servers lower it.
            if isinstance(wire, Anthropic):
                error = {"type": "invalid_request_error", "message": "max_tokens is too high"}
                return self.send_json(400, {"type": "error", "error": error})
            limit = LIMITS[mode]
        reply = Reply(*script.reply(name, history, limit))
        if "thread" in request:
            THREADS[reply.id] = [*request["messages"], wire.whole(reply)]
        if not (request.get("stream") or path.endswith(":streamGenerateContent")):
            return self.send_json(200, wire.whole(reply))
        self.send_head(200, "text/event-stream", {"Transfer-Encoding": "chunked"})
        for event in wire.events(reply, request):
            text = f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n"
            if isinstance(event, dict) and "type" in event:
                text = f"event: {event['type']}\n{text}"
            self.wfile.write(f"{len(text):x}\r\n{text}\r\n".encode())
        self.wfile.write(b"0\r\n\r\n")

    def send_head(self, status: int, kind: str, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": kind, "X-Request-Id": "scripted", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def send_json(self, status: int, value: Any) -> None:
        body = json.dumps(value).encode()
        self.send_head(status, "application/json", {"Content-Length": str(len(body))})
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Some tests hang up on purpose.
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)


server = Server(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(f"http://127.0.0.1:{server.server_port}", flush=True)
sys.stdin.read()
