"""Providers' streams to tool calls."""

from __future__ import annotations

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from . import _native
from ._convert import dumps
from ._frameworks import event_data, is_event
from ._reports import OpenCall, Update
from ._types import DecoderOptions, SchemaLike, Text

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _updates(reported: list[tuple[dict[str, Any], _native.Recovery | None]]) -> list[Update]:
    updates = []
    for report, recovery in reported:
        update = Update(report)
        update.recovery = recovery
        updates.append(update)
    return updates


class Decoder:
    """Decodes one reply of a provider, streamed or not, into tool calls.

    From a list of tools, each call gets the schema of the one that it names. A fault in the
    stream is an update and not an exception, so that it loses no call.
    """

    def __init__(self, schema: SchemaLike | None = None, **options: Unpack[DecoderOptions]) -> None:
        self._native = _native.Decoder(schema, options)

    def feed(self, chunk: object) -> list[Update]:
        """Takes bytes of the response's body, split anywhere, or one event as an object or dict."""
        if isinstance(chunk, Text):
            return _updates(self._native.feed(chunk))
        if is_event(chunk):
            data = event_data(chunk)
            return [] if data is None else _updates(self._native.feed_event(dumps(data)))
        raise TypeError(
            f"expected bytes, str, a dict or an SDK's chunk, not {type(chunk).__name__}"
        )

    def finish(self, stop_reason: str | None = None) -> list[Update]:
        """Ends the input and delivers the calls that are open. Call it after a failure too.

        `stop_reason`, such as `"length"`, says why a model's raw text ended.
        """
        return _updates(self._native.finish(stop_reason or ""))

    @property
    def open(self) -> list[OpenCall]:
        """The calls that are under way, with their values so far."""
        return [OpenCall({**start, "value": value}) for start, value in self._native.open()]

    def decode(self, stream: Iterable[object] | object) -> Iterator[Update]:
        """Feeds a stream, or a whole reply, and finishes.

        If the stream raises, its cut calls are delivered before the exception goes on.
        """
        whole = isinstance(stream, Text) or is_event(stream)
        chunks: Any = [stream] if whole else stream
        try:
            for chunk in chunks:
                yield from self.feed(chunk)
                if self._native.is_finished():
                    break
        except Exception:
            yield from self.finish()
            raise
        yield from self.finish()

    async def adecode(self, stream: AsyncIterable[object]) -> AsyncIterator[Update]:
        """As `decode`, for an async stream."""
        try:
            async for chunk in stream:
                for update in self.feed(chunk):
                    yield update
                if self._native.is_finished():
                    break
        except Exception:
            for update in self.finish():
                yield update
            raise
        for update in self.finish():
            yield update
