"""The gRPC front end."""

import logging
import math
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NoReturn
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
from memgrpc.server.grpc_loop import OK, Exchange, Loop, Status
from memgrpc.server.grpc_standard import StandardServices
from memgrpc.server.pipeline import Pipeline
from memgrpc.server.room import SMALL, overloaded
from memgrpc.server.shedding import Shedder
from memgrpc.server.status import error_info, plain_details
from memgrpc.server.streams import LOOK_SECONDS, Stream
from memgrpc.server.tls import grpc_credentials

log = logging.getLogger(__name__)
_SPARE_THREADS = 128
_OWNER = Caller()
_LONGEST_MESSAGE = 700  # characters: gRPC refuses trailers past 8 KiB, and escapes non-ASCII
_UNIMPLEMENTED = Status(grpc.StatusCode.UNIMPLEMENTED.value[0], b"Method not found!")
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
        # checks and for turning requests away. A stream has a thread of its own.
        for_calls = settings.workers + settings.max_waiting + _SPARE_THREADS
        threads = for_calls + settings.max_streams
        options = [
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
        ]
        pool = tasks.pool("request", threads)
        self._loop = Loop(options, pool, threads, self._serve, self._refuse)
        tasks.repeat("slow replies", partial(self._tidy, tasks), 60, self._loop.needs_tidying)
        self._bodies, self._shedder = Bodies(for_calls), Shedder()
        self._overloaded = _status_of(overloaded("too many requests are waiting (max_waiting)"))
        self._standard = StandardServices([service.full_name for service in SERVICES], self._bodies)
        handlers = self._standard.handlers()
        handlers |= {method.path: partial(self._answer, method) for method in METHODS.values()}
        self._handlers = {path.encode(): handler for path, handler in handlers.items()}
        self._drain_until = 0.0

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
        self._loop.start()

    def refuse_new(self) -> None:
        if not self._standard.is_stopping:
            self._standard.is_stopping = True
            self._drain_until = time.monotonic() + self._settings.drain_seconds
            self._loop.refuse_new()
            self._pipeline.watchers.close()

    def drain(self) -> None:
        self.refuse_new()
        # A reflection stream may never finish, so do not wait long once nothing else runs.
        at_least, at_most = time.monotonic() + 1, math.inf
        while not self._loop.has_stopped(0.02) and (now := time.monotonic()) < at_most:
            if now > self._drain_until or (now > at_least and self._pipeline.idle_seconds > 1):
                self._loop.cancel_all()
                # gRPC holds on to a connection whose peer has stopped reading, for up to 20 s.
                at_most = min(at_most, now + 1)

    def _bind(
        self, target: str, address: str, credentials: grpc.ServerCredentials | None = None
    ) -> int:
        if port := self._loop.bind(target, credentials):
            return port
        problem = f"cannot listen on {address}: it is in use, or not this user's to use"
        raise FailedPrecondition(problem)

    def _tidy(self, tasks: Tasks) -> None:
        """It looks often only while some reply is waiting, so that an idle server sleeps."""
        while self._loop.tidy() and not tasks.stopping.wait(0.5):
            pass

    def _serve(self, exchange: Exchange) -> None:
        try:
            if handler := self._handlers.get(exchange.path):
                handler(exchange)
            else:
                exchange.finish(None, _UNIMPLEMENTED, GREETING_SECONDS)
        except MemgrpcError as error:
            exchange.finish(None, _status_of(error), self._settings.body_seconds)
            error.with_traceback(None)  # which could keep the request until the next collection

    def _refuse(self, exchange: Exchange) -> None:
        exchange.finish(None, self._overloaded, GREETING_SECONDS)

    def _answer(self, method: Method, exchange: Exchange) -> None:
        secret, door = "", self._door
        for name, value in exchange.metadata:
            if name == "authorization":
                secret = bearer(str(value))
        if self._shedder.refuses(likeness := (exchange.path, secret, exchange.peer)):
            self._refuse(exchange)
            return
        call = Call(exchange.deadline, exchange.is_active, is_owner=self._for_owner, secret=secret)
        stream = None
        try:
            caller, request = self._receive(method, exchange, call)
            try:
                if method.streams and not request.once:
                    stream = Stream(self._pipeline, request, call)
                else:
                    reply = self._pipeline.handle_encoded(request, call)
            finally:
                door.room.give_back(caller.namespace, call.size)
            if stream:
                _send_all(stream, exchange)
        except MemgrpcError as error:
            if error.reason == "OVERLOADED":
                self._shedder.shed(likeness)
            elif isinstance(error, Unauthenticated):
                door.forget(secret)
            raise
        if len(reply) > SMALL:  # gRPC keeps a reply for as long as the caller leaves it unread
            door.count_unsent(caller, len(reply))
            exchange.on_end = partial(door.count_unsent, caller, -len(reply))
        exchange.finish(reply, OK, self._settings.body_seconds)

    def _receive(self, method: Method, exchange: Exchange, call: Call) -> tuple[Caller, Proto]:
        """Checks the token, reads the request, and takes room for it before it is parsed."""
        door, caller = self._door, _OWNER
        try:
            if call.secret or not call.is_owner:
                caller = door.recall(call.secret) or door.identify(call.secret)
                door.admit(caller)
            shares = shares_of(caller, exchange.peer)
            data = self._bodies.read(exchange, shares, self._settings.body_seconds)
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


def _send_all(stream: Stream, exchange: Exchange) -> NoReturn:
    """Raises the error that ends the stream."""
    with closing(stream):
        while True:
            exchange.send_patiently(stream.read().SerializeToString(), LOOK_SECONDS, stream.check)


def _status_of(error: MemgrpcError) -> Status:
    code, message = grpc.StatusCode[error.code].value[0], str(error)[:_LONGEST_MESSAGE]
    status = status_pb2.Status(code=code, message=message)
    status.details.add().Pack(error_info(error))
    details = ("grpc-status-details-bin", status.SerializeToString())
    return Status(code, message.encode(), (details, *plain_details(error).items()))


def _check_socket(path: Path) -> None:
    """gRPC would replace a live socket without a word."""
    if len(bytes(path)) > LONGEST_SOCKET_PATH:
        raise invalid("listen", f"is a path of more than {LONGEST_SOCKET_PATH} bytes: {path}")
    if not path.parent.is_dir() or (path.exists() and not path.is_socket()):
        raise invalid("listen", f"is {path}, which is another file or in no existing folder")
    if answers(path):
        raise FailedPrecondition(f"cannot listen on unix:{path}: another server does")
