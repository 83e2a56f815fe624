"""Cost follows the work. It is counted in keys read and rows passed over, and never timed."""

import random
from collections import Counter

import pytest

import memgrpc
from memgrpc import times
from memgrpc.engine import Catalogue, Writer
from memgrpc.engine.kinds import MEMORY, MEMORY_VERSION
from memgrpc.errors import DeadlineExceeded
from memgrpc.maintenance.upgrade import upgrade
from memgrpc.maintenance.verify import verify_store
from memgrpc.pacing import working_for
from memgrpc.search import Order, Source, filters, index
from memgrpc.store import keys
from memgrpc.store.contract import Batch
from memgrpc.store.lmdb_partition import LmdbPartition
from memgrpc.v1.common_pb2 import Filter
from memgrpc.v1.memory_pb2 import BatchCreateMemoriesRequest
from memgrpc.v1.transfer_pb2 import Record
from tests.support import app_of, at, contents, eventually
from tests.support.lists import LISTS, SCOPE, fill_lists, walk

pytestmark = pytest.mark.lmdb_only
LONG_AGO = {"seconds": 1_700_000_000}


@pytest.fixture
def cost(monkeypatch):
    spent = Counter()
    get, scan, select = LmdbPartition.get, LmdbPartition.scan, filters.select

    def counted_get(self, key):
        spent["keys"] += 1
        return get(self, key)

    def counted_get_each(self, prefix, rests):
        return [counted_get(self, prefix + rest) for rest in rests]

    def counted_scan(self, *where):
        for item in scan(self, *where):
            spent["keys"] += 1
            yield item

    def counted_keys_under(self, prefix):
        return [rest for rest, _ in counted_scan(self, prefix)]

    def counted_select(view, *rest):
        spent["rows"] += view.size
        return select(view, *rest)

    monkeypatch.setattr(LmdbPartition, "get", counted_get)
    monkeypatch.setattr(LmdbPartition, "get_each", counted_get_each)
    monkeypatch.setattr(LmdbPartition, "keys_under", counted_keys_under)
    monkeypatch.setattr(LmdbPartition, "scan", counted_scan)
    monkeypatch.setattr(filters, "select", counted_select)

    def of(work, *arguments):
        spent.clear()
        work(*arguments)
        return spent.total()

    return of


@pytest.fixture
def store(offline):
    """Once its background upgrade is over."""
    store = app_of(offline).store

    def is_upgraded():
        with store.read(keys.SYSTEM) as system:
            return system.get(keys.UPGRADED) is not None

    eventually(is_upgraded)
    return store


def as_an_early_release_left_it(store):
    with store.read(1) as scope:
        lookups, expiries = MEMORY_VERSION.keys.lookups, MEMORY.keys.expiries
        newer = [lookups + rest for rest, _ in scope.scan(lookups)]
        newer += [expiries + rest for rest, _ in scope.scan(expiries) if len(rest) > 16]
        batch = Batch(dict.fromkeys(newer), {lookups: -scope.count(lookups)})
    store.commit(1, batch)
    store.commit(keys.SYSTEM, Batch({keys.UPGRADED: None}))


def upgraded(store):
    catalogue = Catalogue(store)
    upgrade(store, catalogue, Writer(store, catalogue))


def imported(client, count, **fields):
    """Memories that all have one create_time."""
    common = {"version": 1, "version_count": 1, "create_time": LONG_AGO} | fields
    own = ({"id": f"m{n}", "content": "code", "event_time": {"seconds": n}} for n in range(count))
    reply = client.import_records(Record(scope=SCOPE, memory=each | common) for each in own)
    assert {result.outcome for result in reply.results} == {"added"}


def test_a_walk_through_any_list_is_linear_and_gives_what_one_page_would(offline, cost):
    costs = []
    for numbers in (range(40), range(40, 160)):
        fill_lists(offline, numbers)
        whole = {name: list(walk(offline, request, 1000)) for name, request in LISTS.items()}
        costs.append({})
        for name, request in LISTS.items():
            found, size = [], 20 if name in ("audit", "export") else 2
            costs[-1][name] = cost(found.extend, walk(offline, request, size))
            assert found == whole[name] and len(found) >= numbers.stop, name
    ratios = {name: costs[1][name] / costs[0][name] for name in LISTS}
    assert max(ratios.values()) < 7, ratios  # four times the items; quadratic would be 16


