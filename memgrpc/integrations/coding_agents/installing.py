"""Where each program keeps its hooks and MCP servers, and how ours go in and come out."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from memgrpc.integrations.coding_agents.programs import PROGRAMS
from memgrpc.integrations.config_files import Changed, change_config, object_in
from memgrpc.integrations.mcp.configuration import CLIENTS
from memgrpc.projects import Project

# -P keeps the working folder, which is anyone's repository, off the import path.
_MEMGRPC = ["-P", "-m", "memgrpc"]
_MCP = [*_MEMGRPC, "mcp", "--tools", "core", "--project"]
_MCP_NAMES = ("memgrpc", "memgrpc-project")  # the second is for when the user has taken the first
_EMPTY_FILE = re.compile(r'(\{("version":1,"hooks":\{\})?\})?')


class Places(NamedTuple):
    hooks: Path
    mcp: Path
    mcp_keys: tuple[str, ...]


def places_of(program: str, project: Project | None) -> Places:
    """With no project, the user's own files."""
    if program == "claude-code":
        chosen = os.environ.get("CLAUDE_CONFIG_DIR")
        state = Path(chosen or Path.home(), ".claude.json")
        if not project:
            hooks = Path(chosen or Path.home() / ".claude", "settings.json")
            return Places(hooks, state, ("mcpServers",))
        # Its "local" scope, since our entries hold paths that only this machine has.
        hooks = Path(project.checkout, ".claude/settings.local.json")
        return Places(hooks, state, ("projects", project.root, "mcpServers"))
    folder = Path(project.checkout if project else Path.home(), f".{program}")
    if program == "cursor":
        return Places(folder / "hooks.json", folder / "mcp.json", ("mcpServers",))
    folder = folder if project else Path(os.environ.get("CODEX_HOME") or folder)
    return Places(folder / "hooks.json", folder / "config.toml", ("mcp_servers",))


@dataclass
class Installation:
    program: str
    places: Places
    flags: list[str]  # that say whose memory, and where
    timeout: float | None
    with_mcp: bool

    def add(self, write: bool) -> dict[Path, Changed]:
        changes = {self.places.hooks: self._add_hooks}
        return _apply(changes | ({self.places.mcp: self._add_mcp} if self.with_mcp else {}), write)

    def remove(self, write: bool) -> dict[Path, Changed]:
        changes = {self.places.hooks: self._remove_hooks, self.places.mcp: self._remove_mcp}
        changed = _apply(changes, write)
        for file, change in changed.items():
            is_empty = _EMPTY_FILE.fullmatch("".join(change.after.split()))
            if write and is_empty and not file.is_symlink():
                file.unlink()
        return changed

    def switch_that_is_off(self) -> str | None:
        """A setting, in the files that are changed, under which the program runs no hook."""
        is_codex, contents = self.program == "codex", list[Any]()
        file = self.places.mcp if is_codex else self.places.hooks
        change_config(file, contents.append, write=False)
        if contents[0].get("disableAllHooks") is True:
            return f"disableAllHooks is true in {file}"
        features = contents[0].get("features")
        if isinstance(features, dict) and features.get("hooks") is False:
            return f"features.hooks is false in {file}"
        return None

    def _add_hooks(self, content: Any) -> None:
        words = [sys.executable, *_MEMGRPC, "hook", self.program, *self.flags]
        words += ["--timeout", f"{self.timeout:g}"] if self.timeout else []
        # The program's own limit is only for a hook that fails to keep to ours.
        hook = {"command": shlex.join(words), "timeout": 10 + int(self.timeout or 0)}
        if is_flat := self.program == "cursor":
            content.setdefault("version", 1)
        events = object_in(content, "hooks")
        for name in PROGRAMS[self.program].moments:
            if not isinstance(entries := events.setdefault(name, []), list):
                raise ValueError(f'"{name}" is not a list')
            # One that is there keeps its place, by which Codex remembers that it is trusted.
            ours = [each for hooks in _lists_in(entries) for each in hooks if self._is_ours(each)]
            for each in ours:
                each.update(hook)
            if not ours:
                entries.append(dict(hook) if is_flat else {"hooks": [{"type": "command"} | hook]})

    def _remove_hooks(self, content: Any) -> None:
        events = content.get("hooks")
        for name, entries in list(events.items()) if isinstance(events, dict) else []:
            for hooks in _lists_in(entries) if isinstance(entries, list) else []:
                if any(map(self._is_ours, hooks)):
                    hooks[:] = [each for each in hooks if not self._is_ours(each)]
                    if not hooks:
                        entries[:] = [each for each in entries if _hooks_of(each) is not hooks]
                    if not entries:
                        events.pop(name, None)
                    if not events and self.program != "cursor":  # which requires the key
                        content.pop("hooks", None)

    def _is_ours(self, hook: Any) -> bool:
        """By whichever Python, and with whichever flags, it was set up."""
        with suppress(ValueError):  # its quotes do not match
            words = shlex.split(str(hook.get("command"))) if isinstance(hook, dict) else []
            return words[1:6] == [*_MEMGRPC, "hook", self.program]
        return False

    def _add_mcp(self, content: Any) -> None:
        servers = object_in(content, *self.places.mcp_keys)
        names = [name for name in _MCP_NAMES if _is_our_server(servers.get(name))]
        names += [name for name in _MCP_NAMES if name not in servers]
        if not names:
            raise ValueError(f"it has other servers named {' and '.join(_MCP_NAMES)}")
        arguments = [*_MCP, CLIENTS[self.program].open_folder, *self.flags]
        server = object_in(servers, names[0])
        for key, value in {"command": sys.executable, "args": arguments}.items():
            if server.get(key) != value:
                server[key] = value

    def _remove_mcp(self, content: Any) -> None:
        keys, levels = self.places.mcp_keys, [content]
        for key in keys:
            levels.append(levels[-1].get(key))
            if not isinstance(levels[-1], dict):
                return
        for name in [name for name in _MCP_NAMES if _is_our_server(levels[-1].get(name))]:
            del levels[-1][name]
            for parent, key in reversed(list(zip(levels, keys, strict=False))):
                if key in parent and not parent[key]:
                    del parent[key]


def _apply(changes: Mapping[Path, Callable[[Any], None]], write: bool) -> dict[Path, Changed]:
    """The files that change. All are tried first, so that a bad one leaves the others alone too."""
    done = {file: change_config(file, change, write=False) for file, change in changes.items()}
    if write:
        done = {file: change_config(file, change) for file, change in changes.items()}
    return {file: change for file, change in done.items() if change.before != change.after}


def _lists_in(entries: list[Any]) -> Iterator[list[Any]]:
    """Cursor lists an event's hooks directly, and the others list groups of them."""
    yield from [entries, *filter(None, map(_hooks_of, entries))]


def _hooks_of(group: Any) -> list[Any] | None:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else None


def _is_our_server(server: Any) -> bool:
    arguments = server.get("args") if isinstance(server, dict) else None
    return isinstance(arguments, list) and list(arguments[: len(_MCP)]) == _MCP
