"""Drives an exchange from inside the response's body, so that closing it stops the follow-ups."""

from __future__ import annotations

import contextlib
import functools
import inspect
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Protocol

from ._native import Exchange, Finisher, FinishOutcome


@dataclass(frozen=True)
class FinishedCall:
    """A call, or structured output, that was not whole in the model's first reply."""

    name: str | None
    """The tool. Structured output has none."""
    id: str | None
    """The id that the SDK gets."""
    arguments: Any
    json: str
    """The arguments, as the model spelled them."""


class Log(Protocol):
    """A `logging.Logger`, an adapter of one, or the like."""

    def warning(self, message: str, /, *args: Any) -> object: ...


@dataclass(frozen=True)
class Settings:
    finisher: Finisher
    on_call: Callable[[FinishedCall], object] | None
    audit: Callable[[str], object] | None
    log: Log | None


@functools.cache
def _stream_class(base: type) -> type:
    """A body of the class `base`, which is a library's `SyncByteStream` or `AsyncByteStream`."""

    class Stream(base):  # type: ignore[misc]
        def __init__(self, chunks: Any, close: Callable[[], Any]) -> None:
            self._chunks, self._close = chunks, close

        def __iter__(self) -> Any:
            return self._chunks

        def close(self) -> Any:
            return self._close()

        __aiter__, aclose = __iter__, close

    return Stream


class _Watch:
    """All that does not depend on whether the client is async."""

    def __init__(
        self,
        httpx: Any,
        settings: Settings,
        exchange: Exchange,
        follow_up: Callable[[bytes], Any],
        response: Any,
        start: float,
    ) -> None:
        self.httpx, self.settings, self.exchange = httpx, settings, exchange
        self.follow_up, self.start = follow_up, start
        self.first = response
        self.source = response
        """The response that is being read."""
        self.result: Any = None
        """The response that the client gets."""
        self.outcome: FinishOutcome | None = None
        self.closed = threading.Event()
        # A stream's status is final. Any other may change until the client can have a first byte.
        kind = response.headers.get("content-type", "")
        self.is_stream = kind.lower().startswith("text/event-stream")

    def check_open(self) -> None:
        # To end quietly would leave the reader with half of a call.
        if self.closed.is_set():
            raise self.httpx.ReadError("the response was closed", request=self.first.request)

    def mark_closed(self) -> None:
        self.closed.set()
        if self.result is not None:
            self.result.elapsed = timedelta(seconds=time.perf_counter() - self.start)

    @contextlib.contextmanager
    def sending(self) -> Iterator[None]:
        """Takes the response to a follow-up. The exchange decides what a failure means."""
        self.source = None
        try:
            yield
            self.exchange.head(self.source.status_code, self.source.headers.multi_items())
        except self.httpx.HTTPStatusError as error:  # from a hook that calls `raise_for_status`
            self.exchange.head(error.response.status_code, error.response.headers.multi_items())
        except (self.httpx.RequestError, OSError):
            pass

    async def review(self, outcome: FinishOutcome, wait: Callable[[Any], Awaitable[Any]]) -> None:
        """Vetoes, audits and logs. `wait` gives the result of a hook that is async."""
        on_call, audit, log = self.settings.on_call, self.settings.audit, self.settings.log
        self.outcome = outcome
        if outcome.action == "passed":
            return

        async def settled(answer: object) -> object:
            return await wait(answer) if inspect.isawaitable(answer) else answer

        try:
            for call in outcome.calls() if on_call is not None else ():
                assert on_call is not None
                answer = await settled(on_call(FinishedCall(*call)))
                if answer is not None and not answer:
                    outcome.veto("it was cut off, and `on_call` refused a finished call")
                    break
        except Exception as error:
            outcome.veto(f"it was cut off, and `on_call` raised {error!r}")
        try:
            if audit is not None:
                await settled(audit(outcome.audit_record()))
        except Exception as error:
            outcome.veto(f"its audit record could not be written: {error!r}")
        if log is not None:
            log.warning("json-suture: %s", str(outcome))

    def response(self, stream: Any) -> Any:
        first, outcome = self.first, self.outcome
        status, headers, extensions = first.status_code, first.headers.copy(), first.extensions
        is_passed = outcome is not None and outcome.action == "passed"
        for name in Finisher.BODY_HEADERS:
            headers.pop(name, None)
        if outcome is not None and (head := outcome.error_head()):
            status = head[0]
            headers.update(head[1])
            extensions = {key: item for key, item in extensions.items() if key != "reason_phrase"}
        self.result = self.httpx.Response(
            status,
            headers=first.headers if is_passed and not self.is_encoded() else headers,
            stream=stream,
            request=first.request,
            extensions=extensions,
            history=first.history,
            default_encoding=first.default_encoding,
        )
        return self.result

    def is_encoded(self) -> bool:
        return "content-encoding" in self.first.headers

    def lacks_own_headers(self) -> bool:
        """Whether a passed reply may have its headers only once read, or be decompressed twice."""
        return self.outcome is not None and self.outcome.action == "passed" and self.is_encoded()


