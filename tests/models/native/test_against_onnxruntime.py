"""The native encoder on the default model, and the choice between it and onnxruntime."""

import logging
import shutil

import numpy as np
import onnx
import pytest

from memgrpc.engine.embedding import fingerprint_of, is_same_embedder
from memgrpc.models import onnx_encoder
from memgrpc.models._bert import NativeBert, available_kernels
from memgrpc.models.bert_graph import read_bert
from memgrpc.models.files import ModelFiles
from memgrpc.models.onnx_encoder import SHORT_TOKENS, OnnxEncoder, Session
from memgrpc.models.onnx_file import OnnxFile
from memgrpc.models.prefixes import Prefixes
from memgrpc.settings import DEFAULT_EMBEDDER

KERNELS = available_kernels()
pytestmark = pytest.mark.skipif(not KERNELS, reason="there is no kernel for this CPU")


@pytest.fixture(scope="module")
def path():
    return ModelFiles(DEFAULT_EMBEDDER).require("onnx/model_quantized.onnx")


@pytest.fixture(scope="module")
def ours():
    return OnnxEncoder(DEFAULT_EMBEDDER, 2)


@pytest.fixture(scope="module")
def twin():
    return OnnxEncoder(DEFAULT_EMBEDDER, native=False)


@pytest.fixture(scope="module")
def random_texts(path):
    """Their ids, and what onnxruntime makes of them with the int8 and the float weights."""
    random = np.random.default_rng(0)
    texts = [[101, *random.integers(1000, 30_000, n).tolist(), 102] for n in [*range(16), 31, 126]]
    sessions = map(Session, [path, ModelFiles(DEFAULT_EMBEDDER).require("onnx/model.onnx")])
    sums = np.array([[session.run(ids).sum(axis=0) for ids in texts] for session in sessions])
    return texts, *sums / np.linalg.norm(sums, axis=2, keepdims=True)


@pytest.mark.parametrize("kernel", range(len(KERNELS)), ids=KERNELS)
def test_a_kernel_agrees_with_onnxruntime_and_is_no_less_exact(path, random_texts, kernel):
    texts, int8, exact = random_texts
    native = NativeBert(read_bert(OnnxFile(path)), 128, kernel=kernel)
    found = np.array([native.encode(ids) for ids in texts])
    assert (found * int8).sum(axis=1).min() > 0.97
    assert (found * exact).sum(axis=1).min() > 0.98
    assert (found * exact).sum() > (int8 * exact).sum()


def test_a_store_that_onnxruntime_embedded_has_the_same_embedder(ours, twin):
    assert ours.native
    assert is_same_embedder(*(fingerprint_of("", each, Prefixes()) for each in (ours, twin)))


def test_only_long_texts_go_to_onnxruntime(ours, twin):
    short, long = "tea " * (SHORT_TOKENS - 2), "tea " * (SHORT_TOKENS - 1)
    expected = [ours.native.encode(ours.ids(short)), twin.encode([long])[0]]
    assert np.array_equal(ours.encode([short, long]), expected)
    assert np.array_equal(ours.encode_alone([short, long]), expected)


def test_the_input_table_is_the_one_in_the_file(ours, twin):
    assert np.array_equal(ours.topics(["bees on a roof"]), twin.topics(["bees on a roof"]))


def test_onnxruntime_reads_the_native_encoders_input_table():
    encoder, long = OnnxEncoder(DEFAULT_EMBEDDER), ["tea " * SHORT_TOKENS]
    before = encoder.encode(long)
    encoder.native.input_table[encoder.tokenizer.id_of("tea")] = 0
    assert not np.allclose(encoder.encode(long), before, atol=0.01)


def last(model, operator):
    return [node for node in model.graph.node if node.op_type == operator][-1]


def another_activation(model):
    last(model, "Erf").op_type = "Tanh"


def softmax_over_queries(model):
    last(model, "Softmax").attribute[0].i = 2


def no_residual(model):
    (norm_input,) = last(model, "Sub").input[:1]
    (add,) = (node for node in model.graph.node if norm_input in node.output)
    add.input[1] = add.input[0]


def weights_off_zero(model):
    name = last(model, "MatMulInteger").input[3]
    (zero,) = (tensor for tensor in model.graph.initializer if tensor.name == name)
    zero.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(zero) + 1, name))


def changed(path, change, folder):
    change(model := onnx.load(path))
    onnx.save(model, folder / path.name)
    return folder / path.name


@pytest.mark.parametrize("change", [softmax_over_queries, no_residual, weights_off_zero])
def test_a_graph_that_computes_anything_else_is_refused(path, change, tmp_path):
    with pytest.raises(ValueError, match="expected"):
        read_bert(OnnxFile(changed(path, change, tmp_path)))


def test_a_refused_graph_runs_on_onnxruntime(path, twin, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(onnx_encoder, "related_words", lambda *_: None)  # which takes seconds
    changed(path, another_activation, tmp_path)
    shutil.copy(ModelFiles(DEFAULT_EMBEDDER).require("tokenizer.json"), tmp_path)
    with caplog.at_level(logging.INFO):
        encoder = OnnxEncoder(str(tmp_path), 2)
    assert "expected Erf" in caplog.text
    assert 0.9 < encoder.encode_alone(["an oboe"])[0] @ twin.encode(["an oboe"])[0] < 1


def test_an_encoder_that_disagrees_at_the_start_is_not_used(twin, monkeypatch, caplog):
    monkeypatch.setattr(onnx_encoder, "read_bert", lambda file: read_bert(file)._replace(epsilon=9))
    encoder = OnnxEncoder(DEFAULT_EMBEDDER)
    assert "cosine" in caplog.text
    assert np.array_equal(encoder.encode(["an oboe"]), twin.encode(["an oboe"]))


@pytest.mark.parametrize("size", [0, 1, 30, 100_000])
def test_a_file_that_is_cut_short_is_refused(path, tmp_path, size):
    with path.open("rb") as whole:
        (tmp_path / "cut").write_bytes(whole.read(size))
    with pytest.raises(ValueError, match=r"cut short|not enough"):
        OnnxFile(tmp_path / "cut")
