"""Reads the SQLite files of persistent-ai-memory, rotated and archived ones included."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from memgrpc.client.values import build
from memgrpc.errors import quoted
from memgrpc.importers.conversations import as_json
from memgrpc.importers.formats.chats import role_of
from memgrpc.importers.formats.memories import memory_record, provenance_of
from memgrpc.importers.reading import (
    TIME_NAMES,
    Fields,
    Item,
    Problem,
    Reading,
    attempt,
    metadata_json,
)
from memgrpc.v1.conversation_pb2 import Message
from memgrpc.v1.tool_log_pb2 import ToolCall
from memgrpc.v1.transfer_pb2 import Record

Row: TypeAlias = dict[str, Any]
_OWNERS = ("user_id", "model_id")
_VECTORS = ("embedding", "embedding_dimension")  # another model's


def database_files(path: Path) -> list[Path]:
    """Those in use come before the archived ones."""
    if not path.is_dir():
        return [path]
    folder = path / "memory_data" if (path / "memory_data").is_dir() else path
    return [*sorted(folder.glob("*.db")), *sorted(folder.glob("archives/**/*.db"), reverse=True)]


def read_databases(path: Path, reading: Reading) -> Iterator[Item]:
    tables: dict[str, dict[object, tuple[str, Row]]] = {name: {} for name in _TABLES}
    owners: dict[object, Row] = {}
    left_out: Counter[str] = Counter()
    for file in database_files(path):
        name = file.relative_to(path) if path.is_dir() else file.name
        try:
            for table, number, row in _rows(file):
                if table in _TABLES:
                    _keep(tables[table], _TABLES[table][0], f"{name}, {table}, row {number}", row)
                    continue
                left_out[table] += 1
                if table == "conversations":
                    known = {key: row[key] for key in _OWNERS if key in row}
                    owners.setdefault(row.get("conversation_id"), known)
        except sqlite3.Error as error:
            yield Problem(str(name), f"cannot be read: {error}")
    for table, rows in tables.items():
        for place, row in rows.values():
            inherited = owners.get(row.get("conversation_id"), {}) if table == "messages" else {}
            yield from attempt(place, _TABLES[table][1], inherited | row, reading)
    if left_out:
        listed = ", ".join(f"{table} ({count:,})" for table, count in sorted(left_out.items()))
        reading.notes[f"these tables were left out, with so many rows: {listed}"] += 1


def _rows(file: Path) -> Iterator[tuple[str, int, Row]]:
    with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as database:
        names = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
        for (table,) in database.execute(names).fetchall():
            rows = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
            columns = [column[0].lower() for column in rows.description]
            for number, values in enumerate(rows, 1):
                yield table, number, _tidied(dict(zip(columns, values, strict=True)))


def _tidied(row: Row) -> Row:
    if isinstance(created := row.get("created_at"), str) and created[10:11] == " ":
        row["created_at"] = created + "Z" * (len(created) == 19)  # SQLite's default is in UTC
    return {
        name: value
        for name, value in row.items()
        if value not in (None, "", "null" if name in ("tags", "metadata") else None)
        and name not in _VECTORS
        and not (name in _OWNERS and value == "unknown")
    }


def _keep(rows: dict[object, tuple[str, Row]], id_column: str, place: str, row: Row) -> None:
    """Rotation copies rows from file to file. The one that was updated last is kept."""
    # The simple tables count from 1 in every file, so their numbers tell no rows apart.
    key = row.get(id_column) or repr(row)
    row.pop("id", None)
    if id_column in row:
        row["id"] = row.pop(id_column)
    updated = str(row.get("timestamp_updated", ""))
    if key not in rows or updated > str(rows[key][1].get("timestamp_updated", "")):
        rows[key] = place, row


def _memory(category: str | None, row: Row, reading: Reading) -> Record:
    row = dict(row)
    if category:
        row["category"] = category
    if "timestamp_created" in row:
        row["event_time"] = row.pop("timestamp_created")
    if "content" not in row:
        row["content"] = row.pop("description", None) or row.pop("insight", None)
    return memory_record(row, reading)


def _scheduled(category: str, row: Row, reading: Reading) -> Record:
    row = dict(row)
    if "title" in row:
        parts = (row.get(name) for name in ("title", "description", "location", "content"))
        row["content"] = "\n".join(str(part) for part in parts if part)
    row["due_time"] = row.pop("due_datetime", None) or row.pop("scheduled_datetime", None)
    row["importance"] = row.pop("priority_level", None)
    flags = [row.pop(name, 0) not in (0, "0") for name in ("completed", "is_completed")]
    if any(flags) or row.get("status") in ("completed", "cancelled"):
        ended = row.pop("completed_at", None) or row.get("cancelled_at")
        row["complete_time"] = ended or row["due_time"] or row.get("created_at")
    elif "completed_at" in row:  # it was opened again
        row["last_completed_at"] = row.pop("completed_at")
    return _memory(category, row, reading)


def _message(row: Row, reading: Reading) -> Record:
    fields = Fields(row, reading)
    scope = fields.scope()
    message = build(
        Message,
        id=fields.text("id"),
        conversation_id=fields.text("conversation_id", "session_id") or "persistent-ai-memory",
        role=role_of(fields.text("role") or ""),
        content=fields.text("content"),
        event_time=fields.time(*TIME_NAMES),
        provenance=provenance_of(fields),
        metadata_json=metadata_json(fields.rest()),
    )
    return reading.with_id(Record(scope=scope, message=message))


def _tool_call(row: Row, reading: Reading) -> Record:
    fields = Fields(row, reading)
    scope, duration = fields.scope(), fields.take("execution_time_ms")
    if not isinstance(duration, int | float | None):
        raise ValueError(f"execution_time_ms {quoted(duration)} is not a number")
    status = fields.text("status") or "success"
    call = build(
        ToolCall,
        id=fields.text("id"),
        tool_name=fields.text("tool_name"),
        arguments_json=as_json(fields.take("parameters")),
        result_json=as_json(fields.take("result")),
        error=fields.text("error_message") or (None if status == "success" else status),
        duration_ms=duration,
        event_time=fields.time(*TIME_NAMES),
        provenance=provenance_of(fields),
        metadata_json=metadata_json(fields.rest()),
    )
    return reading.with_id(Record(scope=scope, tool_call=call))


# Each table's id column, and what makes a record of its row.
_TABLES: dict[str, tuple[str, Callable[[Row, Reading], Record]]] = {
    "curated_memories": ("memory_id", partial(_memory, None)),
    "memories": ("memory_id", partial(_memory, None)),
    "project_insights": ("insight_id", partial(_memory, "insight")),
    "insights": ("insight_id", partial(_memory, "insight")),
    "ai_reflections": ("reflection_id", partial(_memory, "reflection")),
    "code_context": ("context_id", partial(_memory, "context")),
    "reminders": ("reminder_id", partial(_scheduled, "reminder")),
    "appointments": ("appointment_id", partial(_scheduled, "appointment")),
    "messages": ("message_id", _message),
    "tool_calls": ("call_id", _tool_call),
    "tool_usage": ("call_id", _tool_call),
}
