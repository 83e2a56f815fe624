"""Memobase's REST API, translated into requests to the pipeline."""

from typing import Any

from memgrpc.errors import MemgrpcError
from memgrpc.server.memobase import profile_routes, user_routes  # noqa: F401  # they fill ROUTES
from memgrpc.server.memobase.request import ROUTES, Malformed, Request
from memgrpc.server.pipeline import Pipeline

PREFIX = "/api/v1"
_ERRNOS = {
    "INVALID_ARGUMENT": 400,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "ABORTED": 409,
    "FAILED_PRECONDITION": 501,
    "RESOURCE_EXHAUSTED": 503,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}


def envelope(errno: int = 0, problem: str = "", data: Any = None) -> dict[str, Any]:
    return {
        "data": data,
        "errno": errno,
        "errmsg": f"CODE {errno}; ERROR {problem}" if errno else "",
    }


def answer(
    pipeline: Pipeline, method: str, path: str, query: str, body: bytes
) -> tuple[int, dict[str, Any]]:
    """The HTTP status and the reply. As in Memobase, a failure of the application is HTTP 200."""
    for own_method, pattern, handler in ROUTES:
        if own_method == method and (found := pattern.fullmatch(path)):
            try:
                return 200, envelope(
                    data=handler(Request(pipeline, found.groupdict(), query, body))
                )
            except Malformed as error:
                return 422, envelope(422, str(error))
            except MemgrpcError as error:
                return 200, envelope(_ERRNOS.get(error.code, 500), str(error))
    return 404, envelope(404, "there is no such route")
