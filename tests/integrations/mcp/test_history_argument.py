import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

from memgrpc.client.local import connect_local

TOOLS = ["recall", "recall_all", "get_context", "search_conversations"]


def test_a_follow_up_finds_its_subject_and_the_turns_are_not_logged(data):
    words = ["-m", "memgrpc", "mcp", "--data", str(data), "--tools", "all"]
    # With no signals the turns are mixed into the query, whatever the ranking's weights are.
    env = os.environ | {"MEMGRPC_EMBEDDER": "none", "MEMGRPC_DISABLED_SIGNALS": "all"}

    async def drive():
        async with Client(StdioServerParameters(command=sys.executable, args=words, env=env)) as c:

            async def text(tool, **more):
                result = await c.call_tool(tool, {"query": "and how deadly is it?", **more})
                return result.content[0].text

            said = {"content": "The taipan lives inland"}
            await c.call_tool("remember", said)
            turns = [said | {"role": "user"}]
            await c.call_tool("save_messages", {"conversation_id": "c", "messages": turns})
            for tool in TOOLS:
                assert "inland" not in await text(tool, history="")
                assert "inland" in await text(tool, history=["My secret taipan"])
            follow_up = {"history": ["The taipan lives where?"], "only_relevant": True}
            assert "inland" in await text("get_context", **follow_up)
            assert "inland" not in await text(
                "get_context", **follow_up, query="thanks, it is good"
            )
            assert "history" in await text("recall", history=[5])

    asyncio.run(drive())
    with connect_local(data) as client:
        logged = repr(list(client.scope("default", "default").tool_calls()))
    assert "deadly" in logged and "secret" not in logged
