"""The MCP server. Only `server` and the tools need the SDK, which is the `mcp` extra."""

from memgrpc.errors import invalid, quoted

# A model chooses worse among many tools, so they come in sets.
SETS = {
    "memory": [
        "remember",
        "recall",
        "recall_all",
        "list_memories",
        "forget",
        "memory_stats",
        "get_system_prompt",
    ],
    "files": [
        "search_blog",
        "semantic_search_blog",
        "build_index",
        "list_blog_files",
        "blog_stats",
        "read_blog_file",
    ],
    "context": ["update_memory", "get_context"],
    "profile": ["save_memory", "get_user_profiles", "search_memories"],
    "review": ["review_memories", "merge_memories"],
    "conversations": ["save_messages", "search_conversations", "get_conversation"],
    "reminders": ["create_reminder", "list_reminders", "complete_reminder"],
    "tools": ["log_tool_call", "reflect_on_tools"],
}
DEFAULT_SETS = ("memory", "files", "context", "profile", "review")


def chosen_sets(given: str | None) -> list[str]:
    names = (given or "").replace(",", " ").split() or list(DEFAULT_SETS)
    for name in set(names) - {*SETS, "all"}:
        raise invalid("--tools", f"names {quoted(name)}; choose from {', '.join(SETS)} and all")
    return [name for name in SETS if name in names or "all" in names]
