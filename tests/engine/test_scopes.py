import contextlib

import pytest

import memgrpc
from memgrpc.api import METHODS
from memgrpc.engine.scopes import retire_scopes
from memgrpc.errors import InvalidArgument, NotFound
from memgrpc.search._scan import available_kernels
from memgrpc.v1.watch_pb2 import WatchRequest
from tests.support import app_of, contents, eventually

OWNER = ("ana", "m", "ns")
NEIGHBOURS = [
    ("ana", "m", "other"),
    ("ana", "m2", "ns"),
    ("Ana", "m", "ns"),
    ("an", "am", "ns"),
    ("m", "ana", "ns"),
    ("ana\0", "m", "ns"),
    ("bob@example.com", "llama-2:7b", "tenant:ana"),
]


def fill(scope, word):
    scope.remember(f"{word} v1", id="id", key="k", tags=word, request_id="r", due_time="2020-01-01")
    scope.update("id", f"{word} v2")
    scope.add_message(word, "user", word, id="id")
    scope.log_tool_call(word, id="id")


def fill_profile(scope, word):
    """Returns the ids of a blob, a job, an entry and an event."""
    scope.create_user({"name": word})
    scope.observe([{"role": "user", "content": f"I love {word} pizza"}])
    job = scope.flush()
    blob = scope.insert_blob(word, word)
    return blob.blob_id, job.id, scope.add_entry("a", "b", word).id, job.event_ids[0]


def calls(scope, blob, job, entry, event):
    """One use of every method that takes a scope, aimed at the owner's records."""
    return [
        lambda: scope.get("id"),
        lambda: scope.history(key="k"),
        lambda: list(scope.memories(as_of="2999-01-01")),
        lambda: scope.search("secret"),
        lambda: scope.stats(),
        lambda: list(scope.reminders()),
        lambda: list(scope.messages()),
        lambda: scope.get_messages(["id"]),
        lambda: list(scope.conversations()),
        lambda: scope.search_messages("secret"),
        lambda: list(scope.tool_calls()),
        lambda: scope.search_tool_calls("secret", mode="keyword"),
        lambda: scope.tool_stats(),
        lambda: scope.reflect(),
        lambda: scope.recall("secret", as_of="2999-01-01", mode="keyword"),
        lambda: scope.context("secret").text,
        lambda: scope.preview_turn("new", only_relevant=False).turn.recalled,
        lambda: scope.themes(),
        lambda: scope.call(WatchRequest(scope=scope.ids, after=0)) and "secret",
        lambda: scope.user(),
        lambda: scope.blob(blob),
        lambda: list(scope.blobs()),
        lambda: (scope.profile(), scope.job(job)),
        lambda: list(scope.events()),
        lambda: scope.search_events("secret"),
    ], [
        lambda: scope.merge(["id", "twin"]),
        lambda: scope.review(),
        lambda: scope.extract([{"role": "user", "content": "I keep bees"}]),
        lambda: scope.turn("chat", [{"role": "user", "content": "pizza"}], only_relevant=False),
        lambda: scope.update("id", "changed"),
        lambda: scope.forget("id"),
        lambda: scope.delete_conversation("secret"),
        lambda: scope.delete_messages(["id"]),
        lambda: scope.update_user({}),
        lambda: scope.delete_blob(blob),
        lambda: scope.update_entry(entry, "changed"),
        lambda: scope.delete_entry(entry),
        lambda: scope.update_event(event, "changed"),
        lambda: scope.delete_event(event),
        lambda: scope.delete_user(),
        lambda: fill_profile(scope, "mine") and scope.buffer(),
        lambda: fill(scope, "mine"),
        lambda: scope.remember_many([{"content": "mine", "similar": 5, "skip_duplicate": True}]),
        lambda: scope.forget_where(all=True),
        lambda: scope.delete_tool_calls(all=True),
    ]


