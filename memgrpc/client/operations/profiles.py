from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from memgrpc.client import requests
from memgrpc.client.chat import message_write
from memgrpc.client.methods import Scoped, listing, operation
from memgrpc.client.requests import Choice, Filters, SearchOptions
from memgrpc.client.results import Hit, Hits, Result, hits_of, log
from memgrpc.client.steps import Pages, Steps
from memgrpc.client.values import build, optional_json
from memgrpc.v1 import profile_pb2 as pb

Json = Mapping[str, Any] | None


class ProfileOperations(Scoped):
    @operation
    def create_user(self, data: Json = None, *, request_id: str | None = None) -> Steps[Result]:
        """Creates the scope's profile user, with `data` of your own. `observe` does so too."""
        reply = yield self._request(
            pb.CreateUserRequest, request_id=request_id, data_json=optional_json("data", data)
        )
        return Result(reply.user)

    @operation
    def user(self) -> Steps[Result]:
        """The profile user: `data`, `entry_count` and `event_count`. Raises NotFound."""
        return Result((yield pb.GetUserRequest(scope=self.ids)).user)

    @operation
    def update_user(self, data: Json, *, request_id: str | None = None) -> Steps[Result]:
        """Replaces the user's data."""
        reply = yield self._request(
            pb.UpdateUserRequest, request_id=request_id, data_json=optional_json("data", data)
        )
        return Result(reply.user)

    @operation
    def delete_user(self, *, request_id: str | None = None) -> Steps[None]:
        """Deletes the user's blobs, profile, events and learned memories. All else stays."""
        yield self._request(pb.DeleteUserRequest, request_id=request_id)

    @operation
    def observe(
        self,
        messages: Iterable[Mapping[str, Any]],
        *,
        metadata: Json = None,
        request_id: str | None = None,
    ) -> Steps[Result]:
        """Buffers a chat for the profile, and at once returns its `blob_id` and `message_ids`."""
        return (
            yield from ProfileOperations.insert_blob.steps(
                self, "chat", messages=messages, metadata=metadata, request_id=request_id
            )
        )

    @operation
    def insert_blob(
        self,
        type: str,
        data: Any = None,
        *,
        messages: Iterable[Mapping[str, Any]] = (),
        summary: str | None = None,
        metadata: Json = None,
        request_id: str | None = None,
    ) -> Steps[Result]:
        """Stores a blob: a "chat" with `messages`, a "summary", or your own type with `data`."""
        blob = build(
            pb.Blob,
            type=type,
            messages=[message_write(message).message for message in messages],
            summary=summary,
            data_json=optional_json("data", data),
            metadata_json=optional_json("metadata", metadata),
        )
        reply = yield self._request(pb.InsertBlobRequest, blob=blob, request_id=request_id)
        return Result(reply)

    @operation
    def blob(self, blob_id: str) -> Steps[Result]:
        """Returns a blob, or raises NotFound."""
        return Result((yield self._request(pb.GetBlobRequest, blob_id=blob_id)).blob)

    @listing
    def blobs(self, type: str | None = None) -> Pages[Result]:
        """Iterates over the blobs, oldest first."""
        return Pages(self._request(pb.ListBlobsRequest, type=type), "blobs")

    @operation
    def delete_blob(self, blob_id: str, *, request_id: str | None = None) -> Steps[None]:
        """Deletes a blob, and takes it out of the buffer."""
        yield self._request(pb.DeleteBlobRequest, request_id=request_id, blob_id=blob_id)

    @operation
    def flush(self, *, wait: bool = True, request_id: str | None = None) -> Steps[Result | None]:
        """Extracts from all that is buffered. Returns the job, or None if nothing was."""
        job_id = (yield self._request(pb.FlushBufferRequest, request_id=request_id)).job_id
        return (yield from ProfileOperations.job.steps(self, job_id, wait=wait)) if job_id else None

    @operation
    def job(self, job_id: str, *, wait: bool = False) -> Steps[Result]:
        """A flush's `state` ("running", "succeeded" or "failed"), `reason` and results."""
        reply = yield self._request(pb.GetJobRequest, job_id=job_id, wait=wait)
        found = Result(reply.job)
        if wait and found.state == "failed":
            log.warning("the flush failed, and its chats stay buffered: %s", found.reason)
        return found

    @operation
    def buffer(self) -> Steps[Result]:
        """The `blobs` that are not yet flushed, and the latest `jobs`."""
        return Result((yield pb.GetBufferRequest(scope=self.ids)))

    @operation
    def profile(
        self,
        *,
        max_tokens: int | None = None,
        related_to: str | None = None,
        include_ended: bool = False,
        **choice: Unpack[Choice],
    ) -> Steps[list[Result]]:
        """The entries, each with `topic`, `sub_topic`, `content`, `sources` and `history`.

        With `include_ended`, also those that were wholly taken back, whose content is empty.
        """
        reply = yield self._request(
            pb.GetProfileRequest,
            choice=requests.choice_of(choice),
            max_tokens=max_tokens,
            related_to=related_to,
            include_ended=include_ended,
        )
        return list(map(Result, reply.entries))

    @operation
    def add_entry(
        self, topic: str, sub_topic: str, content: str, *, request_id: str | None = None
    ) -> Steps[Result]:
        """Adds a profile entry as it is given."""
        entry = build(pb.Entry, topic=topic, sub_topic=sub_topic, content=content)
        reply = yield self._request(pb.CreateEntryRequest, request_id=request_id, entry=entry)
        return Result(reply.entry)

    @operation
    def update_entry(
        self,
        entry_id: str,
        content: str | None = None,
        *,
        topic: str | None = None,
        sub_topic: str | None = None,
        request_id: str | None = None,
    ) -> Steps[Result]:
        """Changes an entry, and keeps its earlier value."""
        entry = build(pb.Entry, id=entry_id, topic=topic, sub_topic=sub_topic, content=content)
        reply = yield self._request(pb.UpdateEntryRequest, request_id=request_id, entry=entry)
        return Result(reply.entry)

    @operation
    def delete_entry(self, entry_id: str, *, request_id: str | None = None) -> Steps[None]:
        """Deletes an entry with its earlier values."""
        yield self._request(pb.DeleteEntryRequest, request_id=request_id, entry_id=entry_id)

    @listing
    def events(self, **filters: Unpack[Filters]) -> Pages[Result]:
        """Iterates over events, newest first. `tags` takes names, or "name=value"."""
        request = pb.ListEventsRequest(scope=self.ids, filter=requests.filter_of(filters))
        return Pages(request, "events")

    @operation
    def update_event(
        self,
        event_id: str,
        summary: str | None = None,
        *,
        tags: Mapping[str, str] | None = None,
        request_id: str | None = None,
    ) -> Steps[Result]:
        """Replaces an event's summary, its tags, or both."""
        pairs = [build(pb.EventTag, name=name, value=value) for name, value in (tags or {}).items()]
        paths = [
            name for name, value in (("summary", summary), ("tags", tags)) if value is not None
        ]
        event = build(pb.Event, id=event_id, summary=summary, tags=pairs)
        reply = yield self._request(
            pb.UpdateEventRequest, request_id=request_id, event=event, update_mask={"paths": paths}
        )
        return Result(reply.event)

    @operation
    def delete_event(self, event_id: str, *, request_id: str | None = None) -> Steps[None]:
        """Deletes an event with its gists."""
        yield self._request(pb.DeleteEventRequest, request_id=request_id, event_id=event_id)

    @operation
    def search_events(
        self,
        query: str = "",
        limit: int = 10,
        *,
        gists: bool = False,
        **options: Unpack[SearchOptions],
    ) -> Steps[Hits[Hit]]:
        """Finds events or, with `gists`, single lines of their summaries."""
        wanted = requests.query_of(query, limit, options)
        reply = yield self._request(pb.SearchEventsRequest, query=wanted, gists=gists)
        return hits_of(reply)


class NamespaceProfileOperations:
    @listing
    def users(
        self,
        search: str | None = None,
        *,
        model_id: str | None = None,
        namespace: str | None = None,
    ) -> Pages[Result]:
        """Iterates over the profile users, or those whose id holds `search`."""
        request = build(pb.ListUsersRequest, namespace=namespace, model_id=model_id, search=search)
        return Pages(request, "users")

    @operation
    def profile_config(
        self,
        yaml: str | None = None,
        *,
        namespace: str | None = None,
        request_id: str | None = None,
    ) -> Steps[str]:
        """Returns a namespace's profile configuration, after replacing it if `yaml` is given."""
        if yaml is not None:
            yield build(
                pb.SetProfileConfigRequest, namespace=namespace, yaml=yaml, request_id=request_id
            )
        return str((yield build(pb.GetProfileConfigRequest, namespace=namespace)).yaml)

    @operation
    def usage(self, days: int = 7, *, namespace: str | None = None) -> Steps[list[Result]]:
        """Each day's `insert_count`, `input_tokens` and `output_tokens`, newest first."""
        reply = yield build(pb.GetUsageRequest, namespace=namespace, days=days)
        return list(map(Result, reply.days))
