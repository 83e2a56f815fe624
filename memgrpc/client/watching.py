"""What `watch` returns: the changes of a stream, which is opened again if it breaks."""

import asyncio
import time
from collections import deque
from collections.abc import Generator
from contextvars import copy_context
from datetime import datetime
from typing import Any, Protocol, Self

from memgrpc.api import Proto
from memgrpc.client.results import Result
from memgrpc.client.steps import NO_DEADLINE, Attempts
from memgrpc.errors import DeadlineExceeded, FailedPrecondition, MemgrpcError
from memgrpc.v1.watch_pb2 import WatchRequest


class Change(Result):
    kind: str
    id: str
    operation: str  # "create", "update" or "delete"
    revision: int
    time: datetime
    actor: str
    resume_token: str


class Replies(Protocol):
    """A transport's open stream. It ends only by an error, and any thread may close it."""

    def read(self) -> Any:
        """The next reply, which for an asynchronous transport is awaited."""

    def close(self) -> None: ...


class _Following:
    """All that the blocking and the asynchronous iterator share, which is all but waiting."""

    def __init__(self, client: Any, request: WatchRequest, seconds: float | None) -> None:
        self._replies: Replies | None = None
        self._client, self._request = client, request
        self._deadline = time.monotonic() + min(seconds or NO_DEADLINE, NO_DEADLINE)
        self._is_timed = seconds is not None
        self._context = copy_context()  # a later stream must act for the same caller
        self._unread: deque[Proto] = deque()
        self._attempts: Attempts | None = None
        self._has_begun = self._is_closed = False
        self.resume_token = ""  # continues after the last change that was given

    def close(self) -> None:
        """Ends the iteration, also from another thread or task."""
        self._is_closed = True
        self._drop()

    def __del__(self) -> None:
        self._drop()

    def _drop(self) -> None:
        replies, self._replies = self._replies, None
        if replies:
            replies.close()

    def _open(self) -> Replies:
        if self._client._closed:
            raise FailedPrecondition("the client is closed")
        if not (replies := self._replies):
            seconds = self._deadline - time.monotonic() if self._is_timed else None
            replies = self._context.run(self._client._transport.stream, self._request, seconds)
            self._replies = replies
            if self._is_closed:  # by another thread, meanwhile
                self._drop()
        return replies

    def _take(self, reply: Proto) -> None:
        self._unread.extend(reply.changes)
        self._request.resume_token, self._attempts, self._has_begun = reply.resume_token, None, True
        if not self._unread:
            self.resume_token = reply.resume_token

    def _pause_after(self, error: MemgrpcError) -> float:
        """Raises the error unless the stream should be opened again, or was meant to end."""
        self._drop()
        is_over = self._is_timed and self._has_begun and isinstance(error, DeadlineExceeded)
        if self._is_closed or is_over:
            self._is_closed = True
            return 0
        if self._client._closed:
            raise FailedPrecondition("the client is closed") from None
        self._attempts = self._attempts or Attempts(self._request, None, self._client.retry_seconds)
        try:
            return self._attempts.pause_after(error)
        except MemgrpcError:
            self._attempts = None  # iterating again tries again, from the same place
            raise

    def _next_change(self) -> Change:
        change = self._unread.popleft()
        self.resume_token = (change if self._unread else self._request).resume_token
        return Change(change)


class Watch(_Following):
    """It has begun by the time that it is returned."""

    def __init__(self, client: Any, request: WatchRequest, seconds: float | None) -> None:
        super().__init__(client, request, seconds)
        while not (self._has_begun or self._is_closed):
            self._read()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Change:
        while not self._is_closed:
            if self._unread:
                return self._next_change()
            self._read()
        raise StopIteration

    def _read(self) -> None:
        try:
            self._take(self._open().read())
        except MemgrpcError as error:
            time.sleep(self._pause_after(error))
        except KeyboardInterrupt:  # a reply may be lost with it, so the next read starts anew
            self._drop()
            raise


class AsyncWatch(_Following):
    """It begins when it is awaited or entered, or else when it is first iterated over."""

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        while not (self._has_begun or self._is_closed):
            await self._read()
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Change:
        while not self._is_closed:
            if self._unread:
                return self._next_change()
            await self._read()
        raise StopAsyncIteration

    async def aclose(self) -> None:
        self.close()

    async def _read(self) -> None:
        try:
            self._take(await self._open().read())
        except MemgrpcError as error:
            await asyncio.sleep(self._pause_after(error))
        except asyncio.CancelledError:  # a reply may be lost with it, so the next read starts anew
            self._drop()
            raise
