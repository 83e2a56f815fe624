"""What every back end must do. A new one is added to the `reopen` fixture."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from memgrpc.settings import Settings
from memgrpc.store import opening
from memgrpc.store.contract import DROPPED, MAX_KEY_BYTES, Batch, Conflict, Head, HistoryTrimmed
from memgrpc.store.keys import SYSTEM


@pytest.fixture(params=["lmdb", "postgres", "postgres, read directly"])
def reopen(tmp_path, request):
    url = "" if request.param == "lmdb" else request.getfixturevalue("postgres").new_database()
    stores = []

    def open_store():
        while stores:
            stores.pop().close()
        store = opening.open_store(Settings(data=tmp_path, store=url))
        if "directly" in request.param:
            # A peek holds its thread's connection, so the commit of the test goes by another.
            store.read, commit = store.peek, store.commit
            store.commit = lambda *given: ThreadPoolExecutor(1).submit(commit, *given).result()
        stores.append(store)
        return store

    yield open_store
    stores.pop().close()


@pytest.fixture
def store(reopen):
    return reopen()


def everything(store, partition):
    with store.read(partition) as snapshot:
        return dict(snapshot.scan(b""))


def head(store, partition):
    with store.read(partition) as snapshot:
        return snapshot.head


def test_a_system_head_that_is_known_is_the_one_that_a_read_finds(reopen):
    store = reopen()

    def check():
        assert store.system_head == (None if store.is_shared else head(store, SYSTEM))

    check()
    for partition in (SYSTEM, 1, SYSTEM):
        store.commit(partition, Batch({b"a": b"1"}))
        check()
    with pytest.raises(Conflict):
        store.commit(SYSTEM, Batch({b"a": b"2"}, expected={b"a": None}))
    check()
    store.trim_log(SYSTEM, 1)
    check()
    store = reopen()
    check()


def test_many_keys_are_read_at_once_in_the_order_asked(store):
    store.commit(1, Batch({b"pa": b"1", b"pc": b"", b"pd": b"4", b"qb": b"other prefix"}))
    store.commit(2, Batch({b"pb": b"other partition"}))
    with store.read(1) as snapshot:
        found = snapshot.get_each(b"p", [b"d", b"z", b"a", b"b", b"c", b"a"])
        assert found == [b"4", None, b"1", None, b"", b"1"]
        assert snapshot.get_each(b"p", []) == []
        assert snapshot.keys_under(b"p") == [b"a", b"c", b"d"]
        assert snapshot.keys_under(b"o") == snapshot.keys_under(b"r") == []
    with store.read(2) as snapshot:
        assert snapshot.keys_under(b"r") == []  # past the last key of all


def test_an_unwritten_partition_is_empty_whatever_its_neighbours_hold(store):
    store.commit(1, Batch({b"a": b"1"}))
    store.commit(3, Batch({b"a": b"3"}))
    for partition in (0, 2, 4):
        assert everything(store, partition) == {}
        assert head(store, partition) == Head(0, 0, 0)


def test_commits_survive_reopening(reopen):
    store = reopen()
    assert store.commit(1, Batch({b"a": b"1", b"b": b""}, {b"n": 2}, log_entry=b"one")) == 1
    assert store.commit(1, Batch({b"a": None}, {b"n": -1}, log_entry=b"two")) == 2
    before = head(store, 1)
    with reopen().read(1) as snapshot:
        assert snapshot.head == before
        assert (snapshot.get(b"a"), snapshot.get(b"b"), snapshot.count(b"n")) == (None, b"", 1)
        assert list(snapshot.changes(0)) == [(1, b"one"), (2, b"two")]
        assert list(snapshot.changes(1)) == [(2, b"two")]


def test_a_scan_is_ordered_and_keeps_to_its_prefix(store):
    store.commit(1, Batch(dict.fromkeys([b"b\xff", b"a1", b"b2", b"b\0", b"c", b"b"], b"v")))
    with store.read(1) as snapshot:
        assert [key for key, _ in snapshot.scan(b"b")] == [b"", b"\0", b"2", b"\xff"]
        assert [key for key, _ in snapshot.scan(b"b", b"2")] == [b"2", b"\xff"]
        assert list(snapshot.scan(b"z")) == []


def test_a_snapshot_does_not_move(store):
    store.commit(1, Batch({b"a": b"old"}))
    with store.read(1) as snapshot:
        store.commit(1, Batch({b"a": b"new"}))
        assert (snapshot.get(b"a"), snapshot.head.revision) == (b"old", 1)


@pytest.mark.parametrize(
    "condition",
    [
        {"expected": {b"a": None}},
        {"expected": {b"a": b"other"}},
        {"expected": {b"missing": b""}},
        {"expected_revision": 0},
    ],
)
def test_a_failed_precondition_changes_nothing(store, condition):
    store.commit(1, Batch({b"a": b"1"}))
    with pytest.raises(Conflict):
        store.commit(1, Batch({b"b": b"2"}, **condition))
    assert (everything(store, 1), head(store, 1).revision) == ({b"a": b"1"}, 1)


def test_a_key_may_be_as_long_as_the_limit_and_no_longer(store):
    store.commit(1, Batch({b"k" * MAX_KEY_BYTES: b""}))
    with pytest.raises(ValueError, match="longer"):
        store.commit(1, Batch({b"k" * (MAX_KEY_BYTES + 1): b""}))


def test_concurrent_commits_each_get_a_revision_and_a_bad_one_fails_alone(store):
    def commit(n):
        value = object() if n % 5 == 0 else b"v"
        try:
            return store.commit(1, Batch({b"x%d" % n: b"", b"y%d" % n: value}, {b"n": 1}))
        except (TypeError, psycopg.Error):
            return None

    with ThreadPoolExecutor(16) as pool:
        revisions = list(filter(None, pool.map(commit, range(200))))
    assert sorted(revisions) == list(range(1, 161))
    assert len(everything(store, 1)) == 320
    with store.read(1) as snapshot:
        assert snapshot.count(b"n") == 160


def test_one_of_many_racers_wins(store):
    def claim(n):
        try:
            return store.commit(1, Batch({b"k": b"%d" % n}, expected={b"k": None}))
        except Conflict:
            return 0

    with ThreadPoolExecutor(16) as pool:
        assert sum(pool.map(claim, range(64))) == 1


def test_trimming_keeps_the_data_and_the_later_log(store):
    for n in range(3):
        store.commit(1, Batch({b"a": b"%d" % n}, log_entry=b"%d" % n))
    store.trim_log(1, through=2)
    with store.read(1) as snapshot:
        assert (snapshot.head.revision, snapshot.get(b"a")) == (3, b"2")
        assert list(snapshot.changes(2)) == [(3, b"2")]
        with pytest.raises(HistoryTrimmed):
            snapshot.changes(1)


def test_a_dropped_partition_is_empty_for_good(store):
    for partition in (1, 2):
        store.commit(partition, Batch({b"%d" % n: b"v" for n in range(25_000)}, {b"n": 1}))
    store.drop(1)
    assert (everything(store, 1), head(store, 1).epoch) == ({}, DROPPED)
    assert len(everything(store, 2)) == 25_000
    with pytest.raises(Conflict):
        store.commit(1, Batch({b"a": b""}))


def test_holding_totals_and_dropped_look_across_partitions(store):
    for partition, key in {0: b"xb", 1: b"a", 2: b"xa", 5: b"x\xff\xff", 7: b"y"}.items():
        store.commit(partition, Batch({key: b""}, {b"n": partition}))
    store.drop(7)
    assert (store.holding(b"x"), store.holding(b"x", b"b"), store.holding(b"y")) == (
        [0, 2, 5],
        [2],
        [],
    )
    assert store.totals([1, 5, 7, 9], [b"n", b"m"]) == {b"n": 6, b"m": 0}
    assert store.dropped([1, 7, 9]) == {7} and store.size() > 0


def test_a_thread_that_has_caught_up_sees_its_own_writes(store):
    store.commit(1, Batch({b"a": b"1"}))
    everything(store, 1)
    with store.caught_up(lambda: [1]):
        store.commit(1, Batch({b"a": b"2"}))
        assert everything(store, 1) == {b"a": b"2"}


def test_a_loaded_partition_equals_its_source(store, tmp_path):
    (tmp_path / "source").mkdir()
    source = opening.open_store(Settings(data=tmp_path / "source"))
    for n in range(3):
        source.commit(4, Batch({b"k%d" % n: b"\0\\\n"}, {b"n": 2}, log_entry=b"%d" % n))
    source.trim_log(4, 1)
    store.commit(1, Batch({b"old": b""}))
    with source.read(4) as snapshot:
        store.load(1, snapshot)
    assert everything(store, 1) == everything(source, 4)
    with store.read(1) as copy:
        assert (copy.head[1:], copy.count(b"n"), list(copy.changes(1))) == (
            (3, 1),
            6,
            [(2, b"1"), (3, b"2")],
        )
    source.close()
