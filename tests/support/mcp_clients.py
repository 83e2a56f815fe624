"""A client of the MCP server that works on versions 1 and 2 of the SDK alike."""

import os
import sys
from contextlib import asynccontextmanager

import mcp
from mcp.client.streamable_http import streamable_http_client

# Only version 2 speaks the protocol that has no handshake, which it tries first in "auto".
MODES = ["legacy", "auto"] if hasattr(mcp, "Client") else ["legacy"]


class Caller:
    """It gives results as the protocol's JSON, since the versions name their attributes apart."""

    def __init__(self, session):
        self._session = session

    async def tools(self):
        listed = await self._session.list_tools()
        return {tool.name: tool.model_dump(by_alias=True) for tool in listed.tools}

    async def use(self, tool, **arguments):
        result = (await self._session.call_tool(tool, arguments)).model_dump(by_alias=True)
        assert not result["isError"], result["content"]
        return result["structuredContent"], result["content"][0]["text"]

    async def refusal(self, tool, **arguments):
        result = (await self._session.call_tool(tool, arguments)).model_dump(by_alias=True)
        assert result["isError"], result["content"]
        return result["content"][0]["text"]


def stdio(words, mode=MODES[-1], cwd=None, **env):
    program = mcp.StdioServerParameters(
        command=sys.executable, args=words, env=os.environ | env, cwd=cwd
    )
    return _connected(mcp.stdio_client(program), mode)


def http(url, mode=MODES[-1]):
    return _connected(streamable_http_client(url), mode)


@asynccontextmanager
async def _connected(transport, mode):
    if mode == "auto":
        async with mcp.Client(transport) as client:
            yield Caller(client)
        return
    async with transport as streams, mcp.ClientSession(*streams[:2]) as session:
        await session.initialize()
        yield Caller(session)
