import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

import memgrpc
from memgrpc import times
from memgrpc.errors import InvalidArgument, NotFound
from memgrpc.maintenance.verify import verify_store
from memgrpc.v1.transfer_pb2 import Record
from tests.support import (
    app_of,
    at,
    contents,
    eventually,
    exported,
    files_holding,
    fill_with_every_kind,
    run,
)


def test_retention_and_expiry_really_delete(tmp_path, monkeypatch, request):
    days = "memory_version=1,message=1,tool_call=3,blob=1,entry=1,event=1"
    with memgrpc.open(tmp_path, embedder="none", retention_days=days) as client:
        ana, now = fill_with_every_kind(client, "ana", "kept"), times.now()
        ana.add_message("old", "user", "quokka", event_time="2001-01-01")
        ana.remember("quokka", expire_time=times.to_datetime(now + times.DAY))
        app_of(client).maintain()
        assert len(list(ana.messages())) == 3  # what was stored just now stays, however old it is
        monkeypatch.setattr(times, "_latest", now + 2 * times.DAY)
        app_of(client).maintain()
        counts = client.health().record_counts
        assert (counts["memory"], counts["memory_version"], counts["message"]) == (2, 0, 0)
        assert counts["tool_call"] == 1 and "pizza" not in str(exported(client))
        deletions = [entry for entry in client.audit(actor="memgrpc") if entry.kind == "message"]
        assert [entry.operation for entry in deletions] == ["delete"] * 3
        assert not verify_store(app_of(client).store).problems
    if not request.config.getoption("postgres"):
        run("compact", "--data", tmp_path)
    assert not files_holding(tmp_path, "quokka")


def test_retention_under_load_takes_all_that_is_old_and_nothing_else(tmp_path, monkeypatch):
    days = "memory=1,memory_version=1,message=1,tool_call=1,blob=1,entry=1,event=1"
    with memgrpc.open(tmp_path, embedder="none", retention_days=days) as client:
        ana, done = client.scope("ana", "m"), threading.Event()
        old = [
            memory
            for _ in range(3)  # more than one step of a sweep takes
            for memory in ana.remember_many([{"content": "old"}] * 400)
        ]
        ana.add_messages("chat", [{"role": "user", "content": "old"}] * 200)
        ana.add_entry("old", "old", "old")
        ana.observe([{"role": "user", "content": "I work at Quokka"}])  # waits for its flush
        monkeypatch.setattr(times, "_latest", times.now() + 2 * times.DAY)

        def write(count):
            for _ in range(count):  # dated before the old ones, so that a sweep must pass them
                ana.remember_many([{"content": "new", "event_time": "2001-01-01"}] * 100)

        def update(memories):
            updated = []
            for memory in memories:
                with suppress(NotFound):
                    updated.append(ana.update(memory.id, "updated").id)
            return updated

        def bring_in():
            scope = {"user_id": "ana", "model_id": "m"}
            said = {"conversation_id": "chat", "role": "user", "content": "new"}
            said["event_time"] = at(2001, 1, 1)
            client.import_records(
                Record(scope=scope, message=said | {"id": f"m{n}"}) for n in range(600)
            )

        def flush():
            for number in range(5):
                ana.observe([{"role": "user", "content": f"I love pizza{number}"}])
                ana.flush()

        def sweep():
            while not done.wait(0.01):
                app_of(client).maintain()

        write(11)
        spared = update(old[:1])
        with ThreadPoolExecutor(7) as pool:
            updates = [pool.submit(update, some) for some in (old[1::20], old[:0:-20])]
            others = [pool.submit(write, 3), pool.submit(bring_in), pool.submit(flush)]
            sweeps = [pool.submit(sweep) for _ in range(2)]
            wait(updates + others)
            done.set()
        for each in others + sweeps:
            each.result()
        spared += [memory_id for each in updates for memory_id in each.result()]
        app_of(client).maintain()
        kept = list(ana.memories(page_size=1000))
        assert Counter(contents(kept)) == {"new": 1400, "updated": len(set(spared))}
        assert {memory.id for memory in kept} >= set(spared) and not ana.search("old")
        assert contents(ana.messages(page_size=1000)) == ["new"] * 600
        profile = str([record for record in exported(client)[0] if record.HasField("entry")])
        assert "Quokka" in profile and "pizza4" in profile and '"old"' not in profile
        assert not verify_store(app_of(client).store).problems
        assert client.health().status == "healthy"


def test_a_backdated_version_that_was_stored_today_stays(tmp_path, monkeypatch):
    with memgrpc.open(tmp_path, embedder="none", retention_days="memory=1") as client:
        ana, now = client.scope("ana", "m"), times.now()
        ana.remember("Porto", key="home")
        monkeypatch.setattr(times, "_latest", now + 2 * times.DAY)
        ana.remember("Lisbon", key="home", event_time="2001-01-01")
        app_of(client).maintain()
        assert sorted(contents(ana.history(key="home"))) == ["Lisbon", "Porto"]
        monkeypatch.setattr(times, "_latest", now + 4 * times.DAY)
        app_of(client).maintain()
        assert not any(client.health().record_counts.values())


@pytest.mark.parametrize("days", ["mesage=1", "message=0", "message", "message=soon"])
def test_a_retention_that_is_unclear_is_refused(tmp_path, days):
    with pytest.raises(InvalidArgument, match="retention_days"):
        memgrpc.open(tmp_path, embedder="none", retention_days=days)


def test_an_expired_memory_is_hidden_at_once_and_then_deleted(offline):
    ana = offline.scope("ana", "m")
    memory = ana.remember("parking spot 4", key="spot", event_time=at(2020, 1, 1))
    ana.update(memory.id, "parking spot 5", expire_time=datetime.now(UTC) + timedelta(seconds=0.3))
    eventually(lambda: not ana.search("parking"))
    assert not list(ana.memories()) and not list(ana.memories(as_of=at(2021, 1, 1)))
    with pytest.raises(NotFound):
        ana.get(memory.id)
    app_of(offline).maintain()
    assert not any(offline.health().record_counts.values())
    assert ana.remember("again", key="spot", id=memory.id).version == 1


def test_a_past_version_goes_at_its_own_expiry(offline):
    ana = offline.scope("ana", "m")
    old = ana.remember("secret", key="k", expire_time=datetime.now(UTC) + timedelta(seconds=0.5))
    ana.remember("second", key="k")
    eventually(lambda: contents(ana.history(key="k")) == ["second"])
    assert not ana.search("secret", as_of=old.event_time)
    app_of(offline).maintain()
    assert offline.health().record_counts["memory_version"] == 0
    with pytest.raises(InvalidArgument, match="expire_time has passed"):
        ana.remember("late", key="k", expire_time=at(2020, 1, 1))
