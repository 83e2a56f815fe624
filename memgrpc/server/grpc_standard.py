"""gRPC's standard health and reflection services, which need no token and so get little room."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_reflection.v1alpha import reflection
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest

from memgrpc.errors import InvalidArgument, ResourceExhausted
from memgrpc.server.door import GREETING_SECONDS
from memgrpc.server.grpc_bodies import Bodies
from memgrpc.server.grpc_loop import OK, Exchange, Status
from memgrpc.server.room import SMALL

_SERVING, _NOT_SERVING, _UNKNOWN = (
    bytes(HealthCheckResponse(status=status).SerializeToString())
    for status in ("SERVING", "NOT_SERVING", "SERVICE_UNKNOWN")
)
_NOT_FOUND = Status(grpc.StatusCode.NOT_FOUND.value[0], b"the server has no such service")


class StandardServices:
    """Every service is as well as the server. The handlers may raise MemgrpcError."""

    def __init__(self, names: list[str], bodies: Bodies) -> None:
        self._bodies, self._names = bodies, {"", *names}
        self.is_stopping = False
        self._reflection = reflection.ReflectionServicer(
            [*names, health.SERVICE_NAME, reflection.SERVICE_NAME]
        )

    def handlers(self) -> dict[str, Callable[[Exchange], None]]:
        return {
            f"/{health.SERVICE_NAME}/Check": self._check,
            f"/{health.SERVICE_NAME}/Watch": self._watch,
            f"/{reflection.SERVICE_NAME}/ServerReflectionInfo": self._reflect,
        }

    def _check(self, exchange: Exchange) -> None:
        if (state := self._probed(exchange)) == _UNKNOWN:
            exchange.finish(None, _NOT_FOUND, GREETING_SECONDS)
        else:
            exchange.finish(state, OK, GREETING_SECONDS)

    def _watch(self, exchange: Exchange) -> None:
        """A watcher holds no thread, but some memory, and a moment of each tidying."""
        state = self._probed(exchange)
        shares = [("service", "watchers", 1024), ("watchers", repr(exchange.peer), 64)]
        self._bodies.enter(exchange, shares, may_wait=False)
        exchange.on_end = partial(self._bodies.leave, shares[0], shares)
        exchange.send_and_hold(state, farewell=_NOT_SERVING)

    def _probed(self, exchange: Exchange) -> bytes:
        shares = [("service", "health", 2)]
        try:
            data = self._bodies.read(exchange, shares, GREETING_SECONDS, may_wait=False)
        except ResourceExhausted:
            data = None  # a probe never waits
        if _parsed(HealthCheckRequest, data or b"").service not in self._names:
            return _UNKNOWN
        return _NOT_SERVING if self.is_stopping else _SERVING

    def _reflect(self, exchange: Exchange) -> None:
        """A stream keeps its place while it sends too, since it holds a thread."""
        share = ("service", "reflection", 4)
        self._bodies.enter(exchange, [share])
        try:
            for reply in self._reflection.ServerReflectionInfo(_asked(exchange), None):
                exchange.send(reply.SerializeToString(), GREETING_SECONDS)
        finally:
            self._bodies.leave(share, [share])
        exchange.finish(None, OK, GREETING_SECONDS)


def _asked(exchange: Exchange) -> Iterator[Any]:
    while True:
        exchange.has_message(GREETING_SECONDS)
        if (data := exchange.take_message()) is None:
            return
        yield _parsed(ServerReflectionRequest, data)


def _parsed(kind: Any, data: bytes) -> Any:
    with suppress(DecodeError):
        if len(data) <= SMALL:
            return kind.FromString(data)
    raise InvalidArgument(f"the request is not a {kind.__name__} of at most {SMALL:,} bytes")
