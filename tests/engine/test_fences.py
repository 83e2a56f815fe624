"""What is under way when a user is erased cannot bring the user back."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import memgrpc
from memgrpc import times
from memgrpc.engine import Catalogue, Checks, fences
from memgrpc.errors import Aborted
from memgrpc.maintenance.compact import compact
from memgrpc.pacing import checkpoint
from memgrpc.settings import Settings
from memgrpc.store import keys
from memgrpc.v1.transfer_pb2 import Record
from tests.support import app_of, contents, eventually, files_holding, fill_with_every_kind

HELD = "held"
WRITES = {
    "memory": lambda client: client.scope("ana", HELD).remember("old"),
    "another model": lambda client: client.scope("ana", "m").remember("old", bank=HELD),
    "token": lambda client: client.create_token(
        "read", user_id="ana", namespace=None, request_id=HELD
    ),
    "import": lambda client: client.import_records(
        Record(scope={"user_id": user, "model_id": "m"}, memory={"content": "old", "bank": HELD})
        for user in ("bo", "ana")
    ),
}


@pytest.fixture
def hold(monkeypatch):
    """Stops a call where it checks the name HELD, which is after it has been admitted."""
    reached, released = threading.Event(), threading.Event()

    def holding(check):
        def held(self, *given, **options):
            names = [getattr(value, "model_id", value) for value in given]
            if HELD in names and not reached.is_set():
                reached.set()
                released.wait(60)
            return check(self, *given, **options)

        return held

    monkeypatch.setattr(Checks, "name", holding(Checks.name))
    monkeypatch.setattr(Checks, "scope", holding(Checks.scope))
    monkeypatch.setattr(fences, "_PATIENCE", 0)
    return reached, released


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_write_from_before_an_erasure_is_refused_even_if_the_user_has_returned(
    offline, hold, write
):
    reached, released = hold
    with ThreadPoolExecutor(1) as pool:
        late = pool.submit(write, offline)
        reached.wait(60)
        offline.erase_user("ana")
        offline.scope("ana", "m").remember("new")
        released.set()
        with pytest.raises(Aborted) as refused:
            late.result()
    assert refused.value.reason == "USER_ERASED" and not list(offline.tokens())
    assert [scope.model_id for scope in offline.scopes(user_id="ana")] == ["m"]
    assert contents(offline.scope("ana", "m").memories()) == ["new"]


def test_a_write_that_is_looking_up_its_scope_during_an_erasure_is_refused(offline, monkeypatch):
    ana, find = offline.scope("ana", "m"), Catalogue.find
    ana.remember("first")
    app_of(offline).catalogue.forget_recent()

    def overtaken(*given):
        if not app_of(offline).fences._running:  # a node also guesses at scopes before it admits
            return find(*given)
        monkeypatch.setattr(Catalogue, "find", find)
        pool.submit(offline.erase_user, "ana").result()
        pool.submit(ana.remember, "new").result()
        return find(*given)

    monkeypatch.setattr(Catalogue, "find", overtaken)
    monkeypatch.setattr(fences.Fences, "stop_erased", lambda _: None)  # which may come late
    with ThreadPoolExecutor(1) as pool, pytest.raises(Aborted, match="erased"):
        ana.remember("old")
    assert contents(ana.memories()) == ["new"]


def test_an_erasure_returns_once_the_users_calls_have_stopped_and_spares_others(
    offline, monkeypatch
):
    waiting, done = [], threading.Event()

    def work(*given):
        waiting.append(given)
        while not done.wait(0.01):
            checkpoint()

    monkeypatch.setattr(Checks, "record", work)
    with ThreadPoolExecutor(2) as pool:
        hers, his = (pool.submit(offline.scope(u, "m").remember, "tea") for u in ("ana", "bo"))
        eventually(lambda: len(waiting) == 2)
        offline.erase_user("ana")
        assert isinstance(hers.exception(10), Aborted)
        done.set()
        assert his.result().content == "tea"


def test_a_fence_is_taken_down_after_a_day(offline, monkeypatch):
    def count():
        app_of(offline).maintain()
        with app_of(offline).store.read(keys.SYSTEM) as system:
            return len(list(system.scan(keys.FENCES)))

    offline.erase_user("ana")
    assert count() == 1
    monkeypatch.setattr(fences, "_KEPT_FOR", -times.SECOND)
    assert count() == 0


@pytest.mark.lmdb_only
def test_no_saved_reply_keeps_what_was_deleted_one_by_one(tmp_path):
    with memgrpc.open(tmp_path, embedder="none") as client:
        ana = fill_with_every_kind(client, "ana", "quokka")
        for _ in range(2):
            assert ana.update_user({"pet": "quokka"}, request_id="u").data == {"pet": "quokka"}
        client.add_workspace(name="notes")
        assert client.push_files("notes", {"a.md": "---\ndate: quokka\n---\n"}).warnings
        client.push_files("notes", delete="a.md")
        ana.forget_where(all=True)
        ana.delete_tool_calls(all=True)
        ana.delete_conversation("chat-quokka")
        ana.delete_user()
        assert not ana.update_user({"pet": "quokka"}, request_id="u").data
    compact(Settings(data=tmp_path))
    assert not files_holding(tmp_path, "quokka")
