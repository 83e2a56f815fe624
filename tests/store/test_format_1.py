"""What an early release stored must open whole. fixtures/write_format_1.py says what that is."""

import json
import subprocess
import tarfile
from pathlib import Path

import pytest
from google.protobuf.json_format import Parse

import memgrpc
from memgrpc.errors import AlreadyExists, NotFound, PermissionDenied, Unauthenticated
from memgrpc.v1.access_pb2 import AuditEntry
from memgrpc.v1.transfer_pb2 import Record
from tests.support import contents, eventually, exported, run
from tests.support.postgres import programs
from tests.support.server import Server

FIXTURES = Path(__file__).parent / "fixtures"
# Or the age of the fixtures would flush their buffer and trim their audit.
UNHURRIED = {"flush_idle_seconds": 1e9, "log_retention_days": 1e5}


@pytest.fixture(params=[pytest.param("lmdb", marks=pytest.mark.lmdb_only), "postgres"])
def settings(request, tmp_path):
    """Those that open a fresh copy of a fixture, whose other files are in tmp_path."""
    with tarfile.open(FIXTURES / f"format-1-{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    if request.param == "lmdb":
        return {"data": tmp_path / "data", **UNHURRIED}
    url = request.getfixturevalue("postgres").new_database()
    psql = [programs() / "psql", "-X", "-vON_ERROR_STOP=1", "-f", tmp_path / "dump.sql", url]
    subprocess.run(psql, check=True, stdout=subprocess.DEVNULL)
    return {"data": tmp_path / "data", "store": url, **UNHURRIED}


def expected(file, message):
    return [Parse(line, message()) for line in file.read_text().splitlines()]


def verify(settings):
    where = [f"--{name}={settings[name]}" for name in ("data", "store") if name in settings]
    return json.loads(run("verify", "--json", *where).stdout)


def ids(records):
    return [record.id for record in records]


def test_all_of_it_is_there(settings, tmp_path):
    assert verify(settings)["record_count"] == 31
    with memgrpc.open(embedder="none", **settings) as client:
        assert exported(client)[0] == expected(tmp_path / "export.jsonl", Record)
        # Maintenance may already have added the deletion of the memory that has expired.
        audit = [entry.proto for entry in client.audit()]
        audit = [e for e in audit if (e.record_id, e.operation) != ("expired", "delete")]
        assert audit == expected(tmp_path / "audit.jsonl", AuditEntry)
        assert [token.name for token in client.tokens()] == ["writer", "reader"]
        assert client.health().embedder.pending_count > 0


def test_its_files_are_renewed_by_a_sync_and_keep_their_vectors(settings):
    with memgrpc.open(**settings) as client:
        eventually(lambda: not client.workspace_stats("notes").workspace.pending_count)
        files, before = list(client.files("notes")), client.workspace_stats("notes").workspace
        after = client.sync_workspace("notes").workspace
        assert (after.revision, after.pending_count) == (before.revision + 1, 0)
        assert list(client.files("notes")) == files
    assert verify(settings)["record_count"]


def test_it_can_be_searched_and_written_to(settings):
    with memgrpc.open(**settings) as client:
        ana = client.scope("ana", "m")
        eventually(lambda: not client.health().embedder.pending_count)
        for query, found in {"teeth": "dentist", "comet": "long", "vegetables": "waiting"}.items():
            assert ids(ana.search(query, 1, mode="semantic")) == [found]
        assert ids(ana.search(vector=[1.0] + [0.0] * 383, min_similarity=0.99)) == ["own"]
        assert ids(ana.search("oboe", tags="音乐", where={"teacher.name": "Inês"})) == ["oboe"]
        assert contents(ana.search("home", key="home", as_of="2021-01-01")) == ["Lives in Lisbon"]
        assert ids(ana.search_messages("puppy", 1, around=1)[0].after) == ["answer"]
        assert ids(ana.search_tool_calls("umbrella", 1)) == ["weather"]
        assert contents(ana.search_events("Italy", 1, gists=True)) == ["Plans a trip to Rome"]
        assert contents(ana.recall("honey", 1, kinds="entry")) == ["Keeps bees"]
        assert client.search_files("notes", "opening times")[0].headings == ["Shop", "Hours"]
        assert client.read_file("handbook", "leave.md").content == "Sick days"
        assert ids(ana.reminders()) == ["dentist"]
        with pytest.raises(NotFound):
            ana.get("expired")

        assert ana.remember("Lives in Faro", key="home").version == 3
        assert ana.flush().state == "succeeded"
        assert "Siemens" in contents(ana.profile())
        assert ana.delete_conversation("chat") == 2
        ana.delete_event(list(ana.events())[-1].id)
        assert not ana.search_events("Rome", mode="keyword", gists=True)
        client.push_files("notes", delete="KB/shop.md")
        assert not client.search_files("notes", "nine", mode="keyword")
        assert client.erase_user("bo", namespace="shop").record_counts["memory"] == 1
        assert client.scope("new", "m").remember("A scope of its own").version == 1
    assert verify(settings)["problems"] == []


def test_a_write_is_not_repeated(settings):
    with memgrpc.open(embedder="none", **settings) as client:
        retrier = client.scope("retrier", "m")
        (stored,) = retrier.memories()
        assert retrier.remember("Is stored once", request_id="once").id == stored.id
        with pytest.raises(AlreadyExists):
            retrier.remember("Is another", request_id="once")
        assert retrier.stats().count == 1


def test_its_tokens_hold(settings, tmp_path):
    secrets = json.loads((tmp_path / "secrets.json").read_text())
    with Server(embedder="none", **settings) as server:

        def remember(secret, user):
            with memgrpc.connect(server.address, secret) as client:
                return client.scope(user, "m").remember("Lives in Faro", key="home")

        assert remember(secrets["writer"], "ana").version == 3
        for secret, user, error in [
            (secrets["writer"], "retrier", PermissionDenied),
            (secrets["reader"], "bo", PermissionDenied),
            (secrets["revoked"], "ana", Unauthenticated),
            ("", "ana", Unauthenticated),
        ]:
            with pytest.raises(error):
                remember(secret, user)
        with memgrpc.connect(server.address, secrets["reader"]) as client:
            assert contents(client.scope("bo", "m").memories()) == ["Wears size 44"]
