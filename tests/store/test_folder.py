import os

import pytest

import memgrpc
from memgrpc.errors import FailedPrecondition, ResourceExhausted


def test_the_folder_is_private(offline, tmp_path):
    folder = tmp_path / "offline"
    assert all(path.stat().st_mode & 0o077 == 0 for path in [folder, *folder.rglob("*")])


def test_a_folder_is_held_by_one_opener_at_a_time(tmp_path):
    with memgrpc.open(tmp_path, embedder="none"), pytest.raises(FailedPrecondition, match="in use"):
        memgrpc.open(tmp_path)
    memgrpc.open(tmp_path, embedder="none").close()


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "format").write_text("2\n")
    with pytest.raises(FailedPrecondition, match=r"format '2'.*upgrade"):
        memgrpc.open(tmp_path)


def test_a_full_store_refuses_writes_and_keeps_what_it_has(tmp_path):
    with memgrpc.open(tmp_path, embedder="none", max_store_bytes=1 << 20) as client:
        ana = client.scope("ana", "m")
        ana.remember("kept")
        with pytest.raises(ResourceExhausted, match="max_store_bytes"):
            ana.remember_many([{"content": "small"}, {"content": "x" * (1 << 20)}])
        assert client.health().status == "critical"
        assert [memory.content for memory in ana.memories()] == ["kept"]
        ana.remember("fits")
        assert client.health().status == "healthy"


def test_a_full_store_takes_deletions(tmp_path):
    with memgrpc.open(tmp_path, embedder="none", max_store_bytes=1 << 20) as client:
        ana = client.scope("ana", "m")
        with pytest.raises(ResourceExhausted):
            while True:
                last = ana.remember("w " * 500)
        ana.forget(last.id)
        assert ana.forget_where(all=True) > 100
        assert ana.remember("w " * 500).version == 1


def test_a_store_that_is_cut_short_is_refused(tmp_path):
    with memgrpc.open(tmp_path, embedder="none") as client:
        client.scope("ana", "m").remember_many([{"content": "w " * 99}] * 900)
    file = tmp_path / "store/data.mdb"
    os.truncate(file, file.stat().st_size // 4)  # its end is only a reserve for deletions
    with pytest.raises(FailedPrecondition, match="cut short"):
        memgrpc.open(tmp_path)


def test_a_forked_child_is_refused_and_does_not_hang(offline, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(FailedPrecondition, match="fork"):
        patch.setattr(os, "getpid", lambda: -1)
        offline.health()
