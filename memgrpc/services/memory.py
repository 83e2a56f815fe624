"""MemoryService."""

from collections.abc import Sequence

import numpy as np

from memgrpc import times
from memgrpc.errors import NotFound, invalid, quoted
from memgrpc.services import memory_writes
from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.services.core.catalogue import ScopeId
from memgrpc.services.core.checks import check_time
from memgrpc.services.core.paging import Page
from memgrpc.services.core.reader import Source, fill_page
from memgrpc.services.core.transaction import Transaction
from memgrpc.services.kinds import MEMORY, MEMORY_VERSION, public
from memgrpc.services.memory_versions import Versions, has_expired, holding_at, order
from memgrpc.services.memory_writes import apply_writes, existing
from memgrpc.services.reminders import due_by
from memgrpc.store import keys
from memgrpc.v1 import memory_pb2 as pb
from memgrpc.v1.common_pb2 import Scope
from memgrpc.v1.search_pb2 import SEARCH_MODE_SEMANTIC, Query


class MemoryService:
    def __init__(self, core: Core) -> None:
        self._core, self._checks = core, core.checks

    def create_memory(self, request: pb.CreateMemoryRequest, call: Call) -> pb.CreateMemoryResponse:
        writes = [("write", request.write)]
        scope, vectors = self._prepare(call, request.scope, writes)

        def plan(transaction: Transaction) -> pb.CreateMemoryResponse:
            (result,) = apply_writes(transaction, self._core.indexes, writes, vectors)
            return pb.CreateMemoryResponse(result=result)

        reply = self._core.writer.write(call, scope, request, plan, request.write.skip_duplicate)
        self._add_similar(call, request.scope, request.write, reply.result)
        return reply

    def batch_create_memories(
        self, request: pb.BatchCreateMemoriesRequest, call: Call
    ) -> pb.BatchCreateMemoriesResponse:
        self._checks.batch("writes", request.writes)
        writes = [(f"writes[{at}]", write) for at, write in enumerate(request.writes)]
        scope, vectors = self._prepare(call, request.scope, writes, request.validate_only)

        def plan(transaction: Transaction) -> pb.BatchCreateMemoriesResponse:
            results = apply_writes(transaction, self._core.indexes, writes, vectors)
            return pb.BatchCreateMemoriesResponse(results=results)

        alone = any(write.skip_duplicate for write in request.writes)
        reply = self._core.writer.write(call, scope, request, plan, alone)
        for write, result in zip(request.writes, reply.results, strict=False):
            self._add_similar(call, request.scope, write, result)
        return reply

    def get_memory(self, request: pb.GetMemoryRequest, call: Call) -> pb.GetMemoryResponse:
        scope = self._checks.scope(request.scope)
        self._checks.name("memory_id", request.memory_id, required=True)
        with self._core.writer.read(scope) as transaction:
            memory = existing(Versions(transaction), request.memory_id, "memory_id")
        return pb.GetMemoryResponse(memory=memory)

    def update_memory(self, request: pb.UpdateMemoryRequest, call: Call) -> pb.UpdateMemoryResponse:
        scope, given = self._checks.scope(request.scope), request.memory
        self._checks.name("memory.id", given.id, required=True)
        paths = memory_writes.changed_fields(request)
        memory_writes.check_memory(self._checks, "memory", given, "content" in paths)
        embed, fresh = bool("content" in paths or request.vector), None
        if embed:
            write = ("vector", given, request.vector)
            (fresh,) = self._core.embedding.for_writes(call, MEMORY, [write])

        def plan(transaction: Transaction) -> pb.UpdateMemoryResponse:
            versions = Versions(transaction)
            current = existing(versions, given.id, "memory.id", given.etag)
            memory = memory_writes.updated(current, given, paths)
            vectors = fresh if embed else transaction.vectors(MEMORY, current)
            versions.add(current, memory, vectors, force=True)
            return pb.UpdateMemoryResponse(memory=memory)

        return self._core.writer.write(call, scope, request, plan)

    def delete_memory(self, request: pb.DeleteMemoryRequest, call: Call) -> pb.DeleteMemoryResponse:
        scope = self._checks.scope(request.scope)
        self._checks.name("memory_id", request.memory_id, required=True)

        def plan(transaction: Transaction) -> pb.DeleteMemoryResponse:
            versions = Versions(transaction)
            versions.delete(existing(versions, request.memory_id, "memory_id", request.etag))
            return pb.DeleteMemoryResponse()

        return self._core.writer.write(call, scope, request, plan)

    def delete_memories(
        self, request: pb.DeleteMemoriesRequest, call: Call
    ) -> pb.DeleteMemoriesResponse:
        scope = self._checks.scope(request.scope)
        self._checks.deletion_filter(request)

        def plan(transaction: Transaction) -> pb.DeleteMemoriesResponse:
            memories = self._core.reader.matching(transaction, MEMORY, request.filter)
            for memory in memories:
                Versions(transaction).delete(memory)
            return pb.DeleteMemoriesResponse(deleted_count=len(memories))

        return self._core.writer.write(call, scope, request, plan, alone=True)

    def list_memories(self, request: pb.ListMemoriesRequest, call: Call) -> pb.ListMemoriesResponse:
        page, reply = Page(self._checks, request), pb.ListMemoriesResponse()
        sources = holding_at(check_time("as_of", request, "as_of"))
        with self._core.reader.requested(request, *sources) as selection:
            fill_page(page, reply, reply.memories, selection, newest_first=True)
        return reply

    def list_memory_versions(
        self, request: pb.ListMemoryVersionsRequest, call: Call
    ) -> pb.ListMemoryVersionsResponse:
        scope, page = self._checks.scope(request.scope), Page(self._checks, request)
        if bool(request.memory_id) == bool(request.key):
            raise invalid("memory_id", "or key is required, but not both")
        self._checks.name(
            "memory_id" if request.memory_id else "key", request.memory_id or request.key
        )
        with self._core.writer.read(scope) as transaction:
            versions = Versions(transaction)
            if request.memory_id:
                current = existing(versions, request.memory_id, "memory_id")
            elif keyed := versions.by_key(request.key):
                current = keyed
            else:
                raise NotFound(f"key {quoted(request.key)} names no memory", field="key")
            past = (old for old in versions.past(current) if not has_expired(old))
            chain = [*(public(MEMORY_VERSION, old) for old in past), current]
        items = ((keys.position(*order(memory)), memory) for memory in chain)
        reply = pb.ListMemoryVersionsResponse()
        reply.next_page_token = page.fill(reply.versions, page.later(items))
        return reply

    def list_reminders(
        self, request: pb.ListRemindersRequest, call: Call
    ) -> pb.ListRemindersResponse:
        page, reply = Page(self._checks, request), pb.ListRemindersResponse()
        moment = check_time("due_by", request, "due_by")
        due = due_by(times.now() if moment is None else moment, request.include_completed)
        with self._core.reader.requested(request, Source(MEMORY, due)) as selection:
            selection.times = selection.views[0].time_field("due_time")  # the order of the pages
            fill_page(page, reply, reply.memories, selection, newest_first=False)
        return reply

    def search_memories(
        self, request: pb.SearchMemoriesRequest, call: Call
    ) -> pb.SearchMemoriesResponse:
        as_of = check_time("as_of", request, "as_of")
        sources = holding_at(as_of)
        found = self._core.searcher.search(call, request.scope, request.query, sources, as_of)
        reply = pb.SearchMemoriesResponse(info=found.info)
        for hit in found.hits:
            reply.hits.add(memory=hit.record, match=hit.match)
        return reply

    def get_memory_stats(
        self, request: pb.GetMemoryStatsRequest, call: Call
    ) -> pb.GetMemoryStatsResponse:
        with self._core.reader.requested(request, Source(MEMORY)) as selection:
            view, mask = selection.views[0], selection.allowed
            sizes = view.numbers("content bytes", lambda memory: len(memory.content.encode()))
            reply = pb.GetMemoryStatsResponse(
                count=int(np.count_nonzero(mask)),
                banks=view.facet("bank").counts(mask),
                categories=view.facet("category").counts(mask),
                tags=view.facet("tag").counts(mask),
                content_bytes=int(sizes[mask].sum()),
            )
            if reply.count:
                times.set_time(reply.oldest_time, int(view.times[mask].min()))
                times.set_time(reply.newest_time, int(view.times[mask].max()))
        return reply

    def _prepare(
        self,
        call: Call,
        scope: Scope,
        writes: Sequence[tuple[str, pb.MemoryWrite]],
        validate_only: bool = False,
    ) -> tuple[ScopeId, list[bytes | None]]:
        scope_id = self._checks.scope(scope)
        for field, write in writes:
            memory_writes.check_write(self._checks, field, write)
        given = [(f"{field}.vector", write.memory, write.vector) for field, write in writes]
        return scope_id, self._core.embedding.for_writes(call, MEMORY, given, validate_only)

    def _add_similar(
        self, call: Call, scope: Scope, write: pb.MemoryWrite, result: pb.WriteResult
    ) -> None:
        if not write.similar_limit:
            return
        limits = self._core.settings
        query = Query(
            text=write.memory.content.strip()[: limits.max_query_bytes // 4],
            vector=write.vector,
            mode=SEARCH_MODE_SEMANTIC,
            limit=min(write.similar_limit + 1, limits.max_results),
        )
        found = self.search_memories(pb.SearchMemoriesRequest(scope=scope, query=query), call)
        others = [hit for hit in found.hits if hit.memory.id != result.memory.id]
        result.info.CopyFrom(found.info)
        result.similar.extend(others[: write.similar_limit])
