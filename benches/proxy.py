"""Measures what `suture proxy` adds to a stream, beside a direct connection on Linux's loopback.

Usage: python3 benches/proxy.py target/release/suture

One thread is both the client and the server. In a lone stream, each event or burst is written only
once the one before has arrived, so the proxy wakes up for it. Over 500 streams, events overlap.
"""

import json
import resource
import select
import socket
import statistics
import sys
import time
from pathlib import Path

from running_proxy import running_proxy

FIELDS = {f"field_{n}": {"type": "string", "description": "What it is for."} for n in range(6)}
TOOLS = [
    {"type": "function", "function": {"name": f"tool_{n}", "parameters": {"properties": FIELDS}}}
    for n in range(10)
]
# An agent's request: ten tools and 22 KB of history.
HISTORY = [{"role": "user", "content": "Some earlier words. " * 55}] * 20
BODY = json.dumps({"model": "m", "stream": True, "tools": TOOLS, "messages": HISTORY}).encode()
REQUEST = b"POST /v1/chat/completions HTTP/1.1\r\nhost: h\r\ncontent-length: %d\r\n\r\n" % len(BODY)
HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"


def event(delta: object, reason: str | None = None) -> bytes:
    choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason}
    head = {"id": "chatcmpl-0123456789abcdef", "object": "chat.completion.chunk", "model": "m"}
    data = b"data: %s\n\n" % json.dumps({**head, "created": 1, "choices": [choice]}).encode()
    return b"%x\r\n%s\r\n" % (len(data), data)


def piece(arguments: str, **more: str) -> bytes:
    return event({"tool_calls": [{"index": 0, "function": {"arguments": arguments, **more}}]})


TEXT, END = event({"content": " word"}), event({}, "stop") + b"0\r\n\r\n"


def read_until(source: socket.socket, end: bytes) -> None:
    data = b""
    while not data.endswith(end):
        chunk = source.recv(1 << 16)
        assert chunk, "the connection closed"
        data += chunk


class Stream:
    """A client's connection to `port`, and the server's end of it."""

    def __init__(self, listener: socket.socket, port: int) -> None:
        self.client = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client.sendall(REQUEST + BODY)
        self.listener = listener
        self.accept()
        self.answer()

    def accept(self) -> None:
        self.server = self.listener.accept()[0]
        self.server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def answer(self) -> None:
        # The proxy may open a new connection before the last one is back in its pool.
        ready = select.poll()
        ready.register(self.listener, select.POLLIN)
        ready.register(self.server, select.POLLIN)
        if self.listener.fileno() in dict(ready.poll(30_000)):
            self.server.close()
            self.accept()
        read_until(self.server, BODY[-len(json.dumps(HISTORY)) :])
        self.relay(HEAD + TEXT)

    def relay(self, data: bytes) -> None:
        self.server.sendall(data)
        read_until(self.client, data[-5:])

    def close(self) -> None:
        """Keeps the proxy from using this connection for another stream's request."""
        self.server.close()
        self.client.close()

    def first_byte(self) -> float:
        """The seconds from sending another request to its first text."""
        self.relay(END)
        start = time.perf_counter()
        self.client.sendall(REQUEST + BODY)
        self.answer()
        return time.perf_counter() - start


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def wait_until_idle(pid: int) -> None:
    used = -1.0
    while used != (used := cpu_seconds(pid)):
        time.sleep(0.05)


def measure(listener: socket.socket, port: int, pid: int) -> None:
    direct, proxied = Stream(listener, listener.getsockname()[1]), Stream(listener, port)
    pairs = [(direct.first_byte(), proxied.first_byte()) for _ in range(1000)]
    alone, through = (statistics.median(times) * 1e3 for times in zip(*pairs, strict=True))
    print(f"first text byte: {alone:.2f} ms direct, {through:.2f} ms through the proxy")

    for name, burst in (("one at a time", 1), ("ten at a time", 10)):
        proxied.first_byte()
        before = cpu_seconds(pid)
        for _ in range(20_000 // burst):
            proxied.server.sendall(TEXT * (burst - 1) + event({"content": "."}))
            read_until(proxied.client, event({"content": "."})[-60:])
        print(f"CPU for each event, {name}: {(cpu_seconds(pid) - before) / 0.02:.1f} µs")

    streams = [Stream(listener, port) for _ in range(500)]
    before = cpu_seconds(pid)
    for _ in range(40):
        for stream in streams:
            stream.server.sendall(TEXT)
        for stream in streams:
            read_until(stream.client, TEXT[-5:])
    print(f"CPU for each event, over 500 streams: {(cpu_seconds(pid) - before) / 0.02:.1f} µs")
    for stream in streams:
        stream.close()

    # A short call is held with all its events, so one just under 2 KB takes the most memory.
    for tokens in (100, 500):
        wait_until_idle(pid)
        streams = [Stream(listener, port) for _ in range(500)]
        call = [piece('{"field_0":"', name="tool_0"), *[piece("word")] * tokens]
        for stream in streams:
            stream.relay(TEXT * 19 + event({"content": "."}))
        for start in range(0, len(call), 20):
            for stream in streams:
                stream.server.sendall(b"".join(call[start : start + 20]))
            wait_until_idle(pid)
        for stream in streams:
            stream.relay(piece('"}') + END)
            stream.close()
        print(
            f"500 streams, each in a call of {tokens} tokens: {peak_megabytes(pid):.0f} MB at most"
        )


def main() -> None:
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        upstream = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        with running_proxy(sys.argv[1], upstream) as (url, pid):
            measure(listener, int(url.rsplit(":", 1)[1].split("/")[0]), pid)


if __name__ == "__main__":
    main()
