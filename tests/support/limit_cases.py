"""The ways to reach each limit. Each sends an input of a given size, in the limit's unit."""

import itertools
import json
import random
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from memgrpc import Client, Scope
from memgrpc.v1.conversation_pb2 import AppendMessagesRequest
from memgrpc.v1.memory_pb2 import BatchCreateMemoriesRequest

_serial = itertools.count()
_rng = random.Random(0)
_WORDS = re.findall(r"[a-z]+", (Path(__file__).parents[2] / "LICENSE").read_text())  # English
_PROSE = "".join(
    " ".join(_rng.choices(_WORDS, k=12)) + _rng.choice([". ", ". ", ".\n\n"]) for _ in range(15_000)
)


def repeated(piece: str, size: int) -> str:
    """Exactly so many bytes of UTF-8. It starts with a new number, so that no cache knows it."""
    start = f"{next(_serial)} "[:size]
    count = (size - len(start)) // len(piece.encode()) + 1
    text = (start + piece * count).encode()[:size].decode(errors="ignore")
    return text + "x" * (size - len(text.encode()))


def prose(size: int) -> str:
    """Every sentence is new, so that no passage's embedding is cached."""
    return repeated(_PROSE[:size].replace(".", f" {next(_serial)}."), size)


def name(size: int) -> str:
    return repeated("é", size)


def json_object(size: int) -> dict[str, str]:
    empty = len(json.dumps({"a": ""}, separators=(",", ":")))
    return {"a": "b" * (size - empty)}


def nested(levels: int) -> str:
    return '{"a":' * (levels - 1) + "{}" + "}" * (levels - 1)


def records(count: int, **fields: Any) -> list[dict[str, Any]]:
    """Small ones, so that it is their number that meets a limit."""
    return [{"content": f"note {next(_serial)}", **fields} for _ in range(count)]


def write_batch(scope: Scope, memories: list[dict[str, Any]]) -> object:
    """As one request, which the client's remember_many would split."""
    writes = [{"memory": memory} for memory in memories]
    return scope.call(BatchCreateMemoriesRequest(scope=scope.ids, writes=writes))


def _request_of(scope: Scope, size: int) -> object:
    request = BatchCreateMemoriesRequest(scope=scope.ids, request_id=name(20))
    piece = min(size // 100, 500_000)
    for _ in range(size // piece - 1):
        request.writes.add().memory.content = "x" * (piece - 16)
    padding = request.writes.add().memory
    for _ in range(2):  # the second time allows for the bytes that give lengths
        padding.content = "x" * (len(padding.content) + size - request.ByteSize())
    return scope.call(request)


def _append(scope: Scope, count: int) -> object:
    writes = [{"message": message} for message in records(count, role="user")]
    return scope.call(AppendMessagesRequest(scope=scope.ids, conversation_id="c", writes=writes))


def push(client: Client, files: dict[str, str], **options: Any) -> object:
    workspace = client.add_workspace(name=f"pushed-{next(_serial)}").name
    return client.push_files(workspace, files, **options)


def _names(count: int) -> list[str]:
    return [f"n{at}" for at in range(count)]


def _further(client: Client, count: int) -> list[Scope]:
    return [client.scope(user, "m") for user in _names(count)]


class Case(NamedTuple):
    limit: str
    name: str
    send: Callable[[Client, Scope, int], object]


_SENDERS: dict[str, dict[str, Callable[[Client, Scope, int], object]]] = {
    "max_id_bytes": {
        "id": lambda c, s, n: s.remember("x", id=name(n)),
        "key": lambda c, s, n: s.remember("x", key=name(n)),
        "tag": lambda c, s, n: s.remember("x", tags=name(n)),
        "request id": lambda c, s, n: s.remember("x", request_id=name(n)),
        "user": lambda c, s, n: c.scope(name(n), "m").remember("x"),
        "model": lambda c, s, n: c.scope("u", name(n)).remember("x"),
        "namespace": lambda c, s, n: c.scope("u", "m", name(n)).remember("x"),
        "conversation": lambda c, s, n: s.add_message(name(n), "user", "x"),
        "tool": lambda c, s, n: s.log_tool_call(name(n)),
        "workspace": lambda c, s, n: c.add_workspace(name=name(n)),
    },
    "max_tags": {"tags": lambda c, s, n: s.remember("x", tags=_names(n))},
    "max_content_bytes": {
        "memory": lambda c, s, n: s.remember(prose(n)),
        "memory in Chinese": lambda c, s, n: s.remember(repeated("周六去图书馆还书", n)),
        "memory of one word": lambda c, s, n: s.remember(repeated("aB", n)),
        "memory of one path": lambda c, s, n: s.remember(repeated("é.1/", n)),
        "message": lambda c, s, n: s.add_message("c", "user", prose(n)),
        "tool arguments": lambda c, s, n: s.log_tool_call("t", json_object(n)),
        "tool result": lambda c, s, n: s.log_tool_call("t", result=json_object(n)),
        "tool error": lambda c, s, n: s.log_tool_call("t", error=prose(n)),
        "observed chat": lambda c, s, n: s.observe([{"role": "user", "content": prose(n)}]),
    },
    "max_metadata_bytes": {
        "metadata": lambda c, s, n: s.remember("x", metadata=json_object(n)),
        "user data": lambda c, s, n: s.create_user(json_object(n)),
        "profile entry": lambda c, s, n: s.add_entry("a", "b", prose(n)),
    },
    "max_json_depth": {
        "metadata": lambda c, s, n: write_batch(s, records(1, metadata_json=nested(n))),
    },
    "max_query_bytes": {
        "query": lambda c, s, n: s.search(prose(n)),
        "query of dates": lambda c, s, n: s.search(repeated("on 3 May 2021 or last week ", n)),
        "query of one word": lambda c, s, n: s.search(repeated("é", n)),
        "context": lambda c, s, n: s.context(prose(n)),
    },
    "max_results": {
        "search": lambda c, s, n: s.search("note", n),
        "recall": lambda c, s, n: s.recall("note", n),
    },
    "max_batch": {
        "memories": lambda c, s, n: write_batch(s, records(n)),
        "messages": lambda c, s, n: _append(s, n),
        "observed messages": lambda c, s, n: s.observe(records(n, role="user")),
        "files": lambda c, s, n: push(c, dict.fromkeys(_names(n), "x")),
        "deleted files": lambda c, s, n: push(c, {}, delete=_names(n)),
        "filter values": lambda c, s, n: s.search("note", any_tags=_names(n)),
        "metadata values": lambda c, s, n: s.search("note", where={"a": {"in": [0] * n}}),
    },
    "max_further_scopes": {
        "scopes": lambda c, s, n: s.search("note", further_scopes=_further(c, n))
    },
    "max_file_bytes": {"file": lambda c, s, n: push(c, {"a.md": prose(n)})},
    "max_message_bytes": {"request": lambda c, s, n: _request_of(s, n)},
}
CASES = [Case(limit, *item) for limit, senders in _SENDERS.items() for item in senders.items()]
