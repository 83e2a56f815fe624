"""Reads chats in OpenAI's form, Anthropic's or ShareGPT's, as messages and tool calls."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from memgrpc.client.values import build
from memgrpc.errors import quoted
from memgrpc.importers.conversations import TOOL_BLOCKS, as_json, result_of
from memgrpc.importers.files import File
from memgrpc.importers.json_values import Value
from memgrpc.importers.reading import (
    TIME_NAMES,
    Fields,
    Found,
    Item,
    Problem,
    Reading,
    derived_id,
    folded,
    metadata_json,
    parsed,
    value_of,
)
from memgrpc.importers.samples import SAMPLE_SIZE, Sample, values_in
from memgrpc.v1.common_pb2 import Scope
from memgrpc.v1.conversation_pb2 import Message
from memgrpc.v1.tool_log_pb2 import ToolCall
from memgrpc.v1.transfer_pb2 import Record

USUAL_ROLES = ("user", "assistant", "system", "developer", "tool")
_ROLES = {
    "human": "user",
    **dict.fromkeys(["gpt", "chatgpt", "ai", "bot", "model", "bard", "bing"], "assistant"),
    **dict.fromkeys(["function", "observation"], "tool"),
}
_LISTS = ("messages", "conversations", "conversation", "sittings", "sessions", "chats")
_TEXT_NAMES = ("content", "value", "text", "message", "parts")
_CHAT_IDS = ("conversation_id", "chat_id", "thread_id", "session_id")
_MEMORY_ONLY = {"memory", "tags", "category", "importance"}
_THOUGHTS = ("thinking", "redacted_thinking")  # which, before a call, make no message
_EXTRA_BYTES = 16 << 10  # of what is kept in a message's metadata beside its own fields


@dataclass
class _Setting:
    """What a chat's messages take from the objects around them."""

    scope: Scope = field(default_factory=Scope)
    id: str | None = None
    time: Timestamp | None = None
    details: dict[str, Any] = field(default_factory=dict)


def recognises(sample: Sample) -> bool:
    """The first object must be a message or hold some, and most of the first ones must be."""
    if not sample.objects:
        return False
    first = sample.objects[0]
    given = {folded(key): part for key, part in first.items()}
    if given.keys() & _MEMORY_ONLY and given.keys() & {"memory", *_TEXT_NAMES}:
        return False
    if _list_in(first) is None:
        names = {folded(key) for each in sample.objects for key in each}
        if "sender" in given and names & {"text", "message"}:  # the first may be only a picture
            return True
        return _is_role(str(given.get("role") or given.get("from") or given.get("sender")))
    messages = list(islice(_innermost(sample.objects), SAMPLE_SIZE))
    spoken = [each for each in messages if {"role", "from", "sender"} & set(map(folded, each))]
    return 2 * len(spoken) >= len(messages)


def read(file: File, reading: Reading) -> Iterator[Item]:
    return chain.from_iterable(sittings(file, reading))


def sittings(file: File, reading: Reading) -> Iterator[list[Item]]:
    return read_chats(values_in(file, reading), reading)


def _innermost(values: list[Any], depth: int = 0) -> Iterator[dict[str, Any]]:
    for value in values if depth <= len(_LISTS) else ():
        if isinstance(value, list):
            yield from _innermost(value, depth + 1)
        elif isinstance(value, dict) and (name := _list_in(value)):
            yield from _innermost([v for k, v in value.items() if folded(k) == name], depth + 1)
        elif isinstance(value, dict):
            yield value


def _is_role(written: str) -> bool:
    return role_of(written) in USUAL_ROLES


def role_of(written: str) -> str:
    role = written.strip().lower()
    return _ROLES.get(role, role)


def read_chats(values: Iterable[Value | Problem], reading: Reading) -> Iterator[list[Item]]:
    """Yields the items of each chat, in the order in which they were said."""
    return _chats(values, _Setting(), reading)


def _list_in(value: dict[str, Any]) -> str | None:
    lists = {folded(key) for key in value if isinstance(value[key], list)}
    return next((name for name in _LISTS if name in lists), None)


