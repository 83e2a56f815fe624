import json
import os
import shutil
import socket
import sys
import threading

import numpy as np
import pytest

import memgrpc
from memgrpc.engine import Tasks, embedding
from memgrpc.errors import DeadlineExceeded, FailedPrecondition
from memgrpc.models import onnx_encoder
from memgrpc.models.embedder import Embedder
from memgrpc.models.files import ModelFiles
from memgrpc.models.onnx_encoder import OnnxEncoder
from memgrpc.models.passages import split_passages
from memgrpc.settings import DEFAULT_EMBEDDER, Settings
from tests.support import contents, eventually
from tests.support.server import Server

ANA = ("shop", "ana")


@pytest.fixture(scope="module")
def encoder():
    return OnnxEncoder(DEFAULT_EMBEDDER)


def copy_model(folder):
    folder.mkdir(exist_ok=True)
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        shutil.copy(ModelFiles(DEFAULT_EMBEDDER).require(name), folder)
    return folder


def test_a_failed_start_up_check_falls_back_to_the_float_model(monkeypatch):
    monkeypatch.setattr(onnx_encoder, "CHECK_START", onnx_encoder.CHECK_START[::-1])
    fallen_back = OnnxEncoder(DEFAULT_EMBEDDER)
    monkeypatch.undo()
    assert fallen_back.variant == "model.onnx"
    start = fallen_back.encode([onnx_encoder.CHECK_SENTENCE])[0, :48]
    assert 1000 * start == pytest.approx(onnx_encoder.CHECK_START, abs=1)


def test_control_tokens_in_text_are_only_text(encoder):
    assert encoder.tokenizer.closing[0] not in encoder.tokenizer.ids("a [SEP] b")


@pytest.mark.parametrize(
    "text",
    [
        "One sentence here. " * 400,
        "word " * 3000,
        "图" * 2000,
        "x" * 60_000,
        "\n" * 30_000 + "a",
        "a.",
    ],
    ids=lambda text: repr(text[:5]),
)
def test_passages_cover_the_text_and_fit(encoder, text):
    spans = split_passages(text, encoder.count_tokens, 254)
    assert "".join(text[start:end] for start, end in spans) == text
    assert all(encoder.count_tokens(text[start:end]) <= 254 for start, end in spans)


class Gated:
    """An encoder whose bulk texts wait until they are let through."""

    max_tokens, batch_size, count_tokens = 100, 1, staticmethod(len)

    def __init__(self):
        self.seen, self.gate = [], threading.Event()

    def encode(self, texts):
        self.seen += texts
        if texts[0].startswith("bulk"):
            self.gate.wait(30)
        return np.ones((len(texts), 2), np.float32)

    encode_alone = encode


def test_helper_threads_change_no_vector():
    encoder, texts = OnnxEncoder(DEFAULT_EMBEDDER, 2), ["Where is the oboe?", "a long text " * 60]
    assert np.array_equal(encoder.encode_alone(texts), encoder.encode(texts))


def test_a_query_does_not_wait_for_bulk_work_and_the_cache_is_bounded():
    gated = Gated()
    tasks, settings = Tasks(), Settings(embedding_threads=2, embedding_cache_size=5)
    embedder = Embedder(
        lambda: gated, settings, tasks.pool("embed", 2), tasks.detached, tasks.stopping
    )
    embedder.start()
    records = [("", f"bulk {n}") for n in range(50)]
    bulk = threading.Thread(target=embedder.embed_records, args=(records, lambda: None, False, ANA))
    bulk.start()
    eventually(lambda: len(gated.seen) == 2)
    for _ in range(2):
        embedder.embed_query("query", lambda: None, ANA)
    assert gated.seen[2:] == ["query"]
    gated.gate.set()
    bulk.join()
    assert (len(gated.seen), embedder.cached_count) == (51, 5)
    tasks.close()


