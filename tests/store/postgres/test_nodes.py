"""What only shows with several nodes. `pytest --postgres` runs the other tests on PostgreSQL."""

import os
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest

import memgrpc
from memgrpc.engine.transaction import copy_of
from memgrpc.errors import FailedPrecondition, Unauthenticated, Unavailable
from memgrpc.server.in_process import InProcess
from memgrpc.settings import DEFAULT_EMBEDDER
from tests.support import (
    app_of,
    cluster,
    contents,
    eventually,
    fill_with_every_kind,
    require,
    run,
)
from tests.support.history import History, Read, Span
from tests.support.postgres import Postgres, free_port, programs
from tests.support.relay import CountingRelay
from tests.support.scripted_llm import ScriptedLlm


@pytest.fixture
def url(postgres):
    return postgres.new_database()


@pytest.fixture
def node(url, tmp_path):
    """Opens another node."""
    with ExitStack() as stack:
        folders = (tmp_path / f"node{n}" for n in range(99))
        usual = {"store": url, "embedder": "none"}
        yield lambda **more: stack.enter_context(memgrpc.open(next(folders), **usual | more))


def test_a_stream_follows_what_another_node_does(node):
    one, other = node(), node()
    with one.scope("ana", "m").watch(seconds=60) as changes:
        for number in range(3):
            made = other.scope("ana", "m").remember(f"note {number}")
            assert next(changes).id == made.id
        with other.scope("ana", "m").watch(after=changes.resume_token, seconds=60) as moved:
            one.scope("ana", "m").forget(made.id)
            assert next(moved) == next(changes)
            one.erase_user("ana")
            with pytest.raises(memgrpc.errors.OutOfRange):
                next(moved)
    token = one.create_token("read")
    reader = memgrpc.Client(InProcess(app_of(one).pipeline, is_owner=False, secret=token.secret))
    changes = reader.scope("ana", "m").watch(seconds=60)
    other.revoke_token(token.id)
    with pytest.raises(memgrpc.errors.Unauthenticated):
        next(changes)


def test_no_write_is_lost_doubled_or_read_stale_while_nodes_are_killed(tmp_path, url):
    found = cluster.run(tmp_path, url, kills=2)
    assert not found["violations"] + found["problems"] and found["writes"] > 20
    assert found["ranked alike"] == found["queries"] and set(found["errors"]) == {"UNAVAILABLE"}


@pytest.mark.parametrize(
    ("seen", "fault"), [([], "missing"), (["a", "a"], "duplicate"), (["a", "b"], "deleted")]
)
def test_the_checker_can_fail(seen, fault):
    writes = {"u": {"a": Span(0, 1), "b": Span(0, 1)}}
    history = History(writes, {"b": Span(1, 2)}, [Read("u", Span(3, 4), seen)])
    (found,) = history.violations()
    assert fault in found


def test_nodes_that_write_one_key_at_once_lose_no_version(node):
    scopes = [node().scope("ana", "m") for _ in range(3)]

    def write(n):
        scopes[n % 3].remember(f"v{n}", key="k")
        scopes[n % 3].remember("once", skip_duplicate=True)

    with ThreadPoolExecutor(9) as pool:
        list(pool.map(write, range(90)))
    assert all(len(scope.history(key="k")) == 90 and scope.stats().count == 2 for scope in scopes)


