"""The routes for profile entries, events and context."""

import json
import re
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from memgrpc import times
from memgrpc.client.values import build
from memgrpc.errors import FailedPrecondition
from memgrpc.server.http.memobase.request import Request, route
from memgrpc.server.http.rest import Malformed, iso, objects, typed
from memgrpc.v1 import profile_pb2 as pb
from memgrpc.v1 import recall_pb2
from memgrpc.v1.common_pb2 import Filter
from memgrpc.v1.search_pb2 import SEARCH_MODE_SEMANTIC, Query

_TEMPLATES = {
    "en": "---\n# Memory\nDraw on this only where it helps with what the user is asking.\n"
    "## User Current Profile:\n{profile_section}\n\n## Past Events:\n{event_section}\n---",
    "zh": "---\n# 记忆\n只在有助于回答用户的问题时才使用以下内容。\n"
    "## 用户当前状态：\n{profile_section}\n\n## 过去事件：\n{event_section}\n---",
}
_CHAT_TEXT = re.compile(r'"content":\s*"((?:[^"\\]|\\.)*)')


@route("GET", "/users/profile/{user}")
def get_profile(request: Request) -> Any:
    entries = request.for_user(
        pb.GetProfileRequest,
        choice=_choice(request),
        max_tokens=request.count("max_token_size", 0),
        related_to=_chat_text(request),
    ).entries
    return {
        "profiles": [
            {
                "id": entry.id,
                "content": entry.content,
                "attributes": _attributes(entry) | {"update_hits": entry.update_count},
                "created_at": iso(entry.create_time),
                "updated_at": iso(entry.update_time),
            }
            for entry in entries[: request.count("topk", len(entries))]
        ]
    }


@route("POST", "/users/profile/{user}")
def add_profile(request: Request) -> Any:
    return {
        "id": request.for_user(
            pb.CreateEntryRequest, entry=_slotted(pb.Entry, request.body())
        ).entry.id
    }


@route("PUT", "/users/profile/{user}/{entry}")
def update_profile(request: Request) -> None:
    request.for_user(
        pb.UpdateEntryRequest, entry=_slotted(pb.Entry, request.body(), id=request.path["entry"])
    )


@route("DELETE", "/users/profile/{user}/{entry}")
def delete_profile(request: Request) -> None:
    request.for_user(pb.DeleteEntryRequest, entry_id=request.path["entry"])


@route("GET", "/users/event/{user}")
def list_events(request: Request) -> Any:
    return _events(request, max_tokens=request.count("max_token_size", 0))


@route("GET", "/users/event_tags/search/{user}")
def search_by_tags(request: Request) -> Any:
    wanted = [
        tag.strip() for name in ("tags", "tag_values") for tag in request.text(name).split(",")
    ]
    return _events(request, filter=build(Filter, tags=list(filter(None, wanted))))


@route("PUT", "/users/event/{user}/{event}")
def update_event(request: Request) -> None:
    body, fields = request.body(), {}
    body = typed("event_data", body.get("event_data"), dict, body)  # npm's sends the whole event
    if body.get("event_tip") is not None:
        fields["summary"] = body["event_tip"]
    if body.get("event_tags") is not None:
        tags = objects("event_tags", body["event_tags"])
        fields["tags"] = [
            build(pb.EventTag, name=tag.get("tag"), value=tag.get("value")) for tag in tags
        ]
    if body.get("profile_delta") is not None:
        fields["changes"] = [
            _slotted(pb.ProfileChange, c) for c in objects("profile_delta", body["profile_delta"])
        ]
    if not fields:
        raise Malformed("the body needs one of event_tip, event_tags and profile_delta")
    event = build(pb.Event, id=request.path["event"], **fields)
    request.for_user(pb.UpdateEventRequest, event=event, update_mask={"paths": list(fields)})


@route("DELETE", "/users/event/{user}/{event}")
def delete_event(request: Request) -> None:
    request.for_user(pb.DeleteEventRequest, event_id=request.path["event"])


@route("GET", "/users/event/search/{user}")
def search_events(request: Request) -> Any:
    return {
        "events": [_event(hit.event, _similarity(hit)) for hit in _search(request, gists=False)]
    }


@route("GET", "/users/event_gist/search/{user}")
def search_gists(request: Request) -> Any:
    gists = [_gist(hit) for hit in _search(request, gists=True)]
    return {"gists": gists, "events": gists}  # the clients differ in which they read


