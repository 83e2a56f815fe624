"""Every kind of record. The codes are part of the disk format."""

import json
from collections.abc import Iterator
from datetime import tzinfo
from typing import TYPE_CHECKING, Any, TypeAlias

from memgrpc import search
from memgrpc.engine.chat import read_chat
from memgrpc.engine.checks import Checks, check_range
from memgrpc.engine.kinds.kind import PROVENANCE_FACETS, Kind
from memgrpc.engine.kinds.memory import MEMORY, MEMORY_VERSION
from memgrpc.engine.kinds.profile import BLOB, ENTRY, EVENT, GIST
from memgrpc.engine.transaction import Transaction
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot
from memgrpc.store.v1.format_pb2 import StoredFile, StoredLinks
from memgrpc.text.analyzer import fold
from memgrpc.v1.common_pb2 import TOOL_STATUS_ERROR, TOOL_STATUS_OK
from memgrpc.v1.conversation_pb2 import Message
from memgrpc.v1.tool_log_pb2 import ToolCall
from memgrpc.v1.workspace_pb2 import Passage

__all__ = ["BLOB", "ENTRY", "EVENT", "GIST", "MEMORY", "MEMORY_VERSION", "Kind"]

if TYPE_CHECKING:
    Source: TypeAlias = search.Source[Kind]
else:  # calling a generic alias raises and catches an error each time
    Source = search.Source
Hit: TypeAlias = search.Hit[Kind]
ROLES = ("user", "assistant", "system", "developer", "tool")
MAX_MILLISECONDS = 1e12


def _check_message(checks: Checks, field: str, message: Message) -> None:
    """Also sets the role and content of one that comes in a provider's form."""
    read_chat(checks, field, message)
    checks.text(f"{field}.content", message.content, "max_content_bytes", not message.chat_json)
    checks.name(f"{field}.role", message.role, required=True)
    checks.name(f"{field}.speaker", message.speaker)
    checks.record(field, message)


def _who_spoke(message: Message, zone: tzinfo) -> list[str]:
    """A name must not hide that a tool spoke, nor pass a user off as the system."""
    needs_role = message.role != "user" or fold(message.speaker) in ("", *ROLES)
    return [message.speaker, message.role * needs_role]


class _Messages(Kind):
    def delete_derived(self, transaction: Transaction, record: Message) -> None:
        transaction.gone_messages.add(record.id)  # all are withdrawn together, after the plan


MESSAGE: Kind = _Messages(
    name="message",
    code=3,
    message=Message,
    text=lambda message: message.content,
    heading=lambda message: message.speaker,
    searched_fields=("speaker", "content"),
    facets={
        **PROVENANCE_FACETS,
        "conversation": lambda message: [message.conversation_id],
        "role": lambda message: [message.role],
        "speaker": lambda message: [message.speaker],
    },
    states_facts=True,
    numbers={"content hash": lambda message: hash(message.content)},
    is_turn=True,
    check=_check_message,
    section="conversations",
    credits=_who_spoke,
    may_be_new=True,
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


def _check_tool_call(checks: Checks, field: str, given: ToolCall) -> None:
    checks.name(f"{field}.tool_name", given.tool_name, required=True)
    checks.name(f"{field}.conversation_id", given.conversation_id)
    checks.text(f"{field}.error", given.error, "max_content_bytes")
    for name in ("arguments_json", "result_json"):
        if text := getattr(given, name):
            checks.json(f"{field}.{name}", text, "max_content_bytes")
    check_range(f"{field}.duration_ms", given.duration_ms, 0, MAX_MILLISECONDS)
    checks.record(field, given)


def _with_status(record: ToolCall) -> ToolCall:
    record.status = TOOL_STATUS_ERROR if record.HasField("error") else TOOL_STATUS_OK
    return record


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
        "failed tool": lambda call: [call.tool_name] * call.HasField("error"),
    },
    numbers={
        "nanoseconds": lambda c: round(c.duration_ms * 1e6) if c.HasField("duration_ms") else -1
    },
    check=_check_tool_call,
    completed=_with_status,
    embeds_later=True,
    section="tool_calls",
    credits=lambda call, zone: [call.tool_name, "failed" * call.HasField("error")],
    in_context=False,
    may_be_new=True,
)


class _Passages(Kind):
    def problems(self, snapshot: Snapshot) -> Iterator[str]:
        files = {rest: StoredFile.FromString(stored) for rest, stored in snapshot.scan(keys.FILES)}
        passages = sum(stored.file.passage_count for stored in files.values())
        if passages != snapshot.count(self.keys.records):
            yield "its files and passages disagree"
        kept = {keys.LINK_NAMES + rest for rest, _ in snapshot.scan(keys.LINK_NAMES)}
        for rest, links in snapshot.scan(keys.LINKS):
            StoredLinks.FromString(links)
            kept.add(keys.LINKS + rest)
        if kept != {key + rest for rest, stored in files.items() for key in stored.link_keys}:
            yield "its files and their links disagree"


PASSAGE: Kind = _Passages(
    name="passage",
    code=5,
    message=Passage,
    text=lambda passage: passage.content,
    heading=lambda passage: " > ".join(dict.fromkeys([passage.title, *passage.headings])),
    # Not embedded, so that moving a file or changing its tags or aliases embeds nothing again.
    labels=lambda passage: " ".join(
        [passage.path.rpartition(".")[0], *passage.tags, *passage.aliases]
    ),
    facets={
        **PROVENANCE_FACETS,
        "path": lambda passage: [passage.path],
        "tag": lambda passage: passage.tags,
    },
    group="path",
    section="files",
    credits=lambda passage, zone: [f"{passage.path}:{passage.start_line}"],
    is_exported=False,  # its file is
    ages_by="",
)

KINDS: list[Kind] = [MEMORY, MEMORY_VERSION, MESSAGE, TOOL_CALL, PASSAGE, BLOB, ENTRY, EVENT, GIST]
assert len({kind.code for kind in KINDS}) == len(KINDS), "two kinds have one code"
KIND_NAMED = {kind.name: kind for kind in KINDS}
KIND_OF = {kind.message: kind for kind in reversed(KINDS)}  # the first with that message
