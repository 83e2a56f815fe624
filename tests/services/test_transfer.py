import pytest

import memgrpc
from memgrpc.server.in_process import InProcess
from memgrpc.v1 import transfer_pb2 as pb
from tests.support import app_of, contents, eventually, exported, fill_with_every_kind

SCOPE = {"user_id": "ana", "model_id": "m"}


def outcomes(client, records, **fields):
    results = client.call(pb.ImportRecordsRequest(records=records, **fields)).results
    return [r.problem or pb.ImportOutcome.Name(r.outcome).split("_")[-1].lower() for r in results]


def test_a_round_trip_loses_nothing_and_a_second_import_adds_nothing(tmp_path):
    with memgrpc.open(tmp_path / "a") as source, memgrpc.open(tmp_path / "b") as target:
        fill_with_every_kind(source, "ana", "oboe").remember("own", vector=[1] + [0] * 383)
        fill_with_every_kind(source, "bo", "tuba", "band")
        source.add_workspace(name="notes")
        source.push_files("notes", {"a.md": "# Café\nOpens at nine".encode("utf-16")})
        source.profile_config("language: zh", namespace="empty")
        eventually(lambda: not source.health().embedder.pending_count)
        records, embedder = exported(source)
        assert exported(source, page_size=1)[0] == records
        kinds = {field.name for field in pb.Record.DESCRIPTOR.oneofs_by_name["value"].fields}
        assert {record.WhichOneof("value") for record in records} == kinds
        assert set(outcomes(target, records, validate_only=True)) == {"added"}
        assert not target.health().scope_count
        assert set(outcomes(target, records, embedder=embedder)) == {"added"}
        assert set(outcomes(target, records, embedder=embedder)) == {"present"}
        assert exported(target)[0] == records
        assert target.health().record_counts == source.health().record_counts
        ana = target.scope("ana", "m")
        assert contents(ana.history(key="home")) == ["oboe in Lisbon", "oboe in Porto"]
        assert ana.search(vector=[1] + [0] * 383)[0].similarity == pytest.approx(1)
        assert ana.flush().state == "succeeded"
        assert {r.scope.user_id for r in exported(source, user_id="ana")[0]} == {"ana"}


def test_vectors_of_another_embedder_are_made_again(offline, local):
    offline.scope("from afar", "m").remember("Plays the oboe", vector=[1, 2])
    records, embedder = exported(offline)
    reply = local.call(pb.ImportRecordsRequest(records=records, embedder=embedder))
    assert "another embedder" in reply.warnings[0]
    assert local.scope("from afar", "m").search("woodwind", mode="semantic")[0].similarity > 0.2


def test_a_memory_that_moves_in_time_during_an_export_is_listed_once(offline):
    ana = offline.scope("ana", "m")
    ids = [memory.id for memory in ana.remember_many([{"content": "x"}] * 20)]
    first = offline.call(pb.ExportRecordsRequest(page_size=10))
    for memory_id in ids:
        ana.update(memory_id, event_time="2001-01-01")
    rest = exported(offline, page_token=first.next_page_token)[0]
    assert sorted(filter(None, (r.memory.id for r in [*first.records, *rest]))) == sorted(ids)


def test_each_bad_record_is_refused_alone(offline):
    made = {"create_time": {"seconds": 1}, "version": 1, "version_count": 1}
    cases = [
        ({"memory": {"id": "a", "content": "x", "key": "k"}}, "added"),
        ({"memory": {"id": "a", "content": "other"}}, "a different memory"),
        ({"memory": {"id": "b", "content": "x", "key": "k", **made}}, "key 'k' belongs"),
        ({"memory": {"id": "c", "content": "y", "key": "k"}}, "added"),
        ({"memory": {"id": "c", "content": "y", "key": "k"}}, "present"),
        ({"memory": {"id": "a", "content": "x"}}, "present"),
        ({"memory": {"id": "d", "content": "x", **made, "version_count": 2**30}}, "version_count"),
        ({"memory": {"id": "e", "content": "x", **made}, "vectors": b"abc"}, "2 dimensions"),
        ({"message": {"role": "user", "content": "x"}}, "conversation_id"),
        ({"entry": {"id": "f", "content": "x"}}, "create_time"),
        ({"event": {"id": "g", "create_time": {"seconds": -1}}}, "before 1970"),
        ({"file": {"workspace": "w", "file": {"path": "../a"}}}, "relative path"),
        ({}, "is empty"),
    ]
    records = [{"scope": SCOPE, **record} for record, _ in cases]
    found = outcomes(offline, records, embedder={"model": "none", "dimension": 2})
    assert [
        expected for (_, expected), said in zip(cases, found, strict=True) if expected not in said
    ] == []
    assert contents(offline.scope("ana", "m").memories()) == ["y"]


def test_an_import_gives_a_token_no_more_than_it_has(offline, tmp_path):
    token = offline.create_token("write")
    client = memgrpc.Client(InProcess(app_of(offline).pipeline, False, token.secret))
    made = {"id": "a", "create_time": {"seconds": 1}, "version": 1, "version_count": 1}
    found = outcomes(
        client,
        [
            {"scope": SCOPE, "memory": {"content": "x", "writer": "someone else", **made}},
            {"workspace": {"name": "w", "folder": str(tmp_path), "added_by_owner": True}},
            {"profile_config": "language: zh"},
        ],
    )
    assert "workspace_roots" in found[1] and "admin" in found[2]
    assert client.scope("ana", "m").get("a").writer == token.id


def test_a_gist_without_its_event_makes_no_profile_user(offline):
    gist = {"id": "g", "event_id": "e", "content": "x", "create_time": {"seconds": 1}}
    assert outcomes(offline, [{"scope": SCOPE, "gist": gist}]) == ["added"]
    assert not list(offline.users())


def test_with_embed_later_an_import_leaves_the_embedding_to_the_background(local, monkeypatch):
    scope = {"user_id": "embedded later", "model_id": "m"}
    records = [pb.Record(scope=scope, memory={"id": "a", "content": c}) for c in ("Oboe", "Tuba")]
    calls = []
    monkeypatch.setattr(app_of(local).embedding, "for_writes", lambda *a, **k: calls.append(a))
    for first in ("added", "present"):
        results = local.import_records(records, embed_later=True).results
        assert [(r.outcome, r.reason) for r in results] == [
            (first, ""),
            ("refused", "ALREADY_EXISTS"),
        ]
    assert not calls
    found = local.scope(*scope.values())
    assert contents(found.search("oboe", mode="keyword")) == ["Oboe"]
    eventually(lambda: found.search("woodwind", mode="semantic"))