@route("GET", "/users/context/{user}")
def context(request: Request) -> Any:
    text, settings = _chat_text(request), request.settings
    own = re.search(
        r"(?m)^language:\s*[\"']?(en|zh)", request.call(pb.GetProfileConfigRequest).yaml
    )
    threshold = request.parsed("event_similarity_threshold", float, 0.2)
    reply = _with_threshold(
        request,
        recall_pb2.BuildContextRequest,
        query=build(Query, text=text, limit=60, min_similarity=threshold if text else None),
        kinds=[recall_pb2.RECORD_KIND_ENTRY, recall_pb2.RECORD_KIND_GIST],
        max_tokens=request.count("max_token_size", 1000),
        created_after=_window_start(request),
        profile=build(
            recall_pb2.ProfileOptions,
            choice=_choice(request),
            ratio=request.parsed("profile_event_ratio", float, 0.6),
            strict_ratio=not request.flag("fill_window_with_events"),
            by_relevance=not request.flag("full_profile_and_only_search_event", True),
        ),
        template=request.text(
            "customize_context_prompt", _TEMPLATES[own[1] if own else settings.language]
        ),
    )
    return {"context": reply.text}


def _similarity(hit: pb.EventHit) -> float | None:
    return hit.match.similarity if hit.match.HasField("similarity") else None


def _gist(hit: pb.EventHit) -> dict[str, Any]:
    gist: dict[str, Any] = {
        "id": hit.gist.id,
        "gist_data": {"content": hit.gist.content},
        "created_at": iso(hit.gist.create_time),
        "updated_at": iso(hit.gist.create_time),
    }
    similarity = _similarity(hit)
    return gist if similarity is None else gist | {"similarity": similarity}  # npm's takes no null


def _attributes(slotted: Any) -> dict[str, Any]:
    return {"topic": slotted.topic, "sub_topic": slotted.sub_topic}


def _slotted(message: type[Any], given: dict[str, Any], **more: Any) -> Any:
    attributes = typed("attributes", given.get("attributes"), dict, {})
    slot = {name: attributes.get(name) for name in ("topic", "sub_topic")}
    return build(message, content=given.get("content"), **slot, **more)


def _choice(request: Request) -> pb.EntryChoice:
    limits = "topic_limits" if request.text("topic_limits") else "topic_limits_json"  # npm's name
    return build(
        pb.EntryChoice,
        prefer_topics=request.texts("prefer_topics"),
        only_topics=request.texts("only_topics"),
        max_per_topic=request.count("max_subtopic_size", 0),
        topic_limits=typed(limits, request.parsed(limits, json.loads, None), dict, {}),
    )


def _chat_text(request: Request) -> str:
    """The last three messages. The client does not escape them, so the JSON may be cut short."""
    texts = []
    for escaped in _CHAT_TEXT.findall(request.text("chats_str"))[-3:]:
        try:
            texts.append(json.loads(f'"{escaped}"', strict=False))
        except ValueError:
            texts.append(escaped)
    return "\n".join(texts).encode(errors="replace")[-8000:].decode(errors="ignore").strip()


def _window_start(request: Request) -> Timestamp:
    start = Timestamp()
    times.set_time(
        start, max(0, times.now() - request.count("time_range_in_days", 180) * times.DAY)
    )
    return start


def _search(request: Request, gists: bool) -> Any:
    query = build(
        Query,
        text=request.text("query"),
        mode=SEARCH_MODE_SEMANTIC,
        limit=min(request.count("topk", 10), request.settings.max_results),
        min_similarity=request.parsed("similarity_threshold", float, 0.2),
    )
    return _with_threshold(
        request,
        pb.SearchEventsRequest,
        query=query,
        gists=gists,
        created_after=_window_start(request),
    ).hits


def _with_threshold(request: Request, message: type[Any], query: Query, **fields: Any) -> Any:
    """Memobase always sets one. Text that cannot be embedded goes by keyword, with none."""
    try:
        return request.for_user(message, query=query, **fields)
    except FailedPrecondition as error:
        if error.field != "query.min_similarity":
            raise
    query.ClearField("min_similarity")
    return request.for_user(message, query=query, **fields)


def _events(request: Request, **fields: Any) -> Any:
    count = request.count("topk", 10)
    events = request.for_user(pb.ListEventsRequest, page_size=count, **fields).events
    return {"events": [_event(event) for event in events[:count]]}


def _event(event: pb.Event, similarity: float | None = None) -> dict[str, Any]:
    return {
        "id": event.id,
        "event_data": {
            "profile_delta": [
                {"content": c.content, "attributes": _attributes(c)}
                for c in event.changes
                if not c.removed
            ],
            "event_tip": event.summary or None,
            "event_tags": [{"tag": tag.name, "value": tag.value} for tag in event.tags] or None,
        },
        "created_at": iso(event.create_time),
        "updated_at": iso(event.update_time),
        "similarity": similarity,
    }
