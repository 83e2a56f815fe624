import asyncio
import json

import pytest

import memgrpc
from memgrpc.integrations.ai_memory_core import AIMemorySystem, DatabaseError

DEFAULTS = {"require_user_id": False, "require_model_id": False, "default_user_id": "someone"}


def test_every_method_with_default_ids(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MEMGRPC_DATA", str(data))
    (tmp_path / "memory_config.json").write_text(
        json.dumps({"tool_requirements": DEFAULTS}), "utf-16"
    )

    async def use():
        system = await AIMemorySystem.create()
        oboe = await system.store_memory("Plays the oboe", metadata={"importance": "high"})
        await system.store_memory("The tax form is due")
        (hit,) = await system.search_memories("woodwind music", similarity_threshold=0.25)
        assert hit.keys() >= {"id", "content", "similarity", "metadata", "created_at"}
        assert (hit["id"], hit["metadata"]) == (oboe, {"importance": "high"})
        assert [m["content"] for m in await system.list_recent_memories(1)] == [
            "The tax form is due"
        ]
        assert not await system.list_recent_memories(user_id="another")
        for word in ("one", "two", "three"):
            await system.store_conversation("user", word)
        for offset, words in {None: ["two", "three"], 0: ["one", "two"], 2: ["three"]}.items():
            assert [
                t["content"] for t in await system.get_conversation_history(2, offset=offset)
            ] == words
        assert (await system.search_conversations("two"))[0]["role"] == "user"
        for name in ("find", "save") * 2:
            await system.log_tool_call(name, {"q": 1}, {3}, metadata={"execution_time_ms": 5})
        assert [c["result"] for c in await system.get_tool_call_history("find")] == [[3], [3]]
        assert "find" in await system.reflect_on_tool_usage()
        system._scope(None, None).remember("Dentist", due_time="2030-01-01")
        health = await system.get_system_health()
        await system.close()
        return health

    health = asyncio.run(use())
    counts = {name: database["row_count"] for name, database in health["databases"].items()}
    assert counts == {"ai_memories": 2, "conversations": 3, "schedule": 1, "mcp_tool_calls": 4}
    assert (health["status"], health["providers"]["status"]) == ("healthy", "available")


def test_ids_are_required_and_a_dead_store_is_a_database_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    system = asyncio.run(
        AIMemorySystem.create(memgrpc.connect(f"unix:{tmp_path}/x", retry_seconds=0))
    )
    with pytest.raises(ValueError, match="model_id is required"):
        asyncio.run(system.store_memory("x", user_id="ana"))
    with pytest.raises(DatabaseError, match="no memgrpc server"):
        asyncio.run(system.store_memory("x", user_id="ana", model_id="m"))
