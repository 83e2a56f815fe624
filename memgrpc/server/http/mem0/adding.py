"""The route that adds memories."""

from itertools import chain
from typing import Any

from memgrpc.client.values import build
from memgrpc.errors import invalid, quoted
from memgrpc.server.http.mem0.filters import ANY, Test, conjuncts, parse
from memgrpc.server.http.mem0.records import (
    ENTITIES,
    EXPIRY,
    NO_USER,
    Stored,
    entity_id,
    expiry_of,
    stamp_of,
    tags_of,
)
from memgrpc.server.http.mem0.request import Request, route
from memgrpc.server.http.rest import objects, typed
from memgrpc.surrogates import well_formed
from memgrpc.v1 import memory_pb2 as pb
from memgrpc.v1.common_pb2 import Filter, Provenance
from memgrpc.v1.conversation_pb2 import Message

_GUIDANCE = {  # options that steer an LLM, and how each is put to it
    "custom_instructions": "{}",
    "includes": "Keep only facts about this: {}",
    "excludes": "Keep no facts about this: {}",
}
_CATEGORIES = (  # the names that mem0 uses unless it is given others
    *("personal_details", "family", "professional_details", "sports", "travel", "food", "music"),
    *("health", "technology", "hobbies", "fashion", "entertainment", "milestones"),
    *("user_preferences", "misc"),
)
_INFERRING = (*_GUIDANCE, "custom_categories")
_KEPT = ("metadata", "categories", "timestamp", EXPIRY)


@route("POST", "/v(?P<version>1)/memories")
@route("POST", "/v(?P<version>3)/memories/add")
def add(request: Request) -> Any:
    # async_mode only allows an early answer, and ours always comes after the commit.
    request.accept("messages", "filters", "infer", "async_mode", *ENTITIES, *_KEPT, *_INFERRING)
    ids, infers = _ids(request), request.is_on("infer", True)
    user, common = ids.get("user_id", request.default_user), _common(request, ids)
    for name in _INFERRING:
        if request.options.get(name) and not (infers and request.settings.llm_url):
            raise invalid(name, "needs infer, and a server with an LLM: set llm_url")
    messages = _messages(request, common)
    if not infers:
        memories, warnings = _as_said(messages)
    elif "agent_id" in ids and "user_id" not in ids and not request.settings.llm_url:
        memories, warnings = _both_sides(request, user, messages)
    else:
        memories, warnings = _inferred(request, user, messages)
    for memory in memories:
        memory.MergeFrom(common)
    results = [
        {**own.shown(), "event": event, "data": {"memory": own.memory}}
        for event, own in _store(request, user, memories, skips_duplicates=infers)
    ]
    return request.reply(results, warnings, status="SUCCEEDED", event_id=None)


def _ids(request: Request) -> dict[str, str]:
    """The Python client's typed options put them in filters."""
    ids = {
        name: typed(name, entity_id(given), str)
        for name in ENTITIES
        if (given := request.options.get(name)) is not None
    }
    filters = request.option("filters", dict)
    for test in conjuncts(parse(request.small_json("filters", filters))) if filters else ():
        match test:
            case Test(field=name, choices=[str(own)]) if name in ENTITIES:
                if ids.setdefault(name, own) != own:
                    problem = f"has {quoted(own)} as {name}, which is also {quoted(ids[name])}"
                    raise invalid("filters", problem)
            case _:
                problem = f"may only give one value for each of {', '.join(ENTITIES)}"
                raise invalid("filters", problem)
    if not ids:
        raise invalid(f"one of {', '.join(ENTITIES)}", "is required")
    for name, own in ids.items():
        if request.small_json(name, own) in ("", ANY, NO_USER):
            raise invalid(name, f"cannot be {quoted(own)}")
        request.checks.name(name, own)
        for tag in tags_of({name: own}):
            request.checks.name(f"{name}, with the prefix of its tag,", tag)
    return ids


def _common(request: Request, ids: dict[str, str]) -> pb.Memory:
    """What all the memories of this request share."""
    labels = {**ids, EXPIRY: expiry_of(request.option(EXPIRY, str))}
    source = request.option("source", str) or "mem0"
    categories, metadata = request.names("categories"), request.option("metadata", dict)
    request.checks.names("categories", well_formed(categories), "max_tags")
    return build(
        pb.Memory,
        tags=tags_of(labels, categories),
        metadata_json=request.metadata_json(metadata) if metadata else None,
        provenance=build(Provenance, source=source, agent=ids.get("agent_id")),
        event_time=stamp_of("timestamp", request.options.get("timestamp")),
    )


