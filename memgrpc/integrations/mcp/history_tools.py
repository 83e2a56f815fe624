"""The tools for conversations and for the tool log."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from memgrpc.integrations.mcp.paging import PageToken, offset_in
from memgrpc.integrations.mcp.shapes import Count, Done, History, Message, Results, Text
from memgrpc.integrations.mcp.toolbox import Toolbox, tool


class NewMessage(BaseModel):
    model_config = ConfigDict(extra="forbid")

    role: str
    content: str
    speaker: str | None = None


class Reflection(Text):
    findings: dict[str, Any]


@tool("adds")
def save_messages(box: Toolbox, conversation_id: str, messages: list[NewMessage]) -> Done:
    """Append messages to a conversation, so that they can be searched later."""
    given = [message.model_dump() | {"source": "mcp"} for message in messages]
    ids = [message.id for message in box.scope.add_messages(conversation_id, given)]
    return Done(text=f"Saved {len(ids)} messages.", ids=ids)


@tool("reads")
def search_conversations(
    box: Toolbox,
    query: str,
    max_results: Count = 10,
    conversation_id: str | None = None,
    history: History = None,
) -> Results:
    """Search saved conversations. The query may name a speaker or a time, such as last week."""
    hits = box.scope.search_messages(
        query,
        max_results,
        conversation_id=conversation_id,
        history=history,
        further_scopes=box.scopes.further,
    )
    found = [Message.of(hit, scope=box.scopes.name_of(hit.scope_index)) for hit in hits]
    return Results(results=[*found], warnings=hits.warnings)


@tool("reads")
def get_conversation(
    box: Toolbox, conversation_id: str | None = None, last: Count = 20, page_token: PageToken = None
) -> Results:
    """Read the latest messages of a saved conversation, or of all of them, in order.

    The next page has the messages before those.
    """
    seen = offset_in(page_token)
    for scope in box.scopes.named.values() if conversation_id else [box.scope]:
        if latest := list(scope.messages(conversation_id, last=seen + last + 1)):
            break
    unseen = latest[: max(len(latest) - seen, 0)]
    return Results(
        results=[Message.of(message) for message in unseen[-last:]],
        next_page_token=str(seen + last) if len(unseen) > last else None,
    )


@tool("adds")
def log_tool_call(
    box: Toolbox,
    tool_name: str,
    arguments: dict[str, Any] | None = None,
    result: Any = None,
    error: str | None = None,
    duration_ms: float | None = None,
    conversation_id: str | None = None,
) -> Done:
    """Record a call of some other tool, and how it ended, for reflect_on_tools."""
    call = box.scope.log_tool_call(
        tool_name,
        arguments,
        result,
        error,
        duration_ms=duration_ms,
        conversation_id=conversation_id,
    )
    return Done(text=f"Logged the call of {tool_name}.", ids=[call.id])


@tool("reads")
def reflect_on_tools(
    box: Toolbox, days: Annotated[float, Field(gt=0, le=36_500)] = 7
) -> Reflection:
    """Find common sequences, repeated failures, retry loops and slow tools in recent calls."""
    findings = box.scope.reflect(since=datetime.now(UTC) - timedelta(days)).to_dict()
    return Reflection(text=findings.pop("text"), findings=findings)
