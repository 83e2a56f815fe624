"""The native encoder on made-up models: each kernel, its threads, and what it refuses."""

import os
import platform
import shutil
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from memgrpc.models._bert import NativeBert, available_kernels
from tests.reference.bert import encode, made_up
from tests.support import eventually, require

CSRC = Path(__file__).parents[3] / "csrc/encoder"
KERNELS = available_kernels()
BERT = made_up(0)
pytestmark = pytest.mark.skipif(not KERNELS, reason="there is no kernel for this CPU")
each_kernel = pytest.mark.parametrize("kernel", range(len(KERNELS)), ids=KERNELS)


def texts(*lengths):
    return [np.random.default_rng(n).integers(0, 50, n).tolist() for n in lengths]


EVERY_TILE = texts(*range(1, 18), 29, 33)


@each_kernel
@pytest.mark.parametrize(
    ("width", "heads", "inner", "layers"),
    [(128, 8, 128, 3), (256, 4, 384, 1), (384, 8, 1536, 1), (1024, 16, 4096, 1)],
)
def test_a_kernel_agrees_with_plain_floats(kernel, width, heads, inner, layers):
    bert = made_up(width, width, heads, inner, layers)
    for ids in texts(1, 15, 17) if width < 1024 else texts(3):
        first_token = len(ids) == 15
        # With no room to spare, so that the sanitizers see a step past the last token.
        found = NativeBert(bert, len(ids), first_token, kernel=kernel).encode(ids)
        assert np.linalg.norm(found - encode(bert, ids, first_token)) < 0.03


@each_kernel
def test_every_length_agrees_with_plain_floats(kernel):
    native = NativeBert(BERT, 512, kernel=kernel)
    for ids in [*texts(512, 127), *EVERY_TILE]:
        assert np.linalg.norm(native.encode(ids) - encode(BERT, ids)) < 0.02


@each_kernel
@pytest.mark.parametrize("threads", [2, 3, 9])
def test_no_kernel_or_number_of_threads_changes_a_bit(kernel, threads):
    plain, shared = NativeBert(BERT, 40), NativeBert(BERT, 40, threads=threads, kernel=kernel)
    expected = [plain.encode(ids) for ids in EVERY_TILE] * 10
    with ThreadPoolExecutor(4) as pool:  # which also makes helpers late
        found = list(pool.map(lambda ids: shared.encode(ids, True), EVERY_TILE * 10))
    assert np.array_equal(found, expected)


@each_kernel
def test_weights_of_eight_bits_are_exact_or_refused(kernel):
    bert, (ids,) = made_up(1, largest=128), texts(9)
    if KERNELS[kernel] == "avx2":
        with pytest.raises(ValueError, match="7 bits"):
            NativeBert(bert, 9, kernel=kernel)
    else:
        found = NativeBert(bert, 9, kernel=kernel).encode(ids)
        assert np.linalg.norm(found - encode(bert, ids)) < 0.02


@each_kernel
def test_rows_of_zeros_and_huge_scores_stay_finite(kernel):
    bert, (ids,) = made_up(2, layers=1), texts(20)
    bert.tensors[5][:] *= 1e4  # the queries' scales
    bert.tensors[19][:] = bert.tensors[20][:] = 0  # all that goes into GELU
    assert np.linalg.norm(NativeBert(bert, 20, kernel=kernel).encode(ids)) == pytest.approx(1)


def check_elsewhere(tmp_path, kernel, compiler, runner=()):
    sources = [CSRC / f"{name}.c" for name in ("model", "encode", "team", f"kernel_{kernel}")]
    options = ["-ffp-contract=off", f"-I{CSRC}", f"-DKERNEL=mg_encoder_{kernel}", "-pthread"]
    program, main = tmp_path / "run", Path(__file__).with_name("run.c")
    subprocess.run([*compiler, *options, main, *sources, "-lm", "-o", program], check=True)
    sizes = (50, 512, 128, BERT.heads, BERT.inner, BERT.layers, False)
    given = [struct.pack("7N3f0N", *sizes, BERT.epsilon, BERT.token_scale, BERT.token_zero)]
    given += [*BERT.tensors, *(np.array([len(ids), *ids], np.uint32) for ids in EVERY_TILE)]
    found = subprocess.check_output([*runner, program], input=b"".join(given))
    assert found == b"".join(map(NativeBert(BERT, 512).encode, EVERY_TILE))


@pytest.mark.skipif("neon" in KERNELS, reason="tested natively")
def test_neon_under_qemu_gives_the_same_bits(tmp_path):
    for program in ("aarch64-linux-gnu-gcc", "qemu-aarch64"):
        require(shutil.which(program), program)
    compiler = ["aarch64-linux-gnu-gcc", "-O2", "-static"]
    check_elsewhere(tmp_path, "neon", compiler, ["qemu-aarch64"])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="an x86 kernel")
def test_avx512_vnni_with_emulated_instructions_gives_the_same_bits(tmp_path):
    require(Path("/usr/include/simde").is_dir(), "libsimde-dev")
    check_elsewhere(tmp_path, "avx512_vnni", ["cc", "-DMG_EMULATE_AVX512", "-Wno-psabi"])


@pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="reads Linux's /proc")
def test_helpers_sleep_between_texts_and_end_with_the_encoder():
    before = set(Path("/proc/self/task").iterdir())
    native = NativeBert(BERT, 40, threads=3)
    helpers = set(Path("/proc/self/task").iterdir()) - before
    assert len(helpers) == 2
    native.encode([1, 2, 3], True)

    def states():
        return [(helper / "status").read_text() for helper in helpers]

    def are_asleep():  # a status counts the thread's wakings
        earlier = states()
        time.sleep(0.05)
        switches = [[each.partition("voluntary")[2] for each in own] for own in (earlier, states())]
        return switches[0] == switches[1] and all("(sleeping)" in each for each in earlier)

    eventually(are_asleep)
    del native
    eventually(lambda: not any(helper.exists() for helper in helpers))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_works_without_the_helpers():
    native = NativeBert(BERT, 40, threads=2)
    expected = native.encode([1, 2, 3], True)
    if not (child := os.fork()):
        is_right = False
        try:
            is_right = np.array_equal(native.encode([1, 2, 3], True), expected)
            del native
        finally:
            os._exit(not is_right)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("ids", [[], [1] * 9, [50], [-1], [1 << 64], [1.0], ["1"], [None], [True]])
def test_bad_ids_are_refused(ids):
    with pytest.raises(ValueError, match="token"):
        NativeBert(BERT, 8).encode(ids)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        *(({"heads": heads}, "not supported") for heads in (0, 2, 12, 16)),
        *(({"inner": inner}, "not supported") for inner in (0, 100, 8192)),
        *(({"layers": layers}, "not supported") for layers in (0, 49)),
        ({"inner": 128}, "disagree"),
        ({"layers": 3}, "disagree"),
        ({"tensors": BERT.tensors[:-1]}, "disagree"),
        ({"tensors": [*BERT.tensors[:-1], BERT.tensors[-1][1:]]}, "disagree"),
        ({"tensors": [BERT.tensors[0], BERT.tensors[1][:7], *BERT.tensors[2:]]}, "disagree"),
        ({"tensors": [*BERT.tensors[:-1], BERT.tensors[-1][::-1]]}, "contiguous"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        NativeBert(BERT._replace(**change), 8)


@pytest.mark.parametrize("options", [(0,), (513,), (8, False, 1, len(KERNELS))])
def test_limits_that_cannot_be_met_are_refused(options):
    with pytest.raises(ValueError, match=r"not supported|no kernel"):
        NativeBert(BERT, *options)
