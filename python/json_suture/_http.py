"""HTTP clients that finish the replies that a token limit cuts."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, overload

from ._native import Finisher
from ._watch import AsyncWatch, FinishedCall, Log, Settings, SyncWatch

if TYPE_CHECKING:
    from typing_extensions import Unpack

Client = TypeVar("Client")

# httpx2 is a fork of httpx with the same API. The OpenAI and Anthropic SDKs have moved to it.
LIBRARIES = ("httpx2", "httpx")


class FinishOptions(TypedDict, total=False):
    max_rounds: int
    max_tokens: int
    on_call: Callable[[FinishedCall], object] | None
    audit: Callable[[str], object] | None
    log: Log | None


@overload
def http_client(client: None = None, **options: Unpack[FinishOptions]) -> Any: ...
@overload
def http_client(client: Client, **options: Unpack[FinishOptions]) -> Client: ...
def http_client(client: Any = None, **options: Unpack[FinishOptions]) -> Any:
    """A `Client` of httpx2, or else of httpx, for a model's SDK.

    A reply that is cut inside a tool call or structured output arrives as if it had never been
    cut, or else as the provider's kind of error. Everything else passes as it is.

    `client` is your own, of either library. It sends every request, follow-ups included, so its
    settings and hooks apply, and it stays yours to close. Without it, the timeouts are those of
    the SDKs: 5 seconds to connect, and 10 minutes for the rest.

    `max_rounds` and `max_tokens` are the most follow-ups for one reply, and the most tokens that
    they may write together.

    `on_call` sees each `FinishedCall` before the SDK can run it, and no call that arrived whole.
    `audit` stores the record of each intervention, which is JSON with no line ending. Either may
    be async. If either raises, or `on_call` gives `False` or another false value but `None`, the
    SDK gets an error in place of the reply.

    `log` gets a warning for each intervention. By default it is the logger `json_suture`, and
    `None` is silent.
    """
    return _wrap("Client", client, _settings(**options))


@overload
def async_http_client(client: None = None, **options: Unpack[FinishOptions]) -> Any: ...
@overload
def async_http_client(client: Client, **options: Unpack[FinishOptions]) -> Client: ...
def async_http_client(client: Any = None, **options: Unpack[FinishOptions]) -> Any:
    """As `http_client`, for an `AsyncClient`."""
    return _wrap("AsyncClient", client, _settings(**options))


def _settings(
    on_call: Callable[[FinishedCall], object] | None = None,
    audit: Callable[[str], object] | None = None,
    log: Log | None = logging.getLogger("json_suture"),  # noqa: B008
    **budget: object,
) -> Settings:
    for name, item in (("on_call", on_call), ("audit", audit)):
        if item is not None and not callable(item):
            raise TypeError(f"{name} must be callable, not {type(item).__name__}")
    if log is not None and not hasattr(log, "warning"):
        raise TypeError(f"log must be a logger or None, not {type(log).__name__}")
    return Settings(Finisher(budget), on_call, audit, log)


def _wrap(kind: str, client: Any, settings: Settings) -> Any:
    installed = (importlib.import_module(n) for n in LIBRARIES if importlib.util.find_spec(n))
    for httpx in installed:
        if client is None:
            own = getattr(httpx, kind)(
                timeout=httpx.Timeout(600, connect=5),
                limits=httpx.Limits(max_connections=1000, max_keepalive_connections=100),
                follow_redirects=True,
            )
            return _class(httpx, kind)(httpx, own, settings, is_own=True)
        if isinstance(client, getattr(httpx, kind)):
            return _class(httpx, kind)(httpx, client, settings, is_own=False)
    if client is None:
        raise ImportError("this needs httpx2 or httpx: pip install 'json-suture[http]'")
    raise TypeError(f"expected httpx2.{kind} or httpx.{kind}, not {type(client).__name__}")


@functools.cache
def _class(httpx: Any, kind: str) -> Any:
    """SDKs check a client's class, and which library has it is known only now."""
    methods = _Sync if kind == "Client" else _Async
    return type(f"Finishing{kind}", (methods, getattr(httpx, kind)), {"__module__": __name__})


def _target(request: Any) -> str:
    """The query is kept, since Gemini's says how a reply is streamed."""
    return f"{request.url.path}?{request.url.params}"


class _Wrapper:
    """A client with no settings or connections of its own: they are the wrapped client's."""

    def __init__(self, httpx: Any, client: Any, settings: Settings, is_own: bool) -> None:
        vars(self).update(
            _httpx=httpx, _wrapped=client, _settings=settings, _is_own=is_own, _is_closed=False
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_wrapped"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        # A patched method stays here, since it may call ours, which calls the wrapped client's.
        if name in vars(self) or callable(getattr(type(self), name, None)):
            vars(self)[name] = value
        else:
            setattr(self._wrapped, name, value)

    @property
    def is_closed(self) -> bool:
        return bool(self._is_closed or self._wrapped.is_closed)

    def build_request(self, *args: Any, **kwargs: Any) -> Any:
        return self._wrapped.build_request(*args, **kwargs)

    def _watches(self, request: Any) -> bool:
        if self._is_closed:
            raise RuntimeError("Cannot send a request, as the client has been closed.")
        return bool(request.method == "POST" and Finisher.watches(request.url.path))

    def _follow_up(self, request: Any, options: dict[str, Any]) -> Callable[[bytes], Any]:
        """Notes the request as it is before auth and hooks, which each follow-up meets anew."""
        url, headers, extensions = request.url, request.headers.copy(), dict(request.extensions)
        for name in (*Finisher.BODY_HEADERS, "transfer-encoding"):
            headers.pop(name, None)

        def send(body: bytes) -> Any:
            new = self._httpx.Request(
                "POST", url, headers=headers, content=body, extensions=extensions
            )
            self._watches(new)
            return self._wrapped.send(new, stream=True, **options)

        return send


class _Sync(_Wrapper):
    def send(self, request: Any, *, stream: bool = False, **options: Any) -> Any:
        is_watched = self._watches(request)
        exchange = is_watched and self._settings.finisher.start(_target(request), request.read())
        if not exchange:
            return self._wrapped.send(request, stream=stream, **options)
        follow_up, start = self._follow_up(request, options), time.perf_counter()
        response = self._wrapped.send(request, stream=True, **options)
        if response.is_success:
            watch = SyncWatch(self._httpx, self._settings, exchange, follow_up, response, start)
            response = watch.respond()
        try:
            if not stream:
                response.read()
        except BaseException:
            response.close()
            raise
        return response

    def close(self) -> None:
        self._is_closed = True
        if self._is_own:
            self._wrapped.close()

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class _Async(_Wrapper):
    async def send(self, request: Any, *, stream: bool = False, **options: Any) -> Any:
        finisher, is_watched = self._settings.finisher, self._watches(request)
        exchange = is_watched and finisher.start(_target(request), await request.aread())
        if not exchange:
            return await self._wrapped.send(request, stream=stream, **options)
        follow_up, start = self._follow_up(request, options), time.perf_counter()
        response = await self._wrapped.send(request, stream=True, **options)
        if response.is_success:
            watch = AsyncWatch(self._httpx, self._settings, exchange, follow_up, response, start)
            response = await watch.respond()
        try:
            if not stream:
                await response.aread()
        except BaseException:
            await response.aclose()
            raise
        return response

    async def aclose(self) -> None:
        self._is_closed = True
        if self._is_own:
            await self._wrapped.aclose()

    async def __aenter__(self) -> Any:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()
