"""Reads a transcript of Claude Code: a line for each turn, each part of a reply and each event."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from memgrpc.importers.conversations import Conversation
from memgrpc.importers.files import File
from memgrpc.importers.reading import Item, Reading, member
from memgrpc.importers.samples import Sample, read_each

_NOT_SAID = ("isMeta", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly")
# What the program writes in the user's name, in elements of its own.
_ELEMENTS = (
    *("system-reminder", "task-notification", "user-prompt-submit-hook", "command-message"),
    *("local-command-stdout", "local-command-stderr", "local-command-caveat"),
    *("bash-stdout", "bash-stderr", "ide_opened_file", "ide_selection", "ide_diagnostics"),
)
_INJECTED = re.compile(rf"(?<![^\n>])[ \t]*+<({'|'.join(_ELEMENTS)})>.*?(?:</\1>|\Z)", re.DOTALL)
_COMMAND = re.compile(r"<command-name>([^<]*)</command-name>\s*(?:<command-args>(.*))?", re.DOTALL)


def recognises(sample: Sample) -> bool:
    if sample.has("type", "summary", "leafUuid") or sample.has("type", "messageId", "snapshot"):
        return True
    kinds = ("parentUuid", "isSidechain", "operation", "permissionMode", "customTitle", "aiTitle")
    is_turn = any(isinstance(line.get("message"), dict) for line in sample.objects)
    return sample.has("type", "sessionId") and (
        is_turn or any(sample.has("sessionId", kind) for kind in kinds)
    )


def read(file: File, reading: Reading) -> Iterator[Item]:
    transcript = _Transcript(PurePosixPath(file.name).stem, reading)
    yield from read_each(file, transcript.take)
    for conversation in transcript.sessions.values():
        yield from conversation.finish(may_go_on=True)
    if transcript.has_sidechain:
        reading.notes["a subagent's own messages were left out"] += 1


class _Transcript:
    def __init__(self, name: str, reading: Reading) -> None:
        self._name, self._reading = name, reading
        self.sessions: dict[str, Conversation] = {}  # a resumed one starts with another's lines
        self.has_sidechain = False
        self._summaries: dict[str, str] = {}  # by the line that each ends at, in whichever file
        self._session_of: dict[str, Conversation] = {}  # by the line
        self._named: set[str] = set()  # the sessions that the user has given a title

    def take(self, place: str, line: Any) -> Iterator[Item]:
        kind = member(line, "type", str)
        if line.get("isSidechain"):
            self.has_sidechain = True
        elif kind == "summary":
            self._summaries[member(line, "leafUuid", str)] = member(line, "summary", str)
            self._entitle(member(line, "leafUuid", str))
        elif kind == "custom-title":
            self._session(line).title = member(line, "customTitle", str)
            self._named.add(self._session(line).id)
        elif kind == "ai-title" and self._session(line).id not in self._named:
            self._session(line).title = member(line, "aiTitle", str)
        elif key := member(line, "uuid", str):
            conversation = self._session_of[key] = self._session(line)
            self._entitle(key)
            conversation.work_in(member(line, "cwd", str))
            if not any(line.get(flag) for flag in _NOT_SAID):
                _add(conversation, place, key, line)
            yield from conversation.settled()
        elif kind in ("user", "assistant"):
            raise ValueError("is a turn with no uuid")

    def _session(self, line: dict[str, Any]) -> Conversation:
        name = member(line, "sessionId", str) or self._name
        if name not in self.sessions:
            self.sessions[name] = Conversation("claude-code", name, self._reading)
        return self.sessions[name]

    def _entitle(self, key: str) -> None:
        conversation = self._session_of.get(key)
        if conversation and key in self._summaries and conversation.id not in self._named:
            conversation.title = self._summaries[key]


def _add(conversation: Conversation, place: str, key: str, line: dict[str, Any]) -> None:
    """The key is the line's alone, so a line that a resumed session has copied is stored once."""
    role, attachment = line.get("type"), member(line, "attachment", dict)
    message = member(line, "message", dict) if role in ("user", "assistant") else {}
    if attachment.get("type") == "queued_command" and not attachment.get("isMeta"):
        role, message = "user", {"content": attachment.get("prompt")}  # typed while it worked
    elif role not in ("user", "assistant") and isinstance(line.get("message"), dict):
        conversation.pass_over("a message of the type", role)
    if role not in ("user", "assistant") or message.get("model") == "<synthetic>":
        return
    content = message.get("content")
    is_text = isinstance(content, str)
    blocks = [{"type": "text", "text": content}] if is_text else member(message, "content", list)
    texts = [member(each, "text", str) for each in blocks if member(each, "type", str) == "text"]
    text = "\n".join(filter(None, map(_typed, texts) if role == "user" else texts))
    conversation.move_to(place, line.get("timestamp"))
    conversation.say(key, role, text, model=message.get("model"))
    conversation.use_blocks(key, blocks)


def _typed(text: str) -> str:
    """What the user typed. A command counts only with arguments, which are the user's words."""
    text = _INJECTED.sub("", text).strip()
    if command := _COMMAND.match(text):
        arguments = (command[2] or "").removesuffix("</command-args>").strip()
        return arguments and f"{command[1]} {arguments}"
    if text.startswith("<bash-input>"):
        return "! " + text.removeprefix("<bash-input>").removesuffix("</bash-input>")
    return "" if text.startswith("[Request interrupted by user") else text
