"""The tools for a folder of notes, under AI Engram's names and arguments."""

import time
from itertools import islice
from typing import Annotated

from pydantic import Field

from memgrpc.integrations.mcp.paging import PageToken, page_of
from memgrpc.integrations.mcp.shapes import Count, Counts, File, Passage, Results, Text, one_line
from memgrpc.integrations.mcp.toolbox import Toolbox, ToolError, tool

Collection = Annotated[str, Field(description="all, or one that blog_stats lists, such as posts.")]

# Clients give up on a call after about a minute, and a model takes in only so much.
_INDEX_SECONDS, _SEARCH_SECONDS = 30, 10
_MOST_FILES, _MOST_CHARACTERS, _MOST_BACKLINKS = 2000, 200_000, 100


class FileText(Text):
    path: str
    other_matches: list[str]
    backlinks: list[str]
    has_more_backlinks: bool

    def __str__(self) -> str:
        others = f" (also matching: {', '.join(self.other_matches)})" if self.other_matches else ""
        sources = ", ".join(map(one_line, self.backlinks)) + " and more" * self.has_more_backlinks
        linked = f"\nLinked from: {sources}" if sources else ""
        return f"File: {self.path}{others}{linked}\n\n{self.text}"


def _await_embedding(box: Toolbox, seconds: float, force: bool = False) -> str:
    """Returns the workspace's name once it is embedded, or time is up."""
    workspace, deadline = box.sync(force).workspace, time.monotonic() + seconds
    while workspace.pending_count and time.monotonic() < deadline:
        if box.client.health().embedder.state not in ("loading", "ready"):
            break
        time.sleep(0.2)
        workspace = box.client.workspace_stats(workspace.name, namespace=box.namespace).workspace
    return str(workspace.name)


def _search(box: Toolbox, name: str, query: str, collection: str, limit: int, mode: str) -> Results:
    hits = box.client.search_files(
        name, query, limit, collection=collection, mode=mode, namespace=box.namespace
    )
    return Results(results=[Passage.of(hit) for hit in hits], warnings=hits.warnings)


@tool("reads")
def search_blog(
    box: Toolbox, query: str, collection: Collection = "all", max_results: Count = 10
) -> Results:
    """Search the user's markdown notes by keyword. Best for names and exact terms."""
    result = box.sync()
    found = _search(box, result.workspace.name, query, collection, max_results, "keyword")
    found.warnings += result.warnings
    return found


@tool("reads")
def semantic_search_blog(
    box: Toolbox, query: str, collection: Collection = "all", max_results: Count = 10
) -> Results:
    """Search the user's markdown notes by meaning. Best when their wording is not known."""
    name = _await_embedding(box, _SEARCH_SECONDS)
    return _search(box, name, query, collection, max_results, "semantic")


@tool("adds")
def build_index(box: Toolbox, collection: Collection = "all", force: bool = False) -> Counts:
    """Index and embed the notes now. Searches do so anyway; force does it all again."""
    name = box.sync().workspace.name
    files = sum(1 for _ in box.client.files(name, collection, namespace=box.namespace))
    stats = box.client.workspace_stats(
        _await_embedding(box, _INDEX_SECONDS, force), namespace=box.namespace
    )
    state = stats.workspace
    counts = {
        "files": files,
        "passages": state.passage_count,
        "not yet embedded": state.pending_count,
    }
    more = ["Embedding goes on in the background."] if state.pending_count else []
    return Counts.listing("Indexed", counts, *more, *stats.warnings)


@tool("reads")
def list_blog_files(
    box: Toolbox, collection: Collection = "all", page_token: PageToken = None
) -> Results:
    """List the user's notes, with titles and paths."""
    result = box.sync()
    files = box.client.files(result.workspace.name, collection, namespace=box.namespace)
    page, following = page_of(files, _MOST_FILES, page_token)
    return Results(
        results=[File.of(file) for file in page],
        warnings=result.warnings,
        next_page_token=following,
    )


@tool("reads")
def blog_stats(box: Toolbox) -> Counts:
    """Count the user's notes in each collection, and their words."""
    result = box.sync()
    stats = box.client.workspace_stats(result.workspace.name, namespace=box.namespace)
    counts = {"all": stats.file_count, **stats.collections, "words": stats.word_count}
    return Counts.listing("Notes", counts, *result.warnings)


@tool("reads")
def read_blog_file(
    box: Toolbox, file_path: str, start_line: Annotated[int, Field(ge=1)] = 1
) -> FileText:
    """Read a note, by its path or by a part of its name, and see which notes link to it."""
    name = box.sync().workspace.name
    found = box.client.read_file(name, file_path, namespace=box.namespace)
    lines = found.content.split("\n")
    if start_line > len(lines):
        raise ToolError(f"{found.path} has only {len(lines):,} lines.")
    text = "\n".join(lines[start_line - 1 :])
    if len(text) > _MOST_CHARACTERS:
        text = text[:_MOST_CHARACTERS]
        following = start_line + max(text.count("\n"), 1)
        text += f"\n\n[Cut short. Call again with start_line={following} for more.]"
    sources = box.client.backlinks(name, found.path, exact=True, namespace=box.namespace)
    paths = [source.path for source in islice(sources, _MOST_BACKLINKS + 1)]
    has_more = len(paths) > _MOST_BACKLINKS
    return FileText.of(
        found, text=text, backlinks=paths[:_MOST_BACKLINKS], has_more_backlinks=has_more
    )
