from concurrent.futures import ThreadPoolExecutor

import pytest

import memgrpc
from memgrpc.errors import AlreadyExists, NotFound, Unauthenticated
from memgrpc.server.in_process import InProcess
from memgrpc.v1.admin_pb2 import StopServerRequest
from memgrpc.v1.transfer_pb2 import Record
from tests.support import app_of, contents


def test_racing_writes_with_one_request_id_store_one_record(ana):
    with ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(lambda _: ana.remember("Rides a tandem", request_id="r").id, range(8)))
    assert ids == {memory.id for memory in ana.memories()} and len(ids) == 1
    with pytest.raises(AlreadyExists) as refused:
        ana.remember("Something else", request_id="r")
    assert (refused.value.reason, refused.value.field) == ("REQUEST_ID_REUSED", "request_id")


def test_a_replay_gives_the_first_reply_but_never_forgotten_text(ana):
    first = ana.remember("secret", request_id="r")
    ana.update(first.id, content="changed")
    assert ana.remember("secret", request_id="r").content == "secret"
    for _ in range(2):
        ana.forget(first.id, request_id="f")
    again = ana.remember("secret", request_id="r")
    assert (again.id, again.content, ana.stats().count) == (first.id, "", 0)


def holder(client, token):
    return memgrpc.Client(InProcess(app_of(client).pipeline, False, token.secret))


def test_a_repeated_create_token_gives_one_token_whose_secrets_end_together(offline):
    first, again = (offline.create_token("read", request_id="t") for _ in range(2))
    assert [token.id for token in offline.tokens()] == [first.id] == [again.id]
    assert all(holder(offline, token).health().version for token in (first, again))
    for _ in range(2):
        offline.revoke_token(first.id, request_id="r")
    for token in (first, again):
        with pytest.raises(Unauthenticated):
            holder(offline, token).health()
    with pytest.raises(NotFound, match="revoked"):
        offline.create_token("read", request_id="t")


def test_the_request_ids_of_two_tenants_do_not_meet(offline):
    for namespace in ("shop", "school"):
        admin = holder(offline, offline.create_token("admin", namespace=namespace))
        admin.profile_config(f"event_theme_requirement: {namespace}", request_id="same")
        assert namespace in admin.profile_config()


def test_a_repeated_erasure_gives_its_counts_and_spares_what_came_since(offline):
    ana = offline.scope("ana", "m")
    ana.remember("before")
    offline.erase_user("ana", request_id="e")
    ana.remember("after")
    assert offline.erase_user("ana", request_id="e").record_counts["memory"] == 1
    assert contents(ana.memories()) == ["after"]


def test_a_repeated_import_adds_records_with_no_id_once(offline):
    records = [
        Record(scope={"user_id": user, "model_id": "m"}, memory={"content": "tea"})
        for user in ("ana", "bo", "ana")
    ]
    for _ in range(2):
        results = offline.import_records(records, request_id="i").results
        assert [result.outcome for result in results] == ["added"] * 3
    assert offline.health().record_counts["memory"] == 3


def test_late_repeats_do_not_undo_later_changes(offline, tmp_path):
    offline.add_workspace(name="notes")
    for request_id, text in (("1", "old"), ("2", "new"), ("1", "old")):
        offline.profile_config(f"event_theme_requirement: {text}", request_id=request_id)
        offline.push_files("notes", {"a.md": text}, request_id=request_id)
        offline.add_workspace(tmp_path, name="own", watch=text == "old", request_id=request_id)
    assert offline.read_file("notes", "a.md").content == "new"
    assert "new" in offline.profile_config() and not offline.workspace_stats("own").workspace.watch
    for _ in range(2):
        offline.remove_workspace("notes", request_id="r")
        offline.add_workspace(name="notes")
        offline.push_files("notes", {f"{len(list(offline.files('notes')))}.md": "text"})
    assert [file.path for file in offline.files("notes")] == ["0.md", "1.md"]


def test_a_repeated_sync_tells_what_the_first_one_did(offline, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "a.md").write_text("kiln")
    name = offline.add_workspace(folder).name
    assert [offline.sync_workspace(name, request_id="s").added_count for _ in range(2)] == [1, 1]
    assert offline.sync_workspace(name).added_count == 0


def test_a_repeated_stop_does_not_stop_the_next_server(tmp_path):
    stopped = []
    for _ in range(2):
        with memgrpc.open(tmp_path, embedder="none") as client:
            app_of(client).lifetime.is_served = True
            assert client.call(StopServerRequest(request_id="s")).stopping
            stopped.append(app_of(client).lifetime.stop.is_set())
    assert stopped == [True, False]
