"""Puts the chosen tools on the official SDK's server."""

import inspect
import logging
import socket
import sys
import threading
import time
import uuid
from collections.abc import Callable
from typing import Annotated, Any

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from memgrpc.addresses import host_and_port, is_loopback
from memgrpc.client.channel import acting_as
from memgrpc.errors import FailedPrecondition, MemgrpcError, PermissionDenied, invalid
from memgrpc.integrations.mcp import (  # noqa: F401  # they fill TOOLS
    SETS,
    file_tools,
    history_tools,
    memory_tools,
    profile_tools,
    reminder_tools,
)
from memgrpc.integrations.mcp.tokens import token_in, with_tokens
from memgrpc.integrations.mcp.toolbox import TOOLS, Toolbox
from memgrpc.version import VERSION

log = logging.getLogger(__name__)

# By the field at fault, or else by the status code.
_ADVICE = {
    "memory_id": "Get ids from recall or list_memories.",
    "memory.id": "Get ids from recall or list_memories.",
    "update_mask": "Give content, category or tags.",
    "folder": "Tell the user that the --workspace folder is missing.",
    "path": "Get paths from search_blog or list_blog_files.",
    "INVALID_ARGUMENT": "Correct the argument and call again.",
    "UNAVAILABLE": "Try again in a moment; if it lasts, ask the user to run `memgrpc health`.",
    "DEADLINE_EXCEEDED": "Try again in a moment.",
}
# The log outlives a memory that is forgotten, so it gets the size of these and not their text.
_UNLOGGED = (
    "content",
    "text",
    "messages",
    "history",
    "tags",
    "key",
    "arguments",
    "result",
    "error",
)


class Server(MCPServer[None]):
    def __init__(self, toolbox: Toolbox, sets: list[str], log_calls: bool) -> None:
        instructions = memory_tools.INSTRUCTIONS if "memory" in sets else None
        super().__init__("memgrpc", instructions=instructions, version=VERSION, log_level="WARNING")
        self._toolbox, self._log_calls = toolbox, log_calls
        self._is_http = False
        self._conversation = f"mcp-{uuid.uuid4()}"
        self._parameters: dict[str, list[str]] = {}
        for name in (name for chosen in sets for name in SETS[chosen]):
            function, effect = TOOLS[name]
            hints = ToolAnnotations(
                read_only_hint=effect == "reads",
                destructive_hint=effect == "destroys",
                open_world_hint=False,
            )
            bound = self._bound(function)
            self._parameters[name] = list(inspect.signature(bound).parameters)
            self.add_tool(bound, name, description=inspect.getdoc(function), annotations=hints)

    def serve(self, http: str | None) -> None:
        listener, self._is_http = _listen(http) if http else None, bool(http)
        # The handshake waits for none of this: not the server, the folder or the model.
        threading.Thread(target=self._warm_up, daemon=True).start()
        if listener is None:
            self.run()
            return
        import uvicorn

        host, port = (http or "").rpartition(":")[0], listener.getsockname()[1]
        # Checking Host and Origin keeps web pages from reaching this port.
        hosts = [f"{name}:{port}" for name in (host, "localhost", "127.0.0.1", "[::1]")]
        security = TransportSecuritySettings(
            allowed_hosts=hosts, allowed_origins=[f"http://{h}" for h in hosts]
        )
        app = with_tokens(
            self.streamable_http_app(transport_security=security), self._toolbox.client
        )
        print(f"MCP is at http://{host}:{port}/mcp", file=sys.stderr, flush=True)
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        began, failure = time.perf_counter(), None
        if self._is_http:  # each request has a task, and so a context, of its own
            acting_as.set(token_in(context.request_context.request.headers))
        try:
            # The SDK would drop a misspelt argument, and the tool would run with its default.
            known = self._parameters.get(name)
            if known is not None and (
                unknown := [given for given in arguments if given not in known]
            ):
                raise ToolError(
                    f"{name} has no argument {unknown[0]}. It takes: {', '.join(known) or 'none'}."
                )
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            failure = str(error)
            raise
        finally:
            if self._log_calls and name in self._parameters and name != "log_tool_call":
                duration = 1000 * (time.perf_counter() - began)
                await anyio.to_thread.run_sync(self._log_call, name, arguments, failure, duration)

    def _bound(self, function: Callable[..., Any]) -> Callable[..., CallToolResult]:
        def call(**arguments: Any) -> CallToolResult:
            self._toolbox.notes.folder = []
            try:
                result = function(self._toolbox, **arguments)
            except MemgrpcError as error:
                advice = _ADVICE.get(error.field) or _ADVICE.get(error.code, "Tell the user.")
                raise ToolError(f"{error}. {advice}") from None
            text = str(result)
            notes = [f"Note: {note}" for note in self._toolbox.notes.folder if note not in text]
            content = TextContent(type="text", text="\n".join([text, *notes]))
            return CallToolResult(
                content=[content], structured_content=result.model_dump(mode="json")
            )

        signature = inspect.signature(function)
        returns = Annotated[CallToolResult, signature.return_annotation]
        parameters = list(signature.parameters.values())[1:]
        call.__signature__ = signature.replace(parameters=parameters, return_annotation=returns)  # type: ignore[attr-defined]
        call.__name__ = function.__name__
        return call

    def _log_call(
        self, name: str, arguments: dict[str, Any], error: str | None, duration: float
    ) -> None:
        kept = {
            key: f"({len(str(value))} characters)"
            if key in _UNLOGGED or key not in self._parameters[name]
            else value
            for key, value in arguments.items()
        }
        try:
            self._toolbox.scope.log_tool_call(
                name,
                kept,
                error=error,
                duration_ms=duration,
                conversation_id=self._conversation,
                source="mcp",
            )
        except PermissionDenied:
            pass  # a token that only reads leaves no trace
        except MemgrpcError as failure:
            log.warning("could not log the call of %s: %s", name, failure)

    def _warm_up(self) -> None:
        try:
            self._toolbox.sync() if self._toolbox.folder else self._toolbox.client.health()
        except MemgrpcError as error:
            log.warning("%s", error)


def _listen(address: str) -> socket.socket:
    host, port = host_and_port("--http", address, "HOST:PORT")
    if not is_loopback(host):
        raise invalid("--http", f"is {address}; it has no TLS, so use 127.0.0.1")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family)
    except OSError as error:
        raise FailedPrecondition(f"cannot listen on {address}: {error.strerror}") from None
