"""One bad input costs only itself, whether its job raises or kills the process."""

import json
import signal
import threading
from datetime import UTC, datetime, timedelta

import pytest

import memgrpc
from memgrpc.errors import NotFound, Unavailable
from memgrpc.maintenance.verify import verify_store
from memgrpc.v1.transfer_pb2 import IMPORT_OUTCOME_REFUSED, ImportRecordsRequest
from tests.support import app_of, contents, eventually, exported, run
from tests.support.poison import deaths, poison
from tests.support.scripted_llm import ScriptedLlm
from tests.support.server import Server

CHATS = ["I live in Faro", "I love POISON", "I work at Acme"]
QUIET = {"embedder": "none", "maintenance_seconds": 1e6}
IMPORT = {
    "records": [
        {"scope": {"user_id": "ana", "model_id": "m"}, "memory": {"id": text, "content": text}}
        for text in ("tea", "POISON", "jam")
    ]
}


def fault():
    raise KeyError("a secret")


def outage():
    raise Unavailable("the database is away")


def observed(client, texts=CHATS, user="ana", namespace=None):
    scope = client.scope(user, "m", namespace)
    return scope, [scope.observe([{"role": "user", "content": t}]).blob_id for t in texts]


def expired(client, texts, namespace=None):
    soon = datetime.now(UTC) + timedelta(seconds=0.3)
    scope = client.scope("ana", "m", namespace)
    made = scope.remember_many({"content": text, "expire_time": soon} for text in texts)
    eventually(lambda: datetime.now(UTC) > soon)
    return made


def aside(client):
    assert not verify_store(app_of(client).store).problems
    items = list(client.set_aside_items())
    assert client.health().set_aside_count == len(items)
    return [(item.job, item.kind, item.record_id) for item in items]


def only_item(client):
    (item,) = client.set_aside_items()
    return item.id


@pytest.fixture
def quiet(tmp_path):
    with memgrpc.open(tmp_path / "quiet", **QUIET) as client:
        yield client


def test_a_chat_that_fails_is_kept_whole_and_can_be_retried(quiet, monkeypatch):
    poison(monkeypatch.setattr, "flush", fault)
    ana, ids = observed(quiet)
    assert ana.flush().state == "succeeded" and len(ana.profile()) == 2
    assert aside(quiet) == [("flush", "blob", ids[1])] and ana.flush() is None
    health = quiet.health()
    assert health.status == "degraded" and ids[1] in health.reason and "secret" not in health.reason
    assert [r.blob.id for r in exported(quiet)[0] if r.HasField("buffered")] == [ids[1]]
    monkeypatch.undo()
    item = only_item(quiet)
    for _ in range(2):
        quiet.retry_set_aside_item(item, request_id="once")
    eventually(lambda: len(ana.profile()) == 3)
    assert not aside(quiet) and quiet.health().status == "healthy"
    with pytest.raises(NotFound):
        quiet.retry_set_aside_item(item)


@pytest.mark.parametrize("how", ["item", "blob", "user", "erasure"])
def test_an_item_goes_with_its_record(quiet, monkeypatch, how):
    poison(monkeypatch.setattr, "flush", fault)
    ana, (blob,) = observed(quiet, ["POISON"])
    assert "set aside" in ana.flush().reason
    {
        "item": lambda: quiet.delete_set_aside_item(only_item(quiet)),
        "blob": lambda: ana.delete_blob(blob),
        "user": ana.delete_user,
        "erasure": lambda: quiet.erase_user("ana"),
    }[how]()
    assert not aside(quiet) and not list(ana.blobs()) and quiet.health().status == "healthy"


def test_a_token_learns_only_of_what_it_reaches(tmp_path):
    def answer(request):
        text = json.dumps(request)
        return 400 if "POISON" in text else 401 if "DOWN" in text else '{"facts": []}'

    with (
        ScriptedLlm(answer) as llm,
        Server(tmp_path, embedder="none", llm_url=llm.url) as server,
    ):
        owner = server.client
        assert observed(owner, namespace="bank")[0].flush().state == "succeeded"
        assert observed(owner, ["DOWN"], "bo", "bank")[0].flush().state == "failed"
        item = only_item(owner)
        assert "HTTP 401" in owner.health().reason and "set aside" in owner.health().reason
        made = run("token", "create", "--level=write", "--namespace=shop", "--data", tmp_path)
        with memgrpc.connect(server.address, token=made.stdout.strip()) as shop:
            assert shop.health().status == "healthy" and not list(shop.set_aside_items())
            with pytest.raises(NotFound):
                shop.delete_set_aside_item(item)
        assert item in run("aside", "list", "--data", tmp_path).stdout
        assert "1" in run("aside", "delete", item, "--data", tmp_path).stdout


def test_expiry_passes_over_a_record_that_fails(quiet, monkeypatch):
    poison(monkeypatch.setattr, "delete", fault)
    made = expired(quiet, ["tea", "POISON", "jam"])
    app_of(quiet).maintain()
    assert aside(quiet) == [("expiry", "memory", made[1].id)]
    assert quiet.health().record_counts["memory"] == 1
    monkeypatch.undo()
    app_of(quiet).maintain()
    assert quiet.health().record_counts["memory"] == 1
    quiet.retry_set_aside_item(only_item(quiet))
    app_of(quiet).maintain()
    assert not quiet.health().record_counts["memory"]


