import asyncio
import json
import stat

import pytest

import memgrpc
from memgrpc.cli.transfer import _private_output
from memgrpc.client.local import connect_local
from memgrpc.client.operations.transfer import record_batches
from memgrpc.v1.transfer_pb2 import Record
from tests.support import at, contents, run
from tests.support.server import Server


@pytest.fixture
def store(data, monkeypatch):
    """A client of the folder that commands are given."""
    monkeypatch.setenv("MEMGRPC_EMBEDDER", "none")
    monkeypatch.setenv("MEMGRPC_MAX_MESSAGE_BYTES", "3000000")
    with connect_local(data, None) as client:
        yield client


@pytest.fixture
def bring(store, data):
    def bring(text, *words, status=0):
        done = run("import", "-", "--data", data, "--json", *words, input=text, status=status)
        return json.loads(done.stdout) if done.stdout else done.stderr

    return bring


def test_a_round_trip_loses_nothing_and_a_second_import_adds_nothing(tmp_path, data):
    with Server(tmp_path / "first") as first:
        ana = first.client.scope("ana", "m")
        ana.remember("Lives in Porto", key="home", event_time=at(2020, 1, 1))
        ana.remember("Lives in Évora\u2028now", key="home", metadata={"n": 2**70})
        ana.add_messages("chat", [{"role": "user", "content": "I keep bees"}])
        ana.log_tool_call("find", {"q": 1}, error="")
        ana.observe([{"role": "user", "content": "I work at Acme"}])
        ana.flush()
        first.client.scope("bob", "m", "other").remember("Plays the oboe", tags=["music"])
        file = tmp_path / "all.jsonl"
        file.write_text("mine")
        assert "left alone" in run("export", file, "--address", first.address, status=2).stderr
        file.unlink()
        for _ in range(2):
            run("export", file, "--address", first.address)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    lines = file.read_bytes().splitlines()
    kinds = {kind for line in lines[1:-1] for kind in json.loads(line)}
    assert kinds >= {"memory", "memory_version", "message", "tool_call", "entry", "vectors"}

    (tmp_path / "saved").write_text(file.read_text(), encoding="utf-16")  # as PowerShell's > does
    for path, added in [(tmp_path / "saved", len(lines) - 2), (file, 0)]:
        report = json.loads(run("import", path, "--data", data, "--json").stdout)
        assert (report["added"], report["present"]) == (added, len(lines) - 2 - added)
    again = run("export", "--data", data).stdout.encode().splitlines()
    assert again[1:] == lines[1:]


def test_an_export_is_narrowed_and_moved(store, data, bring):
    for user in ("ana", "bob"):
        store.scope(user, "m").remember(f"I am {user}")
    everyone, anas = (run("export", "--data", data, *w).stdout for w in ([], ["--user", "ana"]))
    assert "would merge" in bring(everyone, "--user", "cy", status=2)
    assert bring(anas, "--user", "cy", "--namespace", "new")["added"] == 1
    assert contents(store.scope("cy", "m", "new").memories()) == ["I am ana"]
    assert not run("export", "--data", data, "--user", "anna", status=3).stdout

    lines = everyone.splitlines(keepends=True)
    for damaged, cause in [(lines[:-1], "cut off"), (lines[:1] + lines[2:], "counts 2 records")]:
        report = bring("".join(damaged), "--namespace", "cut", status=2)
        assert cause in report["problems"][0]["problem"]
    assert not list(store.scopes(namespace="cut"))


def test_a_problem_in_a_late_batch_stops_everything_unless_skipped(store, bring):
    rows = ["id,text,tags", "a,first,", *[",same,"] * 450, "a,other,", f",tagged,{'x' * 200}"]
    text, scope = "\n".join([*rows, f",{'x' * 4_000_000},"]), store.scope("default", "default")
    report = bring(text, status=2)
    places = ["line 453", "line 454", "line 455"]
    assert [problem["place"] for problem in report["problems"]] == places
    assert report["added"] == 0
    assert bring(text, "--skip-bad", "--dry-run")["added"] == 451
    assert not list(scope.memories())
    report = bring(text, "--skip-bad")
    assert (report["added"], len(report["problems"])) == (451, 3)
    assert len(list(scope.memories())) == 451
    assert bring(text, "--skip-bad")["added"] == 0


@pytest.mark.parametrize("dated", [{}, {"created_at": "2024-03-15"}])
def test_messages_keep_their_order(store, bring, dated):
    said = [str(number % 7) for number in range(450)]
    chat = json.dumps(
        {"id": "c", **dated, "messages": [{"role": "user", "content": s} for s in said]}
    )
    assert [bring(chat)["added"], bring(chat)["added"]] == [450, 0]
    assert contents(store.scope("default", "default").messages("c")) == said


def test_rows_that_share_a_key_are_versions(store, bring):
    text = "key,text,date\nhome,Évora,2024-01-01\nhome,Porto,2020-01-01"
    assert [bring(text)["added"], bring(text)["added"]] == [2, 0]
    (memory,) = store.scope("default", "default").memories()
    assert (memory.content, memory.version_count) == ("Évora", 2)


def test_a_failed_export_leaves_the_file_as_it_was(tmp_path):
    (tmp_path / "out").write_text('{"memgrpc_export": 1}')
    with pytest.raises(OSError, match="full"), _private_output(tmp_path / "out") as stream:
        stream.write(b"half")
        raise OSError("full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"memgrpc_export": 1}']


def test_batches_are_bounded_by_count_and_by_size():
    small, large = (Record(memory={"content": "x" * size}) for size in (1, 900_000))
    assert list(map(len, record_batches([small] * 450))) == [200, 200, 50]
    assert list(map(len, record_batches([large] * 3))) == [2, 1]


def test_the_async_client_copies_page_by_page(server):
    server.client.scope("paged", "m").remember_many([{"content": "tea"}] * 3)

    async def copy():
        async with memgrpc.connect_async(server.address) as client:
            pages = [page async for page in client.export_records(user_id="paged", page_size=2)]
            assert len(pages) == 2 and pages[1].embedder.dimension
            reply = await client.import_records(pages[0].records, embedder=pages[0].embedder)
            assert [result.outcome for result in reply.results] == ["present"] * 2

    asyncio.run(copy())
