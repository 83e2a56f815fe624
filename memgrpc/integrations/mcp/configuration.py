"""The entry that makes an MCP client start memgrpc, and where each client keeps it."""

import os
import re
import sys
from itertools import count, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from memgrpc.integrations.config_files import object_in

NAME = "memgrpc"
OPEN_FOLDER = "${workspaceFolder}"  # which Cursor and VS Code fill in


class Format(NamedTuple):
    key: str  # of the object that holds the client's servers
    open_folder: str = ""  # how an entry says "the project that is open", if the client has one
    is_typed: bool = False


CLIENTS = {
    "claude-desktop": Format("mcpServers"),
    "claude": Format("mcpServers"),
    "cursor": Format("mcpServers", OPEN_FOLDER),
    "vscode": Format("servers", OPEN_FOLDER, is_typed=True),
    "claude-code": Format("mcpServers", ".", is_typed=True),
    "codex": Format("mcp_servers", "."),
}
# The flags that say which memory an entry is for.
_FOLDER_FLAGS = ("--workspace", "--project")
_SCOPE_FLAGS = ("--user", "--model", "--namespace")
_SERVER_FLAGS = ("--data", "--address")


def entry(
    client: str, command: str, arguments: list[str], variables: dict[str, str] | None = None
) -> dict[str, Any]:
    kind = {"type": "stdio"} if CLIENTS[client].is_typed else {}
    return (
        kind | {"command": command, "args": arguments} | ({"env": variables} if variables else {})
    )


def usual_file(client: str) -> Path:
    if client == "cursor":
        return Path.home() / ".cursor/mcp.json"
    if client == "claude-code":
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"
    if client == "codex":
        return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    if sys.platform == "darwin":
        settings = Path.home() / "Library/Application Support"
    return settings / (
        "Code/User/mcp.json" if client == "vscode" else "Claude/claude_desktop_config.json"
    )


def add_entry(content: Any, client: str, new: dict[str, Any], name: str | None = None) -> str:
    """Puts an entry in a file's content, and returns its name. What the user added to it stays."""
    servers = object_in(content, CLIENTS[client].key)
    name = name or _name_for(servers, _flags(new))
    own = object_in(servers, name)
    for key, value in new.items():
        if key == "env":
            object_in(own, key).update(value)
        elif own.get(key) != value:
            own[key] = value
    return name


def _name_for(servers: dict[str, Any], new: dict[str, str]) -> str:
    """That of our entry for the same memory, or else a free one, so that no other is replaced."""
    ours = {name: _flags(each) for name, each in servers.items() if name.startswith(NAME)}
    for is_strict in (True, False):
        for name, old in ours.items():
            if (old or name == NAME) and _is_for_same_memory(old, new, is_strict):
                return name
    if NAME not in servers:
        return NAME
    telling = (flag for flag in (*_FOLDER_FLAGS, *_SCOPE_FLAGS, *_SERVER_FLAGS) if flag in new)
    label = next((new[flag] for flag in telling if new[flag] != ours[NAME].get(flag)), "")
    stem = f"{NAME}-{re.sub(r'[^a-z0-9]+', '-', Path(label).name.lower())[:20]}".rstrip("-")
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in servers)


def _is_for_same_memory(old: dict[str, str], new: dict[str, str], is_strict: bool) -> bool:
    """Unless it is strict, an entry that had no folder may gain one."""
    flags = [flag for flag in _FOLDER_FLAGS if is_strict or flag in old]
    flags += [flag for flag in _SERVER_FLAGS if flag in old and flag in new]
    return all(old.get(flag) == new.get(flag) for flag in (*flags, *_SCOPE_FLAGS))


def _flags(server: Any) -> dict[str, str]:
    words = server.get("args") if isinstance(server, dict) else None
    pairs = pairwise(map(str, words if isinstance(words, list) else []))
    return {flag: value for flag, value in pairs if flag.startswith("--")}