def test_later_pages_see_what_changed_after_the_first(offline):
    fill_lists(offline, range(70))
    walks = {name: walk(offline, request, 1) for name, request in LISTS.items()}
    begun = {name: [next(items) for _ in range(3)] for name, items in walks.items()}
    fill_lists(offline, [99])
    offline.erase_user("u50")
    offline.push_files("w0", {"5a.md": "New."})
    for name in ("scopes", "users", "workspaces", "files", "tokens", "messages", "reminders"):
        assert [*begun[name], *walks[name]][3:] == list(walk(offline, LISTS[name], 1000))[3:], name


def test_later_pages_see_what_expired_or_fell_due_meanwhile(offline, monkeypatch):
    ana = offline.scope(**SCOPE)
    ana.remember_many({"content": "stays", "due_time": "2020-01-01"} for _ in range(4))
    ana.remember("expires", due_time="2021-01-01", expire_time="2080-01-01")
    ana.remember("falls due", due_time="2070-01-01")
    monkeypatch.setattr("memgrpc.search.listing._PASSES", 1)
    for year, rest in ((2075, ["expires", "falls due"]), (2085, ["falls due"])):
        items = walk(offline, LISTS["reminders"], 1)
        assert contents([next(items), next(items)]) == ["stays"] * 2
        monkeypatch.setattr(times, "_latest", times.from_datetime(at(year, 1, 1)))
        assert contents(items) == ["stays", "stays", *rest]


@pytest.mark.parametrize("skip_duplicate", [False, True])
def test_versions_cost_the_same_in_any_order(offline, store, cost, skip_duplicate):
    ana, costs = offline.scope(**SCOPE), []
    for count in (30, 300):
        years = random.Random(count).sample(range(1700, 2000), count)
        common = {"key": f"k{count}", "skip_duplicate": skip_duplicate}
        writes = [{"content": str(y), "event_time": at(y, 1, 1)} | common for y in years]
        parts = (writes[start : start + 15] for start in range(0, count, 15))
        costs.append(cost(list, map(ana.remember_many, parts)))
        history = ana.history(key=f"k{count}")
        assert contents(history) == sorted(map(str, years))
        assert [old.valid_until for old in history[:-1]] == [m.valid_from for m in history[1:]]
    assert costs[1] < 15 * costs[0] and not verify_store(store).problems


@pytest.mark.parametrize("count", [5, 80])
def test_versions_with_no_lookup_keys_work_whole_and_then_get_them(offline, store, count):
    ana, years = offline.scope(**SCOPE), range(1800, 1800 + 2 * count, 2)
    for key in "abc":
        ana.remember_many({"content": str(y), "key": key, "event_time": at(y, 1, 1)} for y in years)
    as_an_early_release_left_it(store)
    assert not verify_store(store).problems
    assert contents(ana.history(key="a")) == list(map(str, years))
    again = ana.remember("1802", key="a", event_time=at(1802, 1, 1), skip_duplicate=True)
    between = ana.remember("1803", key="b", event_time=at(1803, 1, 1))
    assert again.outcome == "duplicate" and between.valid_until.year == 1804
    ana.forget(between.id)
    upgraded(store)
    with store.read(1) as scope:
        past = MEMORY_VERSION.keys
        assert scope.count(past.lookups) == scope.count(past.records) == 2 * (count - 1)
    assert contents(ana.history(key="c")) == list(map(str, years))
    assert not verify_store(store).problems


@pytest.mark.parametrize("is_old", [False, True])
def test_a_claimed_version_count_costs_only_what_is_stored(offline, store, cost, is_old):
    ana = offline.scope(**SCOPE)
    imported(offline, 3, version_count=1_000_000)
    ana.update("m0", "changed")
    if is_old:
        as_an_early_release_left_it(store)
    assert cost(ana.history, "m0") + cost(lambda: ana.forget_where(all=True)) < 200
    found = verify_store(store)
    assert not found.problems and not found.record_count


