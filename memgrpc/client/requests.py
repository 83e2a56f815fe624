"""Builds the parts of requests from keyword arguments."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Any, TypedDict

from memgrpc.api import enum_word
from memgrpc.client.history import said_in
from memgrpc.client.values import (
    Names,
    Time,
    build,
    choice,
    choices,
    listed,
    optional_json,
    positive,
    timestamp,
    to_json,
)
from memgrpc.errors import invalid, quoted
from memgrpc.v1 import common_pb2 as common
from memgrpc.v1 import conversation_pb2, memory_pb2, profile_pb2, search_pb2


class Filters(TypedDict, total=False):
    """All that are given must hold. A list matches any of its values, but `tags` needs all."""

    tags: Names | None
    any_tags: Names | None
    since: Time | None
    until: Time | None  # itself left out
    where: Mapping[str, Any] | None  # {"n": 1}, or {"n": {"gte": 4, "lt": 6}}; also in, exists, eq
    bank: Names | None
    category: Names | None
    key: Names | None
    min_importance: int | None
    source: Names | None
    agent: Names | None
    trust: Names | None
    min_trust: str | None
    conversation_id: Names | None
    role: Names | None
    speaker: Names | None
    tool_name: Names | None
    status: str | None  # "ok" or "error"


class SearchOptions(Filters, total=False):
    history: Iterable[Any] | None  # earlier turns, oldest first, as strings or messages
    mode: str | None  # "hybrid", "keyword" or "semantic"
    min_similarity: float | None
    vector: Iterable[float] | None
    rrf_k: float | None
    keyword_weight: float | None
    semantic_weight: float | None
    further_scopes: Sequence[Any] | None  # from client.scope()
    rerank: bool | None
    reference_time: Time | None
    time_zone: str | tzinfo | None
    disabled_signals: Names | None  # or "all"
    time_stages: bool | None


class Choice(TypedDict, total=False):
    """Chooses among a profile's entries."""

    prefer_topics: Names | None
    only_topics: Names | None
    max_per_topic: int | None
    topic_limits: Mapping[str, int] | None


class ContextOptions(SearchOptions, Choice, total=False):
    profile_ratio: float | None
    include_buffer: bool | None
    template: str | None


class Origin(TypedDict, total=False):
    metadata: Mapping[str, Any] | None
    event_time: Time | None
    source: str | None
    agent: str | None
    trust: str | None  # "untrusted", "user", "verified" or "system"


class MemoryFields(Origin, total=False):
    bank: str | None
    category: str | None
    tags: Names | None
    importance: int | None
    expire_time: Time | None
    due_time: Time | None
    complete_time: Time | None
    key: str | None
    vector: Iterable[float] | None


class NewMemory(MemoryFields, total=False):
    id: str | None
    supersedes: str | None
    skip_duplicate: bool
    protect_trusted: bool  # raise rather than replace a memory with more trust
    similar: int  # how many of the most similar memories to return


class NewMessage(Origin, total=False):
    id: str | None
    speaker: str | None
    vector: Iterable[float] | None


_LISTS = {
    "any_tags": "any_tags",
    "bank": "banks",
    "category": "categories",
    "key": "keys",
    "source": "sources",
    "agent": "agents",
    "trust": "trust_levels",
    "conversation_id": "conversation_ids",
    "role": "roles",
    "speaker": "speakers",
    "tool_name": "tool_names",
}
_SIGNALS = {enum_word("Signal", name): n for name, n in search_pb2.Signal.items() if n}
_BOUNDS = ("gt", "gte", "lt", "lte")


def known(given: Any, options: type, *more: str) -> None:
    if not isinstance(given, Mapping):
        raise invalid("an item", f"must be a dict, not {quoted(given)}")
    for name in given:
        if name not in options.__annotations__ and name not in more:
            names = ", ".join(sorted([*options.__annotations__, *more]))
            raise invalid(quoted(name).strip("'"), f"is not an option here; those are {names}")


def filter_of(given: Mapping[str, Any], options: type = Filters) -> common.Filter | None:
    known(given, options)
    if all(given[name] is None for name in given if name in Filters.__annotations__):
        return None
    lists: dict[str, Any] = {}
    for name, field in _LISTS.items():
        lists[field] = listed(name, given.get(name))
        if lists[field] == []:  # on the wire, that would match everything
            raise invalid(name, "is an empty list, which nothing matches; pass None for any")
    lists["trust_levels"] = choices("trust", common.TrustLevel, lists["trust_levels"])
    where = given.get("where")
    if not isinstance(where, Mapping | None):
        raise invalid("where", f"must be a dict, not {quoted(where)}")
    return build(
        common.Filter,
        **lists,
        tags=listed("tags", given.get("tags")),
        start_time=timestamp("since", given.get("since")),
        end_time=timestamp("until", given.get("until")),
        metadata=[c for key, test in (where or {}).items() for c in _conditions(key, test)],
        min_importance=given.get("min_importance"),
        min_trust=choice("min_trust", common.TrustLevel, given.get("min_trust")),
        tool_status=choice("status", common.ToolStatus, given.get("status")),
    )


def deletion_filter(given: Mapping[str, Any]) -> common.Filter | None:
    for name in ("tags", "where"):
        if given.get(name) is not None and not given[name]:
            raise invalid(
                name, "is empty, which every record matches; leave it out if that is meant"
            )
    return filter_of(given)


