import itertools
import json
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import memgrpc
from memgrpc.engine.kinds import MEMORY
from memgrpc.errors import FailedPrecondition
from memgrpc.maintenance.verify import verify_store
from memgrpc.store.contract import Batch
from tests.support import app_of, contents, eventually, fill_with_every_kind, run
from tests.support.server import Server


def test_a_backup_taken_under_load_restores_whole(tmp_path):
    data, backup, stop, written = tmp_path / "data", tmp_path / "backup", threading.Event(), []

    def write(scope):
        for n in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            written.append(scope.remember_many([{"content": f"n{n}"}] * 7))

    with Server(data, embedder="none") as server, ThreadPoolExecutor() as pool:
        writing = pool.submit(write, server.client.scope("ana", "m"))
        before = eventually(lambda: len(written))
        try:
            run("backup", backup, "--data", data)
            assert "whole" in run("verify", "--data", data).stdout
        finally:
            stop.set()
        writing.result()
        assert "in use" in run("restore", backup, "--data", data, "--replace", status=1).stderr
    assert "not empty" in run("backup", backup, "--data", data, status=2).stderr
    assert "--replace" in run("restore", backup, "--data", data, status=1).stderr
    aside = json.loads(run("restore", backup, "--data", data, "--replace", "--json").stdout)
    with memgrpc.open(data, embedder="none") as client:
        found = Counter(contents(client.scope("ana", "m").memories()))
    assert found == {f"n{n}": 7 for n in range(len(found))} and before <= len(found) < len(written)
    with memgrpc.open(aside["replaced"], embedder="none") as client:
        assert client.scope("ana", "m").stats().count == 7 * len(written)
    assert all(path.stat().st_mode & 0o077 == 0 for path in [backup, *backup.rglob("*")])
    with pytest.raises(FailedPrecondition, match="is a backup"):
        memgrpc.open(backup)


def test_damage_is_found_and_never_restored(tmp_path):
    data, backup = tmp_path / "data", tmp_path / "backup"
    with memgrpc.open(data, embedder="none") as client:
        client.scope("ana", "m").remember_many([{"content": "oboe " * 50}] * 500)
    run("backup", backup, "--data", data)
    file = backup / "store/data.mdb"
    file.write_bytes(file.read_bytes().replace(b"oboe", b"tuba", 1))
    assert "has changed" in run("verify", backup, status=1).stdout
    assert (
        "nothing was restored" in run("restore", backup, "--data", tmp_path / "x", status=1).stderr
    )
    with (data / "store/data.mdb").open("r+b") as live:
        live.seek(100_000)
        live.write(random.Random(0).randbytes(100_000))
    run("verify", "--data", data, status=1)


@pytest.mark.parametrize("part", ["records", "ids", "pending", "names"])
def test_verify_notices_a_missing_key(offline, part):
    fill_with_every_kind(offline, "ana", "oboe")
    store, prefix = app_of(offline).store, getattr(MEMORY.keys, part)
    assert not verify_store(store).problems
    with store.read(1) as snapshot:
        key = prefix + next(snapshot.scan(prefix))[0]
    store.commit(1, Batch({key: None}))
    assert "default/ana/m" in verify_store(store).problems[0]
