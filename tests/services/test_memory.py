import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import pytest

from memgrpc.errors import Aborted, AlreadyExists, InvalidArgument, NotFound
from tests.support import at, contents


def test_a_memory_comes_back_as_it_was_sent(ana):
    fields = {
        "bank": "home",
        "category": "my own",
        "tags": ["b", "a"],
        "metadata": {"big": 2**70 + 1, "three": 3, "float": 3.0, "z": None, "a": ["é\0", True]},
        "importance": 9,
        "source": "chat",
        "agent": "planner",
        "trust": "verified",
        "event_time": datetime(1931, 5, 1, 12, 0, 0, 123456, timezone(timedelta(hours=2))),
        "expire_time": at(2999, 1, 1),
    }
    written = ana.remember("Lives in\0 Porto 🏠", **fields)
    memory = ana.get(written.id)
    assert memory == written and memory.content == "Lives in\0 Porto 🏠"
    assert {name: getattr(memory, name) for name in fields} == fields
    assert repr(memory.metadata) == repr(fields["metadata"])


def test_defaults(ana):
    memory = ana.remember("x")
    assert (memory.bank, memory.category, memory.importance) == ("general", "note", 5)
    assert (memory.trust, memory.tags, memory.metadata, memory.expire_time) == (
        "user",
        [],
        {},
        None,
    )
    assert uuid.UUID(memory.id).version == 4
    assert abs(memory.event_time - datetime.now(UTC)) < timedelta(minutes=1)


def test_an_id_in_use_is_an_error_and_the_batch_is_not_half_stored(ana):
    ana.remember("first", id="a")
    with pytest.raises(AlreadyExists, match=r"writes\[1\].memory.id"):
        ana.remember_many([{"content": "new"}, {"content": "other", "id": "a"}])
    assert contents(ana.memories()) == ["first"]


def test_an_update_changes_only_what_it_names(ana):
    old = ana.remember("Plays the oboe", tags=["music"], source="chat", expire_time=at(2999, 1, 1))
    new = ana.update(old.id, content="Keeps bees", trust="system", clear="expire_time")
    assert (new.id, new.tags, new.source, new.event_time) == (
        old.id,
        ["music"],
        "chat",
        old.event_time,
    )
    assert (new.trust, new.expire_time, new.version) == ("system", None, 2)
    assert not ana.search("oboe", mode="keyword")
    assert ana.search("beekeeping", mode="semantic")[0].similarity > 0.5
    assert ana.update(old.id, tags=[]).tags == []
    assert ana.search("beekeeping", mode="semantic")[0].similarity > 0.5


def test_a_stale_etag_is_refused(ana):
    old = ana.remember("one")
    new = ana.update(old.id, content="two", etag=old.etag)
    with pytest.raises(Aborted):
        ana.update(old.id, content="three", etag=old.etag)
    with pytest.raises(Aborted):
        ana.forget(old.id, etag=old.etag)
    ana.forget(old.id, etag=new.etag)
    for call in (ana.get, ana.forget, lambda name: ana.update(name, content="x")):
        with pytest.raises(NotFound, match=old.id):
            call(old.id)


def test_concurrent_updates_lose_no_version(ana):
    memory = ana.remember("x")
    with ThreadPoolExecutor(8) as pool:
        versions = list(pool.map(lambda n: ana.update(memory.id, tags=[str(n)]).version, range(40)))
    assert sorted(versions) == list(range(2, 42))


def test_deleting_by_filter_goes_past_any_page(ana):
    ana.remember_many([{"content": "tea", "bank": "old"}] * 257 + [{"content": "kept"}])
    with pytest.raises(InvalidArgument, match="set all"):
        ana.forget_where()
    assert ana.forget_where(bank="old") == 257
    for found in (ana.memories(), ana.search("tea kept", mode="keyword"), ana.search("tea")):
        assert contents(found) == ["kept"]
    assert ana.forget_where(all=True) == 1


def test_any_number_can_be_remembered_and_a_late_fault_stores_none(offline):
    ana, items = offline.scope("ana", "m"), [{"content": f"n{n}"} for n in range(2500)]
    with pytest.raises(InvalidArgument, match="item 2,000; nothing was stored"):
        ana.remember_many([*items, {"content": ""}])
    assert ana.stats().count == 0 and list(offline.scopes()) == []
    first = ana.remember_many(items, request_id="r")
    assert contents(first) == [item["content"] for item in items]
    assert ana.remember_many(items, request_id="r") == first and ana.stats().count == 2500
    assert ana.remember_many([]) == []


def test_stats(ana):
    ana.remember("é", category="task", tags=["a", "b", "a"], event_time=at(2020, 1, 1))
    ana.remember("xyz", bank="work", tags=["a"], event_time=at(2021, 1, 1))
    assert ana.stats().to_dict() == {
        "count": 2,
        "banks": {"general": 1, "work": 1},
        "categories": {"note": 1, "task": 1},
        "tags": {"a": 2, "b": 1},
        "content_bytes": 5,
        "oldest_time": "2020-01-01T00:00:00+00:00",
        "newest_time": "2021-01-01T00:00:00+00:00",
    }
    assert ana.stats(bank="work").tags == {"a": 1}


def test_a_write_may_supersede_one_of_an_earlier_batch(offline):
    items = [{"content": "old", "id": "a"}, *[{"content": "x"}] * 1000]
    offline.scope("ana", "m").remember_many([*items, {"content": "new", "supersedes": "a"}])
    assert contents(offline.scope("ana", "m").history("a")) == ["old", "new"]


def test_a_refused_batch_does_not_settle_the_dimension(offline):
    ana = offline.scope("ana", "m")
    with pytest.raises(InvalidArgument, match="dimensions"):
        ana.remember_many(
            [{"content": "a", "vector": [1, 2]}, {"content": "b", "vector": [1, 2, 3]}]
        )
    ana.remember("b", vector=[1, 2, 3])
    assert contents(ana.search(vector=[1, 2, 3], min_similarity=1)) == ["b"]


def test_pinned_memories_can_be_listed_and_unpinned(offline):
    ana = offline.scope("ana", "m")
    rule = ana.remember("Answer in British English", pinned=True, source_ids=["m1", "m2"])
    plain = ana.remember("Keeps bees")
    assert (rule.pinned, rule.source_ids, plain.pinned) == (True, ["m1", "m2"], False)
    assert list(ana.memories(pinned=True)) == [rule] and list(ana.memories(pinned=False)) == [plain]
    assert ana.remember("Keeps bees", pinned=True, skip_duplicate=True).outcome == "created"
    ana.update(rule.id, pinned=False)
    assert [hit.content for hit in ana.search("bees English", pinned=True)] == ["Keeps bees"]


def test_a_pin_passes_to_a_new_version_with_as_much_trust(offline):
    ana = offline.scope("ana", "m")
    for given, stays in [({}, True), ({"pinned": False}, False), ({"trust": "untrusted"}, False)]:
        ana.remember("Answer in English", key="language", pinned=True)
        assert ana.remember("Answer in French", key="language", **given).pinned is stays
