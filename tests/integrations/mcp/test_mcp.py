import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import urllib.error
import urllib.request

import pytest

from memgrpc.client.local import connect_local, stop_server
from memgrpc.integrations.mcp import SETS
from memgrpc.projects import project_of
from tests.support import over_http
from tests.support.mcp_clients import MODES, http, stdio

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "t", "version": "1"},
}
ENGRAM = {
    "search_blog": ["query", "collection", "max_results"],
    "semantic_search_blog": ["query", "collection", "max_results"],
    "build_index": ["collection", "force"],
    "list_blog_files": ["collection"],
    "blog_stats": [],
    "read_blog_file": ["file_path"],
    "remember": ["content", "category", "tags"],
    "recall": ["query", "max_results", "category"],
    "recall_all": ["query", "max_results", "category", "collection"],
    "list_memories": ["category", "limit"],
    "forget": ["memory_id"],
    "memory_stats": [],
    "get_system_prompt": [],
}


@pytest.fixture
def words(data, tmp_path):
    (tmp_path / "notes/Blog Posts").mkdir(parents=True)
    (tmp_path / "notes/Blog Posts/cat.md").write_text("# Miso\nThe kitten naps on the sill.")
    (tmp_path / "notes/tax.md").write_text("The tax form is due.")
    return ["-m", "memgrpc", "mcp", "--data", str(data), "--workspace", str(tmp_path / "notes")]


@pytest.mark.parametrize("mode", MODES)
def test_clients_on_both_transports_see_each_others_writes(words, data, mode):
    async def drive(url):
        async with stdio(words, mode) as one, http(url, mode) as other:
            saved, _ = await one.use(
                "remember", content="Keeps bees", category="context", tags=["a"]
            )
            found, text = await other.use("recall", query="honey")
            assert [hit["id"] for hit in found["results"]] == [
                saved["id"]
            ] and "Similarity:" in text
            await asyncio.to_thread(stop_server, data)  # both find a new server by themselves
            await other.use("forget", memory_id=saved["id"])
            assert (await one.use("list_memories"))[1] == "Nothing found."

    with over_http(words) as url:
        asyncio.run(drive(url))


def test_every_tool(words, data, tmp_path):
    async def drive():
        async with stdio([*words, "--tools", "all"]) as client:
            used = set()

            async def call(tool, **arguments):
                used.add(tool)
                return await client.use(tool, **arguments)

            assert "File: Blog Posts/cat.md" in (await call("search_blog", query="kitten"))[1]
            assert (await call("build_index", force=True))[0]["counts"]["not yet embedded"] == 0
            found, _ = await call("semantic_search_blog", query="sleepy feline", max_results=1)
            assert [hit["title"] for hit in found["results"]] == ["Miso"]
            assert (await call("list_blog_files", collection="posts"))[
                1
            ] == "1. Miso (Blog Posts/cat.md)"
            (tmp_path / "notes/new.md").write_text("just saved")
            assert (await call("read_blog_file", file_path="NEW"))[0]["text"] == "just saved"
            assert (await call("blog_stats"))[0]["counts"]["all"] == 3
            (tmp_path / "notes/new.md").write_text("just saved [[cat]]")
            note, shown = await call("read_blog_file", file_path="cat")
            assert (note["backlinks"], note["has_more_backlinks"]) == (["new.md"], False)
            assert shown.startswith("File: Blog Posts/cat.md\nLinked from: new.md\n\n")

            saved, _ = await call("remember", content="Kitten secret", tags="a, b")
            await call("remember", content="Kitten food is bought", category="task")
            changed, _ = await call("update_memory", memory_id=saved["id"], category="insight")
            assert (changed["category"], changed["tags"]) == ("insight", ["a", "b"])
            found, _ = await call(
                "recall_all", query="kitten", category="insight", collection="posts"
            )
            assert sorted(hit["kind"] for hit in found["results"]) == ["file", "memory"]
            assert len((await call("recall", query="kitten", category="task"))[0]["results"]) == 1
            assert saved["id"] in (await call("get_context", query="kitten"))[0]["ids"]
            assert len((await call("list_memories", limit=1))[0]["results"]) == 1
            assert "2 memories and 3 files" in (await call("get_system_prompt"))[1]
            await call("forget", memory_id=saved["id"])
            assert (await call("memory_stats"))[0]["counts"]["total"] == 1

            await call("remember", content="kitten food is bought.")
            found, text = await call("review_memories")
            ids = [memory["id"] for memory in found["groups"][0]["memories"]]
            assert text.startswith("Duplicate: the same text")
            assert (await call("merge_memories", memory_ids=ids, keep=ids[1]))[0]["id"] == ids[1]

            await call(
                "save_messages",
                conversation_id="c",
                messages=[{"role": "user", "content": "To Rome"}],
            )
            assert "To Rome" in (await call("search_conversations", query="Italy"))[1]
            said, *_ = (await call("search", query="To Rome"))[0]["results"]
            assert (await call("read_memory", memory_id=said["id"]))[1] == "To Rome"
            assert "To Rome" in (await call("get_conversation", conversation_id="c"))[1]
            for _ in range(2):
                await call("log_tool_call", tool_name="pay", error="declined")
            assert "pay failed in 2 of 2" in (await call("reflect_on_tools"))[1]
            await call("save_memory", text="I live in Porto")
            assert (await call("get_user_profiles"))[1] == "- contact_info::city: Porto"
            assert "Porto" in (await call("search_memories", query="home"))[1]

            for year in (2020, 2999):
                await call(
                    "create_reminder", content=f"In {year}", due_time=f"{year}-01-01T09:00+01"
                )
            listed, text = await call("list_reminders")
            (due,) = listed["results"]
            assert "In 2020 (due 2020-01-01 08:00 UTC)" in text
            await call("complete_reminder", memory_id=due["id"])
            assert (await call("list_reminders"))[0]["results"] == []
            assert used == set(await client.tools())

    asyncio.run(drive())
    with connect_local(data) as client:
        logged = list(client.scope("default", "default").tool_calls())
    assert "remember" in {call.tool_name for call in logged} and "secret" not in repr(logged)


