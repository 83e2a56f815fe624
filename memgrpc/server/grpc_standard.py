"""gRPC's standard health and reflection services, which need no token and so get little room."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NoReturn

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_reflection.v1alpha import reflection
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

from memgrpc.errors import InvalidArgument, MemgrpcError, ResourceExhausted
from memgrpc.server.door import GREETING_SECONDS
from memgrpc.server.grpc_bodies import Bodies
from memgrpc.server.room import SMALL


class StandardServices:
    def __init__(
        self,
        names: list[str],
        bodies: Bodies,
        abort: Callable[[grpc.ServicerContext, MemgrpcError], NoReturn],
    ) -> None:
        self._bodies, self._abort = bodies, abort
        self.health = health.HealthServicer()
        for name in names:
            self.health.set(name, HealthCheckResponse.SERVING)
        self._reflection = reflection.ReflectionServicer(
            [*names, health.SERVICE_NAME, reflection.SERVICE_NAME]
        )

    def handlers(self) -> list[grpc.GenericRpcHandler]:
        def check(messages: Iterator[bytes], context: Any) -> Any:
            return self.health.Check(self._probe(messages, context), context)

        def watch(messages: Iterator[bytes], context: Any, send: Any) -> Any:
            return self.health.Watch(self._probe(messages, context), context, send)

        def reflect(messages: Iterator[bytes], context: Any) -> Any:
            return self._reflection.ServerReflectionInfo(self._asked(messages, context), context)

        watch.experimental_non_blocking = True  # type: ignore[attr-defined]
        unary: Any = grpc.stream_unary_rpc_method_handler
        stream: Any = grpc.stream_stream_rpc_method_handler
        status, info = (
            HealthCheckResponse.SerializeToString,
            ServerReflectionResponse.SerializeToString,
        )
        probes = {"Check": unary(check, None, status), "Watch": stream(watch, None, status)}
        return [
            grpc.method_handlers_generic_handler(health.SERVICE_NAME, probes),
            grpc.method_handlers_generic_handler(
                reflection.SERVICE_NAME, {"ServerReflectionInfo": stream(reflect, None, info)}
            ),
        ]

    def _probe(self, messages: Iterator[bytes], context: grpc.ServicerContext) -> Any:
        shares = [("service", "health", 2)]
        try:
            data = self._bodies.read(messages, context, shares, GREETING_SECONDS, may_wait=False)
        except ResourceExhausted:
            data = None  # a probe never waits, and every service is as well as the server
        return self._parsed(HealthCheckRequest, data or b"", context)

    def _asked(self, messages: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[Any]:
        shares, read = [("service", "reflection", 4)], self._bodies.read
        try:
            while (data := read(messages, context, shares, GREETING_SECONDS)) is not None:
                request = self._parsed(ServerReflectionRequest, data, context)
                self._bodies.limit_sending(context, GREETING_SECONDS)
                yield request
        except MemgrpcError as error:
            self._abort(context, error)

    def _parsed(self, kind: Any, data: bytes, context: grpc.ServicerContext) -> Any:
        with suppress(DecodeError):
            if len(data) <= SMALL:
                return kind.FromString(data)
        problem = f"the request is not a {kind.__name__} of at most {SMALL:,} bytes"
        self._abort(context, InvalidArgument(problem))
