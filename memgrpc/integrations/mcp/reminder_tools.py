"""The tools for reminders."""

from datetime import UTC, datetime, timedelta
from heapq import merge
from operator import attrgetter
from typing import Annotated

from pydantic import Field

from memgrpc.integrations.mcp.paging import PageToken, page_of
from memgrpc.integrations.mcp.shapes import Count, Memory, Results
from memgrpc.integrations.mcp.toolbox import Toolbox, tool


@tool("adds")
def create_reminder(
    box: Toolbox,
    content: str,
    due_time: Annotated[str, Field(description="ISO 8601 with an offset: 2030-05-01T09:00+02:00")],
) -> Memory:
    """Save something that the user must be reminded of from a given time on."""
    return Memory.of(box.scope.remember(content, category="task", due_time=due_time, source="mcp"))


@tool("reads")
def list_reminders(
    box: Toolbox,
    days_ahead: Annotated[float, Field(ge=0, le=36_500)] = 0,
    limit: Count = 20,
    page_token: PageToken = None,
) -> Results:
    """List the reminders that are due now, or within so many days, the soonest first."""
    until = datetime.now(UTC) + timedelta(days_ahead)
    each = (scope.reminders(due_by=until) for scope in box.scopes.named.values())
    due, following = page_of(merge(*each, key=attrgetter("due_time")), limit, page_token)
    return Results(results=[Memory.of(memory) for memory in due], next_page_token=following)


@tool("adds")
def complete_reminder(box: Toolbox, memory_id: str) -> Memory:
    """Mark a reminder as done. It stays as a memory."""
    return Memory.of(box.scopes.holding(memory_id).complete(memory_id))
