"""The client whose methods block. It is safe to share between threads."""

import functools
import time
from collections.abc import Callable, Iterator
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar, Unpack

import grpc

from memgrpc.api import Proto
from memgrpc.client.channel import Stubs, Target, Tls, open_stream
from memgrpc.client.methods import Blocking, with_methods
from memgrpc.client.operations import ClientOperations, ScopeOperations
from memgrpc.client.operations.watch import WatchOperations
from memgrpc.client.steps import DEFAULT_RETRY_SECONDS, DEFAULT_TIMEOUT, Attempts, Pages, Steps
from memgrpc.client.watching import Replies, Watch
from memgrpc.errors import FailedPrecondition, MemgrpcError, Unavailable

P = ParamSpec("P")
T = TypeVar("T")


class Transport(Protocol):
    def send(self, request: Proto, timeout: float) -> Proto: ...

    def stream(self, request: Proto, timeout: float | None) -> Replies: ...

    def close(self) -> None: ...


class GrpcTransport:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._channel = target.channel(grpc)
        self._stubs = Stubs(self._channel)

    def send(self, request: Proto, timeout: float) -> Proto:
        try:
            return self._stubs[type(request)](request, timeout, self._target.metadata(request))
        except grpc.RpcError as failure:
            raise self._target.translate(failure) from None

    def stream(self, request: Proto, timeout: float | None) -> Replies:
        return _GrpcReplies(
            self._target, open_stream(self._channel, self._target, request, timeout)
        )

    def close(self) -> None:
        self._channel.close()


class _GrpcReplies:
    def __init__(self, target: Target, call: Any) -> None:
        self._target, self._call = target, call

    def read(self) -> Proto:
        try:
            return next(self._call)
        except grpc.RpcError as failure:
            raise self._target.translate(failure) from None
        except StopIteration:
            raise Unavailable("the stream was ended") from None

    def close(self) -> None:
        self._call.cancel()


def run(caller: Any, steps: Steps[T]) -> T:
    """Sends each request that the steps yield, through a client or a scope."""
    try:
        request = next(steps)
        while True:
            try:
                reply = caller.call(request)
            except MemgrpcError as error:
                request = steps.throw(error)
            else:
                request = steps.send(reply)
    except StopIteration as finished:
        result: T = finished.value
        return result


def iterate(caller: Any, pages: Pages[T]) -> Iterator[T]:
    more = True
    while more:
        items, more = pages.turn(caller.call(pages.request))
        yield from items


def _method(operation: Callable[Concatenate[Any, P], Steps[T]]) -> Callable[Concatenate[Any, P], T]:
    @functools.wraps(operation)
    def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return run(self, operation(self, *args, **kwargs))

    return method


def _iterator(
    operation: Callable[Concatenate[Any, P], Pages[T]],
) -> Callable[Concatenate[Any, P], Iterator[T]]:
    @functools.wraps(operation)
    def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        return iterate(self, operation(self, *args, **kwargs))

    return method


@with_methods(_method, _iterator)
class Scope(ScopeOperations, WatchOperations[Watch], Blocking):
    """One user's memory with one model. Get it from `Client.scope`."""

    _watch_class = Watch


@with_methods(_method, _iterator)
class Client(ClientOperations[Transport, Scope], Blocking):
    """Get it from `connect` or `open`."""

    _scope_class = Scope

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        self._transport.close()

    def call(self, request: Proto) -> Proto:
        """Sends any request message of the API, with retries, and returns the reply message."""
        attempts = Attempts(request, self.timeout, self.retry_seconds)
        while not self._closed:
            try:
                return self._transport.send(attempts.request, attempts.time_left())
            except MemgrpcError as error:
                time.sleep(attempts.pause_after(error))
        raise FailedPrecondition("the client is closed")


def connect(
    address: str | None = None,
    token: str | None = None,
    *,
    timeout: float | None = DEFAULT_TIMEOUT,
    retry_seconds: float = DEFAULT_RETRY_SECONDS,
    **tls: Unpack[Tls],
) -> Client:
    """A client of the server at HOST:PORT, tls://HOST:PORT or unix:PATH. It connects on first use.

    The defaults are MEMGRPC_ADDRESS, or else 127.0.0.1:50051, and MEMGRPC_TOKEN. Each call has
    `timeout` seconds, and a large write more. While the server is unreachable or overloaded, a
    call is tried again for `retry_seconds`; a write is never applied twice.
    """
    return Client(GrpcTransport(Target(address, token, **tls)), timeout, retry_seconds)
