"""Persistent AI Memory's documented class, on memgrpc."""

import asyncio
import json
import os
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

from memgrpc.client.blocking import Client, Scope, connect
from memgrpc.client.local import connect_local
from memgrpc.errors import InvalidArgument, MemgrpcError, invalid
from memgrpc.integrations.plain_values import loggable
from memgrpc.settings import load_settings
from memgrpc.text_files import decode

T = TypeVar("T")
Json = dict[str, Any]
_CONVERSATION = "default"
_CONFIG = "memory_config.json"


class DatabaseError(MemgrpcError):
    """The store could not do it. Bad input is a ValueError instead."""


class AIMemorySystem:
    """Safe to share between threads and event loops. Make one with `create`."""

    def __init__(self, client: Client, requirements: Json, owns_client: bool = False) -> None:
        self._client, self._requirements, self._owns_client = client, requirements, owns_client

    @classmethod
    async def create(
        cls, client: Client | None = None, *, config_path: str | os.PathLike[str] | None = None
    ) -> Self:
        """With no client, it uses MEMGRPC_ADDRESS, or else the data folder as the commands do."""
        requirements = _requirements(Path(config_path or _CONFIG), must_exist=bool(config_path))
        if client:
            return cls(client, requirements)
        own = (
            connect() if os.environ.get("MEMGRPC_ADDRESS") else connect_local(load_settings().data)
        )
        return cls(own, requirements, owns_client=True)

    async def close(self) -> None:
        if self._owns_client:
            await asyncio.to_thread(self._client.close)

    async def store_memory(
        self,
        content: str,
        metadata: Json | None = None,
        memory_bank: str = "memories",
        user_id: str | None = None,
        model_id: str | None = None,
    ) -> str:
        scope = self._scope(user_id, model_id)
        return await _run(lambda: scope.remember(content, metadata=metadata, bank=memory_bank).id)

    async def search_memories(
        self,
        query: str,
        limit: int = 10,
        user_id: str | None = None,
        similarity_threshold: float = 0.0,
        model_id: str | None = None,
    ) -> list[Json]:
        scope, least = self._scope(user_id, model_id), similarity_threshold or None
        return await _run(
            lambda: _shaped(scope.search(query, limit, min_similarity=least), "content")
        )

    async def list_recent_memories(
        self, limit: int = 10, user_id: str | None = None, model_id: str | None = None
    ) -> list[Json]:
        scope = self._scope(user_id, model_id)
        return await _run(
            lambda: _shaped(islice(scope.memories(page_size=limit), limit), "content")
        )

    async def store_conversation(
        self,
        role: str,
        content: str,
        metadata: Json | None = None,
        user_id: str | None = None,
        model_id: str | None = None,
    ) -> str:
        scope = self._scope(user_id, model_id)
        return await _run(
            lambda: scope.add_message(_CONVERSATION, role, content, metadata=metadata).id
        )

    async def search_conversations(
        self, query: str, limit: int = 10, user_id: str | None = None, model_id: str | None = None
    ) -> list[Json]:
        scope = self._scope(user_id, model_id)
        return await _run(lambda: _shaped(scope.search_messages(query, limit), "role", "content"))

    async def get_conversation_history(
        self,
        limit: int = 100,
        user_id: str | None = None,
        offset: int | None = None,
        model_id: str | None = None,
    ) -> list[Json]:
        """In order: the last turns or, given an offset, those that follow it."""
        scope, last = self._scope(user_id, model_id), limit if offset is None else None
        turns = scope.messages(last=last or None, offset=offset or 0, page_size=limit)
        return await _run(lambda: _shaped(islice(turns, limit), "role", "content"))

    async def log_tool_call(
        self,
        tool_name: str,
        arguments: Json,
        result: Any,
        metadata: Json | None = None,
        user_id: str | None = None,
        model_id: str | None = None,
    ) -> str:
        scope, duration = self._scope(user_id, model_id), (metadata or {}).get("execution_time_ms")
        is_time = type(duration) in (int, float)
        more: Json = {"metadata": metadata, "duration_ms": duration if is_time else None}
        return await _run(
            lambda: scope.log_tool_call(tool_name, loggable(arguments), loggable(result), **more).id
        )

    async def get_tool_call_history(
        self,
        tool_name: str | None = None,
        limit: int = 100,
        user_id: str | None = None,
        model_id: str | None = None,
    ) -> list[Json]:
        calls = self._scope(user_id, model_id).tool_calls(tool_name, page_size=limit)
        return await _run(lambda: _shaped(islice(calls, limit), "tool_name", "arguments", "result"))

    async def reflect_on_tool_usage(
        self, user_id: str | None = None, model_id: str | None = None
    ) -> str:
        scope = self._scope(user_id, model_id)
        return await _run(lambda: str(scope.reflect().text))

    async def get_system_health(self) -> Json:
        health = await _run(self._client.health)
        counts, embedder = health.record_counts, health.embedder
        rows = {
            "ai_memories": counts["memory"] - health.reminder_count,
            "conversations": counts["message"],
            "schedule": health.reminder_count,
            "mcp_tool_calls": counts["tool_call"],
        }
        status = "error" if health.status == "critical" else "ok"
        return {
            "status": health.status,
            "databases": {name: {"status": status, "row_count": n} for name, n in rows.items()},
            "embeddings": {
                "cache_size_mb": round(embedder.cache_size * embedder.dimension * 4 / 1e6, 3),
                "cached_embeddings": embedder.cache_size,
            },
            "providers": {
                "primary": embedder.model,
                "status": "available" if embedder.state == "ready" else "unavailable",
            },
            "last_check": datetime.now(UTC).isoformat(timespec="seconds"),
        }

    def _scope(self, user_id: str | None, model_id: str | None) -> Scope:
        ids = {"user_id": user_id, "model_id": model_id}
        for name, given in ids.items():
            if not given and self._requirements.get(f"require_{name}", True):
                raise invalid(name, f"is required, unless require_{name} is false in {_CONFIG}")
            ids[name] = given or self._requirements.get(f"default_{name}") or "default"
        return self._client.scope(**ids)


async def _run(action: Callable[[], T]) -> T:
    try:
        return await asyncio.to_thread(action)
    except InvalidArgument:
        raise
    except MemgrpcError as error:
        raise DatabaseError(str(error), reason=error.reason) from error


def _shaped(records: Any, *names: str) -> list[Json]:
    return [
        {name: getattr(record, name) for name in ("id", *names, "metadata")}
        | dict.fromkeys(["created_at", "timestamp"], record.event_time.isoformat())
        | ({"similarity": record.similarity or 0.0} if hasattr(record, "similarity") else {})
        for record in records
    ]


def _requirements(path: Path, must_exist: bool) -> Json:
    if not must_exist and not path.exists():
        return {}
    try:
        found = dict(json.loads(decode(path.read_bytes())).get("tool_requirements", {}))
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise invalid(str(path), f"cannot be read as a JSON object: {error}") from None
    for name in ("require_user_id", "require_model_id"):
        if not isinstance(found.get(name, True), bool):
            raise invalid(f"{name} in {path}", "must be true or false")
    return found
