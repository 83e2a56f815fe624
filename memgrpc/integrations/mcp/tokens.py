"""Over HTTP, each request acts with its own bearer token, and the server decides what it may do."""

from collections.abc import Mapping

import anyio
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from memgrpc.addresses import NO_TOKEN, bearer
from memgrpc.client.blocking import Client
from memgrpc.client.channel import acting_as
from memgrpc.errors import InvalidArgument, MemgrpcError, Unauthenticated
from memgrpc.v1.admin_pb2 import ListScopesRequest


def token_in(headers: Mapping[str, str]) -> str:
    return bearer(headers.get("authorization", "")) or NO_TOKEN


def with_tokens(app: ASGIApp, client: Client) -> ASGIApp:
    def refusal(token: str) -> str:
        acting_as.set(token)
        try:
            client.call(ListScopesRequest(page_size=1))
        except (Unauthenticated, InvalidArgument) as error:
            return str(error)
        except MemgrpcError:
            pass  # each tool's call is checked again, and can tell the model what is wrong
        return ""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (
            problem := await anyio.to_thread.run_sync(refusal, token_in(Headers(scope=scope)))
        ):
            refused = JSONResponse({"error": problem}, 401, {"WWW-Authenticate": "Bearer"})
            await refused(scope, receive, send)
        else:
            await app(scope, receive, send)

    return guarded
