"""`http_client` and `async_http_client`, on both HTTP libraries, and the wheel's proxy."""

import asyncio
import gzip
import json
import logging
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import brotli
import httpx
import httpx2
import pytest
import zstandard
from finishing import Run

import json_suture

pytestmark = pytest.mark.usefixtures("loopback")

URL = "http://127.0.0.1/v1/chat/completions"
TOOLS = [{"type": "function", "function": {"name": "pay", "parameters": {"type": "object"}}}]
REQUEST = {"model": "m", "messages": [], "tools": TOOLS, "max_tokens": 9}
STREAM = {"content-type": "text/event-stream"}


def reply(arguments, reason, key="message"):
    function = {"name": "pay", "arguments": arguments}
    calls = [{"index": 0, "id": "c1", "type": "function", "function": function}]
    choice = {"index": 0, key: {"role": "assistant", "tool_calls": calls}, "finish_reason": reason}
    return json.dumps({"id": "r", "choices": [choice]}).encode()


def events(arguments, reason):
    return b"data: %s\n\ndata: [DONE]\n\n" % reply(arguments, reason, "delta")


CUT, WHOLE = ('{"cents":12', "length"), ('{"cents":1250}', "tool_calls")
TEXT = b'data: {"id":"r","choices":[{"index":0,"delta":{"content":"Paying."}}]}\n\n'


def arguments_of(response):
    return response.json()["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"]


class Upstream:
    """A mock transport that gives its answers in turn, and a client of one kind on top of it."""

    def __init__(self, library, is_async):
        self.library, self.is_async = library, is_async
        self.requests, self.answers, self.open = [], [], 0

    def answer(self, *chunks, status=200, headers=None):
        """A chunk may be an exception to raise."""
        upstream = self

        class Body(self.library.SyncByteStream, self.library.AsyncByteStream):
            def __iter__(self):
                for chunk in chunks:
                    if isinstance(chunk, Exception):
                        raise chunk
                    yield chunk

            async def __aiter__(self):
                for chunk in self:
                    yield chunk

            def close(self):
                upstream.open -= 1

            async def aclose(self):
                self.close()

        self.answers.append(self.library.Response(status, headers=headers, stream=Body()))
        return self

    def handle(self, request):
        self.requests.append(request)
        if isinstance(answer := self.answers.pop(0), Exception):
            raise answer
        self.open += 1
        return answer

    def own(self, **settings):
        kind = self.library.AsyncClient if self.is_async else self.library.Client
        return kind(transport=self.library.MockTransport(self.handle), **settings)

    def client(self, own=None, **options):
        wrap = json_suture.async_http_client if self.is_async else json_suture.http_client
        return wrap(own or self.own(), **options)

    def run(self, result):
        return asyncio.run(result) if self.is_async else result

    def post(self, client=None, **options):
        return self.run((client or self.client(**options)).post(URL, json=REQUEST))

    def hook(self, function):
        async def later(value):
            function(value)

        return later if self.is_async else function


@pytest.fixture(params=[httpx2, httpx], ids=lambda library: library.__name__)
def library(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["sync", "async"])
def upstream(request, library):
    upstream = Upstream(library, request.param)
    yield upstream
    assert (upstream.open, upstream.answers) == (0, [])


@pytest.fixture
def cut(upstream):
    return upstream.answer(reply(*CUT)).answer(reply(*WHOLE))


def test_a_cut_reply_is_finished_logged_and_audited(cut, caplog):
    calls, records = [], []
    response = cut.post(on_call=calls.append, audit=records.append)
    assert arguments_of(response) == WHOLE[0]
    assert calls == [json_suture.FinishedCall("pay", "c1", {"cents": 1250}, WHOLE[0])]
    assert [json.loads(record)["action"] for record in records] == ["finished"]
    [line] = [one for one in caplog.records if one.name == "json_suture"]
    assert line.levelno == logging.WARNING and "finished a reply" in line.message
    assert response.elapsed.total_seconds() > 0 and response.url == URL


@pytest.mark.parametrize("encoding", ["identity", "gzip", "br", "zstd"])
def test_compressed_replies_are_passed_or_finished(upstream, encoding):
    packers = {"gzip": gzip.compress, "br": brotli.compress, "zstd": zstandard.compress}
    pack = packers.get(encoding, bytes)
    headers = {"etag": "1", "x-id": "7"} | (
        {"content-encoding": encoding} if encoding in packers else {}
    )
    passed = upstream.answer(pack(reply(*WHOLE)), status=201, headers=headers).post()
    assert (passed.status_code, passed.headers, passed.content) == (201, headers, reply(*WHOLE))
    for form, kind in ((reply, {}), (events, STREAM)):
        for call in (CUT, WHOLE):
            packed = pack(form(*call))
            upstream.answer(packed[:20], packed[20:], headers=headers | kind)
        finished = upstream.post()
        assert "1250" in finished.text and finished.headers == {"x-id": "7"} | kind


