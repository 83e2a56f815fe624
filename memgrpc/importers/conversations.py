"""Makes the records of a chat that another program has kept: its messages and its tool calls."""

import json
import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from memgrpc.client.values import build, timestamp, to_json
from memgrpc.errors import quoted
from memgrpc.importers.reading import (
    Found,
    Item,
    Reading,
    attempt,
    derived_id,
    member,
    metadata_json,
)
from memgrpc.integrations.coding_agents.events import OPT_OUT_FILE, has_opted_out
from memgrpc.masking import mask_json
from memgrpc.projects import project_of
from memgrpc.text_files import cut
from memgrpc.v1.common_pb2 import TRUST_LEVEL_UNTRUSTED, Provenance, Scope
from memgrpc.v1.conversation_pb2 import Message
from memgrpc.v1.tool_log_pb2 import ToolCall
from memgrpc.v1.transfer_pb2 import Record

TOOL_BLOCKS = ("tool_use", "tool_result")  # how the types of Anthropic's blocks for tools end
MESSAGE_CHARACTERS = 250_000  # which are within max_content_bytes in any script
TOOL_CHARACTERS = 50_000
_OTHER_BLOCKS = ("text", "voice_note", "thinking", "redacted_thinking", "token_budget")
_OWN_TOOLS = "mcp__memgrpc"  # whose results would keep a copy of a memory that is later deleted
_NAME_BYTES, _TITLE_BYTES = 128, 1000
_TOOL_DEPTH = 24  # well within max_json_depth
_HELD_RECORDS = 300  # so that a call can still get its result, and the first message the title


@dataclass
class _Call:
    place: str
    id: str
    name: str
    arguments: Any
    time: Timestamp | None
    call_id: str
    results: list[Any] = field(default_factory=list)
    failed: bool = False


