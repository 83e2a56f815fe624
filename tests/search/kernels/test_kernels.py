import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from memgrpc.search._scan import available_kernels, best_cosines, dot_rows, top_rows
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
@pytest.mark.parametrize(("a", "b"), [(-128, -128), (127, -128), (-128, 127), (127, 127)])
def test_extreme_values_do_not_saturate(kernel, a, b):
    rows, query = np.full((5, 65_536), a, np.int8), np.full(65_536, b, np.int8)
    assert dot_rows(rows, query, kernel).tolist() == [a * b * 65_536] * 5


def check(tmp_path, kernel, compiler, runner=()):
    sources = [Path(__file__).with_name("check.c"), CSRC / f"dot_{kernel}.c"]
    options = ["-O2", f"-I{CSRC}", f"-DKERNEL=mg_dot_rows_{kernel}", "-o", tmp_path / "check"]
    subprocess.run([*compiler, *options, *sources], check=True)
    assert subprocess.check_output([*runner, tmp_path / "check"], text=True) == "350 right\n"


@pytest.mark.skipif("neon" in available_kernels(), reason="tested natively")
def test_neon_under_qemu(tmp_path):
    for program in ("aarch64-linux-gnu-gcc", "qemu-aarch64"):
        require(shutil.which(program), program)
    check(tmp_path, "neon", ["aarch64-linux-gnu-gcc", "-static"], ["qemu-aarch64"])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="an x86 kernel")
def test_avx512_vnni_with_emulated_instructions(tmp_path):
    require(Path("/usr/include/simde").is_dir(), "libsimde-dev")
    check(tmp_path, "avx512_vnni", ["cc", "-DMG_EMULATE_AVX512", "-Wno-psabi"])


@pytest.mark.parametrize("seed", range(20))
def test_top_rows_equals_a_full_sort(seed):
    random = np.random.default_rng(seed)
    count, k = random.integers(0, 300), random.integers(0, 50)
    above = [1, 0, -np.inf][seed % 3]
    scores = random.integers(0, 6, count).astype(np.float32)
    scores[random.random(count) < seed / 20] = above  # up to long runs that are passed over
    times, sequences = random.integers(0, 4, count), random.permutation(count)
    expected = [row for row in np.lexsort((sequences, times, scores))[::-1] if scores[row] > above]
    assert top_rows(scores, times, sequences, k, above).tolist() == expected[:k]


def test_the_scan_keeps_each_allowed_rows_best_vector():
    random = np.random.default_rng(0)
    vectors = random.integers(-127, 128, (2000, 48), np.int8)
    query, scales = vectors[0], random.random(2000, np.float32)
    owners = np.sort(random.integers(-1, 700, 2000)).astype(np.int32)
    allowed = (np.arange(700) > 300) | (random.random(700) < 0.5)
    best, expected = np.full(700, -np.inf, np.float32), np.full(700, -np.inf)
    best_cosines(vectors, scales, owners, allowed, query, 0.5, best)
    for vector, scale, row in zip(vectors, scales, owners, strict=True):
        if row >= 0 and allowed[row]:
            expected[row] = max(expected[row], vector.astype(int) @ query * scale * 0.5)
    assert best == pytest.approx(expected, rel=1e-5)
