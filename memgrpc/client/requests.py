"""Builds the parts of requests from keyword arguments.

A call gives few of the options that it could, so each builder walks those that were given.
"""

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
    positive,
    timestamp,
    to_json,
)
from memgrpc.client.vectors import with_vector
from memgrpc.errors import invalid, quoted
from memgrpc.v1 import common_pb2 as common
from memgrpc.v1 import memory_pb2, profile_pb2, search_pb2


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
    pinned: bool | None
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
    start_time: Time | None  # it is not current before this
    end_time: Time | None  # from this, the version that it interrupted holds again
    key: str | None
    pinned: bool | None  # puts it in every context
    source_ids: Names | None  # of the messages that it was learned from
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
_FUSION = {"rrf_k": "k", "keyword_weight": "keyword_weight", "semantic_weight": "semantic_weight"}
_UNFILTERED = frozenset(SearchOptions.__annotations__.keys() - Filters.__annotations__.keys())
_BOUNDS = ("gt", "gte", "lt", "lte")


def known(given: Any, options: type, *more: str) -> None:
    if not isinstance(given, (dict, Mapping)):  # the first is far quicker to test
        raise invalid("an item", f"must be a dict, not {quoted(given)}")
    for name in given:
        if name not in options.__annotations__ and name not in more:
            names = ", ".join(sorted([*options.__annotations__, *more]))
            raise invalid(quoted(name).strip("'"), f"is not an option here; those are {names}")


def filter_of(given: Mapping[str, Any], options: type = Filters) -> common.Filter | None:
    known(given, options)
    fields: dict[str, Any] = {}
    for name, value in given.items():
        if value is None:
            continue
        if name in _LISTS:
            values = listed(name, value)
            if not values:  # on the wire, that would match everything
                raise invalid(name, "is an empty list, which nothing matches; pass None for any")
            is_trust = name == "trust"
            fields[_LISTS[name]] = choices(name, common.TrustLevel, values) if is_trust else values
        elif name == "tags":
            fields[name] = listed(name, value)
        elif name == "since":
            fields["start_time"] = timestamp(name, value)
        elif name == "until":
            fields["end_time"] = timestamp(name, value)
        elif name == "where":
            if not isinstance(value, Mapping):
                raise invalid(name, f"must be a dict, not {quoted(value)}")
            fields["metadata"] = [c for key, test in value.items() for c in _conditions(key, test)]
        elif name in ("min_importance", "pinned"):
            fields[name] = value
        elif name == "min_trust":
            fields[name] = choice(name, common.TrustLevel, value)
        elif name == "status":
            fields["tool_status"] = choice(name, common.ToolStatus, value)
    return build(common.Filter, **fields) if fields else None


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
    if not given:
        return build(search_pb2.Query, text=text, limit=positive("limit", limit))
    fields: dict[str, Any] = {}
    if not _UNFILTERED.issuperset(given):
        fields["filter"] = filter_of(given, SearchOptions)
    fusion = {}
    for name, value in given.items():
        if value is None:
            continue
        if name in _FUSION:
            fusion[_FUSION[name]] = value
        elif name in ("min_similarity", "rerank", "time_stages"):
            fields[name] = value
        elif name == "mode":
            fields[name] = choice(name, search_pb2.SearchMode, value)
        elif name == "history":
            fields[name] = said_in(value)
        elif name == "reference_time":
            fields[name], fields["time_zone"] = timestamp(name, value), _zone_name(given)
        elif name == "time_zone":
            fields[name] = _zone_name(given)
        elif name == "further_scopes" and value:
            scopes = value if isinstance(value, Iterable) else [value]
            fields[name] = [getattr(scope, "ids", scope) for scope in scopes]
        elif name == "disabled_signals":
            signals = list(map(str, listed(name, value) or ()))
            # A server that knows only the enum still heeds those.
            fields[name] = [_SIGNALS[signal] for signal in signals if signal in _SIGNALS]
            fields["disabled_signal_names"] = [s for s in signals if s not in _SIGNALS]
    if fusion:
        fields["fusion"] = build(search_pb2.Fusion, **fusion)
    query = build(search_pb2.Query, text=text, limit=positive("limit", limit), **fields)
    return with_vector(query, given.get("vector"))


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


def origin_of(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those that were given of the fields that every kind of record has."""
    fields: dict[str, Any] = {}
    origin = {}
    for name, value in given.items():
        if value is None:
            continue
        if name == "id":
            fields[name] = value
        elif name == "metadata":
            fields["metadata_json"] = to_json(name, value)
        elif name == "event_time":
            fields[name] = timestamp(name, value)
        elif name in ("source", "agent"):
            origin[name] = value
        elif name == "trust":
            origin[name] = choice(name, common.TrustLevel, value)
    if origin and (provenance := build(common.Provenance, **origin)).ListFields():
        fields["provenance"] = provenance
    return fields


def memory_of(given: Mapping[str, Any]) -> memory_pb2.Memory:
    fields = origin_of(given)
    for name, value in given.items():
        if name in ("content", "bank", "category", "importance", "key", "etag", "pinned"):
            fields[name] = value
        elif name in ("tags", "source_ids"):
            fields[name] = listed(name, value)
        elif name in ("expire_time", "due_time", "complete_time", "start_time", "end_time"):
            fields[name] = timestamp(name, value)
    return build(memory_pb2.Memory, **fields)


def memory_write(given: Mapping[str, Any]) -> memory_pb2.MemoryWrite:
    known(given, NewMemory, "content")
    write = build(
        memory_pb2.MemoryWrite,
        memory=memory_of(given),
        supersedes=given.get("supersedes"),
        skip_duplicate=given.get("skip_duplicate"),
        protect_trusted=given.get("protect_trusted"),
        unpin=given.get("pinned") is False or None,
        similar_limit=given.get("similar"),
    )
    return with_vector(write, given.get("vector"))
