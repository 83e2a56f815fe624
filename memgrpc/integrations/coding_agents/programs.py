"""What each program calls its events, what it sends with them, and what it takes in reply."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from memgrpc.integrations.mcp import SETS

Moment = Literal["start", "compaction", "prompt", "tool", "reply"]
Given = Mapping[str, Any]  # an event's JSON

_SHELLS = ("Bash", "Shell")
_TRANSCRIPT_TAIL = 4 << 20


@dataclass
class ToolUse:
    name: str
    arguments: Any
    result: Any = None
    error: str | None = None
    duration_ms: float | None = None
    is_conclusive: bool = True  # not if it was interrupted, or we cannot tell how it ended


def command_of(tool_name: str, arguments: Any) -> str:
    """What a shell was given to run, or "" for another tool."""
    is_shell = tool_name in _SHELLS and isinstance(arguments, dict)
    return str(arguments.get("command") or "") if is_shell else ""


def text_in(given: Given, name: str, required: bool = False) -> str:
    value = given.get(name)
    if not isinstance(value, str | None) or (required and not value):
        raise ValueError(f'the event needs text as its "{name}"')
    return value or ""


class ClaudeCode:
    title = "Claude Code"
    moments: Mapping[str, Moment] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PostToolUse": "tool",
        "PostToolUseFailure": "tool",
        "Stop": "reply",
    }
    takes_context_at: tuple[Moment, ...] = ("start", "compaction", "prompt", "tool")
    chat_field, turn_field, reply_field = "session_id", "prompt_id", "last_assistant_message"

    def folders(self, given: Given) -> list[str]:
        return [text_in(given, "cwd", required=True)]

    def is_own_tool(self, name: str) -> bool:
        return name.startswith("mcp__memgrpc")

    def tool_use(self, given: Given) -> ToolUse:
        use = _tool_use(given, given.get("tool_response"), given.get("duration_ms"))
        if given["hook_event_name"] == "PostToolUseFailure":
            use.error = text_in(given, "error")
        return use

    def output(self, event_name: str, context: str) -> str:
        added = {"hookEventName": event_name, "additionalContext": context}
        return json.dumps({"hookSpecificOutput": added}) if context else ""


class Codex(ClaudeCode):
    """It follows Claude Code, but has no event for a failure."""

    title = "Codex"
    moments: Mapping[str, Moment] = {
        name: moment for name, moment in ClaudeCode.moments.items() if name != "PostToolUseFailure"
    }
    turn_field = "turn_id"

    def tool_use(self, given: Given) -> ToolUse:
        use = _tool_use(given, given.get("tool_response"), None)
        if use.name in _SHELLS:
            _note_exit(use, self._exit_code(given), use.result)
        return use

    def _exit_code(self, given: Given) -> Any:
        """The event lacks it, but Codex has just written it to the chat's transcript."""
        call_id = text_in(given, "tool_use_id").encode()
        with suppress(OSError), Path(text_in(given, "transcript_path")).open("rb") as transcript:
            transcript.seek(max(0, transcript.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL))
            for line in reversed(transcript.read().split(b"\n")):
                if call_id and call_id in line:
                    with suppress(ValueError, LookupError, TypeError):  # a line of another sort
                        item = json.loads(line)["payload"]["item"]
                        if item["id"] == given["tool_use_id"]:
                            return item["exit_code"]
        return None


class Cursor:
    title = "Cursor"
    moments: Mapping[str, Moment] = {
        "sessionStart": "start",
        "preCompact": "compaction",
        "beforeSubmitPrompt": "prompt",
        "postToolUse": "tool",
        "postToolUseFailure": "tool",
        "afterAgentResponse": "reply",
    }
    takes_context_at: tuple[Moment, ...] = ("start", "tool")
    chat_field, turn_field, reply_field = "conversation_id", "generation_id", "text"

    def folders(self, given: Given) -> list[str]:
        """The first is the project. A window may have several open, or none."""
        roots = given.get("workspace_roots")
        if not isinstance(roots, list):
            raise ValueError('the event needs a list as its "workspace_roots"')
        return [str(root) for root in roots if root]

    def is_own_tool(self, name: str) -> bool:
        """Cursor does not say whose MCP tool it is."""
        return name in [f"MCP:{tool}" for tool in SETS["core"]]

    def tool_use(self, given: Given) -> ToolUse:
        result: Any = given.get("tool_output")
        with suppress(ValueError, TypeError):  # it is JSON in a string, or in older versions text
            result = json.loads(result, parse_constant=str)
        use = _tool_use(given, result, given.get("duration"))
        if given["hook_event_name"] == "postToolUseFailure":
            use.error = text_in(given, "error_message")
            use.is_conclusive &= given.get("failure_type") != "permission_denied"
        elif use.name in _SHELLS and isinstance(result, dict):
            printed = [text for text in result.values() if isinstance(text, str)]
            _note_exit(use, result.get("exitCode"), "\n".join(printed))
        return use

    def output(self, event_name: str, context: str) -> str:
        if event_name == "beforeSubmitPrompt":
            return json.dumps({"continue": True})
        return json.dumps({"additional_context": context} if context else {})


PROGRAMS: Mapping[str, ClaudeCode | Cursor] = {
    "claude-code": ClaudeCode(),
    "codex": Codex(),
    "cursor": Cursor(),
}


def _tool_use(given: Given, result: Any, duration_ms: Any) -> ToolUse:
    return ToolUse(
        text_in(given, "tool_name", required=True),
        given.get("tool_input"),
        result,
        duration_ms=duration_ms if isinstance(duration_ms, int | float) else None,
        is_conclusive=not given.get("is_interrupt"),
    )


def _note_exit(use: ToolUse, code: Any, printed: Any) -> None:
    """In the form that Claude Code gives, so that a failure is known again in another program."""
    if code is None:
        use.is_conclusive = False
    elif code:
        use.result, use.error = None, f"Exit code {code}\n{printed or ''}".rstrip()
