"""The gRPC front end."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import quote

import grpc
from google.protobuf.message import DecodeError
from google.rpc import status_pb2

from memgrpc.addresses import (
    LONGEST_SOCKET_PATH,
    bearer,
    checked_listen_address,
    is_loopback,
    socket_path,
)
from memgrpc.api import METHODS, SERVICES, Method, Proto
from memgrpc.engine import Call, Tasks
from memgrpc.errors import (
    FailedPrecondition,
    InvalidArgument,
    MemgrpcError,
    Unauthenticated,
    invalid,
)
from memgrpc.run_folder import answers
from memgrpc.server.door import GREETING_SECONDS, Caller, Door
from memgrpc.server.grpc_bodies import Bodies, shares_of
from memgrpc.server.grpc_standard import StandardServices
from memgrpc.server.pipeline import Pipeline
from memgrpc.server.room import SMALL
from memgrpc.server.shedding import Shedder
from memgrpc.server.status import error_info, plain_details
from memgrpc.server.tls import grpc_credentials

log = logging.getLogger(__name__)
_SPARE_THREADS = 128
_LONGEST_MESSAGE = 700  # characters: gRPC refuses trailers past 8 KiB, and escapes non-ASCII
_KEEPALIVE = [
    # Clients may ping as often as they like, with or without a call under way.
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_ping_strikes", 0),
    # We ping a silent peer after a minute, and give it up if it does not answer.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
]


class GrpcServer:
    def __init__(
        self, pipeline: Pipeline, door: Door, tasks: Tasks, for_owner: bool = False
    ) -> None:
        self._door, self._for_owner = door, for_owner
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
                # A call that we have not begun to read may send only this much.
                ("grpc.http2.bdp_probe", 0),
                ("grpc.http2.lookahead_bytes", SMALL),
                ("grpc.http2.max_frame_size", 1 << 20),
                ("grpc.server_handshake_timeout_ms", 1000 * GREETING_SECONDS),
                *_KEEPALIVE,
            ],
        )
        self._bodies = Bodies(threads)
        tasks.repeat("deadlines", self._bodies.cancel_late, 1)
        tasks.repeat("slow requests", self._bodies.excuse_slow, 0.5)
        self._shedder = Shedder(_aborter)
        self._server.add_generic_rpc_handlers([self._shedder])
        names = [service.full_name for service in SERVICES]
        for name in names:
            handlers: dict[str, Any] = {
                method.name: grpc.stream_unary_rpc_method_handler(self._handler(method))
                for method in METHODS.values()
                if method.service == name
            }
            self._server.add_generic_rpc_handlers(
                [grpc.method_handlers_generic_handler(name, handlers)]
            )
        self._standard = StandardServices(names, self._bodies, _abort)
        self._server.add_generic_rpc_handlers(self._standard.handlers())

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
        self._standard.health.enter_graceful_shutdown()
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

    def _handler(self, method: Method) -> Callable[[Iterator[bytes], grpc.ServicerContext], bytes]:
        """Takes the request as a stream, since gRPC reads a plain one before it calls us."""

        def handle(messages: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
            deadline = time.monotonic() + context.time_remaining()
            call = Call(deadline, context.is_active, is_owner=self._for_owner)
            for name, value in context.invocation_metadata():
                if name == "authorization":
                    call.secret = bearer(str(value))
            try:
                caller, request = self._receive(method, messages, context, call)
                try:
                    reply = self._pipeline.handle_encoded(request, call)
                finally:
                    self._door.room.give_back(caller.namespace, call.size)
            except MemgrpcError as error:
                if error.reason == "OVERLOADED":
                    self._shedder.shed(method.path, context.invocation_metadata())
                elif isinstance(error, Unauthenticated):
                    self._door.forget(call.secret)
                # Its traceback would keep the request in memory until the next collection.
                _abort(context, error.with_traceback(None))
            if len(reply) > SMALL:
                self._watch_reply(caller, context, len(reply))
            return reply

        return handle

    def _receive(
        self, method: Method, messages: Iterator[bytes], context: grpc.ServicerContext, call: Call
    ) -> tuple[Caller, Proto]:
        """Checks the token, reads the request, and takes room for it before it is parsed."""
        door, caller = self._door, Caller()
        try:
            if call.secret or not call.is_owner:
                caller = door.recall(call.secret) or door.identify(call.secret)
                door.admit(caller)
            shares = shares_of(caller, context.peer())
            data = self._bodies.read(messages, context, shares, self._settings.body_seconds)
            if data is None:
                raise InvalidArgument(f"the call has no {method.request.__name__}")
            call.size = len(data)
            door.room.take(caller.namespace, call.size)
            try:
                return caller, method.request.FromString(data)
            except DecodeError:
                door.room.give_back(caller.namespace, call.size)
                problem = f"the request is not a {method.request.__name__}, or has invalid UTF-8"
                raise InvalidArgument(problem) from None
        except MemgrpcError as error:
            self._pipeline.note_refusal(method.name, error)
            raise

    def _watch_reply(self, caller: Caller, context: grpc.ServicerContext, size: int) -> None:
        """gRPC keeps a reply for as long as the caller leaves it unread."""
        self._bodies.limit_sending(context, self._settings.body_seconds)
        if context.add_callback(lambda: self._door.count_unsent(caller, -size)):
            self._door.count_unsent(caller, size)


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
