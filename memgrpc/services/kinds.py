"""Every kind of record. The codes are part of the disk format."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from memgrpc.api import Proto
from memgrpc.search.kind import PROVENANCE_FACETS, Kind
from memgrpc.store import keys
from memgrpc.v1 import recall_pb2
from memgrpc.v1.conversation_pb2 import Message
from memgrpc.v1.memory_pb2 import Memory
from memgrpc.v1.profile_pb2 import Blob, Entry, Event, Gist
from memgrpc.v1.search_pb2 import Match
from memgrpc.v1.tool_log_pb2 import ToolCall
from memgrpc.v1.workspace_pb2 import Passage

MEMORY = Kind(
    name="memory",
    code=1,
    message=Memory,
    text=lambda memory: memory.content,
    facets={
        **PROVENANCE_FACETS,
        "bank": lambda memory: [memory.bank],
        "category": lambda memory: [memory.category],
        "tag": lambda memory: dict.fromkeys(memory.tags),
        "key": lambda memory: [memory.key],
        "importance": lambda memory: [memory.importance],
    },
    counters=lambda memory: [keys.REMINDERS] * memory.HasField("due_time"),
    expires=True,
    states_facts=True,
)

# Past versions are a kind of their own, so they stay out of the current index and its statistics.
MEMORY_VERSION = replace(
    MEMORY, name="memory_version", code=2, sequence_field="update_time", counters=lambda _: ()
)

MESSAGE = Kind(
    name="message",
    code=3,
    message=Message,
    text=lambda message: message.content,
    heading=lambda message: message.speaker,
    facets={
        **PROVENANCE_FACETS,
        "conversation": lambda message: [message.conversation_id],
        "role": lambda message: [message.role],
        "speaker": lambda message: [message.speaker],
    },
    states_facts=True,
    is_turn=True,
)


def _tool_call_text(call: ToolCall) -> str:
    documents = [json.loads(text) for text in (call.arguments_json, call.result_json) if text]
    lines = [" ".join(_words(document)) for document in documents]
    return "\n".join(filter(None, [*lines, call.error]))


def _words(value: Any) -> Iterator[str]:
    """JSON without its punctuation and escapes, which would hide words from both rankers."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{key}:"
            yield from _words(item)
    elif isinstance(value, list):
        for item in value:
            yield from _words(item)
    elif value is not None:
        yield value if isinstance(value, str) else json.dumps(value)


TOOL_CALL = Kind(
    name="tool_call",
    code=4,
    message=ToolCall,
    text=_tool_call_text,
    heading=lambda call: call.tool_name,
    facets={
        **PROVENANCE_FACETS,
        "conversation": lambda call: [call.conversation_id],
        "tool": lambda call: [call.tool_name],
        "status": lambda call: [call.status],
    },
)

PASSAGE = Kind(
    name="passage",
    code=5,
    message=Passage,
    text=lambda passage: passage.content,
    heading=lambda passage: " > ".join(dict.fromkeys([passage.title, *passage.headings])),
    # Not embedded, so that moving a file or changing its tags embeds nothing again.
    labels=lambda passage: " ".join([passage.path.rpartition(".")[0], *passage.tags]),
    facets={
        **PROVENANCE_FACETS,
        "path": lambda passage: [passage.path],
        "tag": lambda passage: passage.tags,
    },
    group="path",
)

BLOB = Kind(
    name="blob",
    code=6,
    message=Blob,
    text=lambda blob: "",
    facets={"type": lambda blob: [blob.type]},
    is_searched=False,
)

ENTRY = Kind(
    name="entry",
    code=7,
    message=Entry,
    text=lambda entry: entry.content,
    heading=lambda entry: f"{entry.topic} {entry.sub_topic}".replace("_", " "),
    facets=PROVENANCE_FACETS,
)


def _event_text(event: Event) -> str:
    return "\n".join([event.summary, *(f"{c.sub_topic}: {c.content}" for c in event.changes)])


def _event_tags(record: Event | Gist) -> Iterable[str]:
    return {text: None for tag in record.tags for text in (tag.name, f"{tag.name}={tag.value}")}


EVENT = Kind("event", 8, Event, _event_text, {**PROVENANCE_FACETS, "tag": _event_tags})
GIST = Kind("gist", 9, Gist, lambda gist: gist.content, EVENT.facets, states_facts=True)

KINDS = [MEMORY, MEMORY_VERSION, MESSAGE, TOOL_CALL, PASSAGE, BLOB, ENTRY, EVENT, GIST]
KIND_OF = {kind.message: kind for kind in KINDS if kind is not MEMORY_VERSION}
API_KINDS = {
    recall_pb2.RECORD_KIND_MEMORY: MEMORY,
    recall_pb2.RECORD_KIND_MESSAGE: MESSAGE,
    recall_pb2.RECORD_KIND_TOOL_CALL: TOOL_CALL,
    recall_pb2.RECORD_KIND_PASSAGE: PASSAGE,
    recall_pb2.RECORD_KIND_ENTRY: ENTRY,
    recall_pb2.RECORD_KIND_EVENT: EVENT,
    recall_pb2.RECORD_KIND_GIST: GIST,
}


def api_kind(kind: Kind) -> recall_pb2.RecordKind:
    return next(number for number, known in API_KINDS.items() if known.message is kind.message)


def recall_hit(kind: Kind, record: Proto, match: Match) -> recall_pb2.RecallHit:
    number = api_kind(kind)
    return recall_pb2.RecallHit(kind=number, match=match, **{API_KINDS[number].name: record})


def version_id(memory_id: str, version: int) -> str:
    """The id that a past version is stored under."""
    return f"{version}:{memory_id}"


def public(kind: Kind, record: Proto) -> Proto:
    """Changes a stored record into what callers see."""
    if kind is MEMORY_VERSION:
        record.id = record.id.partition(":")[2]
    return record
