"""The routes for the project and its entities: users, agents, apps and runs."""

from typing import Any

from memgrpc.errors import invalid, quoted
from memgrpc.server.http.mem0.editing import done
from memgrpc.server.http.mem0.finding import page_of
from memgrpc.server.http.mem0.records import ENTITIES, Stored
from memgrpc.server.http.mem0.request import Request, route
from memgrpc.server.http.mem0.selection import Selection
from memgrpc.v1.common_pb2 import Filter

_TYPES = [name.removesuffix("_id") for name in ENTITIES]


@route("GET", "/v1/ping")
def ping(request: Request) -> Any:
    request.accept()
    project = request.namespace
    return {"status": "ok", "org_id": project, "project_id": project, "user_email": None}


@route("GET", "/v1/entities")
def list_entities(request: Request) -> Any:
    request.accept("page", "page_size")
    found: dict[tuple[str, str], dict[str, Any]] = {}
    for user in request.all_users():
        for stored in request.memories(user, Filter()):
            created, updated = stored.created_at, stored.updated_at
            for kind, name in _entities_of(request, stored):
                first = {"created_at": created, "updated_at": updated, "total_memories": 0}
                entity = found.setdefault((kind, name), first)
                entity["created_at"] = min(entity["created_at"], created)
                entity["updated_at"] = max(entity["updated_at"], updated)
                entity["total_memories"] += 1
    entities = (
        {"id": name, "name": name, "type": kind, "owner": request.namespace, **found[kind, name]}
        for kind, name in sorted(found, key=lambda key: (_TYPES.index(key[0]), key[1]))
    )
    # By default one page holds all, since the clients' reset deletes only what the first lists.
    return page_of(request, entities, len(found), len(found) or 1)


@route("DELETE", r"/v[12]/entities/(?P<type>\w+)/{name}")
def delete_entity(request: Request) -> Any:
    """One with no memories is no error: a reset deletes a user, and then that user's runs."""
    request.accept()
    if (kind := request.path["type"]) not in _TYPES:
        raise invalid("the type of entity", f"is {quoted(kind)}; choose from {', '.join(_TYPES)}")
    exactly = {f"{kind}_id": {"in": [request.path["name"]]}}  # so that "*" is no wildcard
    return done("deleted", Selection(request, exactly, show_expired=True).delete())


def _entities_of(request: Request, stored: Stored) -> list[tuple[str, str]]:
    """Those whose deletion would delete it. What a user told an agent is the user's."""
    names = dict(zip(_TYPES, stored.shown(ENTITIES).values(), strict=True))
    if stored.owner != request.default_user:
        del names["agent"]
    return [(kind, name) for kind, name in names.items() if name]