def test_other_requests_and_errors_are_not_touched(upstream, caplog):
    client = upstream.client()
    for method, url, body, status in [
        ("GET", URL, REQUEST, 200),
        ("POST", "http://127.0.0.1/v1/embeddings", REQUEST, 200),
        ("POST", URL, {"messages": []}, 200),
        ("POST", URL, REQUEST, 429),
    ]:
        [answer] = upstream.answer(reply(*CUT), status=status).answers
        request = client.build_request(method, url, json=body)
        assert upstream.run(client.send(request)) is answer
        assert upstream.requests[-1] is request and answer.content == reply(*CUT)
    assert not [one for one in caplog.records if one.name == "json_suture"]


def refuse(_):
    raise RuntimeError("no")


async def refuse_later(_):
    await asyncio.sleep(0)
    return False


async def raise_later(_):
    raise RuntimeError("no")


@pytest.mark.parametrize(
    "options",
    [
        *({"on_call": hook} for hook in (lambda _: False, refuse, refuse_later, raise_later)),
        *({"audit": hook} for hook in (refuse, raise_later)),
    ],
)
def test_a_veto_fails_closed(cut, options):
    response = cut.post(**options)
    assert (response.status_code, response.reason_phrase[:13]) == (422, "Unprocessable")
    assert response.json()["error"]["code"] == "json_suture_vetoed"
    assert "cents" not in response.text


@pytest.mark.parametrize("budget", ["max_rounds", "max_tokens"])
def test_the_budget_is_kept(upstream, budget):
    response = upstream.answer(reply(*CUT)).post(**{budget: 0})
    assert response.json()["error"]["code"] == "json_suture_budget"


def test_the_users_client_sends_everything_and_is_left_as_it_was(upstream):
    def sign(request):
        assert "signature" not in request.headers
        request.headers["signature"] = str(len(request.content))
        return request

    seen = []
    own = upstream.own(
        auth=sign,
        base_url="http://127.0.0.1/v1",
        headers={"x-team": "a", "idempotency-key": "once"},
        timeout=7,
        event_hooks={"response": [upstream.hook(seen.append)]},
        mounts={"http://127.0.0.1": upstream.library.MockTransport(upstream.handle)},
    )
    before, client = dict(vars(own)), upstream.client(own)
    assert vars(own) == before
    assert isinstance(client, type(own)) and client.timeout == own.timeout
    own.headers["x-team"] = "b"
    upstream.answer(reply(*CUT)).answer(reply(*WHOLE))
    assert arguments_of(upstream.run(client.post("chat/completions", json=REQUEST))) == WHOLE[0]
    assert len(seen) == 2
    for request in upstream.requests:
        size = str(len(request.content))
        assert [request.headers[h] for h in ("signature", "content-length")] == [size, size]
        assert (request.headers["x-team"], request.extensions["timeout"]["read"]) == ("b", 7)
    assert ["idempotency-key" in one.headers for one in upstream.requests] == [True, False]
    upstream.run(client.aclose() if upstream.is_async else client.close())
    assert client.is_closed and not own.is_closed
    with pytest.raises(RuntimeError, match="closed"):
        upstream.post(client)
    assert arguments_of(upstream.answer(reply(*CUT)).post(own)) == CUT[0]


def test_a_body_in_pieces_is_watched(cut):
    async def later():
        yield json.dumps(REQUEST).encode()

    content = later() if cut.is_async else iter([json.dumps(REQUEST).encode()])
    assert arguments_of(cut.run(cut.client().post(URL, content=content))) == WHOLE[0]
    assert "transfer-encoding" not in cut.requests[1].headers


@pytest.mark.parametrize("raises", [False, True])
def test_a_follow_up_is_sent_again_after_an_error(upstream, raises):
    hooks = [upstream.hook(lambda response: response.raise_for_status())] * raises
    client = upstream.client(upstream.own(event_hooks={"response": hooks}))
    busy = {"status": 429, "headers": {"retry-after-ms": "1"}}
    upstream.answer(reply(*CUT)).answer(b"{}", **busy).answer(reply(*WHOLE))
    assert arguments_of(upstream.post(client)) == WHOLE[0]
    upstream.answer(reply(*CUT)).answer(b"{}", status=503, headers={"retry-after": "900"})
    response = upstream.post(client)
    assert (response.status_code, response.headers["retry-after"]) == (503, "900")


