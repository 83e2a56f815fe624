"""A memory for CrewAI.

CrewAI gives a storage back end only a query's vector, from an embedder of its own. memgrpc searches
by the query's text, so this replaces the methods of `Memory` that would embed.
"""

import asyncio
import time
from typing import Any, NoReturn, cast

from crewai.events.event_bus import crewai_event_bus
from crewai.events.types import memory_events as events
from crewai.memory.types import MemoryMatch, MemoryRecord
from crewai.memory.unified_memory import Memory
from crewai.memory.utils import join_scope_paths

from memgrpc.client.blocking import Scope
from memgrpc.client.results import Hit
from memgrpc.errors import MemgrpcError, invalid
from memgrpc.integrations.chats import LONGEST_QUERY
from memgrpc.integrations.crewai.storage import Storage, record_of
from memgrpc.integrations.link import Link, or_warn, warn
from memgrpc.integrations.plain_values import check_type
from memgrpc.text_files import cut

# The other options of `Memory` tune its own embedder, ranking and merging, which are not used.
_OPTIONS = ("llm", "root_scope", "read_only", "default_importance")


class MemgrpcMemory(Memory):
    """It also takes `Memory`'s `llm`, `root_scope`, `read_only` and `default_importance`."""

    def __init__(self, scope: Scope, *, timeout: float = 5, **fields: Any) -> None:
        check_type("scope", scope, Scope, "a blocking client's scope, from client.scope()")
        if unused := fields.keys() - _OPTIONS:
            problem = f"would have no effect; choose from timeout, {', '.join(_OPTIONS)}"
            raise invalid(", ".join(sorted(unused)), problem)
        storage = Storage(cast(Scope, Link(scope, timeout).scope))
        super().__init__(storage=storage, embedder=_refuse_to_embed, **fields)

    def extract_memories(self, content: str) -> list[str]:
        """With no `llm` to pick out its facts, a text is kept whole."""
        if "llm" in self.model_fields_set:
            return list(super().extract_memories(content))
        return [content] if content.strip() else []

    def remember(self, content: str, *place: Any, **fields: Any) -> MemoryRecord | None:
        """It raises if memory fails, so that an agent's tool does not report a success."""
        try:
            return next(iter(self._save([content], *place, **fields)), None)
        except MemgrpcError as error:
            warn("this memory was not saved", error)
            raise

    def remember_many(self, contents: list[str], *place: Any, **fields: Any) -> list[MemoryRecord]:
        with or_warn("these memories were not saved"):
            return self._save(contents, *place, **fields)
        return []

    def recall(
        self,
        query: str,
        scope: str | None = None,
        categories: list[str] | None = None,
        limit: int = 10,
        depth: str = "deep",
        source: str | None = None,
        include_private: bool = False,
    ) -> list[MemoryMatch]:
        """Either `depth` is one search, with no LLM."""
        if not query.strip() or limit < 1:
            return []
        within, began = join_scope_paths(self.root_scope, scope), time.perf_counter()
        asked = {"query": query, "limit": limit}
        self._emit(events.MemoryQueryStartedEvent, **asked)
        try:
            text = cut(query, LONGEST_QUERY)
            hits = self.storage.find(text, within, categories, limit, source, include_private)
        except MemgrpcError as error:
            warn("this task goes through without memory", error)
            self._emit(events.MemoryQueryFailedEvent, **asked, error=str(error))
            return []
        found, spent = _matches(hits), 1000 * (time.perf_counter() - began)
        self._emit(events.MemoryQueryCompletedEvent, **asked, results=found, query_time_ms=spent)
        return found

    def update(
        self,
        record_id: str,
        content: str | None = None,
        scope: str | None = None,
        categories: list[str] | None = None,
        metadata: dict[str, Any] | None = None,
        importance: float | None = None,
    ) -> MemoryRecord:
        if (record := self.storage.get_record(record_id)) is None:
            raise ValueError(f"no record has the id {record_id!r}")
        if not self.read_only:
            given = {"content": content, "scope": scope, "categories": categories}
            changes = given | {"metadata": metadata, "importance": importance}
            record = MemoryRecord(
                **dict(record) | {k: v for k, v in changes.items() if v is not None}
            )
            self.storage.update(record)
        return record

    # Those of `Memory` block the event loop.
    async def aextract_memories(self, content: str) -> list[str]:
        return await asyncio.to_thread(self.extract_memories, content)

    async def aremember(self, *given: Any, **named: Any) -> MemoryRecord | None:
        return await asyncio.to_thread(self.remember, *given, **named)

    async def aremember_many(self, *given: Any, **named: Any) -> list[MemoryRecord]:
        return await asyncio.to_thread(self.remember_many, *given, **named)

    async def arecall(self, *given: Any, **named: Any) -> list[MemoryMatch]:
        return await asyncio.to_thread(self.recall, *given, **named)

    def _save(
        self,
        contents: list[str],
        scope: str | None = None,
        categories: list[str] | None = None,
        metadata: dict[str, Any] | None = None,
        importance: float | None = None,
        source: str | None = None,
        private: bool = False,
        agent_role: str | None = None,
        root_scope: str | None = None,
    ) -> list[MemoryRecord]:
        contents = [content for content in contents if content.strip()]
        if self.read_only or not contents:
            return []
        fields = {
            "scope": join_scope_paths(self.root_scope if root_scope is None else root_scope, scope),
            "categories": categories or [],
            "metadata": metadata or {},
            "importance": self.default_importance if importance is None else importance,
            "source": source,
            "private": private,
        }
        told = {"value": "\n".join(contents), "metadata": metadata, "agent_role": agent_role}
        self._emit(events.MemorySaveStartedEvent, **told)
        began = time.perf_counter()
        try:
            saved = self.storage.add([MemoryRecord(content=text, **fields) for text in contents])
        except MemgrpcError as error:
            self._emit(events.MemorySaveFailedEvent, **told, error=str(error))
            raise
        spent = 1000 * (time.perf_counter() - began)
        self._emit(events.MemorySaveCompletedEvent, **told, save_time_ms=spent)
        return list(saved)

    def _emit(self, event: Any, **fields: Any) -> None:
        crewai_event_bus.emit(self, event(source_type="unified_memory", **fields))


def _matches(hits: list[Hit]) -> list[MemoryMatch]:
    """CrewAI merges searches by score. So it is the cosine, lowered to keep memgrpc's order."""
    matches, score = [], 1.0
    for hit in hits:
        own = hit.score / (1 + abs(hit.score)) if hit.similarity is None else hit.similarity
        score = max(0, min(score, own))
        reasons = ["semantic"] * bool(hit.semantic_rank) + ["keyword"] * bool(hit.keyword_rank)
        matches.append(MemoryMatch(record=record_of(hit), score=score, match_reasons=reasons))
    return matches


def _refuse_to_embed(texts: list[str]) -> NoReturn:
    """A copy of an agent has a plain `Memory`, whose own embedder would send texts to OpenAI."""
    error = TypeError("CrewAI cannot copy an agent's MemgrpcMemory: give it to the crew instead")
    warn("this agent has no memory", error)
    raise error
