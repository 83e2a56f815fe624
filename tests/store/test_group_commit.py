"""Writes that wait while another is being committed all go into the next commit."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from memgrpc.errors import AlreadyExists, Unavailable
from memgrpc.store.group_commit import GroupCommit
from memgrpc.store.lmdb_store import LmdbStore
from tests.support import app_of, eventually

WRITERS = 8
WRITES = {
    "remember": lambda scope, n: scope.remember(f"note {n}", vector=[1, n]),
    "under a key": lambda scope, n: scope.remember(f"note {n}", key=f"k{n}", vector=[1, n]),
    "add_message": lambda scope, n: scope.add_message("chat", "user", f"turn {n}", vector=[1, n]),
}


def queued(commits, hold, writes):
    """Starts the writes while `hold(wait)` is being committed, and returns them once they end."""
    is_held, may_end = threading.Event(), threading.Event()

    def wait(*_):
        is_held.set()
        return may_end.wait(60)

    with ThreadPoolExecutor(len(writes) + 1) as pool:
        try:
            pool.submit(hold, wait)
            assert is_held.wait(60)
            started = [pool.submit(write) for write in writes]
            eventually(lambda: len(commits.waiting) >= len(writes), pause=0.001)
        finally:
            may_end.set()
    return started


@pytest.fixture
def together(offline, monkeypatch):
    """Runs writes at once, and gives their futures and the commits that their changes were in."""
    store, groups = app_of(offline).store, []
    assert isinstance(store, LmdbStore)
    commits, write = store._commits, store._commits._write
    monkeypatch.setattr(commits, "_write", lambda group: groups.append(len(group)) or write(group))

    def run(writes):
        groups.clear()
        return queued(commits, lambda wait: commits.submit((0, wait)), writes), groups

    return run


@pytest.mark.lmdb_only
@pytest.mark.parametrize("users", [1, WRITERS])
@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_concurrent_writes_share_a_commit(offline, together, write, users):
    scopes = [offline.scope(f"user {n % users}", "m") for n in range(WRITERS)]
    for scope in scopes[:users]:
        scope.remember("makes the scope", vector=[1, 0])
    done, groups = together([lambda n=n: write(scopes[n], n) for n in range(WRITERS)])
    assert max(groups) >= WRITERS
    for scope, future in zip(scopes, done, strict=True):
        assert future.result() in [*scope.memories(), *scope.messages()]


@pytest.mark.lmdb_only
def test_of_two_rivals_in_one_commit_only_one_is_stored(offline, together):
    ana = offline.scope("ana", "m")
    ana.remember("makes the scope", vector=[1, 0])
    done, _ = together([lambda i=i: ana.remember("tea", id=i, vector=[1, 0]) for i in "aab"])
    assert {type(future.exception()) for future in done[:2]} == {type(None), AlreadyExists}
    assert done[2].result().id == "b" and ana.stats().count == 3


def test_an_interrupted_commit_strands_nobody():
    def interrupt():
        raise KeyboardInterrupt

    commits = GroupCommit(lambda group: [change() for change in group])
    done = queued(commits, commits.submit, [lambda: commits.submit(interrupt)] * 3)
    failures = sorted((type(future.exception()) for future in done), key=lambda e: e.__name__)
    assert failures == [KeyboardInterrupt, Unavailable, Unavailable]
    assert commits.submit(lambda: 7) == 7
    commits.close()
    with pytest.raises(Unavailable, match="stopping"):
        commits.submit(lambda: 8)
