"""The MCP server. Only `server` and the tools need the SDK, which is the `mcp` extra."""

from memgrpc.errors import invalid, quoted

# A model chooses worse among many tools, so they come in sets. Each set whose results may be cut
# has read_memory, which gives the rest.
SETS = {
    "core": ["remember", "search", "read_memory", "list_memories", "update_memory", "forget"],
    "memory": [
        "remember",
        "recall",
        "recall_all",
        "list_memories",
        "forget",
        "memory_stats",
        "get_system_prompt",
        "read_memory",
    ],
    "files": [
        "search_blog",
        "semantic_search_blog",
        "build_index",
        "list_blog_files",
        "blog_stats",
        "read_blog_file",
    ],
    "context": ["update_memory", "get_context", "read_memory"],
    "profile": ["save_memory", "get_user_profiles", "search_memories", "read_memory"],
    "review": ["review_memories", "merge_memories", "read_memory"],
    "conversations": ["save_messages", "search_conversations", "get_conversation", "read_memory"],
    "reminders": ["create_reminder", "list_reminders", "complete_reminder", "read_memory"],
    "tools": ["log_tool_call", "reflect_on_tools"],
}
DEFAULT_SETS = ("memory", "files", "context", "profile", "review")


def chosen_sets(given: str | None) -> list[str]:
    names = (given or "").replace(",", " ").split() or list(DEFAULT_SETS)
    for name in set(names) - {*SETS, "all"}:
        raise invalid("--tools", f"names {quoted(name)}; choose from {', '.join(SETS)} and all")
    return [name for name in SETS if name in names or "all" in names]
