import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import click
import pytest

import memgrpc
from memgrpc.cli import cli
from memgrpc.client.local import connect_local
from memgrpc.errors import PermissionDenied
from memgrpc.projects import project_of
from memgrpc.run_folder import is_held
from memgrpc.v1.admin_pb2 import StopServerRequest
from tests.support import contents, eventually, run
from tests.support.server import Server

COMMAND = [sys.executable, "-m", "memgrpc"]


@pytest.fixture
def ask(data):
    return lambda *words, **options: json.loads(
        run(*words, "--json", "--data", data, **options).stdout
    )


@pytest.fixture
def no_model(monkeypatch):
    monkeypatch.setenv("MEMGRPC_EMBEDDER", "none")


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes/Blog Posts").mkdir(parents=True)
    (tmp_path / "notes/Blog Posts/cat.md").write_text("# Miso\nThe kitten naps on the sill.")
    (tmp_path / "notes/tax.md").write_text("The tax form is due. \x1b[2J")
    return tmp_path / "notes"


def test_a_folder_is_searched_with_no_earlier_step(ask, data, notes):
    assert [hit["path"] for hit in ask("search", "sleepy feline", "--in", notes, "-n", 1)] == [
        "Blog Posts/cat.md"
    ]
    assert ask("search", "tax", "--in", notes, "-k", "-f", "posts") == []
    printed = run("search", "tax", "--in", notes, "-s", "--data", data).stdout
    assert printed.startswith("1. tax  tax.md:1\n   The tax form is due. \\x1b[2J")

    ask("remember", "The kitten is called Miso")
    assert {hit["kind"] for hit in ask("search", "kitten", "-n", 2)} == {"memory", "passage"}
    assert "<files>" in ask("context", "kitten", "--in", notes)["text"]
    assert [file["title"] for file in ask("files")] == ["Miso", "tax"]
    assert ask("files", notes, "--read", "CAT")["content"].startswith("# Miso")
    stats = ask("stats")
    assert (stats["memories"]["count"], stats["workspaces"][0]["collections"]["posts"]) == (1, 1)
    assert ask("index", notes, "--force")["workspace"]["pending_count"] == 0
    ask("index", "--remove", notes)
    assert ask("files") == [] and ask("health")["in_background"]


def test_memories(ask, data, no_model):
    old = ask("remember", "Lives in Lisbon", "--key", "city", "--at", "2020-01-01", "-t", "a, b")
    ask("remember", "-", "--key", "city", "-c", "context", input="Lives in Porto\n")
    assert old["tags"] == ["a", "b"]
    assert [hit["content"] for hit in ask("recall", "lives", "--as-of", "2021-01-01")] == [
        "Lives in Lisbon"
    ]
    assert [m["version"] for m in ask("history", "--key", "city")] == [1, 2]
    assert ask("memories", "-c", "task") == ask("memories", "--user", "bo") == []
    for words in (["memories"], ["recall", "porto"], ["history", old["id"]], ["context", "porto"]):
        assert "Lives in Porto" in run(*words, "--data", data).stdout
    assert "Lives in Porto" in ask("context", "Thanks! Porto?", "--only-relevant")["text"]
    assert run("context", "", "--only-relevant", "--data", data).stdout == ""
    with connect_local(data) as client:
        assert contents(client.scope("default", "default").memories()) == ["Lives in Porto"]
    ask("forget", old["id"])
    assert "names no memory" in run("forget", old["id"], "--data", data, status=3).stderr


def test_a_conflict_is_reviewed_and_merged(ask, data, no_model):
    with connect_local(data) as client:
        scope = client.scope("default", "default")
        lisbon, porto = (scope.remember(f"Lives in {city}").id for city in ("Lisbon", "Porto"))
    assert "Conflict: different values" in run("review", "--data", data).stdout
    assert ask("merge", lisbon, porto, "--keep", lisbon)["content"] == "Lives in Lisbon"
    planned = ask("remember", "Away", "--start", "2090-01-01", "--end", "2090-02-01", "--pin")
    assert planned["pinned"] and planned["valid_until"].startswith("2090-02-01")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["remember", " "], "content is required"),
        (["search", "x", "--in", "/no/such/folder"], "is not a folder"),
        (["search", "x", "-k", "-s"], "cannot be used together"),
        (["recall", "x", "--since", "01/02/2024"], "ISO 8601"),
        (["memories", "--config", "/no/such.toml"], "cannot read the settings"),
        (["mcp", "--tools", "hammer"], "choose from"),
        (["mcp", "--http", "0.0.0.0:0"], "no TLS"),
    ],
)
def test_bad_input_exits_with_2_and_says_why(data, no_model, words, message):
    done = run(*words, "--data", data, status=2)
    assert message in done.stderr and not done.stdout


def test_why_a_server_could_not_start_is_told(data):
    with memgrpc.open(data, embedder="none"):
        assert (
            f"in use by process {os.getpid()}" in run("memories", "--data", data, status=1).stderr
        )


def test_watch_prints_each_change(data, notes, no_model):
    command = [*COMMAND, "watch", notes, "--data", data, "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as watch:
        try:
            assert "Files: 2" in watch.stderr.readline()
            (notes / "tax.md").unlink()
            assert json.loads(watch.stdout.readline()) == {"change": "removed", "path": "tax.md"}
        finally:
            watch.terminate()


def test_commands_that_start_together_share_one_server(ask, no_model):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda n: ask("remember", f"note {n}"), range(4)))
    assert len(ask("memories")) == 4
    assert [ask("stop"), ask("stop")] == [{"stopped": True}, {"stopped": False}]