def _chats(
    values: Iterable[Value | Problem], setting: _Setting, reading: Reading, depth: int = 0
) -> Iterator[list[Item]]:
    loose: dict[tuple[bytes, str | None], _Chat] = {}  # the messages that lie at this level
    for item in values:
        if isinstance(item, Problem):
            yield [item]
            continue
        try:
            if depth > len(_LISTS):
                raise ValueError("is nested too deeply to be a chat")
            if item.is_array:
                yield from _chats(item.within(item.value), setting, reading, depth + 1)
                continue
            fields = Fields(item.value, reading)
            scope = fields.scope(setting.scope)
            if name := _list_in(item.value):
                members = item.within(fields.take(name))
                inner = _setting_within(setting, scope, fields, reading)
                yield from _chats(members, inner, reading, depth + 1)
                continue
            name = fields.text(*_CHAT_IDS) or setting.id
            key = (scope.SerializeToString(), name)
            if key not in loose:
                loose[key] = _Chat(_Setting(scope, name, setting.time, setting.details), reading)
            loose[key].add(item, fields)
        except ValueError as error:
            yield [Problem(item.place, str(error))]
    for chat in loose.values():
        if items := chat.finish():
            yield items


def _setting_within(outer: _Setting, scope: Scope, fields: Fields, reading: Reading) -> _Setting:
    name = fields.text(*_CHAT_IDS, "id") or outer.id
    time = fields.time(*TIME_NAMES) or outer.time
    details = outer.details | fields.rest()
    return _Setting(
        scope, name, time, details if _fits(details, "a chat's details", reading) else {}
    )


def _fits(value: Any, what: str, reading: Reading | None) -> bool:
    fits = len(json.dumps(value)) <= _EXTRA_BYTES
    if reading and not fits:
        reading.notes[f"{what} of over {_EXTRA_BYTES >> 10} KiB were left out"] += 1
    return fits


