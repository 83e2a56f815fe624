import sqlite3
from contextlib import closing
from datetime import timedelta, timezone

from tests.importers.reading import Read
from tests.support import at, contents

MADE = "2025-03-01T10:00:00-05:00"


def table(file, name, *rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with closing(sqlite3.connect(file)) as database, database:
        database.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
        insert = f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})"
        database.executemany(insert, [[row.get(column) for column in columns] for row in rows])


def test_memories_from_live_and_archived_files(tmp_path):
    row = {"memory_id": "m1", "timestamp_created": MADE, "timestamp_updated": "2025-03-01"}
    row |= {"content": "Old", "memory_type": "preference", "importance_level": 8, "tags": '["a"]'}
    row |= {"embedding": b"\xff\0", "created_at": "2025-03-02 15:00:00"}
    newer = row | {"content": "New", "timestamp_updated": "2025-04-01", "user_id": "ana"}
    folder = tmp_path / "memory_data"
    table(folder / "ai_memories.db", "curated_memories", row, {"memory_id": "m2", "content": ""})
    table(folder / "archives/ai_memories_20250401.db", "curated_memories", newer)
    table(folder / "ai_memories.db", "memories", {"id": 1, "content": "One"})
    table(folder / "archives/ai_memories_20250401.db", "memories", {"id": 1, "content": "Two"})
    (folder / "schedule.db").write_text("not a database at all")
    read = Read(tmp_path)
    assert contents(read.values) == ["New", "One", "Two"]
    memory = read.values[0]
    assert (memory.id, memory.category, memory.importance) == ("m1", "preference", 8)
    assert (memory.tags, memory.event_time) == (["a"], at(2025, 3, 1, 15))
    assert read.records[0].scope.user_id == "ana"
    assert read.problems == [
        "memory_data/schedule.db: cannot be read: file is not a database",
        "memory_data/ai_memories.db, curated_memories, row 2: "
        "has no text under content, text or memory",
    ]


def test_the_schedule(tmp_path):
    due = {"content": "Call", "due_datetime": "2025-03-05T09:00:00", "user_id": "unknown"}
    table(
        tmp_path / "schedule.db",
        "reminders",
        due | {"reminder_id": "r1", "completed": 0, "created_at": "2025-03-01 15:00:00"},
        due | {"reminder_id": "r2", "completed": 0, "is_completed": 1, "completed_at": MADE},
        due | {"reminder_id": "r3", "completed": 1, "priority_level": 9},
    )
    visit = {"appointment_id": "a1", "title": "Dentist", "location": "Porto", "status": "cancelled"}
    visit |= {"scheduled_datetime": 1741165200, "cancelled_at": MADE}
    table(tmp_path / "schedule.db", "appointments", visit)
    read = Read(tmp_path, zone=timezone(timedelta(hours=1)))
    made, due_time = at(2025, 3, 1, 15), at(2025, 3, 5, 8)
    assert [(v.category, v.due_time, v.complete_time) for v in read.values] == [
        ("reminder", due_time, None),
        ("reminder", due_time, made),
        ("reminder", due_time, due_time),
        ("appointment", at(2025, 3, 5, 9), made),
    ]
    assert (read.values[0].event_time, read.records[0].scope.user_id) == (made, "")
    assert read.values[2].importance == 9 and read.values[3].content == "Dentist\nPorto"


def test_messages_tool_calls_and_the_tables_left_out(tmp_path):
    chats, said = tmp_path / "conversations.db", {"conversation_id": "c", "timestamp": MADE}
    table(chats, "messages", said | {"message_id": "1", "role": "user", "content": "Hello"})
    table(chats, "conversations", {"conversation_id": "c", "user_id": "ana", "model_id": "m"})
    table(chats, "sessions", {"session_id": "1"}, {"session_id": "2"})
    failed = {"call_id": "t", "tool_name": "find", "parameters": '{"q": 1}', "status": "timeout"}
    table(tmp_path / "mcp_tool_calls.db", "tool_calls", failed | {"execution_time_ms": 12})
    read = Read(tmp_path)
    message, call = read.values
    assert (message.conversation_id, read.records[0].scope.user_id) == ("c", "ana")
    assert (call.arguments, call.error, call.duration_ms) == ({"q": 1}, "timeout", 12)
    assert "conversations (1), sessions (2)" in read.notes