def test_a_client_reconnects_when_its_server_is_killed_or_idles_out(data, no_model, monkeypatch):
    monkeypatch.setenv("MEMGRPC_IDLE_SECONDS", "1.5")
    with connect_local(data) as client:
        ana = client.scope("ana", "m")
        ana.remember("one")
        os.kill(int((data / "lock").read_text()), signal.SIGKILL)
        ana.remember("two")
        eventually(lambda: not is_held(data))
        assert contents(ana.memories()) == ["two", "one"]


def test_serve_takes_over_and_is_not_taken_over(ask, data, no_model):
    with connect_local(data) as client:
        client.scope("default", "default").remember("before")
        with Server(data) as server:
            assert not client.health().in_background and len(ask("memories")) == 1
            assert "in use" in run("compact", "--data", data, status=1).stderr
            with pytest.raises(PermissionDenied):
                server.client.call(StopServerRequest())
            ask("stop")
            assert server.process.wait(60) == 0


def test_compact_takes_over_and_leaves_no_erased_text(ask, data, no_model):
    with connect_local(data) as client:
        for user in ("erased", "kept"):
            memory = client.scope(user, "m").remember(f"{user}-text-1")
            client.scope(user, "m").update(memory.id, f"{user}-text-2")
        client.erase_user("erased")
        ask("compact")
        everything = b"".join(path.read_bytes() for path in data.rglob("*") if path.is_file())
        assert b"erased" not in everything and b"kept-text-1" in everything
        assert contents(client.scope("kept", "m").memories()) == ["kept-text-2"]


def test_a_data_folder_may_have_a_long_path(tmp_path, no_model):
    data = tmp_path / ("é" * 60) / "a b"
    run("remember", "x", "--data", data)
    assert "Stopped" in run("stop", "--data", data).stdout


def test_every_command_has_an_example_and_completes():
    context = click.Context(cli)
    for name in cli.list_commands(context):
        assert f"memgrpc {name}" in cli.get_command(context, name).help
    assert "_MEMGRPC_COMPLETE" in run("completion", "bash").stdout
    asked = {"_MEMGRPC_COMPLETE": "bash_complete", "COMP_WORDS": "memgrpc rem", "COMP_CWORD": "1"}
    assert run(env=os.environ | asked).stdout == "plain,remember\nplain,reminders\n"


def test_mcp_config_is_merged_with_a_backup(tmp_path, notes):
    file, env = tmp_path / ".cursor/mcp.json", os.environ | {"HOME": str(tmp_path)}
    words = ["mcp", "config", "cursor", "--workspace", "notes"]
    entry = json.loads(run(*words, env=env, cwd=tmp_path).stdout)["mcpServers"]["memgrpc"]
    assert entry["command"] == sys.executable and entry["args"][-1] == str(notes)
    assert "servers" in json.loads(run("mcp", "config", "vscode").stdout) and not file.exists()

    file.parent.mkdir()
    text = '{\r\n// mine\r\n"mcpServers": {"other": {"url": "http://x/,}"},}, "theme": 1}'
    before = text.encode("utf-8-sig")
    file.write_bytes(before)
    run(*words, "--write", env=env, cwd=tmp_path)
    run(*words, "--write", env=env, cwd=tmp_path)
    others, _, ours = file.read_bytes().partition(b'"memgrpc":')
    assert before.startswith(others.rstrip()) and ours.endswith(b',}, "theme": 1}')
    assert json.JSONDecoder().raw_decode(ours.decode().strip())[0] == entry
    assert file.with_name("mcp.json.bak").read_bytes() == before

    file.write_text('{"broken": ')
    assert "left alone" in run(*words, "--write", env=env, cwd=tmp_path, status=1).stderr
    assert file.read_text() == '{"broken": '


def test_bench_measures_and_cleans_up(ask, data):
    found = ask("bench", "--records=30", "--queries=20")
    assert 0 < found["search_ms"]["p50"] <= found["search_ms"]["p99"] and found["stage_ms"]["embed"]
    with connect_local(data) as client:
        assert not client.health().scope_count


def test_flags_and_variables_choose_a_project_a_team_and_a_namespace(ask, data, tmp_path, no_model):
    ids = {"MEMGRPC_NAMESPACE": "shop", "MEMGRPC_USER": "ana"}
    env = os.environ | ids | {"MEMGRPC_PROJECT": str(tmp_path), "MEMGRPC_TEAM": "platform"}
    ask("remember", "tabs here", env=env)
    with connect_local(data) as client:
        assert client.scope("ana", project_of(tmp_path).model_id, "shop").stats().count == 1
        own = client.scope("ana", "default", "shop").remember("tabs everywhere")
        client.scope("platform", "default", "shop").remember("tabs for the team")
    assert len(ask("search", "tabs", env=env)) == 3
    ask("forget", own.id, env=env)
    flags = ["--namespace=shop", "--user=ana", "--project=.", "--team=platform"]
    assert len(ask("recall", "tabs", *flags, cwd=tmp_path)) == 2
    assert ask("recall", "tabs") == []
    assert "not a folder" in run("recall", "x", "--project=gone", "--data", data, status=2).stderr
