"""A memory service for Google's Agent Development Kit. Each event with text is a message."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from google.adk.events import Event
from google.adk.memory.base_memory_service import BaseMemoryService, SearchMemoryResponse
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.sessions import Session
from google.genai.types import Content, Part

from memgrpc.client.asynchronous import AsyncClient
from memgrpc.client.blocking import Client
from memgrpc.client.operations import ScopeOperations
from memgrpc.client.steps import Steps
from memgrpc.client.values import positive
from memgrpc.errors import NotFound, invalid, quoted
from memgrpc.integrations import chats
from memgrpc.integrations.chats import Json
from memgrpc.integrations.link import impatient, or_warn, run
from memgrpc.integrations.plain_values import check_type, digest, loggable
from memgrpc.text_files import cut

_MOST_IDS = 1000  # in one request


class MemgrpcMemoryService(BaseMemoryService):
    """ADK's user is the scope's `user_id`, and its app's name is the `model_id`."""

    def __init__(
        self,
        client: Client | AsyncClient,
        *,
        namespace: str | None = None,
        limit: int = 10,
        min_similarity: float | None = None,
        profile: bool = True,
        timeout: float = 5,
    ) -> None:
        check_type("client", client, Client | AsyncClient, "a client, from memgrpc.connect()")
        positive("limit", limit)
        self._client, self._namespace = impatient(client, timeout), namespace
        self._limit, self._min_similarity, self._profile = limit, min_similarity, profile

    async def add_session_to_memory(self, session: Session) -> None:
        await self.add_events_to_memory(
            app_name=session.app_name,
            user_id=session.user_id,
            events=session.events,
            session_id=session.id,
        )

    async def add_events_to_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        events: Sequence[Event],
        session_id: str | None = None,
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        """Stores the events that are new, and deletes those that have been rewound."""
        scope, conversation = self._scope(app_name, user_id), session_id or "default"
        events, metadata = list(events), loggable(custom_metadata or {})
        with or_warn("these events were not saved"):
            await run(scope, self._add(scope, conversation, events, metadata))

    async def add_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        memories: Sequence[MemoryEntry],
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        """An entry with an `id` replaces the one that was added with that id."""
        scope = self._scope(app_name, user_id)
        writes = [
            {
                "content": _text(entry.content),
                "id": entry.id,
                "key": entry.id,
                "agent": entry.author,
                "event_time": _moment(entry.timestamp),
                "metadata": loggable({**(custom_metadata or {}), **entry.custom_metadata}),
            }
            for entry in memories
        ]
        with or_warn("these memories were not saved"):
            await run(scope, ScopeOperations.remember_many.steps(scope, writes))

    async def search_memory(
        self, *, app_name: str, user_id: str, query: str
    ) -> SearchMemoryResponse:
        scope, found = self._scope(app_name, user_id), []
        if query.strip():
            with or_warn("this search of memory finds nothing"):
                steps = ScopeOperations.recall.steps(
                    scope,
                    cut(query, chats.LONGEST_QUERY),
                    self._limit,
                    kinds=["memory", "message"],
                    min_similarity=self._min_similarity,
                )
                found = [_entry(hit) for hit in await run(scope, steps) if hit.content]
        return SearchMemoryResponse(memories=found)

    async def delete_memory(
        self, *, app_name: str, user_id: str, memory_id: str | None = None
    ) -> None:
        if memory_id:
            scope = self._scope(app_name, user_id)
            await run(scope, _delete(scope, memory_id))

    def _scope(self, app_name: str, user_id: str) -> ScopeOperations:
        return self._client.scope(user_id, app_name, self._namespace)

    def _add(
        self, scope: ScopeOperations, conversation: str, events: list[Event], metadata: Json
    ) -> Steps[None]:
        for event in events:
            yield from _rewind(scope, conversation, event)
        said = (event for event in _live(events) if not event.partial and _text(event.content))
        new = {digest(conversation, event.id): event for event in said}
        ids = list(new)
        for at in range(0, len(ids), _MOST_IDS):
            for known in (
                yield from ScopeOperations.get_messages.steps(scope, ids[at : at + _MOST_IDS])
            ):
                del new[known.id]
        chat = [_message(event, metadata) | {"id": name} for name, event in new.items()]
        yield from chats.appending(scope, conversation, chat, self._profile)


def _live(events: list[Event]) -> list[Event]:
    """Without those between a rewind and the start of the invocation that it names."""
    starts = {event.invocation_id: at for at, event in reversed(list(enumerate(events)))}
    live, end = [], len(events)
    for at, event in reversed(list(enumerate(events))):
        if at < end and (target := event.actions.rewind_before_invocation_id):
            end = starts.get(target, 0)  # if it is not among these, it came before them
        elif at < end:
            live.append(event)
    return live[::-1]


def _rewind(scope: ScopeOperations, conversation: str, event: Event) -> Steps[None]:
    if target := event.actions.rewind_before_invocation_id:
        begun = ScopeOperations.messages.steps(scope, conversation, where={"invocation_id": target})
        for first in (yield from begun.all())[:1]:
            yield from ScopeOperations.delete_messages.steps(
                scope, conversation_id=conversation, since=first.event_time, until=_time(event)
            )


def _delete(scope: ScopeOperations, memory_id: str) -> Steps[None]:
    with suppress(NotFound):
        yield from ScopeOperations.forget.steps(scope, memory_id)
    for message in (yield from ScopeOperations.get_messages.steps(scope, [memory_id])):
        yield from ScopeOperations.delete_messages.steps(scope, [memory_id])
        # An empty message keeps the id, or adding the session again would bring the event back.
        metadata = {"invocation_id": message.metadata.get("invocation_id")}
        kept = {"id": memory_id, "event_time": message.event_time, "metadata": metadata}
        yield from chats.appending(scope, message.conversation_id, [chats.reply() | kept], False)


def _message(event: Event, metadata: Json) -> Json:
    text, is_users = _text(event.content), event.author == "user"
    return (chats.question(text) if is_users else chats.reply(text)) | {
        "agent": None if is_users else event.author,
        "event_time": _time(event),
        "metadata": metadata | {"invocation_id": event.invocation_id},
    }


def _entry(hit: Any) -> MemoryEntry:
    role = hit.role if hit.kind == "message" else None
    return MemoryEntry(
        id=hit.id,
        content=Content(
            role="user" if role in ("user", None) else "model", parts=[Part(text=hit.content)]
        ),
        author=hit.agent or role,
        timestamp=hit.event_time.isoformat(),
        custom_metadata=hit.metadata,
    )


def _text(content: Content | None) -> str:
    parts = (content and content.parts) or ()
    return "\n".join(part.text for part in parts if part.text and not part.thought).strip()


def _time(event: Event) -> datetime:
    return datetime.fromtimestamp(event.timestamp, UTC)


def _moment(timestamp: str | None) -> datetime | None:
    """ADK writes local times, with no zone."""
    try:
        return datetime.fromisoformat(timestamp).astimezone(UTC) if timestamp else None
    except ValueError:
        raise invalid("timestamp", f"is {quoted(timestamp)}, which is not ISO 8601") from None
