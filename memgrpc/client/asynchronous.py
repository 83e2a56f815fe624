"""The client for asyncio. It has the blocking client's methods, to await or iterate with async."""

import asyncio
import functools
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import suppress
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar, Unpack

import grpc

from memgrpc.api import Proto
from memgrpc.client.channel import Stubs, Target, Tls, open_stream
from memgrpc.client.methods import Asynchronous, with_methods
from memgrpc.client.operations import ClientOperations, ScopeOperations
from memgrpc.client.operations.watch import WatchOperations
from memgrpc.client.steps import DEFAULT_RETRY_SECONDS, DEFAULT_TIMEOUT, Attempts, Pages, Steps
from memgrpc.client.watching import AsyncWatch, Replies
from memgrpc.errors import FailedPrecondition, MemgrpcError, Unavailable

P = ParamSpec("P")
T = TypeVar("T")


class AsyncTransport(Protocol):
    async def send(self, request: Proto, timeout: float) -> Proto: ...

    def stream(self, request: Proto, timeout: float | None) -> Replies: ...

    async def close(self) -> None: ...


class AsyncGrpcTransport:
    """A channel belongs to one event loop, so it is made in the loop that uses it."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._loop: asyncio.AbstractEventLoop | None = None

    async def send(self, request: Proto, timeout: float) -> Proto:
        self._connect()
        stub = self._stubs[type(request)]
        try:
            return await stub(request, timeout=timeout, metadata=self._target.metadata(request))
        except grpc.RpcError as failure:
            raise self._target.translate(failure) from None

    def stream(self, request: Proto, timeout: float | None) -> Replies:
        self._connect()
        return _GrpcReplies(
            self._target, open_stream(self._channel, self._target, request, timeout)
        )

    async def close(self) -> None:
        if self._loop:
            await self._channel.close()

    def _connect(self) -> None:
        if self._loop is not asyncio.get_running_loop():
            self._loop = asyncio.get_running_loop()
            self._channel = self._target.channel(grpc.aio)
            self._stubs = Stubs(self._channel)


class _GrpcReplies:
    def __init__(self, target: Target, call: Any) -> None:
        self._target, self._call = target, call

    async def read(self) -> Proto:
        try:
            if reply := await self._call.read():
                return reply
        except grpc.RpcError as failure:
            raise self._target.translate(failure) from None
        except asyncio.CancelledError:  # which gRPC also raises if only the call was cancelled
            if (task := asyncio.current_task()) and task.cancelling():
                raise
        raise Unavailable("the stream was ended")

    def close(self) -> None:
        with suppress(RuntimeError):  # its loop has been closed
            self._call.cancel()


async def run(caller: Any, steps: Steps[T]) -> T:
    """Sends each request that the steps yield, through a client or a scope."""
    try:
        request = next(steps)
        while True:
            try:
                reply = await caller.call(request)
            except MemgrpcError as error:
                request = steps.throw(error)
            else:
                request = steps.send(reply)
    except StopIteration as finished:
        result: T = finished.value
        return result


def _method(
    operation: Callable[Concatenate[Any, P], Steps[T]],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]:
    @functools.wraps(operation)
    async def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await run(self, operation(self, *args, **kwargs))

    return method


def _iterator(
    operation: Callable[Concatenate[Any, P], Pages[T]],
) -> Callable[Concatenate[Any, P], AsyncIterator[T]]:
    @functools.wraps(operation)
    async def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> AsyncIterator[T]:
        pages, more = operation(self, *args, **kwargs), True
        while more:
            items, more = pages.turn(await self.call(pages.request))
            for item in items:
                yield item

    return method


@with_methods(_method, _iterator)
class AsyncScope(ScopeOperations, WatchOperations[AsyncWatch], Asynchronous):
    """One user's memory with one model. Get it from `AsyncClient.scope`."""

    _watch_class = AsyncWatch


@with_methods(_method, _iterator)
class AsyncClient(ClientOperations[AsyncTransport, AsyncScope], Asynchronous):
    """Get it from `connect_async` or `open_async`."""

    _scope_class = AsyncScope

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        self._closed = True
        await self._transport.close()

    async def call(self, request: Proto) -> Proto:
        """Sends any request message of the API, with retries, and returns the reply message."""
        attempts = Attempts(request, self.timeout, self.retry_seconds)
        while not self._closed:
            try:
                return await self._transport.send(attempts.request, attempts.time_left())
            except MemgrpcError as error:
                await asyncio.sleep(attempts.pause_after(error))
        raise FailedPrecondition("the client is closed")


def connect_async(
    address: str | None = None,
    token: str | None = None,
    *,
    timeout: float | None = DEFAULT_TIMEOUT,
    retry_seconds: float = DEFAULT_RETRY_SECONDS,
    **tls: Unpack[Tls],
) -> AsyncClient:
    """Like `connect`, with methods to await."""
    return AsyncClient(AsyncGrpcTransport(Target(address, token, **tls)), timeout, retry_seconds)
