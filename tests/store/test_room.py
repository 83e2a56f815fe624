"""A full store refuses growth, and takes deletions."""

import resource
import subprocess
import sys

import pytest

import memgrpc
from memgrpc.errors import ResourceExhausted
from memgrpc.maintenance.backup import verify
from memgrpc.settings import Settings
from tests.support.server import Server


def fill(scope, text="tea " * 40):
    """Until not even one more record fits."""
    for size in (200, 10, 1):
        with pytest.raises(ResourceExhausted, match="full"):
            for _ in range(2000):
                scope.remember_many([{"content": text}] * size)


def test_at_its_limit_a_store_takes_only_deletions_and_stays_critical(tmp_path):
    with memgrpc.open(tmp_path, embedder="none", max_store_bytes=1 << 20) as client:
        ana = client.scope("ana", "m")
        ana.turn("chat", [{"role": "user", "content": f"I love {x} pizza", "id": x} for x in "ab"])
        fill(ana)
        with pytest.raises(ResourceExhausted):
            ana.update_user({"notes": "x" * 50_000})
        assert ana.forget_where(tags="none has it") == 0
        ana.forget(next(ana.memories()).id)
        assert ana.delete_messages(["a"]) == 1  # which also rewrites its blob
        ana.delete_user()
        assert client.health().status == "critical"
        assert ana.forget_where(all=True) > 1000
        assert client.health().status == "healthy"


@pytest.mark.parametrize("way", ["forget", "erase"])
def test_deleting_and_erasing_free_a_full_disk(tmp_path, way):
    with Server(tmp_path, embedder="none") as server:
        client, limits = server.client, (3 << 20, resource.RLIM_INFINITY)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
        for _ in range(2):  # the reserve is there again the second time
            ana = client.scope("ana", "m")
            fill(ana)
            count = ana.stats().count
            if way == "forget":
                ana.forget(next(ana.memories()).id)
                assert ana.forget_where(all=True) == count - 1 > 1000
            else:
                assert client.erase_user("ana").record_counts["memory"] == count > 1000
            client.scope("bo", "m").remember("There is room again")
            assert client.health().status == "healthy"
    assert not verify(Settings(data=tmp_path)).problems


def test_a_store_opens_and_is_compacted_in_a_39_bit_address_space(tmp_path):
    program = f"""
import resource, pathlib, memgrpc
from memgrpc.maintenance.compact import compact
from memgrpc.settings import Settings
resource.setrlimit(resource.RLIMIT_AS, (1 << 39, 1 << 39))
with memgrpc.open({str(tmp_path)!r}, embedder="none") as client:
    print(client.scope("ana", "m").remember("tea").content)
compact(Settings(data=pathlib.Path({str(tmp_path)!r})))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "tea\n"
