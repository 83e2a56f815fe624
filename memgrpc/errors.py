"""The errors of memgrpc, raised alike by services and clients.

Each has a gRPC status `code` and a stable `reason`, which travels in an ErrorInfo.
"""


class MemgrpcError(Exception):
    """The base of every error. `field` names the part of the request at fault, if one is."""

    code = "UNKNOWN"
    reason = "UNKNOWN"

    def __init__(self, message: str, *, reason: str = "", field: str = "") -> None:
        super().__init__(message)
        self.reason = reason or self.reason
        self.field = field


class InvalidArgument(MemgrpcError, ValueError):
    """The request is wrong, whatever the state of the server."""

    code = reason = "INVALID_ARGUMENT"


class NotFound(MemgrpcError, LookupError):
    """There is no such record in this scope."""

    code = reason = "NOT_FOUND"


class AlreadyExists(MemgrpcError):
    """An id, key or request id is in use."""

    code = reason = "ALREADY_EXISTS"


class Aborted(MemgrpcError):
    """Another write came first. Read again, then retry."""

    code = reason = "ABORTED"


class FailedPrecondition(MemgrpcError):
    """The server or its data folder must be changed before this can work."""

    code = reason = "FAILED_PRECONDITION"


class OutOfRange(MemgrpcError):
    """The scope's log does not hold that revision. Read the records again."""

    code = reason = "OUT_OF_RANGE"


class PermissionDenied(MemgrpcError):
    """The caller may not do this."""

    code = reason = "PERMISSION_DENIED"


class Unauthenticated(MemgrpcError):
    """The caller's token is missing or unknown."""

    code = reason = "UNAUTHENTICATED"


class ResourceExhausted(MemgrpcError):
    """The server is overloaded or out of space. Nothing was written."""

    code = reason = "RESOURCE_EXHAUSTED"


class Unavailable(MemgrpcError):
    """The server, or something it needs, cannot be reached now."""

    code = reason = "UNAVAILABLE"


class DeadlineExceeded(MemgrpcError):
    """Time ran out. A write may or may not have been stored; its request id makes a retry safe."""

    code = reason = "DEADLINE_EXCEEDED"


class Unimplemented(MemgrpcError):
    """The server has no such method."""

    code = reason = "UNIMPLEMENTED"


class Internal(MemgrpcError):
    """A fault in the server, which its log describes."""

    code = reason = "INTERNAL"


ERROR_DOMAIN = "memgrpc"
BY_CODE = {error.code: error for error in MemgrpcError.__subclasses__()}


def invalid(field: str, problem: str, reason: str = "") -> InvalidArgument:
    return InvalidArgument(f"{field} {problem}", field=field, reason=reason)


def quoted(text: object, width: int = 80) -> str:
    """Callers' text for a message: escaped, and short enough for gRPC's trailers."""
    shown = repr(text)
    return shown if len(shown) <= width else f"{shown[:width]}…"
