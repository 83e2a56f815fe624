"""All that differs between versions 1 and 2 of the MCP SDK.

The rest of the package speaks in the protocol's own JSON, which both versions can read.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from mcp.server.lowlevel import Server
from mcp.types import CallToolResult, ListToolsResult

from memgrpc.version import VERSION

Json = dict[str, Any]
# Takes a tool's name, its arguments, and the HTTP request if there is one.
Call = Callable[[str, Json, Any], Awaitable[Json]]


def sdk_server(instructions: str | None, tools: list[Json], call: Call) -> Any:
    listed = ListToolsResult.model_validate({"tools": tools})

    async def list_tools(*_: Any) -> ListToolsResult:
        return listed

    async def call_tool(context: Any, name: str, arguments: Json | None) -> CallToolResult:
        return CallToolResult.model_validate(await call(name, arguments or {}, context.request))

    if not hasattr(Server, "call_tool"):
        return Server(
            "memgrpc",
            version=VERSION,
            instructions=instructions,
            on_list_tools=list_tools,
            on_call_tool=lambda context, asked: call_tool(context, asked.name, asked.arguments),
        )
    server: Any = Server("memgrpc", version=VERSION, instructions=instructions)
    server.list_tools()(list_tools)
    server.call_tool(validate_input=False)(
        lambda name, arguments: call_tool(server.request_context, name, arguments)
    )
    return server