@pytest.mark.parametrize("is_old", [False, True])
def test_imported_records_that_share_their_times_all_expire(offline, store, monkeypatch, is_old):
    ana, app = offline.scope(**SCOPE), app_of(offline)
    imported(offline, 5, expire_time=at(2080, 1, 1), due_time=LONG_AGO)
    assert len(list(walk(offline, LISTS["reminders"], 2))) == 5
    if is_old:
        as_an_early_release_left_it(store)
        app.indexes.forget(1)
    assert not verify_store(store).problems
    monkeypatch.setattr(times, "_latest", times.from_datetime(at(2081, 1, 1)))
    app.maintain()
    assert not ana.search("code")
    upgraded(store)
    app.maintain()
    found = verify_store(store)
    assert not found.problems and not found.record_count


def test_verify_notices_an_expiry_key_that_is_missing_or_stray(offline, store):
    imported(offline, 1, expire_time=at(2080, 1, 1))
    with store.read(1) as scope:
        ((rest, held),) = scope.scan(MEMORY.keys.expiries)
    key = MEMORY.keys.expiries + rest
    store.commit(1, Batch({key: None, key + b"x": held}))
    missing, stray = verify_store(store).problems
    assert "outlive its expire_time" in missing and "expiry keys came to 1" in stray


def test_imported_records_that_share_their_times_can_all_be_changed(offline):
    ana = offline.scope(**SCOPE)
    common = {"content": "x", "version": 1, "version_count": 1}
    common |= {"event_time": LONG_AGO, "update_time": LONG_AGO}
    own = [{"id": f"m{n}", "create_time": {"seconds": n}} | common for n in (1, 2)]
    jobs = [{"id": name, "create_time": LONG_AGO, "state": "JOB_STATE_FAILED"} for name in "aab"]
    offline.import_records(Record(scope=SCOPE, memory=memory) for memory in own)
    assert [ana.update(name, "y").version for name in ("m1", "m2")] == [2, 2]
    results = offline.import_records(Record(scope=SCOPE, job=job) for job in jobs).results
    assert [result.outcome for result in results] == ["added", "present", "refused"]


def test_a_filter_on_64_keys_reads_the_records_once(offline, cost):
    ana, where = offline.scope(**SCOPE), {f"k{n}": n for n in range(64)}
    ana.remember_many([{"content": "x", "metadata": where}] * 100)

    def ask():
        assert next(iter(ana.memories(where=where, page_size=1)))

    assert cost(ask) < 400 and cost(ask) < 120


def test_callers_with_no_time_warm_a_scope_between_them_while_it_changes(offline, monkeypatch):
    monkeypatch.setattr(index, "_ROWS_AT_ONCE", 8)
    ana, indexes, rng = offline.scope(**SCOPE), app_of(offline).indexes, random.Random(0)
    note = {"content": "x", "tags": ["a"], "metadata": {"n": 1}}
    ids = [memory.id for memory in ana.remember_many([note] * 100)]
    passing = Filter(tags=["a"], metadata=[{"key": "n", "exists": True}])

    def out_of_time():
        raise DeadlineExceeded("out of time")

    monkeypatch.setattr(filters, "checkpoint", lambda: None)
    for attempt in range(60):
        ana.forget(ids.pop(rng.randrange(len(ids))))
        ids.append(ana.remember(**note).id)
        try:
            with working_for(out_of_time):
                found = indexes.records([(1, Source(MEMORY))], passing, Order(newest_first=False))
        except DeadlineExceeded:
            continue
        assert attempt > 10 and [memory.id for _, memory in found.items] == ids
        return
    pytest.fail("it never became warm")


def test_the_similar_memories_of_a_batch_keep_to_the_largest_message(tmp_path):
    with memgrpc.open(tmp_path, embedder="none", max_message_bytes=50_000) as client:
        ana = client.scope(**SCOPE)
        for _ in range(10):
            ana.remember("x" * 2000, vector=[1, 0])
        write = {"memory": {"content": "hi"}, "vector": [1, 1], "similar_limit": 100}
        reply = client.call(BatchCreateMemoriesRequest(scope=SCOPE, writes=[write] * 10))
        first, last = reply.results[0], reply.results[-1]
        assert 40_000 < reply.ByteSize() <= 50_000
        assert len(first.similar) == 19 and not first.info.warnings
        assert not last.similar and "max_message_bytes" in last.info.warnings[0]
