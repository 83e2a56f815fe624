"""Turns a flood away as it arrives, at a fraction of what a refusal by the pipeline costs.

One thread takes in all gRPC calls. If it falls behind, they wait unseen, health checks among them.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import grpc

from memgrpc.errors import MemgrpcError, ResourceExhausted

_SECONDS = 0.25


class _AtOnce(ThreadPoolExecutor):
    def submit(self, function: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
        done: Future[Any] = Future()
        done.set_result(function(*args, **kwargs))
        return done


class Shedder(grpc.GenericRpcHandler):
    """Comes before the real handlers, and for a moment refuses calls like one that was refused."""

    def __init__(self, aborter: Callable[[MemgrpcError], Callable[[Any], None]]) -> None:
        problem = "the server is overloaded: too many requests are waiting (max_waiting)"
        abort = aborter(ResourceExhausted(problem, reason="OVERLOADED"))

        def refuse(unread: Any, context: grpc.ServicerContext) -> None:
            abort(context)

        refuse.experimental_thread_pool = _AtOnce()  # type: ignore[attr-defined]
        self._refusal: Any = grpc.stream_unary_rpc_method_handler(refuse)
        self._shed: set[tuple[str, Any]] = set()
        self._until = 0.0

    def shed(self, path: str, metadata: Any) -> None:
        if time.monotonic() > self._until:
            self._shed, self._until = set(), time.monotonic() + _SECONDS
        self._shed.add((path, dict(metadata).get("authorization")))

    def service(self, details: Any) -> Any:
        if time.monotonic() < self._until:
            like = details.method, dict(details.invocation_metadata).get("authorization")
            return self._refusal if like in self._shed else None
        return None
