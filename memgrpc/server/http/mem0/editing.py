"""The routes that take memories by id, and those that delete them."""

from collections.abc import Callable
from typing import Any

from google.protobuf.field_mask_pb2 import FieldMask

from memgrpc.client.values import build
from memgrpc.errors import MemgrpcError, NotFound, invalid, quoted
from memgrpc.server.http.mem0.filters import ANY
from memgrpc.server.http.mem0.records import (
    ENTITIES,
    EXPIRY,
    Stored,
    expiry_of,
    split_id,
    stamp_of,
    tags_of,
)
from memgrpc.server.http.mem0.request import Request, route
from memgrpc.server.http.mem0.selection import OPTIONS, Selection
from memgrpc.server.http.rest import objects, typed
from memgrpc.surrogates import well_formed
from memgrpc.v1 import memory_pb2 as pb

_CHANGES = ("text", "metadata", "timestamp", EXPIRY)


@route("GET", "/v1/memories/{id}/history")
def history(request: Request) -> Any:
    request.accept()
    current = _find(request, request.path["id"])
    scope, memory_id = request.scope(current.owner), current.proto.id
    versions = request.every(
        "versions", pb.ListMemoryVersionsRequest, scope=scope, memory_id=memory_id
    )
    entries: list[dict[str, Any]] = []
    for version in sorted(versions, key=lambda own: own.version):
        then = Stored(current.owner, version)
        entries.append(
            then.shown([*ENTITIES, "metadata", "categories", "created_at", "updated_at"])
            | {
                "id": f"{current.id}.{version.version}",
                "memory_id": current.id,
                "event": "UPDATE" if entries else "ADD",
                "old_memory": entries[-1]["new_memory"] if entries else None,
                "new_memory": then.memory,
                "input": [],
            }
        )
    return entries


@route("GET", "/v1/memories/{id}")
def get(request: Request) -> Any:
    request.accept()
    return _find(request, request.path["id"]).shown()


@route("PUT", "/v1/memories/{id}")
def update(request: Request) -> Any:
    request.accept(*_CHANGES)
    current = _find(request, request.path["id"])
    updated = _update(request, current.owner, _changes(request, current, request.options))
    return updated.shown() | {"text": updated.memory}


@route("DELETE", "/v1/memories/{id}")
def delete(request: Request) -> Any:
    request.accept("delete_linked")  # what a memory replaced is its history, which always goes
    _delete(request, _find(request, request.path["id"]))
    return {"message": "The memory was deleted."}


@route("DELETE", "/v1/memories")
def delete_all(request: Request) -> Any:
    request.accept(*OPTIONS)
    ids = None
    if all(request.options.get(name) == ANY for name in ENTITIES):
        # This is how mem0 empties a project. It does not mean memories that have all four ids.
        ids = [{"OR": [{name: ANY} for name in ENTITIES]}]
    return done("deleted", Selection.asked_for(request, show_expired=True, ids=ids).delete())


@route("PUT", "/v1/batch")
def update_batch(request: Request) -> Any:
    batch = [(own.owner, _changes(request, own, item)) for own, item in _batch(request, *_CHANGES)]
    return _each("updated", batch, lambda item: _update(request, *item))


@route("DELETE", "/v1/batch")
def delete_batch(request: Request) -> Any:
    batch = {own.id: own for own, _ in _batch(request)}
    return _each("deleted", list(batch.values()), lambda own: _delete(request, own))


def done(verb: str, count: int) -> dict[str, Any]:
    return {"message": f"Memories {verb}: {count}.", "count": count}


def _find(request: Request, given: str) -> Stored:
    memory_id, owner = split_id(given)
    scope = request.scope(owner or request.default_user)
    try:
        reply = request.call(pb.GetMemoryRequest, scope=scope, memory_id=memory_id)
    except NotFound:
        hint = "" if owner else "; an id from this API has a ~ before the part that names its user"
        raise NotFound(f"there is no memory {quoted(given, 200)}{hint}") from None
    return Stored(scope.user_id, reply.memory)


def _changes(request: Request, current: Stored, given: dict[str, Any]) -> dict[str, Any]:
    """By our fields' names."""
    changes: dict[str, Any] = {}
    if (text := given.get("text")) is not None:
        if not typed("text", text, str).strip():
            raise invalid("text", "may not be blank")
        request.checks.text("text", well_formed(text), "max_content_bytes")
        changes["content"] = text
    if (metadata := given.get("metadata")) is not None:
        changes["metadata_json"] = request.metadata_json(metadata)
    if (moment := given.get("timestamp")) is not None:
        changes["event_time"] = stamp_of("timestamp", moment)
    if EXPIRY in given:  # null clears it
        day = None if given[EXPIRY] is None else expiry_of(typed(EXPIRY, given[EXPIRY], str))
        changes["tags"] = tags_of({**current.labels, EXPIRY: day}, current.categories)
        changes["etag"] = current.proto.etag  # since the other tags are written back
    if not changes:
        raise invalid(f"one of {', '.join(_CHANGES)}", "is required")
    return changes | {"id": current.proto.id}


def _update(request: Request, owner: str, changes: dict[str, Any]) -> Stored:
    reply = request.call(
        pb.UpdateMemoryRequest,
        scope=request.scope(owner),
        memory=build(pb.Memory, **changes),
        update_mask=FieldMask(paths=[name for name in changes if name not in ("id", "etag")]),
    )
    return Stored(owner, reply.memory)


def _delete(request: Request, own: Stored) -> None:
    request.call(pb.DeleteMemoryRequest, scope=request.scope(own.owner), memory_id=own.proto.id)


def _batch(request: Request, *fields: str) -> list[tuple[Stored, dict[str, Any]]]:
    """Every memory is looked up before any is changed."""
    request.accept("memories")
    items = objects("memories", request.options.get("memories"))
    request.checks.batch("memories", items)
    known = ("memory_id", *fields)
    if unknown := {name for item in items for name in item}.difference(known):
        problem = f"is not supported; choose from {', '.join(known)}"
        raise invalid(f"the field {quoted(min(unknown))} of memories", problem)
    return [(_find(request, typed("memory_id", own.get("memory_id"), str)), own) for own in items]


def _each(verb: str, batch: list[Any], apply: Callable[[Any], object]) -> dict[str, Any]:
    """A batch may span scopes, and no commit does."""
    for at, item in enumerate(batch):
        try:
            apply(item)
        except MemgrpcError as error:
            raise type(error)(f"{error}; memories {verb} before this one: {at}") from None
    return done(verb, len(batch))