def _conditions(key: str, test: Any) -> Iterable[common.MetadataCondition]:
    field = f"where[{quoted(key)}]"
    if key in ("$and", "$or", "$not", "$nor"):
        raise invalid(field, "is not supported: all conditions must hold, and `in` gives a choice")
    operations = test if isinstance(test, Mapping) and test else {"eq": test}
    for written, value in operations.items():
        name = str(written).removeprefix("$")
        if name == "exists" and isinstance(value, bool):
            part: dict[str, Any] = {"exists": value}
        elif name == "eq":
            part = {"equals_json": to_json(field, value)}
        elif name == "in":
            part = {"in_json": to_json(field, list(value) if isinstance(value, set) else value)}
        elif name in _BOUNDS:
            bound = value.isoformat() if hasattr(value, "isoformat") else value
            part = {"range": build(common.Range, **{f"{name}_json": to_json(field, bound)})}
        else:
            names = "eq, in, gt, gte, lt, lte and exists (True or False)"
            raise invalid(field, f"has the operator {quoted(written)}; there are {names}")
        yield build(common.MetadataCondition, key=key, **part)


def query_of(text: str, limit: int | None, given: Mapping[str, Any]) -> search_pb2.Query:
    if not given:  # the usual call, which is spared the look at each option
        return build(search_pb2.Query, text=text, limit=positive("limit", limit))
    fusion = {
        "k": given.get("rrf_k"),
        "keyword_weight": given.get("keyword_weight"),
        "semantic_weight": given.get("semantic_weight"),
    }
    disabled = [
        str(name) for name in listed("disabled_signals", given.get("disabled_signals")) or ()
    ]
    scopes = given.get("further_scopes") or ()
    further = [getattr(s, "ids", s) for s in (scopes if isinstance(scopes, Iterable) else [scopes])]
    return build(
        search_pb2.Query,
        filter=filter_of(given, SearchOptions),
        text=text,
        limit=positive("limit", limit),
        mode=choice("mode", search_pb2.SearchMode, given.get("mode")),
        min_similarity=given.get("min_similarity"),
        vector=vector_of(given),
        fusion=build(search_pb2.Fusion, **fusion),
        further_scopes=further,
        rerank=given.get("rerank"),
        time_stages=given.get("time_stages"),
        reference_time=timestamp("reference_time", given.get("reference_time")),
        time_zone=_zone_name(given),
        # A server that knows only the enum still heeds those.
        disabled_signals=[_SIGNALS[name] for name in disabled if name in _SIGNALS],
        disabled_signal_names=[name for name in disabled if name not in _SIGNALS],
        history=said_in(given.get("history")),
    )


def choice_of(given: Mapping[str, Any]) -> profile_pb2.EntryChoice:
    known(given, Choice)
    lists = {name: listed(name, given.get(name)) for name in ("prefer_topics", "only_topics")}
    return build(profile_pb2.EntryChoice, **{**given, **lists})


def _zone_name(given: Mapping[str, Any]) -> Any:
    """With no zone given, that of the reference time is meant."""
    zone = given.get("time_zone") or getattr(given.get("reference_time"), "tzinfo", None)
    if not isinstance(zone, tzinfo):
        return zone
    return getattr(zone, "key", None) or datetime.now(zone).strftime("%z")


def vector_of(given: Mapping[str, Any]) -> Any:
    vector: Any = given.get("vector")
    vector = vector.tolist() if hasattr(vector, "tolist") else vector
    if isinstance(vector, list | tuple) and not vector:
        raise invalid("vector", "is empty")
    return vector


def origin_of(given: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that every kind of record has."""
    provenance = build(
        common.Provenance,
        source=given.get("source"),
        agent=given.get("agent"),
        trust=choice("trust", common.TrustLevel, given.get("trust")),
    )
    return {
        "id": given.get("id"),
        "metadata_json": optional_json("metadata", given.get("metadata")),
        "event_time": timestamp("event_time", given.get("event_time")),
        "provenance": provenance if provenance.ListFields() else None,
    }


def memory_of(given: Mapping[str, Any]) -> memory_pb2.Memory:
    plain = ("content", "bank", "category", "importance", "key", "etag")
    moments = ("expire_time", "due_time", "complete_time")
    return build(
        memory_pb2.Memory,
        **{name: given.get(name) for name in plain},
        **origin_of(given),
        tags=listed("tags", given.get("tags")),
        **{name: timestamp(name, given.get(name)) for name in moments},
    )


def memory_write(given: Mapping[str, Any]) -> memory_pb2.MemoryWrite:
    known(given, NewMemory, "content")
    return build(
        memory_pb2.MemoryWrite,
        memory=memory_of(given),
        vector=vector_of(given),
        supersedes=given.get("supersedes"),
        skip_duplicate=given.get("skip_duplicate"),
        protect_trusted=given.get("protect_trusted"),
        similar_limit=given.get("similar"),
    )


def message_write(given: Mapping[str, Any]) -> conversation_pb2.MessageWrite:
    known(given, NewMessage, "role", "content")
    plain = {name: given.get(name) for name in ("role", "content", "speaker")}
    message = build(conversation_pb2.Message, **plain, **origin_of(given))
    return build(conversation_pb2.MessageWrite, message=message, vector=vector_of(given))
