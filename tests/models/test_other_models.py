import json
import shlex
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import memgrpc
from memgrpc.errors import FailedPrecondition, InvalidArgument
from memgrpc.models.files import ModelFiles
from memgrpc.models.onnx_encoder import OnnxEncoder, Session
from memgrpc.settings import DEFAULT_EMBEDDER
from tests.support import contents, eventually

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def test_an_export_equals_the_published_graph_of_the_same_model(tmp_path):
    from huggingface_hub import hf_hub_download

    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (tmp_path / name).symlink_to(hf_hub_download(DEFAULT_EMBEDDER, name))
    ours = OnnxEncoder(str(tmp_path))
    ids = ours.tokenizer.opening + ours.tokenizer.ids("Plays the oboe") + ours.tokenizer.closing
    theirs = Session(ModelFiles(DEFAULT_EMBEDDER).require("onnx/model.onnx")).run(ids).sum(axis=0)
    assert ours.encode(["Plays the oboe"])[0] == pytest.approx(
        theirs / np.linalg.norm(theirs), abs=1e-5
    )


def test_changing_to_a_multilingual_model_by_the_command_that_the_refusal_gives(tmp_path):
    texts = ["Die Katze schläft auf dem Sofa", "明天要交税", "Поезд опоздал на час"]
    with memgrpc.open(tmp_path) as client:
        client.scope("ana", "m").remember_many({"content": text} for text in texts)
    with pytest.raises(FailedPrecondition, match=f"{DEFAULT_EMBEDDER}.*{MULTILINGUAL}") as refused:
        memgrpc.open(tmp_path, embedder=MULTILINGUAL)
    command = shlex.split(str(refused.value).rpartition("again: ")[2])
    done = subprocess.run(
        [sys.executable, "-m", *command], capture_output=True, text=True, check=True
    )
    assert "3/3" in done.stderr
    with memgrpc.open(tmp_path, embedder=MULTILINGUAL) as client:
        found = [client.scope("ana", "m").search(q)[0] for q in ("แมว", "tax is due", "late train")]
        assert contents(found) == texts


class Endpoint(BaseHTTPRequestHandler):
    """Embeds a text as its counts of letters, in OpenAI's form or Ollama's."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers["Authorization"], body["model"]))
        self.server.budget -= len(body["input"])
        vectors = [[text.count(letter) + 0.01 for letter in "aeiouxyz"] for text in body["input"]]
        data = [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)][::-1]
        reply = {"embeddings": vectors} if self.path == "/api/embed" else {"data": data}
        refused = any("POISON" in text for text in body["input"])
        self.send_response(400 if refused else 200 if self.server.budget >= 0 else 503)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.seen, server.budget = [], 10**9
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("given", "path"),
    [("", "/v1/embeddings"), ("/v1/", "/v1/embeddings"), ("/api/embed", "/api/embed")],
)
def test_an_endpoint_can_be_the_embedder(tmp_path, endpoint, given, path):
    settings = {
        "embedder": "letters",
        "embedder_url": endpoint.url + given,
        "embedder_api_key": "k",
    }
    with memgrpc.open(tmp_path, **settings) as client:
        ana = client.scope("ana", "m")
        ana.remember_many({"content": letter * 3} for letter in "aeiouxyz")
        assert ana.search("x", mode="semantic")[0].content == "xxx"
    assert set(endpoint.seen) == {(path, "Bearer k", "letters")}


def test_an_endpoint_is_refused_where_another_embedder_has_written(tmp_path, endpoint):
    with memgrpc.open(tmp_path) as client:
        client.scope("ana", "m").remember("Plays the oboe")
    with pytest.raises(FailedPrecondition, match=f"{DEFAULT_EMBEDDER}.*letters"):
        memgrpc.open(tmp_path, embedder="letters", embedder_url=endpoint.url)


def test_a_dead_endpoint_degrades_health_and_nothing_is_lost(tmp_path, endpoint):
    with memgrpc.open(tmp_path, embedder="letters", embedder_url=endpoint.url) as client:
        ana = client.scope("ana", "m")
        ana.remember("aaa")
        endpoint.budget = 0
        ana.remember("zzz")
        assert ana.search("zzz").keyword_only and "HTTP 503" in client.health().reason
        endpoint.budget = 10**9
        eventually(lambda: contents(ana.search("z", mode="semantic")) == ["zzz", "aaa"])
    with pytest.raises(InvalidArgument, match="embedder_url"):
        memgrpc.open(tmp_path, embedder_url="localhost:11434")


def test_reembedding_that_was_cut_short_carries_on(tmp_path, endpoint):
    with memgrpc.open(tmp_path, embedder="none") as client:
        client.scope("ana", "m").remember_many(
            {"content": f"x{n}", "vector": [1, n]} for n in range(1200)
        )
    endpoint.budget = 300
    flags = ["--data", tmp_path, "--embedder", "letters", "--embedder-url", endpoint.url]
    done = subprocess.run(
        [sys.executable, "-m", "memgrpc", "reembed", *flags], capture_output=True, text=True
    )
    assert done.returncode == 1 and "again to carry on" in done.stderr
    endpoint.budget = 1000  # enough only if the work done so far is kept
    with memgrpc.open(tmp_path, embedder="letters", embedder_url=endpoint.url) as client:
        eventually(lambda: not client.health().embedder.pending_count)
        assert len(client.scope("ana", "m").search("x", 1000, min_similarity=0.99)) == 1000


def test_a_text_that_the_endpoint_refuses_holds_up_nothing_else(tmp_path, endpoint):
    with memgrpc.open(tmp_path, embedder="letters", embedder_url=endpoint.url) as client:
        ana = client.scope("ana", "m")
        ana.remember_many([{"content": "POISON"}, {"content": "aaa"}])
        eventually(lambda: not client.health().embedder.pending_count)
        assert ana.search("POISON").keyword_only and contents(ana.search("POISON")) == ["POISON"]
        assert contents(ana.search("a", mode="semantic")) == ["aaa"]
