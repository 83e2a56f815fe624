"""MemoryService."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

from memgrpc import times
from memgrpc.engine import (
    Call,
    Checks,
    Embedding,
    Page,
    Reader,
    ScopeId,
    Searcher,
    Transaction,
    Writer,
    check_time,
)
from memgrpc.engine.deletion import delete_matching
from memgrpc.engine.kinds import MEMORY
from memgrpc.engine.kinds.chain import order
from memgrpc.engine.kinds.memory import (
    Guard,
    Versions,
    check_memory,
    due_by,
    holding_at,
    holding_now,
    open_ended,
    visible,
)
from memgrpc.engine.paging import PAGE_BYTES
from memgrpc.engine.searcher import Answer
from memgrpc.errors import NotFound, invalid, quoted
from memgrpc.models.llm import Llm
from memgrpc.search import Order
from memgrpc.services.memory.extraction import extract
from memgrpc.services.memory.merge import check_merge, merge
from memgrpc.services.memory.review import described, groups_in, warnings_of
from memgrpc.services.memory.writes import (
    apply_writes,
    changed_fields,
    changes_claim,
    check_etag,
    check_write,
    existing,
    held,
    interrupts,
    to_update,
    updated,
)
from memgrpc.store import keys
from memgrpc.store.vectors import vector_in
from memgrpc.text.analyzer import Analyzer
from memgrpc.text.claims import RELATED, ClaimReader
from memgrpc.v1 import memory_pb2 as pb
from memgrpc.v1.common_pb2 import Scope
from memgrpc.v1.search_pb2 import SEARCH_MODE_SEMANTIC, Query

_CUT = "some similar memories were left out to keep to max_message_bytes"
_GROUPS = 100
_FRAMING = 12  # bytes, at most, that nesting adds to a message


@dataclass
class MemoryService:
    checks: Checks
    writer: Writer
    reader: Reader
    searcher: Searcher
    embedding: Embedding
    analyzer: Analyzer
    llm: Llm | None

    def create_memory(self, request: pb.CreateMemoryRequest, call: Call) -> pb.CreateMemoryResponse:
        writes = [("write", request.write)]
        scope, vectors = self._prepare(call, request.scope, writes)

        def plan(transaction: Transaction) -> pb.CreateMemoryResponse:
            (result,) = apply_writes(transaction, self.reader, writes, vectors)
            return pb.CreateMemoryResponse(result=result)

        reply = self.writer.write(call, scope, request, plan, request.write.skip_duplicate)
        self._add_similar(call, request.scope, [request.write], [reply.result])
        return reply

    def batch_create_memories(
        self, request: pb.BatchCreateMemoriesRequest, call: Call
    ) -> pb.BatchCreateMemoriesResponse:
        self.checks.batch("writes", request.writes)
        writes = [(f"writes[{at}]", write) for at, write in enumerate(request.writes)]
        scope, vectors = self._prepare(call, request.scope, writes, request.validate_only)

        def plan(transaction: Transaction) -> pb.BatchCreateMemoriesResponse:
            results = apply_writes(transaction, self.reader, writes, vectors)
            return pb.BatchCreateMemoriesResponse(results=results)

        alone = any(write.skip_duplicate for write in request.writes)
        reply = self.writer.write(call, scope, request, plan, alone)
        self._add_similar(call, request.scope, request.writes, reply.results)
        return reply

    def get_memory(self, request: pb.GetMemoryRequest, call: Call) -> pb.GetMemoryResponse:
        scope = self.checks.scope(request.scope)
        as_of = check_time("as_of", request, "as_of")
        with self.writer.read(scope) as transaction:
            versions = Versions(transaction)
            memory = held(versions, self._named(versions, request), as_of)
        return pb.GetMemoryResponse(memory=memory)

    def update_memory(self, request: pb.UpdateMemoryRequest, call: Call) -> pb.UpdateMemoryResponse:
        scope, given = self.checks.scope(request.scope), request.memory
        self.checks.name("memory.id", given.id, required=True)
        paths, as_of = changed_fields(request), check_time("as_of", request, "as_of")
        check_memory(self.checks, "memory", given, "content" in paths)
        protects = request.protect_trusted or self.checks.settings.protect_trusted
        embed, fresh = bool("content" in paths or request.vector), None
        if embed:
            write = ("vector", given, vector_in(request))
            (fresh,) = self.embedding.for_writes(call, MEMORY, [write])

        def plan(transaction: Transaction) -> pb.UpdateMemoryResponse:
            versions = Versions(transaction)
            last = existing(versions, given.id, "memory.id")
            current = to_update(versions, last, as_of)
            check_etag(current, given.etag)
            memory = updated(current, given, paths)
            vectors = fresh if embed else versions.vectors(last, current)
            is_guarded = protects and changes_claim(current, memory)
            guard = Guard.of(given, "memory") if is_guarded else None
            replaced = None if interrupts(current, memory) else current
            versions.add(last, memory, vectors, force=True, guard=guard, replaced=replaced)
            return pb.UpdateMemoryResponse(memory=memory)

        return self.writer.write(call, scope, request, plan)

    def delete_memory(self, request: pb.DeleteMemoryRequest, call: Call) -> pb.DeleteMemoryResponse:
        scope = self.checks.scope(request.scope)
        self.checks.name("memory_id", request.memory_id, required=True)

        def plan(transaction: Transaction) -> pb.DeleteMemoryResponse:
            memory = existing(Versions(transaction), request.memory_id, "memory_id", request.etag)
            transaction.delete(MEMORY, memory)
            return pb.DeleteMemoryResponse()

        return self.writer.write(call, scope, request, plan)

    def delete_memories(
        self, request: pb.DeleteMemoriesRequest, call: Call
    ) -> pb.DeleteMemoriesResponse:
        self.checks.deletion_filter(request)
        return delete_matching(
            self.writer,
            self.reader,
            call,
            request,
            pb.DeleteMemoriesResponse,
            MEMORY,
            request.filter,
        )

    def list_memories(self, request: pb.ListMemoriesRequest, call: Call) -> pb.ListMemoriesResponse:
        sources = holding_at(check_time("as_of", request, "as_of"))
        return self.reader.page(request, pb.ListMemoriesResponse, sources, Order(newest_first=True))

    def list_memory_versions(
        self, request: pb.ListMemoryVersionsRequest, call: Call
    ) -> pb.ListMemoryVersionsResponse:
        scope, page = self.checks.scope(request.scope), Page(self.checks, request)
        with self.writer.read(scope) as transaction:
            versions = Versions(transaction)
            current = self._named(versions, request)
            later = chain(visible(versions.past(current).after(page.after)), [current])
            items = ((keys.position(*order(memory)), memory) for memory in later)
            return page.fill(pb.ListMemoryVersionsResponse(), page.later(items))

    def list_reminders(
        self, request: pb.ListRemindersRequest, call: Call
    ) -> pb.ListRemindersResponse:
        moment = check_time("due_by", request, "due_by")
        due = due_by(moment, request.include_completed)
        soonest_first = Order(newest_first=False, by="due_time")
        return self.reader.page(request, pb.ListRemindersResponse, [due], soonest_first)

    def search_memories(self, request: pb.SearchMemoriesRequest, call: Call) -> bytes:
        as_of = check_time("as_of", request, "as_of")
        sources = holding_at(as_of)
        found = self.searcher.search(call, request.scope, request.query, sources, as_of)
        return found.reply(pb.SearchMemoriesResponse, "memory")

    def get_memory_stats(
        self, request: pb.GetMemoryStatsRequest, call: Call
    ) -> pb.GetMemoryStatsResponse:
        facets = ["", "bank", "category", "tag"]
        whole, *parts = self.reader.groups(request, holding_now(), facets, "content bytes")
        banks, categories, tags = ({name: g.size for name, g in part.items()} for part in parts)
        reply = pb.GetMemoryStatsResponse(banks=banks, categories=categories, tags=tags)
        for group in whole.values():
            reply.count, reply.content_bytes = group.size, int(group.numbers.sum())
            times.set_time(reply.oldest_time, keys.time_and_sequence(group.first)[0])
            times.set_time(reply.newest_time, keys.time_and_sequence(group.last)[0])
        return reply

    def review_memories(
        self, request: pb.ReviewMemoriesRequest, call: Call
    ) -> pb.ReviewMemoriesResponse:
        limit = self.checks.count("limit", request.limit, _GROUPS)
        sources = self.reader.placed(request.scope, request.filter, [open_ended()])
        indexes = self.reader.indexes
        found = indexes.neighbours(sources, request.filter, self.embedding.space, RELATED)
        with indexes.memos_of(sources):
            groups = groups_in(found, ClaimReader(self.analyzer))
        reply = pb.ReviewMemoriesResponse(
            total_size=len(groups), reviewed_count=len(found.records), warnings=warnings_of(found)
        )
        room = PAGE_BYTES
        for verdict, memories in groups[:limit]:
            sizes = list(accumulate(memory.ByteSize() + _FRAMING for memory in memories))
            if sizes[-1] > room and reply.groups:
                break
            fitting = max(2, bisect_right(sizes, room))
            reply.groups.append(described(verdict, memories[:fitting]))
            room -= sizes[fitting - 1]
        self.checks.reply_size(reply.ByteSize())
        if len(reply.groups) < len(groups):
            reply.warnings.append(
                f"these are the first {len(reply.groups)} of {len(groups):,} groups"
            )
        return reply

    def merge_memories(
        self, request: pb.MergeMemoriesRequest, call: Call
    ) -> pb.MergeMemoriesResponse:
        scope, fresh = self.checks.scope(request.scope), None
        check_merge(self.checks, request)
        if request.content:
            write = ("vector", pb.Memory(content=request.content), vector_in(request))
            (fresh,) = self.embedding.for_writes(call, MEMORY, [write])

        def plan(transaction: Transaction) -> pb.MergeMemoriesResponse:
            return pb.MergeMemoriesResponse(memory=merge(self.checks, transaction, request, fresh))

        return self.writer.write(call, scope, request, plan)

    def extract_memories(
        self, request: pb.ExtractMemoriesRequest, call: Call
    ) -> pb.ExtractMemoriesResponse:
        return extract(self.checks, self.llm, request, call)

    def _named(
        self, versions: Versions, request: pb.GetMemoryRequest | pb.ListMemoryVersionsRequest
    ) -> pb.Memory:
        if bool(request.memory_id) == bool(request.key):
            raise invalid("memory_id", "is required, or else key, but not both")
        if request.memory_id:
            self.checks.name("memory_id", request.memory_id, required=True)
            return existing(versions, request.memory_id, "memory_id")
        self.checks.name("key", request.key)
        if keyed := versions.by_key(request.key):
            return keyed
        raise NotFound(f"key {quoted(request.key)} names no memory", field="key")

    def _prepare(
        self,
        call: Call,
        scope: Scope,
        writes: Sequence[tuple[str, pb.MemoryWrite]],
        validate_only: bool = False,
    ) -> tuple[ScopeId, list[bytes | None]]:
        scope_id = self.checks.scope(scope)
        for field, write in writes:
            check_write(self.checks, field, write)
        given = [(f"{field}.vector", write.memory, vector_in(write)) for field, write in writes]
        return scope_id, self.embedding.for_writes(call, MEMORY, given, validate_only)

    def _add_similar(
        self,
        call: Call,
        scope: Scope,
        writes: Sequence[pb.MemoryWrite],
        results: Sequence[pb.WriteResult],
    ) -> None:
        """The results share the room that the reply has left, first come first served."""
        asking = [
            (w, result) for w, result in zip(writes, results, strict=False) if w.similar_limit
        ]
        if not asking:
            return
        room = self.checks.settings.max_message_bytes - len(asking) * (len(_CUT) + _FRAMING)
        room -= sum(result.ByteSize() + _FRAMING for result in results)
        for write, result in asking:
            if room > 0:
                found = self._similar(call, scope, write)
                others = [hit for hit in found.hits if hit.record.id != result.memory.id]
                if (room := room - found.info.ByteSize()) > 0:
                    result.info.CopyFrom(found.info)
                for other in others[: write.similar_limit]:
                    call.checkpoint()
                    hit = pb.MemoryHit(memory=other.record, match=other.match)
                    if (room := room - hit.ByteSize() - _FRAMING) > 0:
                        result.similar.append(hit)
            if room <= 0:
                result.info.warnings.append(_CUT)

    def _similar(self, call: Call, scope: Scope, write: pb.MemoryWrite) -> Answer:
        limits = self.checks.settings
        query = Query(
            text=write.memory.content.strip()[: limits.max_query_bytes // 4],
            vector=write.vector,
            mode=SEARCH_MODE_SEMANTIC,
            limit=min(write.similar_limit + 1, limits.max_results),
        )
        return self.searcher.search(call, scope, query, [holding_now()])
