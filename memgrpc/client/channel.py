"""What both gRPC transports need: the target, its options, and errors as our own types."""

import os
from typing import Any
from urllib.parse import quote

from memgrpc import errors
from memgrpc.addresses import DEFAULT_ADDRESS, host_and_port, is_loopback, socket_path
from memgrpc.api import METHODS, Proto


class Target:
    def __init__(self, address: str | None, token: str | None) -> None:
        self.address = address or os.environ.get("MEMGRPC_ADDRESS") or DEFAULT_ADDRESS
        token = token or os.environ.get("MEMGRPC_TOKEN")
        if token and not (token.isascii() and token.isprintable()):
            raise errors.invalid("token", "may hold printable ASCII only")
        self.metadata = (("authorization", f"Bearer {token}"),) if token else None
        path = socket_path(self.address)
        self.name = f"unix:{quote(str(path))}" if path else self.address
        local = bool(path) or is_loopback(host_and_port("address", self.address)[0])
        self.options = [
            ("grpc.enable_http_proxy", int(not local)),
            ("grpc.max_receive_message_length", -1),
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 500),
            # A shared connection would hand a new client an old one's wait to reconnect.
            ("grpc.use_local_subchannel_pool", 1),
            ("grpc.enable_retries", 0),  # the client retries, with request ids
        ]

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
            return errors.Unavailable(f"no memgrpc server answers at {self.address}: {message}")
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


def _error_info(status: bytes) -> tuple[str, str]:
    from google.rpc import error_details_pb2, status_pb2  # needed only once a call has failed

    info = error_details_pb2.ErrorInfo()
    for detail in status_pb2.Status.FromString(status).details:
        detail.Unpack(info)
    return info.reason, info.metadata.get("field", "")
