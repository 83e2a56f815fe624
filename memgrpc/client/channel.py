"""What both gRPC transports need: the target, its options, and errors as our own types."""

import hashlib
import os
from collections.abc import Mapping
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any, TypedDict, Unpack
from urllib.parse import quote

import grpc

from memgrpc import errors
from memgrpc.addresses import DEFAULT_ADDRESS, host_and_port, is_loopback, socket_path
from memgrpc.api import METHODS, Proto
from memgrpc.client.requests import known
from memgrpc.v1.common_pb2 import Scope

# While set, calls carry this token and not their client's: for a proxy that acts for its callers.
acting_as: ContextVar[str | None] = ContextVar("acting_as", default=None)


class Tls(TypedDict, total=False):
    """PEM files, any of which turns TLS on. The defaults are MEMGRPC_CA_FILE and so on."""

    ca_file: str | os.PathLike[str] | None  # default: the public authorities
    cert_file: str | os.PathLike[str] | None  # with key_file, for mutual TLS
    key_file: str | os.PathLike[str] | None


class Target:
    def __init__(self, address: str | None, token: str | None, **tls: Unpack[Tls]) -> None:
        """A token of None is taken from the environment."""
        known(tls, Tls)
        address = address or os.environ.get("MEMGRPC_ADDRESS") or DEFAULT_ADDRESS
        self.address = address.removeprefix("tls://")
        self._metadata = _metadata(os.environ.get("MEMGRPC_TOKEN") if token is None else token)
        path = socket_path(self.address)
        self.name = f"unix:{quote(str(path))}" if path else self.address
        local = bool(path) or is_loopback(host_and_port("address", self.address)[0])
        self.credentials = None if path else _credentials(tls, address != self.address)
        self.options = [
            ("grpc.enable_http_proxy", int(not local)),
            ("grpc.max_receive_message_length", -1),
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 500),
            # A shared connection would hand a new client an old one's wait to reconnect.
            ("grpc.use_local_subchannel_pool", 1),
            ("grpc.enable_retries", 0),  # the client retries, with request ids
            # Notices a dead server during a call. Servers and proxies with gRPC's defaults throw
            # out a client that pings more often than every five minutes.
            ("grpc.keepalive_time_ms", 310_000),
            ("grpc.keepalive_timeout_ms", 20_000),
        ]

    def channel(self, api: Any) -> Any:
        """api is grpc or grpc.aio."""
        if self.credentials:
            return api.secure_channel(self.name, self.credentials, self.options)
        return api.insecure_channel(self.name, self.options)

    def metadata(self, request: Proto) -> tuple[tuple[str, str], ...]:
        token = acting_as.get()
        found = self._metadata if token is None else _metadata(token)
        if not (field := METHODS[type(request)].scope_field):
            return found
        place = getattr(request, field)
        name = place.user_id if isinstance(place, Scope) else place.name
        return (*found, _route(place.namespace, name))

    def translate(self, failure: Any) -> errors.MemgrpcError:
        """The error for a failed call."""
        code, message = failure.code().name, failure.details() or ""
        trailers = dict(tuple(failure.trailing_metadata() or ()))
        if status := trailers.get("grpc-status-details-bin"):
            reason, field = _error_info(status)
            return errors.BY_CODE.get(code, errors.MemgrpcError)(
                message, reason=reason, field=field
            )
        # The rest come from gRPC itself.
        if code in ("UNAVAILABLE", "CANCELLED"):
            problem = f"no memgrpc server answers at {self.address}: {message}"
            if self.credentials:
                problem += (
                    ". If one runs there, check that its certificate has this name and is signed "
                    "by ca_file, and whether it demands a cert_file with its key_file"
                )
            elif "Socket closed" in message:
                problem += ". If it has TLS, use tls:// or give ca_file"
            return errors.Unavailable(problem)
        if code == "RESOURCE_EXHAUSTED" and "larger than max" in message:
            problem = f"is past the server's max_message_bytes: {message}"
            return errors.invalid("the request", problem, reason="LIMIT_EXCEEDED")
        if code == "RESOURCE_EXHAUSTED":
            problem = f"the server's queue is full (max_waiting): {message}"
            return errors.ResourceExhausted(problem, reason="OVERLOADED")
        return errors.BY_CODE.get(code, errors.MemgrpcError)(message)


class Stubs(dict[type[Proto], Any]):
    """The callable for each type of request."""

    def __init__(self, channel: Any) -> None:
        self._channel = channel

    def __missing__(self, request: type[Proto]) -> Any:
        method = METHODS[request]
        self[request] = self._channel.unary_unary(
            method.path, request.SerializeToString, method.response.FromString
        )
        return self[request]


def open_stream(channel: Any, target: Target, request: Proto, timeout: float | None) -> Any:
    method = METHODS[type(request)]
    stub = channel.unary_stream(method.path, response_deserializer=method.response.FromString)
    return stub(request.SerializeToString(), timeout=timeout, metadata=target.metadata(request))


@lru_cache(1024)
def _route(namespace: str, user_id: str) -> tuple[str, str]:
    """For a proxy to send one user's calls to one node. Hashed, since proxies log headers."""
    name = f"{namespace or 'default'}\0{user_id}"
    return "memgrpc-route", hashlib.sha256(name.encode()).hexdigest()[:16]


def _metadata(token: str | None) -> tuple[tuple[str, str], ...]:
    token = (token or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise errors.invalid("token", "may hold printable ASCII only")
    return (("authorization", f"Bearer {token}"),) if token else ()


def _credentials(given: Mapping[str, Any], is_wanted: bool) -> grpc.ChannelCredentials | None:
    files = {}
    for name in Tls.__annotations__:
        if path := given.get(name) or os.environ.get(f"MEMGRPC_{name.upper()}"):
            try:
                files[name] = Path(path).expanduser().read_bytes()
            except OSError as error:
                raise errors.invalid(name, f"{path} cannot be read: {error.strerror}") from None
            if b"-----BEGIN " not in files[name]:
                raise errors.invalid(name, f"{path} is not a PEM file")
    if ("cert_file" in files) != ("key_file" in files):
        raise errors.invalid("cert_file", "and key_file must be given together")
    if not files and not is_wanted:
        return None
    return grpc.ssl_channel_credentials(*map(files.get, ["ca_file", "key_file", "cert_file"]))


def _error_info(status: bytes) -> tuple[str, str]:
    from google.rpc import error_details_pb2, status_pb2  # needed only once a call has failed

    info = error_details_pb2.ErrorInfo()
    for detail in status_pb2.Status.FromString(status).details:
        detail.Unpack(info)
    return info.reason, info.metadata.get("field", "")
