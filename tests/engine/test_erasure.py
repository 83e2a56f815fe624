import json
import logging
import threading

import pytest

import memgrpc
from memgrpc.errors import Internal, InvalidArgument
from memgrpc.maintenance.compact import compact
from memgrpc.settings import Settings
from memgrpc.text.analyzer import Analyzer
from tests.support import (
    app_of,
    eventually,
    exported,
    files_holding,
    fill_with_every_kind,
    run,
)
from tests.support.scripted_llm import ScriptedLlm


@pytest.mark.lmdb_only
def test_after_erasing_and_compacting_no_file_holds_the_user(tmp_path):
    with memgrpc.open(tmp_path, graph_threshold=20) as client:
        for user, word in [("zebedee", "quokka"), ("bo", "walnut")]:
            fill_with_every_kind(client, user, word)
            other = client.scope(user, "other model")
            other.remember_many({"content": f"{word} {n} " * (1 + n % 2 * 500)} for n in range(30))
        other = client.scope("zebedee", "other model")
        other.remember_many({"content": f"quokka {n}"} for n in range(1100))
        client.create_token("read", user_id="zebedee", name="zebedee-phone")
        eventually(lambda: other.search("quokka") and list((tmp_path / "graphs").glob("*.nodes")))
        erased = client.erase_user("zebedee")
        assert (erased.scope_count, erased.token_count, erased.record_counts["blob"]) == (2, 1, 2)
        assert (erased.record_counts["memory"], erased.record_counts["memory_version"]) == (1132, 1)
        health = client.health()
        assert not health.index_cache_bytes and not list((tmp_path / "graphs").iterdir())
        assert not app_of(client).indexes.memos.entry_count
        kept = exported(client, user_id="bo")[0]
        methods = [entry.method for entry in client.audit(user_id="zebedee")]
        assert methods == ["CreateToken", "EraseUser", "EraseUser"]
    assert files_holding(tmp_path, "quokka")
    run("erase", "zebedee", "--yes", "--data", tmp_path, status=3)
    run("erase", "bo", "--yes", "--data", tmp_path / "mistyped", status=1)
    run("compact", "--data", tmp_path)
    assert not files_holding(tmp_path, "quokka") + files_holding(tmp_path, "zebedee")
    with memgrpc.open(tmp_path, embedder="none") as client:
        assert len(exported(client)[0]) == len(kept) > 30


def test_a_running_flush_sends_no_more_of_an_erased_user_and_stores_nothing(tmp_path):
    erased = threading.Event()
    with (
        ScriptedLlm(lambda _: erased.wait(30) and '{"facts": []}') as llm,
        memgrpc.open(tmp_path, embedder="none", llm_url=llm.url, flush_chunk_tokens=64) as client,
    ):
        client.scope("ana", "m").observe([{"role": "user", "content": "quokka " * 2000}])
        eventually(lambda: llm.requests)
        client.erase_user("ana")
        erased.set()
        eventually(lambda: not app_of(client).flusher.busy)
        assert len(llm.requests) == 1 and not exported(client)[0]
        assert client.health().status == "healthy"


def test_the_audit_pages_through_every_change(offline):
    ana = offline.scope("ana", "m")
    ids = [memory.id for memory in ana.remember_many([{"content": "x"}] * 1500)]
    ana.update(ids[0], "y")
    ana.forget(ids[0])
    ana.create_user({})
    assert [entry.record_id for entry in offline.audit()][:1500] == ids
    story = [(e.method, e.operation) for e in offline.audit(record_id=ids[0]) if e.kind == "memory"]
    assert story == [
        ("BatchCreateMemories", "create"),
        ("UpdateMemory", "update"),
        ("DeleteMemory", "delete"),
    ]
    assert list(offline.audit(user_id="ana"))[-1].method == "CreateUser"
    assert not list(offline.audit(since="2999-01-01"))


def test_a_fault_that_quotes_stored_text_is_logged_without_it(offline, monkeypatch, caplog):
    monkeypatch.setattr(Analyzer, "query_words", lambda self, text: int(text))
    with caplog.at_level(logging.DEBUG), pytest.raises(Internal):
        offline.scope("ana", "m").search("quokka")
    assert "ValueError" in caplog.text and "planner.py" in caplog.text
    assert "quokka" not in caplog.text


@pytest.mark.parametrize(
    "clear",
    [
        lambda client, user: client.scope(user, "m").forget_where(all=True),
        lambda client, user: client.erase_user(user).record_counts["memory"],
    ],
    ids=["forget_where", "erase_user"],
)
def test_clearing_a_user_leaves_the_others(tmp_path, clear):
    def counts(client):
        return [len(list(client.scope(user, "m").memories())) for user in ("ana", "bo")]

    with memgrpc.open(tmp_path, embedder="none") as client:
        for user in ("ana", "bo"):
            client.scope(user, "m").remember_many([{"content": "note"}] * 3)
        with pytest.raises(InvalidArgument, match="user_id is required"):
            clear(client, "")
        assert clear(client, "ana") == 3 and counts(client) == [0, 3]
    with memgrpc.open(tmp_path, embedder="none") as client:
        assert counts(client) == [0, 3]


@pytest.mark.lmdb_only
def test_nothing_of_an_erased_user_returns_when_she_does(tmp_path):
    fact = {"topic": "a", "sub_topic": "b", "content": "Keeps axolotls", "lines": 1}
    with ScriptedLlm() as llm, memgrpc.open(tmp_path, embedder="none", llm_url=llm.url) as client:
        llm.script = [json.dumps({"facts": [fact]})]
        ana = client.scope("ana", "m")
        ana.update(ana.remember("Has an axolotl", request_id="r").id, "Has two axolotls")
        ana.add_message("chat", "user", "My axolotl is ill")
        ana.log_tool_call("search", {"q": "axolotl"})
        ana.observe([{"role": "user", "content": "I keep axolotls"}])
        ana.flush()
        ana.observe([{"role": "user", "content": "The axolotl is still in the buffer"}])
        assert "axolotl" in ana.context("axolotl").text

        client.erase_user("ana")
        llm.requests.clear()
        ana.add_message("chat", "user", "Hello again")
        ana.observe([{"role": "user", "content": "Hello again"}])
        ana.flush()
        assert "Hello again" in str(llm.requests) and "axolotl" not in str(llm.requests)
        assert "axolotl" not in ana.context("axolotl").text and not ana.recall("axolotl")
    compact(Settings(data=tmp_path))
    assert files_holding(tmp_path, "Hello again") and not files_holding(tmp_path, "axolotl")


def test_erasing_empties_the_embedding_cache_of_that_namespace_alone(tmp_path):
    with memgrpc.open(tmp_path) as client:
        cache = app_of(client).embedding.embedder.cache
        for namespace in ("shop", "clinic"):
            client.scope("ada", "m", namespace=namespace).remember("Ada keeps bees")
        client.scope("bo", "m", namespace="shop").search("a question from one who stored nothing")
        assert cache.count("shop", "bo") == cache.count("clinic") == 1
        client.erase_user("bo", namespace="shop")
        assert (cache.count("shop", "bo"), cache.count("shop")) == (0, 1)
        client.erase_user("ada", namespace="shop")
        assert (cache.count("shop"), cache.count("clinic")) == (0, 1)