class _Chat:
    def __init__(self, setting: _Setting, reading: Reading) -> None:
        self._setting, self._reading = setting, reading
        self._found: list[Found] = []
        self._unanswered: defaultdict[str, deque[ToolCall]] = defaultdict(deque)
        # Of each message with tool blocks: its parts, and whether it has a text beside them.
        self._with_blocks: dict[int, tuple[list[dict[str, Any]], bool]] = {}

    def add(self, item: Value, fields: Fields) -> None:
        role, sender = role_of(fields.text("role", "from") or ""), None
        if not role and (sender := fields.text("sender")):
            role, sender = (role_of(sender), None) if _is_role(sender) else ("user", sender)
        if not role:
            raise ValueError(f"{quoted(item.value)} has neither a role nor a list of messages")
        time, speaker = fields.time(*TIME_NAMES), fields.text("speaker", "name") or sender
        content, parts = _text_and_parts(fields.take(*_TEXT_NAMES))
        if role == "tool":
            answered = str(fields.peek("tool_call_id") or speaker)
            if waiting := self._unanswered.get(answered):
                fields.take("tool_call_id")
                self._answer(waiting.popleft(), content, self._metadata(fields, parts))
                return
        calls = parsed("tool_calls", fields.take("tool_calls") or [], list)
        calls = [self._call(c, time) for c in [*calls, fields.take("function_call")] if c]
        has_text = bool(content.strip())
        content = content or " ".join(f"[{part.get('type', 'attachment')}]" for part in parts)
        metadata = self._metadata(fields, parts)
        if content.strip():
            if not self._found and self._setting.details:
                metadata.setdefault("conversation", self._setting.details)
            message = build(
                Message,
                role=role,
                speaker=speaker,
                content=content,
                event_time=time,
                metadata_json=metadata_json(metadata),
            )
            if any(map(_is_tool_block, parts)):
                self._with_blocks[len(self._found)] = parts, has_text
            self._found.append(Found(item.place, Record(message=message)))
        elif not calls and not set(map(folded, item.value)) & set(_TEXT_NAMES):
            raise ValueError("has no text under content or value")
        elif not calls:
            self._reading.notes["a message with no text was left out"] += 1
        for name, call in calls:
            if not content.strip():
                _add_metadata(call, metadata)
            self._found.append(Found(item.place, Record(tool_call=call)))
            self._unanswered[name].append(self._found[-1].record.tool_call)

    def finish(self) -> list[Item]:
        scope, values = self._setting.scope, [value_of(record) for _, record in self._found]
        # Messages are listed by time, so one that has none takes that of its neighbour.
        dated = (value.event_time for value in values if value.HasField("event_time"))
        time = next(dated, self._setting.time)
        for value in values:
            if value.HasField("event_time"):
                time = value.event_time
            elif time is not None:
                value.event_time.CopyFrom(time)
        name = self._setting.id or self._reading.new_id(scope, *values)
        for _, record in self._found:
            record.scope.CopyFrom(scope)
            value_of(record).conversation_id = name
            self._reading.with_id(record)
        return list(self._with_calls_for_blocks())

    def _with_calls_for_blocks(self) -> Iterator[Found]:
        """This follows the ids, which the first release computed with the blocks in their place."""
        calls: dict[str, ToolCall] = {}
        details = None  # the chat's, if its first message goes
        for at, (place, record) in enumerate(self._found):
            parts, has_text = self._with_blocks.get(at, ([], True))
            message, kept, made = record.message, [], list[Found]()
            for part in parts:
                if not _is_tool_block(part):
                    kept.append(part)
                elif part["type"].endswith("use"):
                    call = self._call({**part, "function": None}, None)[1]
                    call.id = derived_id(message.id, str(len(made)))
                    call.conversation_id = message.conversation_id
                    if message.HasField("event_time"):
                        call.event_time.CopyFrom(message.event_time)
                    made.append(Found(place, Record(scope=record.scope, tool_call=call)))
                    calls[str(part.get("id"))] = made[-1].record.tool_call
                elif answered := calls.pop(str(part.get("tool_use_id")), None):
                    result = result_of(part.get("content"))
                    if part.get("is_error"):
                        answered.MergeFrom(build(ToolCall, error=str(result)))
                    else:
                        answered.MergeFrom(build(ToolCall, result_json=as_json(result)))
                else:  # it answers no call here
                    kept.append(part)
            if (parts or details) and record.HasField("message"):
                metadata = json.loads(message.metadata_json or "{}")
                details = metadata.pop("conversation", details) if at == 0 else details
                if not has_text and all(part.get("type") in _THOUGHTS for part in kept):
                    yield from made
                    continue
                if parts and metadata.pop("parts", None) is None:
                    kept = kept * _fits(kept, "a message's attachments", self._reading)
                metadata |= {"parts": kept} if kept else {}
                metadata |= {"conversation": details} if details else {}
                message.metadata_json, details = metadata_json(metadata) or "", None
            yield Found(place, record)
            yield from made

    def _metadata(self, fields: Fields, parts: list[dict[str, Any]]) -> dict[str, Any]:
        reading = None if any(map(_is_tool_block, parts)) else self._reading  # which are not lost
        kept = parts and _fits(parts, "a message's attachments", reading)
        return fields.rest() | ({"parts": parts} if kept else {})

    def _call(self, given: Any, time: Timestamp | None) -> tuple[str, ToolCall]:
        """Also returns the name by which its answer will refer to it."""
        outer = Fields(given, self._reading)
        inner = outer.take("function")
        fields = outer if inner is None else Fields(inner, self._reading)
        name, call_id = fields.text("name"), outer.text("id")
        if name is None:
            raise ValueError(f"the tool call {quoted(given)} has no name")
        call = build(
            ToolCall,
            tool_name=name,
            arguments_json=as_json(fields.take("arguments", "args", "input")),
            event_time=time,
            metadata_json=metadata_json({"tool_call_id": call_id} if call_id else {}),
        )
        return call_id or name, call

    def _answer(self, call: ToolCall, content: str, metadata: dict[str, Any]) -> None:
        call.MergeFrom(build(ToolCall, result_json=as_json(content)))
        _add_metadata(call, metadata)


def _is_tool_block(part: dict[str, Any]) -> bool:
    form = part.get("type")
    if not isinstance(form, str) or not form.endswith(TOOL_BLOCKS):
        return False
    return form.endswith("result") or (
        isinstance(part.get("name"), str) and bool(part["name"].strip())
    )


def _add_metadata(call: ToolCall, more: dict[str, Any]) -> None:
    merged = more | json.loads(call.metadata_json or "{}")
    call.MergeFrom(build(ToolCall, metadata_json=metadata_json(merged)))


def _text_and_parts(content: Any) -> tuple[str, list[dict[str, Any]]]:
    """The text of a message's content, and the parts of it that are something else."""
    texts, others = [], []
    for part in content if isinstance(content, list) else [] if content is None else [content]:
        text = part.get("text", part.get("refusal")) if isinstance(part, dict) else part
        if type(text) in (str, int, float):
            texts.append(str(text))
        elif isinstance(part, dict) and isinstance(content, list):
            others.append(part)
        else:
            raise ValueError(f"its content {quoted(content)} is neither text nor a list of parts")
    return "\n".join(texts), others