def test_huge_texts_keep_no_core_from_a_query(monkeypatch):
    monkeypatch.setattr("memgrpc.models.embedder.cores", lambda: 1)
    gated, tasks, settings = Gated(), Tasks(), Settings(embedding_threads=1)
    gated.count_tokens = lambda text: 0  # as for accents, so the text stays one passage
    embedder = Embedder(
        lambda: gated, settings, tasks.pool("embed", 1), tasks.detached, tasks.stopping
    )
    embedder.running_requests = lambda: 2
    embedder.start()
    records = [("", "bulk" + "\u0301" * 100_000)]
    huge = tasks.detached.submit(embedder.embed_records, records, lambda: None)
    eventually(lambda: gated.seen)
    embedder.embed_query("query", lambda: None, ANA)
    assert not huge.done()
    gated.gate.set()
    assert len(huge.result()[0]) == 1
    tasks.close()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives each thread a priority")
def test_a_pool_of_low_priority_lowers_only_its_own_threads():
    tasks, before = Tasks(), os.nice(0)
    assert tasks.pool("low", 1, low_priority=True).submit(os.nice, 0).result() == min(
        before + 5, 19
    )
    assert tasks.pool("usual", 1).submit(os.nice, 0).result() == os.nice(0) == before
    tasks.close()


def test_while_the_model_loads_tool_calls_go_on_and_writes_wait(tmp_path, monkeypatch, encoder):
    loaded = threading.Event()
    monkeypatch.setattr(embedding, "load_encoder", lambda *_: loaded.wait(60) and encoder)
    with memgrpc.open(tmp_path) as client:
        ana = client.scope("ana", "m")
        ana.log_tool_call("forecast", {"city": "Porto"}, "heavy rain")
        assert len(ana.search_tool_calls("porto", mode="keyword")) == 1
        assert client.health().embedder.state == "loading"
        client.timeout = 0.2
        with pytest.raises(DeadlineExceeded):
            ana.remember("too early")
        client.timeout = 60
        threading.Timer(0.2, loaded.set).start()
        ana.remember("Plays the oboe")
        assert contents(ana.search("woodwind", mode="semantic")) == ["Plays the oboe"]
        assert eventually(lambda: ana.search_tool_calls("wet weather", mode="semantic"))


def test_with_no_model_and_no_network_the_server_serves_keywords(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
        env = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
        env |= {"HF_HOME": str(tmp_path / "empty"), "HF_ENDPOINT": hub}
        with Server(tmp_path / "data", env=env) as server:
            ana = server.client.scope("ana", "m")
            ana.remember("Plays the oboe")
            hits, health = ana.search("oboe"), server.client.health()
            assert contents(hits) == ["Plays the oboe"] and hits.keyword_only
            assert health.status == "degraded" and "cannot be reached" in health.reason
            assert "keywords only" in server.log
            with pytest.raises(FailedPrecondition, match="min_similarity"):
                ana.search("oboe", min_similarity=0.5)
    with memgrpc.open(tmp_path / "data") as client:
        assert eventually(lambda: client.scope("ana", "m").search("woodwind", mode="semantic"))


def test_a_damaged_model_degrades_health_until_it_is_mended(tmp_path):
    model = copy_model(tmp_path / "model")
    (model / "model_quantized.onnx").write_bytes(b"not a model")
    with memgrpc.open(tmp_path / "data", embedder=model) as client:
        ana = client.scope("ana", "m")
        ana.remember("Plays the oboe")
        assert "damaged" in client.health().reason
        copy_model(model)
        assert eventually(lambda: ana.search("woodwind", mode="semantic"))
        assert client.health().status == "healthy"


def test_the_same_model_from_a_folder_is_accepted_and_another_is_refused(tmp_path):
    model = copy_model(tmp_path / "model")
    with memgrpc.open(tmp_path / "data") as client:
        client.scope("ana", "m").remember("Plays the oboe")
    with memgrpc.open(tmp_path / "data", embedder=model) as client:
        assert client.scope("ana", "m").search("woodwind", mode="semantic")
    (model / "1_Pooling").mkdir()
    (model / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    with pytest.raises(FailedPrecondition, match=f"{DEFAULT_EMBEDDER}.*{model}"):
        memgrpc.open(tmp_path / "data", embedder=model)
