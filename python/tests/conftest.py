import json
import os
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import finishing
import pytest
import scripted

ROOT = Path(__file__).parents[2]

# The frameworks read these as they are imported. The tests talk to nothing but their own server.
os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    OTEL_SDK_DISABLED="true",
)
# A shell starts a background job with Ctrl-C ignored, and the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


def build_command():
    """Builds the checkout's command, and gives its path. Cargo does nothing if it is up to date."""
    build = ["cargo", "build", "--locked", "--all-features", "--bin", "suture"]
    build.append("--message-format=json-render-diagnostics")
    messages = map(json.loads, subprocess.check_output(build, cwd=ROOT).splitlines())
    return next(message["executable"] for message in messages if message.get("executable"))


@pytest.fixture(scope="session")
def corpus():
    return ROOT / "corpus"


@pytest.fixture(scope="session")
def suture():
    """Runs the command, and gives the lines of its output. SUTURE may name one that is built."""
    command = os.environ.get("SUTURE") or build_command()

    def run(*args):
        done = subprocess.run([command, *args], capture_output=True, check=True)
        return done.stdout.decode().split("\n")[:-1]

    return run


@pytest.fixture(scope="session")
def server(corpus):
    """The URL of a loopback server. It replays the stream that `model` names, or is scripted."""

    class Replay(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if request["model"].endswith(".sse"):
                kind = "text/event-stream"
                body = (corpus / "streams" / request["model"]).read_text("utf-8")
            else:
                kind, body = scripted.respond(self.path, request)
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Replay) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def loopback(monkeypatch):
    """Fails the test if anything in it asks for another host, even through a proxy."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with finishing.loopback_only():
        yield


@pytest.fixture
def endpoint(server, monkeypatch):
    """Points OpenAI's client, and the frameworks on top of it, at the loopback server."""
    for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
        monkeypatch.setenv(name, server)
    monkeypatch.setenv("OPENAI_API_KEY", "none")


@pytest.fixture
def damaged_log(tmp_path):
    damage = [
        b'{"n":%d,"msg":"shutt',
        b'{"n":%d}{"glued":true}',
        b"panic at line %d",
        b'12:00:01 INFO {"n":%d}\r',
        b'{"n":%d,"msg":"caf\xe9"}',
        b'\0\0\0{"n":%d}',
        b'{"n":%d,\r"big":123456789012345678901234567890}\n',
    ]
    whole = '{"n":%d,"msg":"caf\u00e9"}'.encode()
    lines = [(damage[n % 7] if n % 5 == 4 else whole) % n for n in range(3000)]
    path = tmp_path / "app.log"
    path.write_bytes(b"\n".join(lines) + b'\n{"last":12')
    return path
