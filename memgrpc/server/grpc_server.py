"""The gRPC front end, with the standard health and reflection services."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import quote

import grpc
from google.protobuf.message import DecodeError
from google.rpc import status_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from memgrpc.addresses import (
    LONGEST_SOCKET_PATH,
    bearer,
    checked_listen_address,
    is_loopback,
    socket_path,
)
from memgrpc.api import METHODS, SERVICES, Method
from memgrpc.engine import Call, Tasks
from memgrpc.errors import FailedPrecondition, InvalidArgument, MemgrpcError, invalid
from memgrpc.run_folder import answers
from memgrpc.server.pipeline import Pipeline
from memgrpc.server.shedding import Shedder
from memgrpc.server.status import error_info, plain_details
from memgrpc.server.tls import grpc_credentials

log = logging.getLogger(__name__)
_SPARE_THREADS = 128
_LONGEST_MESSAGE = 700  # characters: gRPC refuses trailers past 8 KiB, and escapes non-ASCII


class GrpcServer:
    def __init__(self, pipeline: Pipeline, tasks: Tasks, for_owner: bool = False) -> None:
        self._for_owner = for_owner
        self._pipeline, self._settings = pipeline, pipeline.settings
        settings = self._settings
        # A request waits at the pipeline's gate, in a thread. The spare ones are for health
        # checks and for turning requests away.
        threads = settings.workers + settings.max_waiting + _SPARE_THREADS
        self._server = grpc.server(
            tasks.pool("request", threads),
            maximum_concurrent_rpcs=threads,
            options=[
                ("grpc.so_reuseport", 0),  # or a second server would share the port in silence
                # Past this many that Python has yet to look at, gRPC itself cancels a call.
                ("grpc.server.max_pending_requests", 4000),
                ("grpc.server.max_pending_requests_hard_limit", 4000),
                ("grpc.max_receive_message_length", settings.max_message_bytes),
            ],
        )
        self._shedder = Shedder(_aborter)
        self._server.add_generic_rpc_handlers([self._shedder])
        names = [service.full_name for service in SERVICES]
        for name in names:
            handlers: dict[str, Any] = {
                method.name: grpc.unary_unary_rpc_method_handler(self._handler(method))
                for method in METHODS.values()
                if method.service == name
            }
            self._server.add_generic_rpc_handlers(
                [grpc.method_handlers_generic_handler(name, handlers)]
            )
        self._health = health.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        for name in names:
            self._health.set(name, health_pb2.HealthCheckResponse.SERVING)
        reflection.enable_server_reflection(
            [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )

    def listen(self, address: str) -> str:
        """Returns the address, with the port that was taken."""
        if path := socket_path(address):
            _check_socket(path)
            self._bind(f"unix:{quote(str(path))}", address)
            path.chmod(0o600)
            return f"unix:{path}"
        host, _ = checked_listen_address("listen", address, self._pipeline.may_listen_remotely)
        credentials = grpc_credentials(self._settings)
        if credentials:
            log.info(
                "TLS is on%s", ", with client certificates" * bool(self._settings.tls_client_ca)
            )
        elif not is_loopback(host):
            log.warning(
                "%s has no TLS, so tokens and memories cross the network as they are", address
            )
        return f"{host}:{self._bind(address, address, credentials)}"

    def start(self) -> None:
        self._server.start()

    def refuse_new(self) -> threading.Event:
        """Returns an event for when the running requests have finished."""
        self._health.enter_graceful_shutdown()
        return self._server.stop(self._settings.drain_seconds)

    def drain(self) -> None:
        stopped = self.refuse_new()
        # Health and reflection streams never finish, so do not wait once nothing else runs.
        while not stopped.wait(1) and self._pipeline.idle_seconds < 1:
            pass
        self._server.stop(0).wait()

    def _bind(
        self, target: str, address: str, credentials: grpc.ServerCredentials | None = None
    ) -> int:
        try:
            if credentials:
                return self._server.add_secure_port(target, credentials)
            return self._server.add_insecure_port(target)
        except RuntimeError:
            problem = f"cannot listen on {address}: it is in use, or not this user's to use"
            raise FailedPrecondition(problem) from None

    def _handler(self, method: Method) -> Callable[[bytes, grpc.ServicerContext], Any]:
        def handle(data: bytes, context: grpc.ServicerContext) -> Any:
            try:
                request = method.request.FromString(data)
                deadline = time.monotonic() + context.time_remaining()
                call = Call(deadline, context.is_active, is_owner=self._for_owner, size=len(data))
                for name, value in context.invocation_metadata():
                    if name == "authorization":
                        call.secret = bearer(str(value))
                return self._pipeline.handle(request, call).SerializeToString()
            except DecodeError:
                problem = f"the request is not a {method.request.__name__}, or has invalid UTF-8"
                _abort(context, InvalidArgument(problem))
            except MemgrpcError as error:
                if error.reason == "OVERLOADED":
                    self._shedder.shed(method.path, context.invocation_metadata())
                _abort(context, error)

        return handle


def _abort(context: grpc.ServicerContext, error: MemgrpcError) -> NoReturn:
    _aborter(error)(context)


def _aborter(error: MemgrpcError) -> Callable[[grpc.ServicerContext], NoReturn]:
    code, message = grpc.StatusCode[error.code], str(error)[:_LONGEST_MESSAGE]
    status = status_pb2.Status(code=code.value[0], message=message)
    status.details.add().Pack(error_info(error))
    details = ("grpc-status-details-bin", status.SerializeToString())
    trailers = (details, *plain_details(error).items())

    def abort(context: grpc.ServicerContext) -> NoReturn:
        context.set_trailing_metadata(trailers)
        context.abort(code, message)

    return abort


def _check_socket(path: Path) -> None:
    """gRPC would replace a live socket without a word."""
    if len(bytes(path)) > LONGEST_SOCKET_PATH:
        raise invalid("listen", f"is a path of more than {LONGEST_SOCKET_PATH} bytes: {path}")
    if not path.parent.is_dir() or (path.exists() and not path.is_socket()):
        raise invalid("listen", f"is {path}, which is another file or in no existing folder")
    if answers(path):
        raise FailedPrecondition(f"cannot listen on unix:{path}: another server does")
