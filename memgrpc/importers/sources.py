"""Tells which format a file or folder has, and reads it with that format's reader."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from memgrpc import text_files
from memgrpc.importers import export_file
from memgrpc.importers.chats import is_chat, read_chats
from memgrpc.importers.dates import Dates
from memgrpc.importers.json_values import Value, read_json
from memgrpc.importers.memories import CONTENT_NAMES, read_memories
from memgrpc.importers.persistent_ai_memory import database_files, read_databases
from memgrpc.importers.reading import Item, Problem, Reading
from memgrpc.importers.tables import read_table
from memgrpc.v1.transfer_pb2 import EmbedderIdentity

_ENGRAM_FILE = ".aiengram_memory.jsonl"
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv")
_HEADER_LENGTH = 1 << 20
_PACKED = {
    b"PK\x03\x04": "it is a zip file or a workbook; unpack it, or save the sheet as CSV",
    b"\x1f\x8b": "it is compressed; pipe it in through zcat",
}


class Source(NamedTuple):
    format: str
    items: Callable[[], Iterable[Item]]  # each call starts again
    notes: list[str]
    embedder: EmbedderIdentity | None = None


def open_source(path: Path, dates: Dates, format: str | None = None) -> Source:
    """Raises ValueError if the whole of it is unusable."""
    if path.is_dir() and format in (None, "engram") and (path / _ENGRAM_FILE).exists():
        path = path / _ENGRAM_FILE
    format = format or _evident_format(path)
    if format == "persistent-ai-memory":
        if not database_files(path):
            raise ValueError(f"it holds neither {_ENGRAM_FILE} nor .db files")
        return _read_whole(dates, lambda reading: (format, read_databases(path, reading)))
    if path.is_dir():
        raise ValueError(f"it is a folder, with no file of the format {format}")
    if format == "memgrpc":
        embedder = export_file.read_header(_first_line(path))
        return Source(format, lambda: export_file.read_records(_lines(path)), [], embedder)
    text = _text(path)

    def read(reading: Reading) -> tuple[str, Iterable[Item]]:
        syntax, values = _values(text, path, format, reading)
        if format == "chat" or (format is None and is_chat(values)):
            return "chat", chain.from_iterable(read_chats(values, reading))
        return format or syntax, read_memories(values, reading)

    return _read_whole(dates, read)


def _evident_format(path: Path) -> str | None:
    if path.is_dir():
        return "persistent-ai-memory"
    with path.open("rb") as file:
        start = file.read(16)
    if start == b"SQLite format 3\0":
        return "persistent-ai-memory"
    for mark, problem in _PACKED.items():
        if start.startswith(mark):
            raise ValueError(problem)
    if export_file.is_export(_first_line(path)):
        return "memgrpc"
    return "engram" if path.name == _ENGRAM_FILE else None


def _values(
    text: str, path: Path, format: str | None, reading: Reading
) -> tuple[str, list[Value | Problem]]:
    suffix = path.suffix.lower()
    if format in (None, "chat"):
        looks_like_json = text.lstrip().startswith(("{", "[")) and suffix not in _TABLE_SUFFIXES
        format = "json" if looks_like_json or suffix in _JSON_SUFFIXES else "csv"
    if format == "csv" and text.strip():
        return format, list(read_table(text, CONTENT_NAMES, reading))
    return format, read_json(text)


def _read_whole(dates: Dates, read: Callable[[Reading], tuple[str, Iterable[Item]]]) -> Source:
    for reading in _passes(dates):
        format, found = read(reading)
        items = list(found)
    notes = [note + f" ({n:,} times)" * (n > 1) for note, n in reading.notes.items()]
    if not items:
        raise ValueError("; ".join(["it holds nothing to import", *notes]))
    if dates.used_zone:
        notes.append(f"times with no zone were read as {dates.zone}; --time-zone sets another")
    return Source(format, lambda: items, notes)


def chats_in(path: Path, dates: Dates) -> list[list[Item]]:
    """The items of a file of chats, chat by chat."""
    text = _text(path)
    for reading in _passes(dates):
        chats = list(read_chats(_values(text, path, "chat", reading)[1], reading))
    return chats


def _passes(dates: Dates) -> Iterator[Reading]:
    """A file is read again if one of its dates needed the rest of its column."""
    yield Reading(dates)
    if dates.needed_a_column:
        yield Reading(dates)


def _text(path: Path) -> str:
    """Without the fence around text that was copied from a chat. Lines keep their numbers."""
    text = text_files.decode(path.read_bytes())
    fenced = re.fullmatch(r"(\s*)```\w* *(\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] + fenced[2] if fenced else text


def _lines(path: Path) -> Iterator[str]:
    with text_files.open_text(path) as file:
        yield from file


def _first_line(path: Path) -> str:
    with text_files.open_text(path) as file:
        lines = iter(lambda: file.readline(_HEADER_LENGTH), "")
        return next((line for line in lines if line.strip()), "")
