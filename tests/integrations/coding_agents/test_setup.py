import asyncio
import json
import shlex
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

import memgrpc
from memgrpc.cli import cli
from memgrpc.client.local import connect_local
from memgrpc.errors import FailedPrecondition
from tests.support import contents
from tests.support.coding_agents import repository, scope_of
from tests.support.mcp_clients import stdio

THEIRS = {"type": "command", "command": "echo 'memgrpc hook codex' # don't"}
GROUPS = json.dumps({"model": "x", "hooks": {"Stop": [{"hooks": [THEIRS]}]}}, indent=4)
SERVERS = '{\n\t// Мой\n\t"mcpServers": {\n\t\t"memgrpc": {"command": "mine"}\n\t}\n}\n'
FILES = {
    "claude-code": {".claude/settings.json": GROUPS, ".claude.json": SERVERS},
    "codex": {
        ".codex/hooks.json": GROUPS,
        ".codex/config.toml": '# Mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "other"\n',
    },
    "cursor": {
        ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {\n    "preCompact": [\n'
        '      {"command": "mine"}\n    ]\n  }\n}\n',
        ".cursor/mcp.json": SERVERS,
    },
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(home := tmp_path / "Ana's home"))
    home.mkdir()
    return home


def setup(*words):
    done = CliRunner().invoke(cli, ["setup", *map(str, words)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def texts(folder, pattern="*"):
    files = (file for file in folder.rglob(pattern) if file.is_file() and ".git" not in file.parts)
    return {str(file.relative_to(folder)): file.read_text() for file in files}


def configs(folder):
    return {name: text for name, text in texts(folder).items() if ".bak" not in name}


def fill(home, files):
    for name, text in files.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)


@pytest.mark.parametrize("program", FILES)
def test_it_shows_then_writes_then_removes_exactly_its_own(home, program):
    fill(home, before := FILES[program])
    assert f"hook {program}" in setup(program) and texts(home) == before

    setup(program, "--write")
    written = texts(home)
    assert all(written[name] != text == written[f"{name}.bak"] for name, text in before.items())
    assert "already" in setup(program, "--write") and texts(home) == written

    setup(program, "--write", "--user", "ana")
    hooks, mcp = (configs(home)[name] for name in before)
    assert hooks.count("--user ana") == hooks.count("-m memgrpc hook") >= 4
    assert mcp.count('"--project"') == mcp.count('"ana"') == 1

    setup(program, "--remove")
    assert configs(home) == before
    assert "is not set up" in setup(program, "--remove")


@pytest.mark.parametrize("program", FILES)
@pytest.mark.parametrize("for_project", [False, True])
def test_files_that_it_made_are_removed(home, program, for_project, monkeypatch):
    (repository(home / "shop") / "src").mkdir()
    monkeypatch.chdir(home / "shop/src")
    place = ["--project"] * for_project
    setup(program, *place, "--write")
    wanted = {f"{'shop/' * for_project}{name}" for name in FILES[program]}
    if for_project and program == "claude-code":
        wanted = {"shop/.claude/settings.local.json", ".claude.json"}
        assert [*json.loads(texts(home)[".claude.json"])["projects"]] == [str(home / "shop")]
    assert texts(home).keys() == wanted
    setup(program, *place, "--remove")
    assert configs(home) == {}


def test_the_entries_spell_everything_out(home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(home / "elsewhere"))
    monkeypatch.setenv("MEMGRPC_NAMESPACE", "work")
    monkeypatch.setenv("MEMGRPC_EMBEDDER", "none")
    monkeypatch.chdir(home)
    assert "not given MEMGRPC_EMBEDDER" in setup("codex", "--write", "--data=my data")
    flags = ["--data", str(home / "my data"), "--namespace", "work"]
    events = json.loads((home / "elsewhere/hooks.json").read_text())["hooks"]
    assert events.keys() == {"SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"}
    assert shlex.split(events["Stop"][0]["hooks"][0]["command"])[4:] == ["hook", "codex", *flags]
    servers = tomllib.loads((home / "elsewhere/config.toml").read_text())["mcp_servers"]
    assert servers["memgrpc"]["args"][-4:] == flags


@pytest.mark.parametrize(
    "program, name, text",
    [
        ("claude-code", ".claude/settings.json", '{"disableAllHooks": true}'),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n"),
    ],
)
def test_it_warns_if_the_program_would_run_no_hook(home, program, name, text):
    assert "no hook will run" not in setup(program)
    fill(home, {name: text})
    assert "no hook will run" in setup(program, "--write")


@pytest.mark.parametrize("is_filled_in", [True, False])
def test_cursors_entry_reaches_the_open_project(home, data, is_filled_in):
    shop = repository(home / "shop")
    setup("cursor", "--write", "--data", data)
    words = json.loads((home / ".cursor/mcp.json").read_text())["mcpServers"]["memgrpc"]["args"]
    if is_filled_in:
        words[words.index("${workspaceFolder}")] = "~/shop"

    async def remember():
        folder, path = home if is_filled_in else shop, str(Path(memgrpc.__file__).parents[1])
        async with stdio(words, cwd=folder, MEMGRPC_EMBEDDER="none", PYTHONPATH=path) as client:
            await client.use("remember", content="Uses SQLite")

    asyncio.run(remember())
    with connect_local(data) as client:
        assert contents(scope_of(client, shop).memories()) == ["Uses SQLite"]


def test_a_hook_that_the_user_put_beside_ours_stays(home):
    setup("claude-code", "--write")
    content = json.loads((file := home / ".claude/settings.json").read_text())
    content["hooks"]["Stop"][0]["hooks"].append(THEIRS)
    file.write_text(json.dumps(content))
    setup("claude-code", "--remove")
    assert json.loads(file.read_text()) == {"hooks": {"Stop": [{"hooks": [THEIRS]}]}}


@pytest.mark.parametrize(
    "program, name, text",
    [
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": 1}}'),
        ("claude-code", ".claude.json", '{"mcpServers": '),
        ("codex", ".codex/config.toml", "model = "),
        ("cursor", ".cursor/hooks.json", '{"hooks": []}'),
    ],
)
def test_a_file_that_cannot_be_read_leaves_every_file_alone(home, program, name, text):
    fill(home, {name: text})
    with pytest.raises(FailedPrecondition, match=f"{name} was left alone"):
        setup(program, "--write")
    assert texts(home) == {name: text}
