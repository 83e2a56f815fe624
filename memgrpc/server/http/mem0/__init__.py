"""mem0's hosted API, translated into requests to the pipeline."""

from memgrpc.errors import MemgrpcError, Unimplemented, quoted
from memgrpc.server.http.connect import STATUSES
from memgrpc.server.http.mem0 import adding, editing, entities, finding  # noqa: F401  # they fill ROUTES
from memgrpc.server.http.mem0.request import ROUTES, Request
from memgrpc.server.http.port import HttpRequest, Reply, json_reply
from memgrpc.server.http.rest import Malformed
from memgrpc.server.pipeline import Pipeline

# The last two are here only to be refused in the form that mem0's clients read.
PREFIXES = ("/v1/", "/v2/", "/v3/", "/api/v1/orgs/", "/api/v1/webhooks/")


def refusal(status: int, problem: str) -> Reply:
    return json_reply(status, {"detail": problem})


def failure(error: MemgrpcError) -> Reply:
    return refusal(STATUSES.get(error.code, 500), str(error))


def answer(pipeline: Pipeline, given: HttpRequest) -> Reply:
    try:
        token = pipeline.admit_request(given.secret)
        if not (found := ROUTES.find(given.method, given.path.removesuffix("/"))):
            raise _unsupported(given)
        handler, path = found
        return json_reply(200, handler(Request(pipeline, path, given, token)))
    except Malformed as error:
        return refusal(400, str(error))
    except MemgrpcError as error:
        return failure(error)


def _unsupported(given: HttpRequest) -> Unimplemented:
    """Not 404, which the clients report as a memory that is missing."""
    problem = f"{given.method} {quoted(given.path)} is not supported by memgrpc"
    if given.path.startswith("/api/v1/orgs/"):
        problem += "; pass custom_instructions or custom_categories to add instead"
    return Unimplemented(problem)
