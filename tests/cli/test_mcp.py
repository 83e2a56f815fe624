import json
import tomllib

import pytest
from click.testing import CliRunner

from memgrpc.cli import cli


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    home = {"HOME": str(tmp_path), "CLAUDE_CONFIG_DIR": None, "CODEX_HOME": None}

    def run(*words, **env):
        result = CliRunner().invoke(cli, ["mcp", "config", *words], env=home | env)
        assert result.exit_code == 0, (result.output, result.exception)
        return result

    return run


def flag(entry, name):
    return entry["args"][entry["args"].index(name) + 1]


def test_an_entry_keeps_what_the_shell_had(config, tmp_path):
    env = {"MEMGRPC_TOKEN": "t", "MEMGRPC_STORE": "postgresql://db/m", "MEMGRPC_CA_FILE": "ca.pem"}
    scope = {"MEMGRPC_NAMESPACE": "shop", "MEMGRPC_USER": "ana", "MEMGRPC_TEAM": "a, b"}
    words = ["cursor", "--address", "tls://memory:50051"]
    entry = json.loads(config(*words, **env, **scope).stdout)["mcpServers"]["memgrpc"]
    assert entry["env"].items() >= (env | {"MEMGRPC_CA_FILE": str(tmp_path / "ca.pem")}).items()
    assert [flag(entry, name) for name in ("--namespace", "--user", "--team")] == [
        "shop",
        "ana",
        "a,b",
    ]
    (tmp_path / "open.json").write_text("{}")
    (tmp_path / "open.json").chmod(0o644)
    assert "other users can read" in config(*words, "--write", "--file=open.json", **env).stderr


def test_a_second_project_gets_a_second_entry(config, tmp_path):
    config("cursor", "--write")
    for folder in ("a/notes", "b/notes", "c/notes", "b/notes", "a/notes"):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        config("cursor", "--workspace", folder, "--write")
    servers = json.loads((tmp_path / ".cursor/mcp.json").read_text())["mcpServers"]
    assert {name: flag(entry, "--workspace") for name, entry in servers.items()} == {
        "memgrpc": str(tmp_path / "a/notes"),
        "memgrpc-notes": str(tmp_path / "b/notes"),
        "memgrpc-notes-2": str(tmp_path / "c/notes"),
    }


def test_the_coding_agents_follow_the_open_project(config, tmp_path):
    for client in ("claude-code", "codex"):
        config(client, "--project", ".", "--write")
        assert "already" in config(client, "--project", ".", "--write").stdout
    claude = json.loads((tmp_path / ".claude.json").read_text())["mcpServers"]["memgrpc"]
    codex = tomllib.loads((tmp_path / ".codex/config.toml").read_text())
    assert flag(claude, "--project") == flag(codex["mcp_servers"]["memgrpc"], "--project") == "."
    assert tomllib.loads(config("codex", "--project", ".").stdout) == codex
    desktop = json.loads(config("claude-desktop", "--project", ".").stdout)
    assert flag(desktop["mcpServers"]["memgrpc"], "--project") == str(tmp_path)
