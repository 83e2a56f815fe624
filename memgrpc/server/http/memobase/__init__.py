"""Memobase's REST API, translated into requests to the pipeline."""

from typing import Any

from memgrpc.errors import MemgrpcError
from memgrpc.server.http.connect import STATUSES
from memgrpc.server.http.memobase import profile_routes, user_routes  # noqa: F401  # they fill ROUTES
from memgrpc.server.http.memobase.request import ROUTES, Request
from memgrpc.server.http.port import HttpRequest, Reply, json_reply
from memgrpc.server.http.rest import Malformed
from memgrpc.server.pipeline import Pipeline

PREFIX = "/api/v1"
_ERRNOS = STATUSES | {"FAILED_PRECONDITION": 501, "RESOURCE_EXHAUSTED": 503}


def envelope(errno: int = 0, problem: str = "", data: Any = None) -> dict[str, Any]:
    return {
        "data": data,
        "errno": errno,
        "errmsg": f"CODE {errno}; ERROR {problem}" if errno else "",
    }


def refusal(status: int, problem: str) -> Reply:
    return json_reply(status, envelope(status, problem))


def failure(error: MemgrpcError) -> Reply:
    """As in Memobase, a failure of the application is HTTP 200, and only a refused token is not."""
    errno = 429 if error.reason == "RATE_LIMITED" else _ERRNOS.get(error.code, 500)
    return json_reply(errno if errno in (401, 403, 429) else 200, envelope(errno, str(error)))


def answer(pipeline: Pipeline, given: HttpRequest) -> Reply:
    path = given.path.removeprefix(PREFIX)
    if (found := ROUTES.find(given.method, path)) is None:
        return refusal(404, "there is no such route")
    handler, parameters = found
    try:
        if path != "/healthcheck":
            pipeline.admit_request(given.secret)
        return json_reply(200, envelope(data=handler(Request(pipeline, parameters, given))))
    except Malformed as error:
        return refusal(422, str(error))
    except MemgrpcError as error:
        return failure(error)
