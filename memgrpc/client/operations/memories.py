from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, Unpack

from google.protobuf.field_mask_pb2 import FieldMask

from memgrpc.client import requests
from memgrpc.client.chat import message_write
from memgrpc.client.methods import Scoped, listing, operation
from memgrpc.client.requests import Filters, MemoryFields, NewMemory, SearchOptions
from memgrpc.client.results import Hit, Hits, Memory, Remembered, Result, Review, hits_of
from memgrpc.client.steps import Pages, Steps, in_batches
from memgrpc.client.values import Names, Time, build, listed, positive, timestamp
from memgrpc.client.vectors import with_vector
from memgrpc.errors import invalid
from memgrpc.v1 import memory_pb2 as pb

_PATHS = {
    "metadata": "metadata_json",
    "source": "provenance.source",
    "agent": "provenance.agent",
    "trust": "provenance.trust",
}


class MemoryOperations(Scoped):
    @operation
    def remember(
        self, content: str, *, request_id: str | None = None, **fields: Unpack[NewMemory]
    ) -> Steps[Remembered]:
        """Stores a memory. Under a `key` in use, or with `supersedes`, it adds a version."""
        write = requests.memory_write({"content": content, **fields})
        reply = yield self._request(pb.CreateMemoryRequest, write=write, request_id=request_id)
        return Remembered(reply.result)

    @operation
    def remember_many(
        self, memories: Iterable[Mapping[str, Any]], *, request_id: str | None = None
    ) -> Steps[list[Remembered]]:
        """Stores any number of memories, each a dict of `remember`'s arguments."""
        results = yield from in_batches(
            memories,
            requests.memory_write,
            lambda writes: self._request(
                pb.BatchCreateMemoriesRequest, writes=writes, request_id=request_id
            ),
            "results",
        )
        return list(map(Remembered, results))

    @operation
    def get(
        self, memory_id: str | None = None, *, key: str | None = None, as_of: Time | None = None
    ) -> Steps[Memory]:
        """Returns the version that holds now or at `as_of`, by id or key, or raises NotFound."""
        reply = yield self._request(
            pb.GetMemoryRequest, memory_id=memory_id, key=key, as_of=timestamp("as_of", as_of)
        )
        return Memory(reply.memory)

    @operation
    def update(
        self,
        memory_id: str,
        content: str | None = None,
        *,
        clear: Names = (),
        as_of: Time | None = None,
        protect_trusted: bool = False,
        etag: str | None = None,
        request_id: str | None = None,
        **fields: Unpack[MemoryFields],
    ) -> Steps[Memory]:
        """Changes the fields that are not None, and resets those named in `clear`.

        `as_of` chooses among versions that have a start or an end, such as one that is planned.
        """
        requests.known(fields, MemoryFields)
        given = {"content": content, **fields}
        names = [name for name, value in given.items() if value is not None and name != "vector"]
        cleared = listed("clear", clear) or []
        for name in set(names) & set(cleared):
            raise invalid(name, "is both given and named in clear")
        paths = [_PATHS.get(name, name) for name in names + cleared]
        request = self._request(
            pb.UpdateMemoryRequest,
            memory=requests.memory_of(given | {"id": memory_id, "etag": etag}),
            update_mask=build(FieldMask, paths=paths),
            as_of=timestamp("as_of", as_of),
            protect_trusted=protect_trusted,
            request_id=request_id,
        )
        reply = yield with_vector(request, fields.get("vector"))
        return Memory(reply.memory)

    @operation
    def forget(
        self, memory_id: str, *, etag: str | None = None, request_id: str | None = None
    ) -> Steps[None]:
        """Deletes a memory with all its versions, or raises NotFound."""
        yield self._request(
            pb.DeleteMemoryRequest, memory_id=memory_id, etag=etag, request_id=request_id
        )

    @operation
    def forget_where(
        self, *, all: bool = False, request_id: str | None = None, **filters: Unpack[Filters]
    ) -> Steps[int]:
        """Deletes the memories that pass the filters, and returns how many. None needs all=True."""
        wanted = requests.deletion_filter(filters)
        reply = yield self._request(
            pb.DeleteMemoriesRequest, filter=wanted, all=all, request_id=request_id
        )
        return int(reply.deleted_count)

    @listing
    def memories(
        self, *, as_of: Time | None = None, page_size: int = 500, **filters: Unpack[Filters]
    ) -> Pages[Memory]:
        """Iterates over the memories that pass the filters, newest first."""
        request = self._request(
            pb.ListMemoriesRequest,
            filter=requests.filter_of(filters),
            as_of=timestamp("as_of", as_of),
            page_size=page_size,
        )
        return Pages(request, "memories")

    @listing
    def reminders(
        self,
        *,
        due_by: Time | None = None,
        include_completed: bool = False,
        **filters: Unpack[Filters],
    ) -> Pages[Memory]:
        """Iterates over memories whose `due_time` has come, or will by `due_by`, soonest first."""
        request = self._request(
            pb.ListRemindersRequest,
            filter=requests.filter_of(filters),
            due_by=timestamp("due_by", due_by),
            include_completed=include_completed,
        )
        return Pages(request, "memories")

    @operation
    def complete(self, memory_id: str) -> Steps[Memory]:
        """Marks a reminder as done."""
        now = datetime.now(UTC)
        return (yield from MemoryOperations.update.steps(self, memory_id, complete_time=now))

    @operation
    def history(
        self, memory_id: str | None = None, *, key: str | None = None
    ) -> Steps[list[Memory]]:
        """Every version of a memory, named by id or key, oldest first."""
        request = self._request(pb.ListMemoryVersionsRequest, memory_id=memory_id, key=key)
        pages: Pages[Memory] = Pages(request, "versions")
        return (yield from pages.all())

    @operation
    def search(
        self,
        query: str = "",
        limit: int = 10,
        *,
        as_of: Time | None = None,
        **options: Unpack[SearchOptions],
    ) -> Steps[Hits[Hit]]:
        """Finds memories: the current ones, or those that held at the time `as_of`."""
        reply = yield pb.SearchMemoriesRequest(
            scope=self.ids,
            query=requests.query_of(query, limit, options),
            as_of=timestamp("as_of", as_of),
        )
        return hits_of(reply)

    @operation
    def review(self, limit: int = 100, **filters: Unpack[Filters]) -> Steps[Review]:
        """Groups of duplicates, and of memories that may conflict. It changes nothing."""
        wanted = requests.filter_of(filters)
        request = self._request(
            pb.ReviewMemoriesRequest, filter=wanted, limit=positive("limit", limit)
        )
        return Review((yield request))

    @operation
    def merge(
        self,
        memories: Iterable[Memory | str],
        content: str | None = None,
        *,
        keep: Memory | str | None = None,
        vector: Iterable[float] | None = None,
        protect_trusted: bool = False,
        request_id: str | None = None,
    ) -> Steps[Memory]:
        """Makes one memory of a group from `review`, or of memories or ids, keeping their history.

        It raises Aborted if one that is given as a memory has changed since it was read.
        """
        if isinstance(memories, str) or not isinstance(memories, Iterable):
            raise invalid("memories", "must be a group, or a list of memories or their ids")
        given = list(memories)
        request = self._request(
            pb.MergeMemoriesRequest,
            memory_ids=[getattr(memory, "id", memory) for memory in given],
            etags=[getattr(memory, "etag", "") for memory in given],
            keep=getattr(keep, "id", keep),
            content=content,
            protect_trusted=protect_trusted,
            request_id=request_id,
        )
        reply = yield with_vector(request, vector)
        return Memory(reply.memory)

    @operation
    def extract(
        self,
        messages: Iterable[Mapping[str, Any]],
        *,
        instructions: str | None = None,
        tags: Mapping[str, str] | None = None,
    ) -> Steps[Result]:
        """Proposes `memories` from a chat, with `warnings`. It stores nothing."""
        request = self._request(
            pb.ExtractMemoriesRequest,
            messages=[message_write(message).message for message in messages],
            instructions=instructions,
            tags=tags,
        )
        return Result((yield request))

    @operation
    def stats(self, **filters: Unpack[Filters]) -> Steps[Result]:
        """The memories' `count`, and their numbers in `banks`, `categories` and `tags`."""
        wanted = requests.filter_of(filters)
        return Result((yield pb.GetMemoryStatsRequest(scope=self.ids, filter=wanted)))
