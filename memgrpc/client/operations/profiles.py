from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from memgrpc.client import requests
from memgrpc.client.requests import Choice, Filters, SearchOptions
from memgrpc.client.results import Hit, Hits, Result, hits_of, log
from memgrpc.client.steps import Pages, Scoped, Steps
from memgrpc.client.values import build, optional_json
from memgrpc.v1 import profile_pb2 as pb

Json = Mapping[str, Any] | None


def create_user(scope: Scoped, data: Json = None) -> Steps[Result]:
    """Creates the scope's profile user, with `data` of your own. `observe` does so by itself."""
    reply = yield pb.CreateUserRequest(scope=scope.ids, data_json=optional_json("data", data))
    return Result(reply.user)


def user(scope: Scoped) -> Steps[Result]:
    """The profile user: `data`, `entry_count` and `event_count`. Raises NotFound."""
    return Result((yield pb.GetUserRequest(scope=scope.ids)).user)


def update_user(scope: Scoped, data: Json) -> Steps[Result]:
    """Replaces the user's data."""
    reply = yield pb.UpdateUserRequest(scope=scope.ids, data_json=optional_json("data", data))
    return Result(reply.user)


def delete_user(scope: Scoped) -> Steps[None]:
    """Deletes the user's blobs, profile and events. Memories and messages stay."""
    yield pb.DeleteUserRequest(scope=scope.ids)


def users(
    client: object,
    search: str | None = None,
    *,
    model_id: str | None = None,
    namespace: str | None = None,
) -> Pages[Result]:
    """Iterates over the profile users, or those whose id holds `search`."""
    return Pages(
        build(pb.ListUsersRequest, namespace=namespace, model_id=model_id, search=search), "users"
    )


def profile_config(
    client: object, yaml: str | None = None, *, namespace: str | None = None
) -> Steps[str]:
    """Returns a namespace's profile configuration, after replacing it if `yaml` is given."""
    if yaml is not None:
        yield build(pb.SetProfileConfigRequest, namespace=namespace, yaml=yaml)
    return str((yield build(pb.GetProfileConfigRequest, namespace=namespace)).yaml)


def usage(client: object, days: int = 7, *, namespace: str | None = None) -> Steps[list[Result]]:
    """Each day's `insert_count`, `input_tokens` and `output_tokens`, newest first."""
    return list(map(Result, (yield build(pb.GetUsageRequest, namespace=namespace, days=days)).days))


def observe(
    scope: Scoped,
    messages: Iterable[Mapping[str, Any]],
    *,
    metadata: Json = None,
    request_id: str | None = None,
) -> Steps[Result]:
    """Buffers a chat for the profile, and returns at once with its `blob_id` and `message_ids`."""
    return (
        yield from insert_blob(
            scope, "chat", messages=messages, metadata=metadata, request_id=request_id
        )
    )


def insert_blob(
    scope: Scoped,
    type: str,
    data: Any = None,
    *,
    messages: Iterable[Mapping[str, Any]] = (),
    summary: str | None = None,
    metadata: Json = None,
    request_id: str | None = None,
) -> Steps[Result]:
    """Stores a blob: a "chat" with `messages`, a "summary", or your own type with any `data`."""
    blob = build(
        pb.Blob,
        type=type,
        messages=[requests.message_write(message).message for message in messages],
        summary=summary,
        data_json=optional_json("data", data),
        metadata_json=optional_json("metadata", metadata),
    )
    return Result(
        (yield build(pb.InsertBlobRequest, scope=scope.ids, blob=blob, request_id=request_id))
    )


def blob(scope: Scoped, blob_id: str) -> Steps[Result]:
    """Returns a blob, or raises NotFound."""
    return Result((yield build(pb.GetBlobRequest, scope=scope.ids, blob_id=blob_id)).blob)


def blobs(scope: Scoped, type: str | None = None) -> Pages[Result]:
    """Iterates over the blobs, oldest first."""
    return Pages(build(pb.ListBlobsRequest, scope=scope.ids, type=type), "blobs")


def delete_blob(scope: Scoped, blob_id: str) -> Steps[None]:
    """Deletes a blob, and takes it out of the buffer."""
    yield build(pb.DeleteBlobRequest, scope=scope.ids, blob_id=blob_id)