def test_nothing_crosses_scopes_on_any_call(tmp_path, monkeypatch):
    with memgrpc.open(tmp_path) as client:
        owner = client.scope(*OWNER)
        fill(owner, "secret")
        owner.remember("secret v2", id="twin")
        secrets = fill_profile(owner, "secret")
        eventually(lambda: not client.health().embedder.pending_count)
        before = [repr(read()) for read in calls(owner, *secrets)[0]]
        assert all("secret" in reply for reply in before)

        pipeline, replies = app_of(client).pipeline, []
        handle = pipeline.handle

        def watched(request, call):
            replies.append((type(request), None))
            replies[-1] = (type(request), handle(request, call))
            return replies[-1][1]

        monkeypatch.setattr(pipeline, "handle", watched)
        for ids in NEIGHBOURS:
            reads, writes = calls(client.scope(*ids), *secrets)
            for call in [*reads, *writes[:-2], *reads, *writes[-2:]]:
                with contextlib.suppress(NotFound):
                    call()
        monkeypatch.undo()

        scoped = {request for request in METHODS if "scope" in request.DESCRIPTOR.fields_by_name}
        assert {request for request, _ in replies} == scoped
        assert not [reply for _, reply in replies if "secret" in str(reply)]
        assert [repr(read()) for read in calls(owner, *secrets)[0]] == before


def test_scopes_are_found_by_part_of_the_user_id(offline):
    for user in ("Joana", "bo", "ANAÏS"):
        offline.scope(user, "ana").remember("tea")
    assert [scope.user_id for scope in offline.scopes(search="Ana")] == ["Joana", "ANAÏS"]
    assert [scope.user_id for scope in offline.scopes(search="ïs")] == ["ANAÏS"]


def test_ids_are_required_unless_the_server_has_defaults(offline, tmp_path):
    with pytest.raises(InvalidArgument, match=r"scope\.model_id is required"):
        offline.scope("ana").forget_where(all=True)
    with memgrpc.open(
        tmp_path / "d", embedder="none", default_user_id="u", default_model_id="m"
    ) as client:
        client.scope().remember("x")
        assert contents(client.scope("u", "m", "default").memories()) == ["x"]


def test_health_and_the_list_of_scopes(offline):
    for ids in (OWNER, NEIGHBOURS[0]):
        fill(offline.scope(*ids), "x")
    offline.scope("reader", "m").search("reading makes no scope")
    health = offline.health()
    assert (health.status, health.scope_count, health.kernel) == (
        "healthy",
        2,
        available_kernels()[0],
    )
    assert {kind: n for kind, n in health.record_counts.items() if n} == dict.fromkeys(
        ["memory", "memory_version", "message", "tool_call"], 2
    )
    assert [(s.user_id, s.model_id, s.namespace) for s in offline.scopes()] == [
        OWNER,
        NEIGHBOURS[0],
    ]
    assert [s.record_counts["memory"] for s in offline.scopes(namespace="other")] == [1]


def test_erasing_a_user_covers_every_model_and_nobody_else(offline):
    for ids in (OWNER, *NEIGHBOURS):
        fill(offline.scope(*ids), "x")
    erased = offline.erase_user("ana", namespace="ns")
    assert (erased.scope_count, erased.record_counts["message"]) == (2, 2)
    assert offline.health().record_counts["message"] == len(NEIGHBOURS) - 1
    assert not offline.scope(*OWNER).search("x")
    fill(offline.scope(*OWNER), "new")  # her ids, keys and request ids are free again


def test_an_erasure_that_was_cut_short_is_finished(offline):
    fill(offline.scope(*OWNER), "x")
    app = app_of(offline)
    app.admin.writer.apply(0, "local", lambda system: retire_scopes(system, "ns", "ana"))
    app.maintain()
    with app.store.read(1) as snapshot:
        assert not list(snapshot.scan(b""))


def test_the_same_text_of_two_users_is_two_records(offline):
    ana, bo = offline.scope("ana", "m"), offline.scope("bo", "m")
    hers, his = (s.remember("Avoids walnuts", skip_duplicate=True) for s in (ana, bo))
    ana.forget(hers.id)
    assert hers.id != his.id and [hit.id for hit in bo.search("walnuts")] == [his.id]


def test_a_search_follows_a_scope_that_is_made_erased_and_made_again(offline):
    ana = offline.scope("ana", "m")
    for drink in ("tea", "cocoa"):
        assert not ana.search("likes")
        ana.remember(f"Likes {drink}")
        assert [hit.content for hit in ana.search("likes")] == [f"Likes {drink}"]
        offline.erase_user("ana")
        assert "ana" not in repr(vars(app_of(offline).catalogue))
