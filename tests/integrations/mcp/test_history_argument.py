import asyncio

from memgrpc.client.local import connect_local
from tests.support.mcp_clients import stdio

TOOLS = ["recall", "recall_all", "get_context", "search_conversations"]


def test_a_follow_up_finds_its_subject_and_the_turns_are_not_logged(data):
    words = ["-m", "memgrpc", "mcp", "--data", str(data), "--tools", "all"]
    # With no signals the turns are mixed into the query, whatever the ranking's weights are.
    env = {"MEMGRPC_EMBEDDER": "none", "MEMGRPC_DISABLED_SIGNALS": "all"}

    async def drive():
        async with stdio(words, **env) as c:

            async def text(tool, **more):
                return (await c.use(tool, **{"query": "and how deadly is it?", **more}))[1]

            said = {"content": "The taipan lives inland"}
            await c.use("remember", **said)
            turns = [said | {"role": "user"}]
            await c.use("save_messages", conversation_id="c", messages=turns)
            for tool in TOOLS:
                assert "inland" not in await text(tool, history="")
                assert "inland" in await text(tool, history=["My secret taipan"])
            follow_up = {"history": ["The taipan lives where?"], "only_relevant": True}
            assert "inland" in await text("get_context", **follow_up)
            assert "inland" not in await text(
                "get_context", **follow_up, query="thanks, it is good"
            )
            assert "history" in await c.refusal("recall", query="it", history=[{"a": 5}])

    asyncio.run(drive())
    with connect_local(data) as client:
        logged = repr(list(client.scope("default", "default").tool_calls()))
    assert "deadly" in logged and "secret" not in logged
