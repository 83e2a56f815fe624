"""The configuration files of MCP clients."""

import os
import sys
from pathlib import Path
from typing import Any

from memgrpc.integrations.config_files import object_in

# The key that holds each client's servers.
CLIENTS = {
    "claude-desktop": "mcpServers",
    "claude": "mcpServers",
    "cursor": "mcpServers",
    "vscode": "servers",
}


def entry(client: str, command: str, arguments: list[str]) -> dict[str, Any]:
    kind = {"type": "stdio"} if client == "vscode" else {}
    return {CLIENTS[client]: {"memgrpc": {**kind, "command": command, "args": arguments}}}


def usual_file(client: str) -> Path:
    if client == "cursor":
        return Path.home() / ".cursor/mcp.json"
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    if sys.platform == "darwin":
        settings = Path.home() / "Library/Application Support"
    return settings / (
        "Code/User/mcp.json" if client == "vscode" else "Claude/claude_desktop_config.json"
    )


def merge(content: Any, addition: dict[str, Any]) -> None:
    """Adds an entry to a file's content. What the user added to ours, such as "env", stays."""
    ((key, servers),) = addition.items()
    for name, server in servers.items():
        object_in(content, key, name).update(server)