class Conversation:
    """A reader adds what was said, in order, and takes the records.

    Each addition has a key, which must be the same in every export, since its id follows from it.
    """

    def __init__(self, source: str, id: str, reading: Reading, start: Any = None) -> None:
        self.id, self.title, self.place = id, "", ""
        self._source, self._reading = source, reading
        self._scope, self._is_masked, self._is_off = Scope(), False, False
        self._folder: str | None = None
        self._start = self._read_time(start)
        self._time: Timestamp | None = None
        self._held: deque[Found | _Call] = deque()
        self._calls: list[_Call] = []  # those since the last message
        self._called: dict[str, _Call] = {}  # those that are held, by their program's id
        self._has_title = False

    def work_in(self, folder: str | None) -> None:
        """Makes it a coding agent's chat: masked, and in the first folder's project."""
        self._is_masked = True
        if not folder or folder == self._folder or self._is_off:
            return
        if self._folder is None:
            self._scope = build(Scope, model_id=project_of(folder).model_id)
        self._folder = folder
        with suppress(OSError):  # a folder of another user or machine
            self._is_off = has_opted_out(folder)
        if self._is_off:
            self._reading.notes[f"a session in a project with {OPT_OUT_FILE} was left out"] += 1

    def move_to(self, place: str, time: Any) -> None:
        """Where and when the next additions are. Time never runs back, as it is their order."""
        self.place, new, old = place, self._read_time(time), self._time
        if new and not (old and (new.seconds, new.nanos) < (old.seconds, old.nanos)):
            self._time = new

    def say(
        self, key: str, role: str, text: str, is_quotation: bool = False, **metadata: Any
    ) -> None:
        """A quotation, such as an attached file, is not the speaker's own words."""
        text = self._safe(text)
        if not text.strip():
            return
        metadata = {name: value for name, value in metadata.items() if value}
        trust = TRUST_LEVEL_UNTRUSTED if is_quotation else None
        self._calls = []
        for start in range(0, len(text), MESSAGE_CHARACTERS):
            if (piece := text[start : start + MESSAGE_CHARACTERS]).strip():
                message = build(
                    Message,
                    id=derived_id(self._source, "message", key, str(start)),
                    conversation_id=self.id,
                    role=role,
                    content=piece,
                    event_time=self._time or self._start,
                    provenance=Provenance(source=self._source, trust=trust),
                    metadata_json=metadata_json(metadata),
                )
                self._held.append(Found(self.place, Record(message=message)))

    def call(self, key: str, name: str, arguments: Any, call_id: str = "") -> None:
        id, time = derived_id(self._source, "call", key), self._time or self._start
        name = cut(name, _NAME_BYTES) or "tool"
        call = _Call(self.place, id, name, self._fitted(arguments), time, call_id)
        self._held.append(call)
        self._calls.append(call)
        if call_id:
            self._called[call_id] = call

    def answer(
        self, key: str, result: Any, call_id: str = "", name: str = "", failed: bool = False
    ) -> None:
        """With no id, it answers a call since the last message. It may be one of several parts."""
        call = self._called.get(call_id)
        if not call_id:
            named = [each for each in self._calls if each.name == name]
            waiting = [each for each in named or self._calls[-1:] if not each.results]
            call = next(iter(waiting or named[-1:]), None)
        if call is None:
            self.call(key, name, None, call_id)
            call = self._calls[-1]
        call.results.append(self._fitted(result))
        call.failed |= failed

    def use_blocks(self, key: str, blocks: list[Any]) -> None:
        """Takes the calls and results among Anthropic's content blocks."""
        for number, block in enumerate(blocks):
            form, own_key = member(block, "type", str), f"{key} {number}"
            if form.endswith("tool_use"):
                name, call_id = member(block, "name", str), member(block, "id", str)
                self.call(own_key, name, block.get("input"), call_id)
            elif form.endswith("tool_result"):
                name, call_id = member(block, "name", str), member(block, "tool_use_id", str)
                result = result_of(block.get("content"))
                self.answer(own_key, result, call_id, name, bool(block.get("is_error")))
            elif form not in _OTHER_BLOCKS:
                self.pass_over("a block of the type", form)

    def pass_over(self, what: str, name: Any) -> None:
        """Programs add new types of content, and the user should hear of those."""
        self._reading.notes[f"{what} {quoted(name, 40)} was left out"] += 1

    def settled(self) -> Iterator[Item]:
        """The oldest records of a long chat, which then need not be held."""
        return self._release(_HELD_RECORDS, set())

    def finish(self, may_go_on: bool = False) -> Iterator[Item]:
        """If the chat may go on, a later import gets its last calls, with their results."""
        return self._release(0, {c.id for c in self._calls if may_go_on and not c.results})

    def _release(self, keep: int, running: set[str]) -> Iterator[Item]:
        if self._is_off:
            self._held.clear()
        while len(self._held) > keep:
            held = self._held.popleft()
            if isinstance(held, Found):
                yield self._placed(held.place, held.record)
                continue
            self._called.pop(held.call_id, None)
            self._calls = [each for each in self._calls if each is not held]
            if held.id in running:
                self._reading.notes["a tool call that had not ended was left out"] += 1
            elif not held.name.startswith(_OWN_TOOLS):
                for item in attempt(held.place, self._record_of, held):
                    yield self._placed(*item) if isinstance(item, Found) else item

    def _placed(self, place: str, record: Record) -> Found:
        record.scope.CopyFrom(self._scope)
        if self.title and not self._has_title and record.HasField("message"):
            title = {"conversation": {"title": cut(self._safe(self.title), _TITLE_BYTES)}}
            metadata = json.loads(record.message.metadata_json or "{}")
            record.message.metadata_json = to_json("metadata", title | metadata)
            self._has_title = True
        return Found(place, record)

    def _record_of(self, call: _Call) -> Record:
        result = next(iter(call.results), None)
        if len(call.results) > 1:
            result = self._fitted("\n".join(map(_written, filter(None, call.results))))
        tool_call = build(
            ToolCall,
            id=call.id,
            conversation_id=self.id,
            tool_name=call.name,
            arguments_json=None if call.arguments is None else to_json("arguments", call.arguments),
            result_json=None if result is None or call.failed else to_json("result", result),
            error=_written(result or "") if call.failed else None,
            event_time=call.time,
            provenance=Provenance(source=self._source, trust=TRUST_LEVEL_UNTRUSTED),
            metadata_json=metadata_json({"tool_call_id": call.call_id} if call.call_id else {}),
        )
        return Record(tool_call=tool_call)

    def _fitted(self, value: Any) -> Any:
        """A tool's arguments or result as JSON that can be stored, or else as the start of it."""
        if isinstance(value, str) and len(value) <= TOOL_CHARACTERS:
            value = _parsed_if_json(value)
        if isinstance(value, dict | list) and _is_storable(value):
            value = self._safe(value)
            text = _written(value)
        elif isinstance(value, dict | list | str):
            # With room to spare, so that no secret is cut short before it can be recognised.
            value = text = self._safe(_written(value)[: 2 * TOOL_CHARACTERS])
        else:
            return value
        if len(text) <= TOOL_CHARACTERS:
            return value
        self._reading.notes[f"a tool's text was cut to {TOOL_CHARACTERS:,} characters"] += 1
        return text[:TOOL_CHARACTERS] + "…"

    def _safe(self, value: Any) -> Any:
        return mask_json(value) if self._is_masked else value

    def _read_time(self, value: Any) -> Timestamp | None:
        return timestamp("time", self._reading.dates.read("the time", value)) if value else None


def branch_to(leaf: str, parent_of: dict[str, str]) -> list[str]:
    """The nodes from the root down to a leaf. The others were edited or regenerated."""
    path: dict[str, None] = {}
    while leaf in parent_of:
        if leaf in path:
            raise ValueError(f"the message {quoted(leaf)} follows itself")
        path[leaf], leaf = None, parent_of[leaf]
    return list(reversed(path))


def result_of(content: Any) -> Any:
    """A tool's result as text, if it is a list of blocks. A picture leaves only its type."""
    if not isinstance(content, list) or not all(isinstance(part, dict) for part in content):
        return content
    return "\n".join(map(_block_as_text, content))


def _block_as_text(block: dict[str, Any]) -> str:
    if isinstance(block.get("text"), str):
        return str(block["text"])
    is_media = block.get("type") in ("image", "input_image", "document", "audio")
    return f"[{block['type']}]" if is_media else _written(block)


def as_json(value: Any) -> str | None:
    """Text that is a JSON object or array is taken as one; any other text stays text."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            to_json("value", json.loads(value)).encode()
        except (ValueError, RecursionError):
            return to_json("a tool's text", value)
        return value
    return None if value is None else to_json("a tool's value", value)


def _parsed_if_json(text: str) -> Any:
    try:
        return json.loads(text) if text.startswith(("{", "[")) else text
    except (ValueError, RecursionError):
        return text


def _is_storable(value: Any, depth: int = 0) -> bool:
    if not isinstance(value, dict | list):
        return not isinstance(value, float) or math.isfinite(value)
    inner = value.values() if isinstance(value, dict) else value
    return depth < _TOOL_DEPTH and all(_is_storable(each, depth + 1) for each in inner)


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