def flush(scope: Scoped, *, wait: bool = True) -> Steps[Result | None]:
    """Extracts from all that is buffered. Returns the job, or None if nothing was."""
    job_id = (yield pb.FlushBufferRequest(scope=scope.ids)).job_id
    return (yield from job(scope, job_id, wait=wait)) if job_id else None


def job(scope: Scoped, job_id: str, *, wait: bool = False) -> Steps[Result]:
    """A flush's `state` ("running", "succeeded" or "failed"), `reason` and results."""
    found = Result((yield build(pb.GetJobRequest, scope=scope.ids, job_id=job_id, wait=wait)).job)
    if wait and found.state == "failed":
        log.warning("the flush failed, and its chats stay buffered: %s", found.reason)
    return found


def buffer(scope: Scoped) -> Steps[Result]:
    """The `blobs` that are not yet flushed, and the latest `jobs`."""
    return Result((yield pb.GetBufferRequest(scope=scope.ids)))


def profile(
    scope: Scoped,
    *,
    max_tokens: int | None = None,
    related_to: str | None = None,
    **choice: Unpack[Choice],
) -> Steps[list[Result]]:
    """The entries, each with `topic`, `sub_topic`, `content`, `sources` and `history`."""
    reply = yield build(
        pb.GetProfileRequest,
        scope=scope.ids,
        choice=requests.choice_of(choice),
        max_tokens=max_tokens,
        related_to=related_to,
    )
    return list(map(Result, reply.entries))


def add_entry(scope: Scoped, topic: str, sub_topic: str, content: str) -> Steps[Result]:
    """Adds a profile entry as it is given."""
    entry = build(pb.Entry, topic=topic, sub_topic=sub_topic, content=content)
    return Result((yield pb.CreateEntryRequest(scope=scope.ids, entry=entry)).entry)


def update_entry(
    scope: Scoped,
    entry_id: str,
    content: str | None = None,
    *,
    topic: str | None = None,
    sub_topic: str | None = None,
) -> Steps[Result]:
    """Changes an entry, and keeps its earlier value."""
    entry = build(pb.Entry, id=entry_id, topic=topic, sub_topic=sub_topic, content=content)
    return Result((yield pb.UpdateEntryRequest(scope=scope.ids, entry=entry)).entry)


def delete_entry(scope: Scoped, entry_id: str) -> Steps[None]:
    """Deletes an entry with its earlier values."""
    yield build(pb.DeleteEntryRequest, scope=scope.ids, entry_id=entry_id)


def events(scope: Scoped, **filters: Unpack[Filters]) -> Pages[Result]:
    """Iterates over events, newest first. `tags` takes names, or "name=value"."""
    return Pages(
        pb.ListEventsRequest(scope=scope.ids, filter=requests.filter_of(filters)), "events"
    )


def update_event(
    scope: Scoped,
    event_id: str,
    summary: str | None = None,
    *,
    tags: Mapping[str, str] | None = None,
) -> Steps[Result]:
    """Replaces an event's summary, its tags, or both."""
    pairs = [build(pb.EventTag, name=name, value=value) for name, value in (tags or {}).items()]
    paths = [name for name, value in (("summary", summary), ("tags", tags)) if value is not None]
    event = build(pb.Event, id=event_id, summary=summary, tags=pairs)
    reply = yield build(
        pb.UpdateEventRequest, scope=scope.ids, event=event, update_mask={"paths": paths}
    )
    return Result(reply.event)


def delete_event(scope: Scoped, event_id: str) -> Steps[None]:
    """Deletes an event with its gists."""
    yield build(pb.DeleteEventRequest, scope=scope.ids, event_id=event_id)


def search_events(
    scope: Scoped,
    query: str = "",
    limit: int = 10,
    *,
    gists: bool = False,
    **options: Unpack[SearchOptions],
) -> Steps[Hits[Hit]]:
    """Finds events or, with `gists`, single lines of their summaries."""
    wanted = requests.query_of(query, limit, options)
    return hits_of(
        (yield build(pb.SearchEventsRequest, scope=scope.ids, query=wanted, gists=gists))
    )