def test_an_outage_in_one_scope_is_no_strike_and_ends_no_sweep(quiet, monkeypatch):
    poison(monkeypatch.setattr, "delete", outage)
    expired(quiet, ["POISON"], "bank")
    expired(quiet, ["tea"], "shop")
    for _ in range(3):
        app_of(quiet).maintain()
    health = quiet.health()
    assert not aside(quiet) and health.record_counts["memory"] == 1 and "away" in health.reason
    monkeypatch.undo()
    app_of(quiet).maintain()
    assert quiet.health().status == "healthy"


def test_a_record_that_cannot_be_embedded_is_found_by_keyword(tmp_path, monkeypatch):
    with memgrpc.open(tmp_path, **QUIET) as client:
        made = client.scope("ana", "m").remember_many({"content": c} for c in ("tea", "POISON"))
    poison(monkeypatch.setattr, "embedding", fault)
    with memgrpc.open(tmp_path) as client:
        ana = client.scope("ana", "m")
        eventually(lambda: not client.health().embedder.pending_count)
        assert aside(client) == [("embedding", "memory", made[1].id)]
        assert contents(ana.search("POISON", mode="keyword")) == ["POISON"]
        monkeypatch.undo()
        client.retry_set_aside_item(only_item(client))
        eventually(lambda: not client.health().embedder.pending_count)
        assert ana.search("venom", mode="semantic")[0].content == "POISON" and not aside(client)


def test_an_imported_record_that_raises_is_refused_alone(quiet, monkeypatch):
    poison(monkeypatch.setattr, "import", fault)
    results = quiet.call(ImportRecordsRequest(**IMPORT)).results
    assert [r.outcome == IMPORT_OUTCOME_REFUSED for r in results] == [False, True, False]
    assert "secret" not in results[1].problem and quiet.health().record_counts["memory"] == 2


def test_a_chat_that_kills_the_process(tmp_path):
    with memgrpc.open(tmp_path, **QUIET) as client:
        ids, store = observed(client)[1], app_of(client).settings.store
    script = "client.scope('ana', 'm').flush()"
    assert deaths("flush", script, tmp_path, store=store, **QUIET) == 3  # once with the others
    with memgrpc.open(tmp_path, **QUIET) as client:
        assert aside(client) == [("flush", "blob", ids[1])]
        assert len(client.scope("ana", "m").profile()) == 2


def test_an_import_that_kills_the_process(tmp_path):
    with memgrpc.open(tmp_path, **QUIET) as client:
        store = app_of(client).settings.store
    script = f"client.call(memgrpc.v1.transfer_pb2.ImportRecordsRequest(**{IMPORT}))"
    assert deaths("import", script, tmp_path, store=store, **QUIET) == 3
    with memgrpc.open(tmp_path, **QUIET) as client:
        assert aside(client) == [("import", "memory", "POISON")]
        assert client.health().record_counts["memory"] == 2
        client.retry_set_aside_item(only_item(client))
        client.call(ImportRecordsRequest(**IMPORT))
        assert client.health().record_counts["memory"] == 3


def test_a_file_that_kills_the_process(tmp_path):
    notes, data = tmp_path / "notes", tmp_path / "data"
    notes.mkdir()
    (notes / "a.md").write_text("tea")
    with memgrpc.open(data, **QUIET) as client:
        client.add_workspace(notes, name="notes")
        client.sync_workspace("notes")
        store = app_of(client).settings.store
    (notes / "b.md").write_text("POISON")
    assert deaths("sync", "client.sync_workspace('notes')", data, store=store, **QUIET) == 2
    with memgrpc.open(data, **QUIET) as client:
        assert "set aside" in client.sync_workspace("notes").warnings[0]
        assert aside(client) == [("sync", "file", "b.md")]
        (notes / "b.md").write_text("jam")
        assert client.sync_workspace("notes").changed_count == 1 and not aside(client)


def test_kills_during_a_wait_for_the_llm_condemn_nothing(tmp_path):
    held = threading.Event()
    with ScriptedLlm(lambda _: held.wait(60) and '{"facts": []}') as llm:
        for kills in range(2):
            server = Server(tmp_path, embedder="none", llm_url=llm.url)
            if not kills:
                job = observed(server.client, ["I keep bees"])[0].flush(wait=False)
            eventually(lambda kills=kills: len(llm.requests) > kills)
            server.stop(signal.SIGKILL)
        held.set()
        with memgrpc.open(tmp_path, embedder="none", llm_url=llm.url) as client:
            assert client.scope("ana", "m").job(job.id, wait=True).state == "succeeded"


def test_a_namespace_with_slow_flushes_holds_up_no_other(tmp_path):
    held = threading.Event()

    def answer(request):
        return ("SLOW" not in json.dumps(request) or held.wait(60)) and '{"facts": []}'

    with ScriptedLlm(answer) as llm, memgrpc.open(tmp_path, llm_url=llm.url, **QUIET) as client:
        slow = [observed(client, ["SLOW"], f"user{n}")[0] for n in range(40)]
        jobs = [scope.flush(wait=False) for scope in slow]
        assert observed(client, ["tea"], namespace="bank")[0].flush().state == "succeeded"
        assert {s.job(job.id).state for s, job in zip(slow, jobs, strict=True)} == {"running"}
        held.set()
