"""Reads a rollout of Codex: a header, and then the items that went to and from the model.

A line now has a `type` and a `payload`. Before September 2025, the header and the items stood bare.
"""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memgrpc.importers.conversations import Conversation, result_of
from memgrpc.importers.files import File
from memgrpc.importers.reading import Item, Reading, member
from memgrpc.importers.samples import Sample, read_each

# What the program writes in the user's name starts with one of these.
_INJECTED = re.compile(
    r"\s*(?:# AGENTS\.md instructions|<(?:environment_context|user_instructions|INSTRUCTIONS"
    r"|turn_aborted|user_shell_command|user_action|skill|subagent_notification|hook_prompt"
    r"|recommended_plugins|goal_context|codex_internal_context|permissions instructions)[\s>]"
    r"|</?image(?: name=[^>\n]*)?>\s*\Z)"
)
_UNSAID = ("", "message", "reasoning", "ghost_snapshot", "compaction", "compaction_summary")
_REQUEST = "## My request for Codex:"  # which follows what an editor says of its open files
_FOLDER = re.compile(r"<cwd>([^<\n]*)</cwd>|^Current working directory: (.*)", re.MULTILINE)
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)$", re.MULTILINE)
_HEADER_LENGTH = 300  # of what Codex writes above a command's output


def recognises(sample: Sample) -> bool:
    kinds = [line.get("type") for line in sample.objects if "payload" in line]
    if "session_meta" in kinds or "response_item" in kinds:
        return True
    has_state = any(line == {"record_type": "state"} for line in sample.objects)
    is_item = any(line.get("type") == "message" for line in sample.objects)
    return has_state or (is_item and sample.has("id", "timestamp", "instructions"))


def read(file: File, reading: Reading) -> Iterator[Item]:
    rollout = _Rollout(reading)
    yield from read_each(file, rollout.take)
    if rollout.is_subagent:
        reading.notes["a subagent's own messages were left out"] += 1
    elif rollout.conversation:
        yield from rollout.conversation.finish(may_go_on=True)


class _Rollout:
    def __init__(self, reading: Reading) -> None:
        self._reading, self.is_subagent = reading, False
        self.conversation: Conversation | None = None
        self._repeats: Counter[bytes] = Counter()

    def take(self, place: str, line: Any) -> Iterator[Item]:
        kind, conversation = member(line, "type", str), self.conversation
        item = member(line, "payload", dict) if "payload" in line else line
        if conversation is None:
            if kind not in ("session_meta", "") or not member(item, "id", str):
                raise ValueError("comes before the line that has the session's id")
            self._start(item, item.get("timestamp") or line.get("timestamp"))
        elif kind == "event_msg" and item.get("type") == "thread_name_updated":
            conversation.title = member(item, "thread_name", str)
        elif kind == "turn_context":
            conversation.work_in(member(item, "cwd", str))
        elif (kind == "response_item" or item is line) and not self.is_subagent:
            conversation.move_to(place, line.get("timestamp"))  # events only repeat these
            self._add(conversation, item)
            yield from conversation.settled()

    def _start(self, header: dict[str, Any], time: Any) -> None:
        self.conversation = Conversation("codex", header["id"], self._reading, time)
        self.conversation.work_in(member(header, "cwd", str))
        self.is_subagent = isinstance(header.get("source"), dict) and "subagent" in header["source"]

    def _add(self, conversation: Conversation, item: dict[str, Any]) -> None:
        kind, call_id = member(item, "type", str), member(item, "call_id", str)
        role = item.get("role")
        if kind == "message" and role in ("user", "assistant"):
            texts = [member(part, "text", str) for part in member(item, "content", list)]
            if role == "user":
                texts = [_typed(conversation, text) for text in texts]
            text = "\n".join(filter(None, texts))
            conversation.say(self._key(conversation, role, text), role, text)
        elif kind.endswith("_output"):
            result, failed = _outcome(item.get("output", item.get("tools")))
            conversation.answer(self._key(conversation, kind, call_id), result, call_id, "", failed)
        elif kind.endswith("_call"):
            name = member(item, "name", str) or kind.removesuffix("_call")
            arguments = item.get("arguments", item.get("input", item.get("action")))
            key = self._key(conversation, kind, call_id)
            conversation.call(key, name, arguments, call_id)
            if not call_id:  # the provider ran it, and no result follows
                conversation.answer(key, None, name=name)
        elif kind == "message" and role not in ("system", "developer"):
            conversation.pass_over("a message with the role", role)
        elif kind not in _UNSAID:
            conversation.pass_over("an item of the type", kind)

    def _key(self, conversation: Conversation, *said: str) -> str:
        """Items have no ids. A line's number would do, but for a line that is mended later."""
        digest = hashlib.sha256(json.dumps(said).encode()).digest()[:16]
        self._repeats[digest] += 1
        return f"{conversation.id} {digest.hex()} {self._repeats[digest]}"


def _typed(conversation: Conversation, text: str) -> str:
    if text.lstrip().startswith("<environment_context>") and (folder := _FOLDER.search(text)):
        conversation.work_in(folder[1] or folder[2])  # an old header names none
    if text.lstrip().startswith(("# Context from my IDE", "# Files mentioned", _REQUEST)):
        return text.partition(_REQUEST)[2].strip() or text
    return "" if _INJECTED.match(text) else text


def _outcome(output: Any) -> tuple[Any, bool]:
    """A call's result, and whether it failed. The form has changed from release to release."""
    if isinstance(output, str) and output.startswith('{"output":'):
        with suppress(ValueError, RecursionError):
            output = json.loads(output)
    if isinstance(output, dict) and "output" in output:
        return output["output"], bool(member(output, "metadata", dict).get("exit_code"))
    if isinstance(output, dict) and "content" in output:
        return output["content"], output.get("success") is False
    result = result_of(output)
    code = _EXIT_CODE.search(result[:_HEADER_LENGTH]) if isinstance(result, str) else None
    return result, bool(code and code[1] != "0")
