from datetime import UTC, datetime, timedelta

import pytest

import memgrpc
from memgrpc import times
from memgrpc.errors import InvalidArgument, NotFound
from memgrpc.maintenance.verify import verify_store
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
