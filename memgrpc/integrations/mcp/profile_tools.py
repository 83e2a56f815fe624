"""The tools for the user's profile, under Memobase's names and arguments."""

from typing import Annotated

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from memgrpc.integrations.mcp.shapes import Done, Text, one_line
from memgrpc.integrations.mcp.toolbox import Toolbox, tool


class Profile(Text):
    entries: list[dict[str, str]]


@tool("adds")
def save_memory(box: Toolbox, text: str) -> Done:
    """Update the user's profile from something they said. Pass their own words."""
    saved = box.scope.observe([{"role": "user", "content": text}])
    job = box.scope.flush()
    if job and job.state == "failed":
        raise ToolError(f"It is saved, and will be read later; do not send it again. {job.reason}")
    ids = [*job.added_entry_ids, *job.updated_entry_ids] if job else [saved.blob_id]
    return Done(text=f"Saved. Profile entries changed: {len(ids)}.", ids=ids)


@tool("reads")
def get_user_profiles(box: Toolbox) -> Profile:
    """Get everything in the user's profile."""
    names = ("id", "topic", "sub_topic", "content")
    entries = [{name: getattr(entry, name) for name in names} for entry in box.scope.profile()]
    lines = [one_line("- {topic}::{sub_topic}: {content}".format(**entry)) for entry in entries]
    return Profile(text="\n".join(lines) or "The profile is empty.", entries=entries)


@tool("reads")
def search_memories(
    box: Toolbox, query: str, max_length: Annotated[int, Field(ge=1)] = 1000
) -> Done:
    """Get the user's profile, and the past events that bear on a query, in max_length tokens."""
    found = box.scope.context(query, max_length, kinds=["entry", "gist"], include_buffer=True)
    return Done(text=found.text or "Nothing found.", ids=found.ids)