def _messages(request: Request, common: pb.Memory) -> list[Message]:
    given = request.options.get("messages")
    listed = objects("messages", [{"content": given}] if isinstance(given, str) else given)
    request.checks.batch("messages", listed)
    return [
        build(
            Message,
            role=typed(f"messages[{at}].role", message.get("role"), str, "user").lower(),
            speaker=typed(f"messages[{at}].name", message.get("name"), str, ""),
            content=_text(f"messages[{at}].content", message.get("content")),
            event_time=common.event_time if common.HasField("event_time") else None,
        )
        for at, message in enumerate(listed)
    ]


def _text(name: str, content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    parts = objects(name, [content] if isinstance(content, dict) else content)
    for part in parts:
        if part.get("type") != "text":
            raise invalid(name, f"has a part of type {quoted(part.get('type'))}; only text is read")
    return "\n".join(typed(f"{name}.text", part.get("text"), str) for part in parts)


def _as_said(messages: list[Message]) -> tuple[list[pb.Memory], list[str]]:
    memories = [
        pb.Memory(content=f"{own.speaker}: {own.content}" if own.speaker else own.content)
        for own in messages
        if own.content.strip() and own.role not in ("system", "developer")
    ]
    if left := len(messages) - len(memories):
        return memories, [f"system and blank messages are not kept: {left} left out"]
    return memories, []


def _both_sides(
    request: Request, user: str, messages: list[Message]
) -> tuple[list[pb.Memory], list[str]]:
    """An agent's own memory has what it said too. With no LLM, one extraction keeps one side."""
    heard = [message for message in messages if message.role != "assistant"]
    said = [message for message in messages if message.role == "assistant"]
    memories, warnings = [], []
    for side in filter(None, (heard, said)):
        kept, more_warnings = _inferred(request, user, side)
        memories += kept
        warnings += more_warnings
    return memories, warnings


def _inferred(
    request: Request, user: str, messages: list[Message]
) -> tuple[list[pb.Memory], list[str]]:
    guidance = (
        form.format(text) for name, form in _GUIDANCE.items() if (text := request.option(name, str))
    )
    tags = {
        name: typed(f"the description of {quoted(name)}", description, str)
        for category in objects(
            "custom_categories", request.option("custom_categories", list) or []
        )
        for name, description in category.items()
    }
    if request.settings.llm_url and not tags:
        tags = dict.fromkeys(_CATEGORIES, "")
    tags_of({}, tags)  # refuses a category that would pass for an id
    reply = request.call(
        pb.ExtractMemoriesRequest,
        scope=request.scope(user),
        messages=messages,
        instructions="\n".join(guidance),
        tags=tags,
    )
    return list(reply.memories), list(reply.warnings)


def _store(
    request: Request, user: str, memories: list[pb.Memory], skips_duplicates: bool
) -> list[tuple[str, Stored]]:
    """Each memory with what happened to it, in mem0's word."""
    if not memories:
        return []
    scope = request.scope(user)
    writes = [pb.MemoryWrite(memory=own, skip_duplicate=skips_duplicates) for own in memories]
    results = request.call(pb.BatchCreateMemoriesRequest, scope=scope, writes=writes).results
    events = []
    for memory, result in zip(memories, results, strict=True):
        event, kept = "ADD", Stored(user, result.memory)
        if result.outcome == pb.WRITE_OUTCOME_DUPLICATE:
            # The service compares only the words. Under another run, say, they are news.
            if twin := _twin(request, Stored(user, memory), kept):
                event, kept = "NOOP", twin
            else:
                write = pb.MemoryWrite(memory=memory)
                reply = request.call(pb.CreateMemoryRequest, scope=scope, write=write)
                kept = Stored(user, reply.result.memory)
        events.append((event, kept))
    return events


def _twin(request: Request, new: Stored, likely: Stored) -> Stored | None:
    """The stored memory that `new` would only repeat. `likely` is tried before any is read."""
    compared = ["agent_id", "labels", "metadata"]
    if new.proto.HasField("event_time"):
        compared.append("created_at")
    wanted, given = new.shown(compared), set(request.names("categories"))
    alike = Filter(tags=tags_of(new.labels), agents=filter(None, [new.agent_id]))
    candidates = chain([likely], request.memories(new.owner, alike))
    twins = (own for own in candidates if own.memory == new.memory and given <= {*own.categories})
    return next((own for own in twins if own.shown(compared) == wanted), None)
