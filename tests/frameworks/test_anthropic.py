import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import anthropic
import pytest
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool

from memgrpc.integrations.anthropic import AsyncMemgrpcMemoryTool, MemgrpcMemoryTool

NOTES = "/memories/trips/notes.md"
ASKING = {"model": "scripted", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}


def view(path, **more):
    return {"command": "view", "path": path, **more}


def create(path, text="x"):
    return {"command": "create", "path": path, "file_text": text}


def replace(path, old, new="y"):
    return {"command": "str_replace", "path": path, "old_str": old, "new_str": new}


def insert(path, line, text="y"):
    return {"command": "insert", "path": path, "insert_line": line, "insert_text": text}


def delete(path):
    return {"command": "delete", "path": path}


def rename(old, new):
    return {"command": "rename", "old_path": old, "new_path": new}


class Claude(BaseHTTPRequestHandler):
    """Gives each of the server's commands in turn, and then says that it is done."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        block, reason = {"type": "text", "text": "Done."}, "end_turn"
        if self.server.commands:
            block = {"type": "tool_use", "id": "t1", "name": "memory"}
            block["input"], reason = self.server.commands.pop(0), "tool_use"
        reply = {"id": "m", "type": "message", "role": "assistant", "model": "scripted"}
        reply |= {"content": [block], "stop_reason": reason}
        reply["usage"] = {"input_tokens": 1, "output_tokens": 1}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def claude(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Claude) as server:
        server.commands, server.requests = [], []
        server.last_result = lambda: server.requests[-1]["messages"][-1]["content"][0]
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "unused")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def tool(ana):
    return MemgrpcMemoryTool(ana)


def refusal(tool, command):
    with pytest.raises(ToolError) as raised:
        tool.call(command)
    return raised.value.content


def test_the_example(run_example, claude):
    claude.commands += [view("/memories"), create(NOTES, "The ferry leaves at 09:40.")]
    run_example("Anthropic memory tool", model="scripted")
    assert claude.requests[0]["tools"] == [{"type": "memory_20250818", "name": "memory"}]


def test_an_async_runner_writes_and_reads(either, claude):
    async def run():
        async with anthropic.AsyncAnthropic() as model:
            tools = [AsyncMemgrpcMemoryTool(either)]
            await model.beta.messages.tool_runner(tools=tools, **ASKING).until_done()

    claude.commands += [create(NOTES, "Hydra"), view(NOTES)]
    asyncio.run(run())
    assert claude.last_result()["content"].endswith("\n     1\tHydra")


@pytest.mark.parametrize("text", ["a\nb\nc\nd\ne\nf\n", "  a\r\n\tb é 🌊\r\n\n ", "a b"])
def test_results_are_those_of_the_sdks_own_tool(tool, tmp_path, text):
    own, moved = BetaLocalFilesystemMemoryTool(str(tmp_path)), "/memories/old/notes.md"
    for command in [
        *(create(NOTES, text), view(NOTES), view(NOTES, view_range=[1, 2])),
        *(replace(NOTES, "b", "B\nB"), view(NOTES, view_range=[2, -1])),
        *(insert(NOTES, 0, "top\n"), insert(NOTES, 2, "one\ntwo"), view(NOTES)),
        *(rename("/memories/trips", "/memories/old"), view(moved)),
        *(rename(moved, NOTES), delete(NOTES), create(NOTES, ""), view(NOTES)),
        *(insert(NOTES, 0), replace(NOTES, "y", " "), view(NOTES), delete("/memories/trips")),
    ]:
        assert tool.call(command) == own.call(command)


def test_a_listing_has_two_levels_and_nothing_hidden(tool):
    assert tool.call(view("/memories")).endswith("node_modules:\n0B\t/memories")
    for path in ("a.md", "b/c.md", "b/d/e.md", ".f", "b/node_modules/g"):
        tool.call(create(f"/memories/{path}", "é " * 200))
    assert tool.call(view("/memories/")).splitlines() == [
        "Here're the files and directories up to 2 levels deep in /memories, "
        "excluding hidden items and node_modules:",
        "2.9K\t/memories",
        "600B\t/memories/a.md",
        "1.8K\t/memories/b/",
        "600B\t/memories/b/c.md",
        "600B\t/memories/b/d/",
    ]
    assert "600B\t/memories/b/d/e.md" in tool.call(view("/memories/b"))


def test_errors_name_their_cause_and_change_nothing(tool, ana):
    tool.call(create(NOTES, "tea\ncake\ntea\n"))
    tool.call(create("/memories/other.md"))
    gone, folder = "/memories/trip", "/memories/trips"
    before = [memory.to_dict() for memory in ana.memories()]
    for command, expected in [
        (view(gone), f"The path {gone} does not exist. Please provide a valid path."),
        (view(NOTES, view_range=[9, 12]), "Error: Invalid `view_range` parameter: [9, 12]."),
        (view(NOTES, view_range=[1]), "Error: Invalid `view_range` parameter: [1]."),
        (create(NOTES), f"Error: File {NOTES} already exists"),
        (create(folder), f"Error: File {folder} already exists"),
        (create("/memories"), "Error: File /memories already exists"),
        (create(f"{NOTES}/more"), f"Error: {NOTES} is a file"),
        (create(gone, "x" * 2**21), "max_content_bytes"),
        (replace(folder, "a"), f"Error: The path {folder} does not exist. Please provide a valid"),
        (replace(NOTES, "jam"), f"old_str `jam` did not appear verbatim in {NOTES}."),
        (replace(NOTES, "tea"), "Multiple occurrences of old_str `tea` in lines: 1, 3. Please"),
        (insert(gone, 0), f"Error: The path {gone} does not exist"),
        (insert(NOTES, 4), "4. It should be within the range of lines of the file: [0, 3]"),
        (insert(NOTES, -1), "Error: Invalid `insert_line` parameter: -1."),
        (insert(NOTES, "one"), "Error: insert needs `insert_line`, as an integer"),
        (delete(gone), f"Error: The path {gone} does not exist"),
        (delete("/memories/"), "cannot be deleted"),
        (rename(gone, "/memories/new"), f"Error: The path {gone} does not exist"),
        (rename("/memories/other.md", NOTES), f"Error: The destination {NOTES} already exists"),
        (rename(folder, f"{folder}/in"), "cannot be moved into itself"),
        (rename("/memories", "/memories/in"), "cannot be moved into itself"),
        ({"command": "create", "path": gone}, "Error: create needs `file_text`"),
        ({"command": "copy"}, "`command` must be one of view, create"),
    ]:
        assert expected in refusal(tool, command)
    assert [memory.to_dict() for memory in ana.memories()] == before


def test_paths_stay_inside_memories(tool, ana):
    tool.call(create("/memories/./trips//notes.md"))
    outside = ["", "a.md", "/a.md", "/memories2/a", "/memories/../a", "/memories/a/../../b"]
    odd = ["/memories/..\\a", "/memories/%2e%2e%2fa", "/memories/a\nb", "/memories" + "/a" * 40]
    for path in outside + odd:
        reading = [view(path), replace(path, "x"), insert(path, 0), rename(path, "/memories/new")]
        for command in [*reading, create(path), delete(path), rename(NOTES, path)]:
            assert any(w in refusal(tool, command) for w in ("within", "control", "at most"))
    assert [memory.metadata["path"] for memory in ana.memories()] == [NOTES]


def test_edits_at_once_are_all_kept(either, tool):
    async def edit():
        own = AsyncMemgrpcMemoryTool(either)
        await asyncio.gather(*(own.call(insert(NOTES, 0, f"line {n}")) for n in range(5)))

    tool.call(create(NOTES, ""))
    asyncio.run(edit())
    assert tool.call(view(NOTES)).count("\tline ") == 5


def test_users_and_other_memories_are_left_alone(tool, ana, ben):
    bens = MemgrpcMemoryTool(ben)
    ana.remember("Keeps bees")
    tool.call(create(NOTES, "Hydra"))
    bens.call(create(NOTES, "Paros"))
    assert tool.clear_all_memory() == "All memory cleared"
    assert [memory.content for memory in ana.memories()] == ["Keeps bees"]
    assert "Paros" in bens.call(view(NOTES))


def test_without_a_server_the_model_is_told_and_goes_on(down, claude, warned):
    claude.commands.append(view("/memories"))
    tools = [MemgrpcMemoryTool(down.scope("ana", "m"))]
    reply = anthropic.Anthropic().beta.messages.tool_runner(tools=tools, **ASKING).until_done()
    assert reply.content[0].text == "Done." and claude.last_result()["is_error"]
    (warning,) = warned()
    assert "memory tool failed" in warning and "127.0.0.1" in warning


def test_the_loop_is_not_blocked(leaves_the_loop_free):
    leaves_the_loop_free(lambda c: AsyncMemgrpcMemoryTool(c.scope("a", "m")).call(view(NOTES)))
