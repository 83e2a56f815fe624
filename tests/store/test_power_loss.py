"""The quick form of bench/faults/power_loss.py."""

import shutil
import sys

import pytest

import memgrpc
from memgrpc.maintenance.compact import compact
from memgrpc.settings import load_settings
from tests.support import files_holding, power_loss, require

pytestmark = [
    pytest.mark.lmdb_only,
    pytest.mark.skipif(sys.platform != "linux", reason="needs LD_PRELOAD and /proc"),
]


@pytest.fixture(autouse=True)
def _compiler():
    require(shutil.which("cc"), "a C compiler")


def test_nothing_acknowledged_is_lost_with_the_power():
    found = power_loss.run(seed=1, writers=2, calls=2)
    assert found["problems"] == [] and found["acknowledged writes"] >= 2


def test_a_store_that_does_not_sync_is_seen_to_lose_writes():
    problems = power_loss.run(seed=1, writers=1, calls=2, lmdb_syncs=False)["problems"]
    assert [problem for problem in problems if "acknowledged writes are lost" in problem]


def test_compacting_removes_the_draft_of_a_restore_that_was_cut_off(tmp_path):
    memgrpc.open(tmp_path, embedder="none").close()
    (tmp_path / "store/restored.mdb").write_text("quokka")
    compact(load_settings(data=tmp_path))
    assert not files_holding(tmp_path, "quokka")
