"""The tools for reminders."""

from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Annotated

from pydantic import Field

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
    box: Toolbox, days_ahead: Annotated[float, Field(ge=0, le=36_500)] = 0, limit: Count = 20
) -> Results:
    """List the reminders that are due now, or within so many days, the soonest first."""
    due = box.scope.reminders(due_by=datetime.now(UTC) + timedelta(days_ahead))
    return Results(results=[Memory.of(memory) for memory in islice(due, limit)])


@tool("adds")
def complete_reminder(box: Toolbox, memory_id: str) -> Memory:
    """Mark a reminder as done. It stays as a memory."""
    return Memory.of(box.scope.complete(memory_id))
