"""Streams that pass each chunk on, and say once when they have ended, been closed or dropped."""

import asyncio
import sys
from collections.abc import Callable
from typing import Any, Self


class _Watched:
    def __init__(self, stream: Any, hear: Callable[[Any], None], end: Callable[[], Any]) -> None:
        self._stream, self._hear, self._ends = stream, hear, [end]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @property
    def response(self) -> "_Response":
        return _Response(self)


class _Response:
    """The SDK's `stream()` helpers end a stream by closing its HTTP response."""

    def __init__(self, watched: _Watched) -> None:
        self._response = watched._stream.response
        self.close = self.aclose = watched.close

    def __getattr__(self, name: str) -> Any:
        return getattr(self._response, name)


class WatchedStream(_Watched):
    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        try:
            chunk = next(self._stream)
        except Exception:
            self.close()
            raise
        self._hear(chunk)
        return chunk

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._stream.close()
        if self._ends:
            self._ends.pop()()

    def __del__(self) -> None:
        if not sys.is_finalizing():
            self.close()


class AsyncWatchedStream(_Watched):
    def __init__(self, stream: Any, hear: Callable[[Any], None], end: Callable[[], Any]) -> None:
        super().__init__(stream, hear, end)
        self._loop = asyncio.get_running_loop()

    def __del__(self) -> None:
        if self._ends and not self._loop.is_closed():
            asyncio.run_coroutine_threadsafe(self._ends.pop()(), self._loop)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        try:
            chunk = await anext(self._stream)
        except Exception:
            await self.close()
            raise
        self._hear(chunk)
        return chunk

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._stream.close()
        if self._ends:
            await self._ends.pop()()
