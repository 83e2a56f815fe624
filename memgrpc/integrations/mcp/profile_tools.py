"""The tools for the user's profile, under Memobase's names and arguments.

What `save_memory` is given is also a memory, which every other tool can find, change and forget.
"""

from typing import Annotated, Any

from pydantic import Field

from memgrpc.client.blocking import Scope
from memgrpc.integrations.mcp.shapes import Done, Text, excerpt, one_line
from memgrpc.integrations.mcp.toolbox import Toolbox, ToolError, tool
from memgrpc.integrations.scopes import PROJECT, USER

SOURCE = "save_memory"
SAVED = "saved-"  # before a memory's id, it is the id of the message that the profile rests on


class Profile(Text):
    entries: list[dict[str, str]]


def teach_profile(scope: Scope, memory: Any) -> list[str]:
    """Returns the ids of the entries that changed."""
    said = {"id": SAVED + memory.id, "role": "user", "content": memory.content}
    scope.observe([said])
    job = scope.flush()
    if job and job.state == "failed":
        raise ToolError(f"It is saved, and will be read later; do not send it again. {job.reason}")
    for learned in map(scope.get, job.memory_ids if job else ()):
        if learned.version == 1 and learned.source_ids == [said["id"]]:
            scope.forget(learned.id)  # it only repeats the memory
    return [*job.added_entry_ids, *job.updated_entry_ids] if job else []


def retract_from_profile(scope: Scope, versions: list[Any]) -> None:
    """Deletes what the profile has learned from these versions of a memory alone."""
    saved = (version for version in versions if version.source == SOURCE)
    scope.delete_messages({SAVED + (version.merged_from or version.id) for version in saved})


@tool("adds")
def save_memory(box: Toolbox, text: str) -> Done:
    """Save something that the user said, and update their profile from it. Pass their own words."""
    memory = box.scope.remember(text, category="context", source=SOURCE, skip_duplicate=True)
    if memory.source != SOURCE:  # `remember` has stored the same words
        memory = box.scope.update(memory.id, source=SOURCE)  # type: ignore[assignment]
    entries = teach_profile(box.scope, memory)
    done = f"Saved as memory {memory.id}. Profile entries changed: {len(entries)}."
    return Done(text=done, ids=[memory.id, *entries])


@tool("reads")
def get_user_profiles(box: Toolbox) -> Profile:
    """Get everything in the user's profile."""
    own = (scope for name, scope in box.scopes.named.items() if name in (PROJECT, USER))
    found = [entry for scope in own for entry in scope.profile()]
    names = ("id", "topic", "sub_topic", "content")
    lines = [one_line(f"- {e.topic}::{e.sub_topic}:") + f" {excerpt(e)}" for e in found]
    entries = [{name: getattr(entry, name) for name in names} for entry in found]
    return Profile(text="\n".join(lines) or "The profile is empty.", entries=entries)


@tool("reads")
def search_memories(
    box: Toolbox, query: str, max_length: Annotated[int, Field(ge=1)] = 1000
) -> Done:
    """Get the user's profile, and the memories and events that bear on a query.

    max_length is in tokens.
    """
    found = box.scope.context(
        query,
        max_length,
        kinds=["entry", "gist", "memory"],
        include_buffer=True,
        further_scopes=box.scopes.further,
    )
    return Done.of_context(found)