def test_a_broken_connection_is_finished_in_a_call_and_raised_in_text(upstream):
    error = upstream.library.ReadError("reset")
    upstream.answer(b"data: %s\n\n" % reply(CUT[0], None, "delta"), error, headers=STREAM)
    upstream.answers.append(upstream.library.ConnectError("refused"))
    assert "1250" in upstream.answer(events(*WHOLE), headers=STREAM).post().text
    with pytest.raises(upstream.library.ReadError, match="reset"):
        upstream.answer(TEXT, error, headers=STREAM).post()


def test_text_comes_at_once_and_closing_stops_the_follow_ups(library):
    upstream = Upstream(library, False).answer(TEXT, events(*CUT), headers=STREAM)
    with upstream.client().stream("POST", URL, json=REQUEST) as response:
        assert next(filter(None, response.iter_raw())) == TEXT
    assert (len(upstream.requests), upstream.open) == (1, 0)


def waiting(library, is_async):
    upstream = Upstream(library, is_async).answer(events(*CUT), headers=STREAM)
    return upstream.answer(b"{}", status=429, headers={"retry-after": "30"})


def test_closing_from_another_thread_ends_a_wait(library):
    upstream = waiting(library, False)
    with ThreadPoolExecutor() as pool:
        with upstream.client().stream("POST", URL, json=REQUEST) as response:
            reading = pool.submit(response.read)
            while upstream.answers and not reading.done():
                time.sleep(0.01)
        assert isinstance(reading.exception(20), library.ReadError)
    assert (len(upstream.requests), upstream.open) == (2, 0)


@pytest.mark.parametrize("how", ["cancel", "close"])
def test_cancelling_or_closing_ends_a_wait(library, how):
    upstream = waiting(library, True)

    async def main():
        async with upstream.client().stream("POST", URL, json=REQUEST) as response:
            reading = asyncio.ensure_future(response.aread())
            while upstream.answers and not reading.done():
                await asyncio.sleep(0.01)
            reading.cancel() if how == "cancel" else await response.aclose()
            with pytest.raises(asyncio.CancelledError if how == "cancel" else library.ReadError):
                await asyncio.wait_for(reading, 20)

    asyncio.run(main())
    assert (len(upstream.requests), upstream.open) == (2, 0)


def finished_write(client, run, url=None):
    tool = {"type": "function", "function": {"name": "write_file"}}
    request = {**REQUEST, "tools": [tool], "max_tokens": run.limit}
    response = client.post(f"{url or run.url}/chat/completions", json=request)
    return json.loads(arguments_of(response)) == run.calls[0]["arguments"]


def test_threads_share_a_client():
    runs, together = [Run("write", "capped") for _ in range(8)], threading.Barrier(8, timeout=60)
    client = json_suture.http_client(on_call=lambda _: together.wait() >= 0)
    with client, ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda run: finished_write(client, run), runs))
        assert client.timeout == httpx2.Timeout(600, connect=5)
    assert client.is_closed


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: json_suture.http_client(timeout=3), "unexpected keyword argument 'timeout'"),
        (lambda: json_suture.http_client(max_rounds=-1), "argument 'max_rounds'"),
        (lambda: json_suture.http_client(audit="audit.jsonl"), "audit must be callable"),
        (lambda: json_suture.http_client(log=print), "log must be a logger"),
        (lambda: json_suture.async_http_client(httpx.Client()), "AsyncClient, not Client"),
    ],
)
def test_a_wrong_option_is_named(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_neither_library_is_needed():
    code = """import sys, json_suture
assert not {"httpx", "httpx2"} & set(sys.modules)
sys.modules["httpx2"] = None
print(type(json_suture.http_client()).__mro__[-3].__module__)
sys.modules["httpx"] = None
json_suture.http_client()"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "httpx\n"
    assert "ImportError: this needs httpx2 or httpx" in done.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_wheels_command_has_the_proxy_and_stops_cleanly(stop):
    run = Run("write")
    command = [sys.executable, "-m", "json_suture", "proxy", "--upstream", run.url]
    command += ["--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as proxy:
        try:
            url = re.search(r"http://\S+", proxy.stderr.readline())[0]
            with httpx2.Client(timeout=60) as client:
                assert finished_write(client, run, url)
                proxy.send_signal(stop)
                assert proxy.wait(20) == 0
            assert "Traceback" not in proxy.stderr.read()
        finally:
            proxy.kill()
