"""Serves MCP on standard input and output, or over streamable HTTP."""

import io
import json
import socket
import sys
from contextlib import suppress
from typing import Any

import anyio
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memgrpc.addresses import host_and_port, is_loopback
from memgrpc.client.blocking import Client
from memgrpc.errors import FailedPrecondition, invalid
from memgrpc.integrations.mcp.tokens import with_tokens
from memgrpc.surrogates import well_formed

_MOST_BYTES = 4 << 20  # of a request over HTTP


def serve_stdio(server: Any) -> None:
    async def serve() -> None:
        lines = _MendedLines(sys.stdin.buffer, encoding="utf-8", errors="replace")
        async with stdio_server(anyio.wrap_file(lines)) as streams:
            await server.run(*streams, server.create_initialization_options())

    anyio.run(serve)


def listen(address: str) -> socket.socket:
    host, port = host_and_port("--http", address, "HOST:PORT")
    if not is_loopback(host):
        raise invalid("--http", f"is {address}; it has no TLS, so use 127.0.0.1")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family)
    except OSError as error:
        raise FailedPrecondition(f"cannot listen on {address}: {error.strerror}") from None


def serve_http(server: Any, client: Client, address: str, listener: socket.socket) -> None:
    import uvicorn

    host, port = address.rpartition(":")[0], listener.getsockname()[1]
    # Checking Host and Origin keeps web pages from reaching this port.
    hosts = [f"{name}:{port}" for name in (host, "localhost", "127.0.0.1", "[::1]")]
    security = TransportSecuritySettings(
        allowed_hosts=hosts, allowed_origins=[f"http://{h}" for h in hosts]
    )
    sessions = StreamableHTTPSessionManager(
        server, security_settings=security, max_request_body_size=_MOST_BYTES
    )
    route = Route("/mcp", _MendedBodies(sessions.handle_request))
    app = with_tokens(Starlette(routes=[route], lifespan=lambda _: sessions.run()), client)
    print(f"MCP is at http://{host}:{port}/mcp", file=sys.stderr, flush=True)
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])


def _mended(message: str) -> str:
    """The SDK's parser refuses half a surrogate pair, which a model's cut text may end in."""
    if "\\ud" in message or "\\uD" in message:
        with suppress(ValueError, RecursionError):  # the SDK answers what is not JSON
            return json.dumps(well_formed(json.loads(message)), ensure_ascii=False)
    return message


class _MendedLines(io.TextIOWrapper):
    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        return _mended(super().readline(size))


class _MendedBodies:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def whole_body() -> Message:
            body = bytearray()
            while (message := await receive())["type"] == "http.request":
                body += message.get("body", b"")
                if len(body) > _MOST_BYTES:  # for the SDK to refuse
                    return {**message, "body": bytes(body)}
                if not message.get("more_body"):
                    return {**message, "body": _mended(body.decode(errors="replace")).encode()}
            return message

        await self._app(scope, whole_body, send)
