import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from memgrpc.search._scan import SIGN_BLOCK, available_kernels, compare_signs, dot_rows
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


@each_kernel
@pytest.mark.parametrize("words", [1, 2, 6, 13, 1024])
@pytest.mark.parametrize("all_differ", [False, True])
def test_signs_are_compared_as_numpy_does(kernel, words, all_differ):
    random = np.random.default_rng(words)
    blocks = random.integers(0, 2**64, (3, words, SIGN_BLOCK), np.uint64)
    query = random.integers(0, 2**64, (words, 3), np.uint64)
    if all_differ:
        blocks[:], query[:] = 0, 2**64 - 1
    differ = blocks ^ query[:, :1]
    ones, twos = (bit_counts(differ & query[:, at : at + 1]).sum(axis=1) for at in (1, 2))
    assert compare_signs(blocks, query, kernel).tolist() == (-ones - 2 * twos).ravel().tolist()


def bit_counts(words):
    return np.unpackbits(words[..., None].view(np.uint8), axis=-1).sum(axis=-1, dtype=int)


def check(tmp_path, kernel, compiler, runner=()):
    sources = [Path(__file__).with_name("check.c"), *CSRC.glob(f"*_{kernel}.c")]
    names = [f"-DDOT_ROWS=mg_dot_rows_{kernel}", f"-DCOMPARE_SIGNS=mg_compare_signs_{kernel}"]
    options = ["-O2", f"-I{CSRC}", *names, "-o", tmp_path / "check"]
    subprocess.run([*compiler, *options, *sources], check=True)
    assert subprocess.check_output([*runner, tmp_path / "check"], text=True) == "542 right\n"


@pytest.mark.skipif("neon" in available_kernels(), reason="tested natively")
def test_neon_under_qemu(tmp_path):
    for program in ("aarch64-linux-gnu-gcc", "qemu-aarch64"):
        require(shutil.which(program), program)
    check(tmp_path, "neon", ["aarch64-linux-gnu-gcc", "-static"], ["qemu-aarch64"])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="an x86 kernel")
def test_avx512_vnni_with_emulated_instructions(tmp_path):
    require(Path("/usr/include/simde").is_dir(), "libsimde-dev")
    check(tmp_path, "avx512_vnni", ["cc", "-DMG_EMULATE_AVX512", "-Wno-psabi"])
