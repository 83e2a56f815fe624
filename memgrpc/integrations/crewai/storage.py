"""CrewAI's records, each kept as a memory. Its `Memory` lists and deletes them through this."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import Any, Self

from crewai.memory.types import MemoryRecord, ScopeInfo

from memgrpc.client.blocking import Scope
from memgrpc.client.results import Hit
from memgrpc.errors import NotFound
from memgrpc.integrations.plain_values import digest, loggable

_BANK = "crewai"
_KEPT = {"scope", "categories", "metadata", "importance", "source", "private"}
_MOST_HITS = 1000


class Storage:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def __deepcopy__(self, memo: object) -> Self:
        """A connection cannot be copied."""
        return self

    def add(self, records: list[MemoryRecord]) -> list[MemoryRecord]:
        writes = ({"key": _key(record)} | _fields(record) for record in records)
        return list(map(record_of, self._scope.remember_many(writes)))

    def update(self, record: MemoryRecord) -> None:
        self._scope.update(record.id, clear="key", **_fields(record))

    def find(
        self,
        query: str,
        scope_prefix: str | None,
        categories: list[str] | None,
        limit: int,
        source: str | None,
        include_private: bool,
    ) -> list[Hit]:
        filters = _filters(scope_prefix, categories)
        if not include_private:
            own = [] if source is None else [digest(source)]
            filters["where"] = {"readers": {"in": ["all", *own]}}
        return list(self._scope.search(query, min(limit, _MOST_HITS), **filters))

    def get_record(self, record_id: str) -> MemoryRecord | None:
        with suppress(NotFound):
            if (memory := self._scope.get(record_id)).bank == _BANK:
                return record_of(memory)
        return None

    def list_records(
        self, scope_prefix: str | None = None, limit: int = 200, offset: int = 0
    ) -> list[MemoryRecord]:
        return list(islice(self._records(scope_prefix), offset, offset + limit))

    def get_scope_info(self, scope: str) -> ScopeInfo:
        records, depth = list(self._records(scope)), len(_parts(scope))
        below = (parts[: depth + 1] for r in records if len(parts := _parts(r.scope)) > depth)
        return ScopeInfo(
            path="/" + "/".join(_parts(scope)),
            record_count=len(records),
            categories=sorted({name for record in records for name in record.categories}),
            oldest_record=min((record.created_at for record in records), default=None),
            newest_record=max((record.created_at for record in records), default=None),
            child_scopes=sorted({"/" + "/".join(parts) for parts in below}),
        )

    def list_scopes(self, parent: str = "/") -> list[str]:
        return list(self.get_scope_info(parent).child_scopes)

    def list_categories(self, scope_prefix: str | None = None) -> dict[str, int]:
        return dict(Counter(name for r in self._records(scope_prefix) for name in r.categories))

    def delete(
        self,
        scope_prefix: str | None = None,
        categories: list[str] | None = None,
        record_ids: list[str] | None = None,
        older_than: datetime | None = None,
        metadata_filter: dict[str, Any] | None = None,
    ) -> int:
        """Deletes the records that pass all that is given."""
        if categories == []:  # no record has one of these, though a search reads it as no filter
            return 0
        filters = _filters(scope_prefix, categories)
        if older_than:  # CrewAI's times are in UTC, and have no zone
            filters["until"] = older_than.replace(tzinfo=older_than.tzinfo or UTC)
        if record_ids is None and not metadata_filter:
            return self._scope.forget_where(**filters)
        named, wanted = set(record_ids or ()), (metadata_filter or {}).items()
        doomed = [
            record.id
            for record in map(record_of, self._scope.memories(**filters))
            if (record_ids is None or record.id in named) and wanted <= record.metadata.items()
        ]
        for record_id in doomed:
            with suppress(NotFound):
                self._scope.forget(record_id)
        return len(doomed)

    def reset(self, scope_prefix: str | None = None) -> None:
        self.delete(scope_prefix)

    def _records(self, scope_prefix: str | None) -> Iterator[MemoryRecord]:
        return map(record_of, self._scope.memories(**_filters(scope_prefix)))


def record_of(memory: Any) -> MemoryRecord:
    return MemoryRecord(
        id=memory.id,
        content=memory.content,
        created_at=memory.create_time.replace(tzinfo=None),
        last_accessed=memory.update_time.replace(tzinfo=None),
        **{name: value for name, value in memory.metadata.items() if name in _KEPT},
    )


def _key(record: MemoryRecord) -> str:
    """A record that is saved again stays one, if nothing but its importance differs."""
    labels = json.dumps([sorted(record.categories), loggable(record.metadata)], sort_keys=True)
    source = record.source or ""
    return digest(_BANK, record.content, record.scope, source, _readers(record), labels)


def _fields(record: MemoryRecord) -> dict[str, Any]:
    """A record is tagged with its scope, every scope above that, and its categories."""
    parts = _parts(record.scope)
    scopes = [digest("scope", *parts[:depth]) for depth in range(len(parts) + 1)]
    return {
        "content": record.content,
        "bank": _BANK,
        "tags": scopes + _category_tags(record.categories),
        "importance": 1 + round(9 * record.importance),
        "metadata": {name: loggable(getattr(record, name)) for name in sorted(_KEPT)}
        | {"readers": _readers(record)},
    }


def _filters(scope_prefix: str | None, categories: list[str] | None = None) -> dict[str, Any]:
    within = digest("scope", *_parts(scope_prefix or "/"))
    return {"bank": _BANK, "tags": within, "any_tags": _category_tags(categories or []) or None}


def _category_tags(categories: list[str]) -> list[str]:
    return [digest("category", name) for name in dict.fromkeys(categories)]


def _readers(record: MemoryRecord) -> str:
    if not record.private:
        return "all"
    return "none" if record.source is None else digest(record.source)


def _parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part]
