"""The configuration files of MCP clients."""

import json
import os
import re
import shutil
import sys
from itertools import count
from pathlib import Path
from typing import Any

from memgrpc.errors import FailedPrecondition
from memgrpc.text_files import decode

# The key that holds each client's servers.
CLIENTS = {
    "claude-desktop": "mcpServers",
    "claude": "mcpServers",
    "cursor": "mcpServers",
    "vscode": "servers",
}
# A string or a comment that is never closed is kept whole, for the JSON parser to refuse.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENTS = re.compile(rf"({_STRING}|/\*(?!.*?\*/).*)|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMAS = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")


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


def merge_into(file: Path, addition: dict[str, Any]) -> tuple[Path | None, bool]:
    """Returns the backup, if there was a file, and whether that had comments."""
    file = file.resolve()  # a linked file stays linked
    ((key, servers),) = addition.items()
    try:
        text = decode(file.read_bytes()) if file.exists() else ""
        # Editors allow comments and trailing commas. Line ends stay, for the error's line number.
        bare = _COMMENTS.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
        content = json.loads(_LAST_COMMAS.sub(r"\1", bare).strip(" \t") if bare.strip() else "{}")
        if not isinstance(content, dict) or not isinstance(content.get(key) or {}, dict):
            raise ValueError(f'it is not an object with "{key}" an object in it')
    except ValueError as error:
        raise FailedPrecondition(f"{file} was left alone, as it cannot be read: {error}") from None
    content[key] = content.get(key) or {}
    for name, server in servers.items():
        earlier = content[key].get(name)
        content[key][name] = (earlier if isinstance(earlier, dict) else {}) | server  # keeps "env"

    file.parent.mkdir(parents=True, exist_ok=True)
    draft, backup = file.with_name(f"{file.name}.new"), None
    draft.touch(0o600)
    if file.exists():
        names = (file.with_name(f"{file.name}.bak{number or ''}") for number in count())
        backup = next(name for name in names if not name.exists())
        shutil.copy2(file, backup)
        shutil.copymode(file, draft)
    draft.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8")
    draft.replace(file)
    return backup, bare != text