def test_the_default_tools_their_hints_and_their_errors(words, data):
    async def drive():
        async with stdio([*words[:-2], "--no-tool-log"], MEMGRPC_EMBEDDER="none") as client:
            tools = await client.tools()
            assert len(tools) == 21 and all(tool["outputSchema"] for tool in tools.values())
            for name, arguments in ENGRAM.items():
                assert list(tools[name]["inputSchema"]["properties"])[: len(arguments)] == arguments
            hints = {name: tool["annotations"] for name, tool in tools.items()}
            assert [name for name in hints if hints[name]["destructiveHint"]] == ["forget"]
            assert hints["recall"]["readOnlyHint"] and not hints["remember"]["readOnlyHint"]
            for tool, arguments, advice in [
                ("forget", {"memory_id": "x"}, "Get ids from recall"),
                ("remember", {"content": "x", "category": "y"}, "'decision', 'insight'"),
                ("remember", {"content": "x", "tag": "y"}, "It takes: content, category"),
                ("search_blog", {"query": "x"}, "--workspace FOLDER"),
            ]:
                assert advice in await client.refusal(tool, **arguments)

    asyncio.run(drive())
    with connect_local(data) as client:
        assert not list(client.scopes())


def test_stdout_is_only_protocol_and_nothing_waits_for_the_download(words, tmp_path):
    messages = [
        {"id": 1, "method": "initialize", "params": HELLO},
        {"method": "notifications/initialized"},
        {
            "id": 2,
            "method": "tools/call",
            "params": {"name": "search_blog", "arguments": {"query": "tax \ud83d"}},
        },
    ]
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
            "HF_HOME": str(tmp_path / "empty"),
            "HF_ENDPOINT": f"http://127.0.0.1:{silent_hub.getsockname()[1]}",
            "MEMGRPC_LOG_LEVEL": "debug",
        }
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [sys.executable, *words], stdin=pipe, stdout=pipe, env=env, text=True
        ) as server:
            replies = []
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
                if "id" in message:
                    replies.append(json.loads(server.stdout.readline()))
            assert server.communicate(timeout=60)[0] == ""
    assert [reply["id"] for reply in replies] == [1, 2] and "tax.md" in str(replies[1]["result"])


def test_the_working_directory_chooses_the_project(data, tmp_path):
    words = ["-m", "memgrpc", "mcp", "--data", str(data), "--tools", "core", "--project", "."]

    async def remember(content):
        async with stdio(
            words, cwd=tmp_path, MEMGRPC_EMBEDDER="none", MEMGRPC_USER="ana"
        ) as client:
            await client.use("remember", content=content)
            return list(await client.tools())

    assert asyncio.run(remember("Uses SQLite")) == SETS["core"]
    with connect_local(data) as client:
        (memory,) = client.scope("ana", project_of(tmp_path).model_id).memories()
    assert memory.content == "Uses SQLite"


def test_a_web_page_cannot_reach_the_http_port(words):
    with over_http(words) as url:
        headers = {"Origin": "http://page.example", "Content-Type": "application/json"}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with pytest.raises(urllib.error.HTTPError, match="403"):
            opener.open(urllib.request.Request(url, b"{}", headers))


def test_half_an_emoji_is_mended_over_http(words):
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def send(url, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with opener.open(urllib.request.Request(url, body, headers)) as reply:
            headers.setdefault("Mcp-Session-Id", reply.headers["Mcp-Session-Id"])
            return reply.read().decode()

    with over_http(words) as url:
        send(url, id=1, method="initialize", params=HELLO)
        send(url, method="notifications/initialized")
        call = {"name": "remember", "arguments": {"content": "\\ud83d 😀 \ud83d"}}
        reply = json.loads(send(url, id=2, method="tools/call", params=call).split("data:")[1])
    assert reply["result"]["structuredContent"]["content"] == "\\ud83d 😀 \ufffd"


def test_a_folder_that_is_away_is_searched_as_it_was_with_a_note(words, tmp_path):
    async def read():
        async with stdio(words, MEMGRPC_EMBEDDER="none") as client:
            return (await client.use("read_blog_file", file_path="tax"))[1]

    assert "Note:" not in asyncio.run(read())
    (tmp_path / "notes").rename(tmp_path / "away")
    assert re.search(r"(?s)tax form.*Note: .* index is kept", asyncio.run(read()))