def test_a_node_catches_up_past_a_trimmed_log_and_with_no_room_for_copies(node):
    writer, small = node(log_retention_days=0), node(store_cache_bytes=1)
    for n in range(6):
        writer.scope(f"user{n // 2 % 2}", "m").remember(f"note {n}")
        app_of(writer).store.trim_log(1 + n // 2 % 2, 2**62)
        assert contents(small.scope(f"user{n // 2 % 2}", "m").search(str(n))) == [f"note {n}"]
    assert len(app_of(small).store._copies.partitions()) == 2


def test_a_warm_search_costs_one_round_trip(node, postgres, url):
    relay = CountingRelay(postgres.port)
    owner = node(store=url.replace(str(postgres.port), str(relay.port)), maintenance_seconds=1e6)
    fill_with_every_kind(owner, "ana", "oboe", "shop")
    owner.scope("team", "m", "shop").remember("oboe lessons")
    client = memgrpc.Client(
        InProcess(
            app_of(owner).pipeline, False, owner.create_token("read", namespace="shop").secret
        )
    )
    ana, team, trips = client.scope("ana", "m"), client.scope("team", "m"), []
    for word in ["porto"] * 30 + ["oboe", "dentist", "lessons", "pizza"]:
        before = relay.round_trips
        assert ana.recall(word, further_scopes=[team]) and ana.context(word).text
        trips.append(relay.round_trips - before)
    assert trips[-4:] == [2] * 4


def test_tokens_and_erasure_hold_across_nodes(node):
    first, second = node(), node()
    fill_with_every_kind(first, "ana", "quokka")
    token = first.create_token("read")
    caller = memgrpc.Client(InProcess(app_of(second).pipeline, False, token.secret))
    assert caller.scope("ana", "m").search("quokka")
    first.revoke_token(token.id)
    with pytest.raises(Unauthenticated):
        caller.scope("ana", "m").search("quokka")
    first.erase_user("ana")
    app_of(second).maintain()
    app = app_of(second)
    assert (
        not app.indexes.count and not app.indexes.memos.entry_count and 1 not in app.store._copies
    )
    assert not second.scope("ana", "m").search("quokka")
    second.scope("ana", "m").remember("anew")
    assert contents(first.scope("ana", "m").memories()) == ["anew"]


def test_the_embedder_is_the_same_on_all_nodes(node):
    plain, embedding = node(), node(embedder=DEFAULT_EMBEDDER)
    embedding.scope("ana", "m").remember("Plays the oboe")
    with pytest.raises(ValueError, match="the store has 384"):
        plain.scope("ana", "m").remember("x", vector=[1, 2])
    changed = copy_of(app_of(plain).embedding.fingerprint)
    changed.generation, changed.model, changed.probes[:] = 2, "other", [-p for p in changed.probes]
    app_of(plain).embedding.record(changed)
    assert embedding.scope("ana", "m").search("oboe").keyword_only
    assert "restart this node" in embedding.health().reason
    with pytest.raises(FailedPrecondition, match="embedded with other"):
        node(embedder=DEFAULT_EMBEDDER)


def test_the_work_of_a_node_that_dies_is_done_once_by_another(tmp_path, url):
    release = threading.Event()
    (tmp_path / "notes").mkdir()
    settings = {"maintenance_seconds": 0.2, "watch_seconds": 0.1, "workspace_roots": tmp_path}
    with (
        ScriptedLlm() as llm,
        cluster.running(tmp_path, url, 2, llm_url=llm.url, **settings) as nodes,
    ):
        llm.script.append(lambda _: release.wait(60) and 500)
        first, second = (each.client.scope("ana", "m") for each in nodes)
        nodes[0].client.add_workspace(tmp_path / "notes", name="notes", watch=True)
        first.observe([{"role": "user", "content": "I keep bees. " * 400}])
        eventually(lambda: llm.requests)
        owner, other = nodes[0], nodes[1]
        first.remember("brief", expire_time="2001-01-01")
        owner.stop(signal.SIGKILL)
        (tmp_path / "notes/a.md").write_text("Opens at nine")
        eventually(lambda: [job.state for job in second.buffer().jobs] == ["succeeded"])
        eventually(lambda: other.client.search_files("notes", "hours", mode="semantic"))
        eventually(lambda: not other.client.health().record_counts["memory"])
        release.set()
        assert len(llm.requests) == 2 and not second.buffer().blobs


def test_a_database_that_restarts_gives_only_retryable_errors(tmp_path):
    require(programs(), "PostgreSQL's server programs")
    with (
        Postgres() as own,
        memgrpc.open(tmp_path, store=own.new_database(), embedder="none") as client,
    ):
        ana = client.scope("ana", "m")
        ana.remember("before")
        own.stop()
        try:
            with pytest.raises(Unavailable, match="PostgreSQL"):
                ana.search("before")
            assert client.health().status == "critical"
        finally:
            own.start()
        client.retry_seconds = 30
        ana.remember("after")
        assert contents(ana.memories()) == ["after", "before"]


def test_what_is_refused_at_the_start(tmp_path, url):
    memgrpc.open(tmp_path, store=url, embedder="none").close()
    with pytest.raises(FailedPrecondition, match="set store"):
        memgrpc.open(tmp_path)
    for command in (["compact"], ["backup", tmp_path / "b"], ["verify"]):
        assert "PostgreSQL" in run(*command, "--data", tmp_path, status=1).stderr
    for wrong in (
        url.replace("@", ":hunter2@") + "x",
        "postgresql://a:hunter2@[",
        "mysql://a:hunter2@b",
    ):
        with pytest.raises(memgrpc.errors.MemgrpcError) as refused:
            memgrpc.open(tmp_path, store=wrong)
        assert "hunter2" not in str(refused.value)
    with psycopg.connect(url) as connection:
        connection.execute("UPDATE memgrpc.version SET version = 2")
    with pytest.raises(FailedPrecondition, match=r"version 2.*upgrade"):
        memgrpc.open(tmp_path, store=url)


def test_a_command_works_on_the_store_that_it_names_or_on_none(postgres, url, data):
    odd = postgres.new_database("ENCODING 'SQL_ASCII' TEMPLATE template0")
    assert "holds no store" in run("verify", "--data", data, "--store", url, status=1).stderr
    variables = os.environ | {"MEMGRPC_EMBEDDER": "none", "MEMGRPC_STORE": odd}
    run("remember", "Crème brûlée", "--data", data, env=variables)
    assert "brûlée" in run("memories", "--data", data, env=variables).stdout
    refused = run("memories", "--data", data, env=variables | {"MEMGRPC_STORE": url}, status=1)
    assert "another store" in refused.stderr


def test_the_proxy_keeps_each_user_on_one_node_and_survives_its_death(tmp_path, url):
    require(shutil.which("haproxy"), "haproxy")
    config, address = Path(__file__).parents[3] / "deploy/haproxy.cfg", f"127.0.0.1:{free_port()}"
    with cluster.running(tmp_path, url, embedder="none", log_level="debug") as nodes:
        names = {f"NODE_{at}": each.address for at, each in enumerate(nodes, 1)}
        proxy = subprocess.Popen(
            ["haproxy", "-db", "-f", config], env=os.environ | names | {"LISTEN": address}
        )
        try:
            users = [
                memgrpc.connect(address, retry_seconds=30).scope(f"user{n}", "m") for n in range(30)
            ]
            homes = []
            for user in users:
                before = [each.log.count("SearchMemories") for each in nodes]
                user.remember("oboe")
                assert all(user.search("oboe") for _ in range(3))
                served = [
                    each.log.count("SearchMemories") - n
                    for each, n in zip(nodes, before, strict=True)
                ]
                homes.append(served.index(3))
            assert set(homes) == {0, 1, 2}
            nodes[0].stop(signal.SIGKILL)
            assert all(user.search("oboe") for user in users)
        finally:
            proxy.kill()
            proxy.wait()
