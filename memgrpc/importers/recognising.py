"""The one place that tells which format a file has."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from memgrpc.errors import quoted
from memgrpc.importers.files import File
from memgrpc.importers.formats import (
    chatgpt,
    chats,
    claude,
    claude_code,
    codex,
    export_file,
    mcp_memory,
    mem0,
    memories,
    notion,
    openmemory,
)
from memgrpc.importers.json_values import Value
from memgrpc.importers.reading import Item, Problem, Reading
from memgrpc.importers.samples import CONTENT_NAMES, Sample

ENGRAM_FILE = ".aiengram_memory.jsonl"
KNOWN = (
    "memgrpc reads the exports of ChatGPT, Claude, mem0, OpenMemory, Notion and memgrpc; the "
    "transcripts of Claude Code and Codex; the files of the MCP memory server, Engram and "
    "persistent-ai-memory; chats whose messages have a role or a sender; and JSON or CSV with "
    f"a field of text, called one of {', '.join(CONTENT_NAMES)}"
)
NOTE_SUFFIXES = (".md", ".markdown")
AS_NOTES = "Notes are not imported: run `memgrpc index FOLDER` to search them"
_SHOWN_KEYS = 12
_UPLOAD = re.compile(r"file[-_][A-Za-z0-9]{20,}-")  # as ChatGPT names the files sent to it


class Format(NamedTuple):
    name: str  # as --format has it
    recognises: Callable[[Sample], bool]
    read: Callable[[File, Reading], Iterator[Item]]
    files: str = ""  # a pattern for the names that its files have in a folder or a zip
    # Its ids are made from its program's, so one that comes again is the same record.
    derives_ids: bool = False
    has_hooks: bool = False  # which may have stored a chat as it went


def _is_engram(sample: Sample) -> bool:
    return sample.file.name == ENGRAM_FILE


def _is_note(sample: Sample) -> bool:
    """Its heading "# Notes" would pass for the header of a table of one column."""
    is_text = sample.is_table and sample.file.suffix in NOTE_SUFFIXES
    return is_text and all(len(row) == 1 for row in sample.objects)


def _is_csv(sample: Sample) -> bool:
    return sample.is_table and bool(sample.values)


_CHATS, _LINES = r"conversations(?:[-_ ].*)?\.json", r".*\.jsonl"
_CLAUDES = rf"{_CHATS}|(?:memories|projects|[0-9a-f-]{{36}})\.json"
# The first that recognises a file reads it, so the general ones come last.
FORMATS = [
    Format("memgrpc", export_file.recognises, export_file.read),
    Format("engram", _is_engram, partial(memories.read, syntax="json")),
    Format("chatgpt", chatgpt.recognises, chatgpt.read, _CHATS, True),
    Format("claude", claude.recognises, claude.read, _CLAUDES, True),
    Format("claude-code", claude_code.recognises, claude_code.read, _LINES, True, True),
    Format("codex", codex.recognises, codex.read, _LINES, True, True),
    Format("mcp-memory", mcp_memory.recognises, mcp_memory.read, r"memory\.jsonl?", True),
    Format("chat", chats.recognises, chats.read),
    Format("openmemory", openmemory.recognises, openmemory.read, r"memories\.jsonl?"),
    Format("mem0", mem0.recognises, mem0.read),
    Format("notion", notion.recognises, notion.read, r".*[0-9a-f]{32}(?:_all)?\.csv"),
    Format("csv", _is_csv, partial(memories.read, syntax="csv")),
    Format("json", memories.recognises, partial(memories.read, syntax="json")),
]
FORMAT_NAMED = {format.name: format for format in FORMATS}


def format_of(file: File) -> Format:
    """Raises ValueError, with what the file holds, if it has none that is known."""
    sample = Sample(file)
    if _is_note(sample):
        raise ValueError(f"it is Markdown. {AS_NOTES}")
    for format in FORMATS:
        if format.recognises(sample):
            return format
    raise ValueError(_what_is_in(sample))


def format_among_others(file: File, only: str | None) -> Format | None:
    """A folder or a zip holds much else, so a file there must have a format's name and shape."""
    name = PurePosixPath(file.name).name
    named = [each for each in FORMATS if each.files and re.fullmatch(each.files, name)]
    named = [each for each in named if only in (None, each.name)]
    if not named or not file.size or _UPLOAD.match(name):
        return None
    sample = Sample(file)
    found = next((each for each in named if each.recognises(sample)), None)
    if not found and not sample.objects and (problem := _first_problem(sample)):
        raise ValueError(problem)
    return found


def _first_problem(sample: Sample) -> str | None:
    members = (each.value if isinstance(each, Value) else each for each in sample.values)
    flat = (x for each in members for x in (each if isinstance(each, list) else [each]))
    return next((f"{x.place}: {x.problem}" for x in flat if isinstance(x, Problem)), None)


def _what_is_in(sample: Sample) -> str:
    if sample.has("data_files", "total_files"):
        return "it only lists the zips of Claude's export: download them, and import their folder"
    if sample.is_table:
        found = f"it starts with {quoted(sample.first_line.strip())}"
        return f"{found}, and no header names a column of text. {KNOWN}"
    if sample.objects:
        keys = list(dict.fromkeys(key for each in sample.objects for key in each))
        shown = ", ".join(quoted(key, 40) for key in keys[:_SHOWN_KEYS]) or "none"
        shown += f" and {len(keys) - _SHOWN_KEYS:,} more" * (len(keys) > _SHOWN_KEYS)
        return f"its shape is not known: it is JSON whose objects have the keys {shown}. {KNOWN}"
    if problem := _first_problem(sample):
        return problem
    values = [each.value for each in sample.values if isinstance(each, Value) and each.value != []]
    if not values:
        return "it holds nothing to import"
    return f"its shape is not known: it is the JSON {quoted(values[0])}. {KNOWN}"