class SyncWatch(_Watch):
    def respond(self) -> Any:
        chunks = self.chunks()
        ready = b"" if self.is_stream else next(chunks)

        def body() -> Iterator[bytes]:
            yield ready
            yield from chunks

        response = self.response(_stream_class(self.httpx.SyncByteStream)(body(), self.close))
        if self.lacks_own_headers():
            response.read()
            response.headers = self.first.headers
        return response

    def close(self) -> None:
        self.mark_closed()
        if (source := self.source) is not None:
            source.close()

    def chunks(self) -> Iterator[bytes]:
        exchange = self.exchange
        try:
            while True:
                broken = None
                try:
                    for chunk in self.source.iter_bytes() if self.source else ():
                        self.check_open()
                        if ready := exchange.feed(chunk):
                            yield ready
                except Exception as error:
                    broken = error
                if self.source:
                    self.source.close()
                self.check_open()
                if not isinstance(step := exchange.end(), tuple):
                    break
                self.closed.wait(step[1])
                self.check_open()
                with self.sending():
                    self.source = self.follow_up(step[0])
                self.check_open()
                if ready := exchange.feed(b""):
                    yield ready
        except BaseException:
            self.close()
            raise
        # Nothing in it suspends, so one step runs it to its end.
        with contextlib.suppress(StopIteration):
            self.review(step, _block_on).send(None)
        yield step.body()
        # A reply that broke off and is passed as it is must break off for the client too.
        if broken and step.action == "passed":
            raise broken


async def _block_on(answer: Awaitable[object]) -> object:
    """Runs an async hook on a thread of its own, since this one may have a loop running."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    async def wait() -> object:
        return await answer

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, wait()).result()


class AsyncWatch(_Watch):
    scope: Any = None
    """Cancels a follow-up that has no response yet, or the wait before it."""

    async def respond(self) -> Any:
        chunks = self.chunks()
        ready = b"" if self.is_stream else await anext(chunks)

        async def body() -> AsyncIterator[bytes]:
            yield ready
            async for chunk in chunks:
                yield chunk

        response = self.response(_stream_class(self.httpx.AsyncByteStream)(body(), self.aclose))
        if self.lacks_own_headers():
            await response.aread()
            response.headers = self.first.headers
        return response

    async def aclose(self) -> None:
        self.mark_closed()
        if self.scope is not None:
            self.scope.cancel()
        if self.source is not None:
            await self.source.aclose()

    async def chunks(self) -> AsyncIterator[bytes]:
        import anyio  # httpx needs it too

        exchange = self.exchange
        try:
            while True:
                broken = None
                try:
                    if self.source:
                        async for chunk in self.source.aiter_bytes():
                            self.check_open()
                            if ready := exchange.feed(chunk):
                                yield ready
                except Exception as error:
                    broken = error
                if self.source:
                    await self.source.aclose()
                self.check_open()
                if not isinstance(step := exchange.end(), tuple):
                    break
                with anyio.CancelScope() as self.scope, self.sending():
                    await anyio.sleep(step[1])
                    self.source = await self.follow_up(step[0])
                self.check_open()
                if ready := exchange.feed(b""):
                    yield ready
        except BaseException:
            await self.aclose()
            raise
        await self.review(step, lambda answer: answer)
        yield step.body()
        if broken and step.action == "passed":
            raise broken
