import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from memgrpc.search._scan import TILE, available_kernels, count_votes, dot_rows
from tests.support import require

CSRC = Path(__file__).parents[3] / "csrc/scan"
each_kernel = pytest.mark.parametrize(
    "kernel", range(len(available_kernels())), ids=available_kernels()
)


@each_kernel
@pytest.mark.parametrize("width", [1, 15, 16, 31, 33, 64, 65, 384, 1000])
def test_a_kernel_equals_numpy(kernel, width):
    random = np.random.default_rng(width)
    for count in (0, 1, 3, 4, 9):
        rows = random.integers(-128, 128, (count, width), np.int8)
        query = random.integers(-128, 128, width, np.int8)
        assert dot_rows(rows, query, kernel).tolist() == (rows.astype(int) @ query).tolist()


@each_kernel
@pytest.mark.parametrize(
    ("a", "b"), [(-128, -128), (127, -128), (-128, 127), (-128, -127), (127, 127)]
)
def test_extreme_values_do_not_saturate(kernel, a, b):
    rows, query = np.full((5, 65_536), a, np.int8), np.full(65_536, b, np.int8)
    assert dot_rows(rows, query, kernel).tolist() == [a * b * 65_536] * 5


@each_kernel
@pytest.mark.parametrize(
    ("count", "tiles"), [(32, 8), (32, 1), (64, 3), (224, 8), (256, 2), (16_384, 1)]
)
@pytest.mark.parametrize("all_agree", [False, True])
def test_votes_are_counted_as_numpy_does(kernel, count, tiles, all_agree):
    random = np.random.default_rng(count)
    signs = random.integers(0, 2**64, (37, tiles * TILE // 64), np.uint64)
    planes, flips = random.integers(0, 37, count), random.integers(-1, 1, count)
    if all_agree:
        signs[:], flips[:] = 0, -1
    votes = np.stack([planes * signs.shape[1], flips], axis=1).view(np.uint64)
    expected = bits_of(signs[planes] ^ votes[:, 1:]).sum(axis=0, dtype=int)
    for start in (0, 13, 2 ** count.bit_length() - 1, 2 ** count.bit_length()):
        digits = bits_of(count_votes(signs, votes, start, kernel))
        assert (2 ** np.arange(len(digits)) @ digits).tolist() == (start + expected).tolist()


def bits_of(planes):
    return np.unpackbits(planes.copy().view(np.uint8), axis=1, bitorder="little")


@pytest.mark.parametrize(
    ("count", "word"), [(0, 0), (16, 0), (33, 0), (16_416, 0), (32, 17), (32, 2**63)]
)
def test_votes_that_cannot_be_counted_are_refused(count, word):
    with pytest.raises(ValueError, match="vote"):
        count_votes(np.zeros((2, TILE // 64), np.uint64), np.full((count, 2), word, np.uint64), 0)


def check(tmp_path, kernel, signs, compiler, runner=()):
    sources = [Path(__file__).with_name("check.c"), CSRC / f"dot_{kernel}.c"]
    names = [f"-DDOT_ROWS=mg_dot_rows_{kernel}", f"-DCOUNT_VOTES=mg_count_votes_{signs}"]
    options = ["-O2", f"-I{CSRC}", *names, "-o", tmp_path / "check"]
    subprocess.run([*compiler, *options, *sources, CSRC / f"signs_{signs}.c"], check=True)
    assert subprocess.check_output([*runner, tmp_path / "check"], text=True) == "24926 right\n"


@pytest.mark.skipif("neon" in available_kernels(), reason="tested natively")
def test_neon_under_qemu(tmp_path):
    for program in ("aarch64-linux-gnu-gcc", "qemu-aarch64"):
        require(shutil.which(program), program)
    check(tmp_path, "neon", "portable", ["aarch64-linux-gnu-gcc", "-static"], ["qemu-aarch64"])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="an x86 kernel")
def test_avx512_vnni_with_emulated_instructions(tmp_path):
    require(Path("/usr/include/simde").is_dir(), "libsimde-dev")
    check(tmp_path, "avx512_vnni", "avx512", ["cc", "-DMG_EMULATE_AVX512", "-Wno-psabi"])
