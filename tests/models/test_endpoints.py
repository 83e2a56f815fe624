"""Embedding and LLM endpoints that fail as real ones do."""

import json
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import memgrpc
from memgrpc.engine import Tasks
from memgrpc.errors import DeadlineExceeded, FailedPrecondition
from memgrpc.models import embedder as embedder_module
from memgrpc.models import endpoint as endpoint_module
from memgrpc.models import llm as llm_module
from memgrpc.models import silence
from memgrpc.models.embedder import Embedder
from memgrpc.models.endpoint import Endpoint
from memgrpc.models.files import ModelError, TextRefused
from memgrpc.models.llm import Llm, Spent, strict_object
from memgrpc.models.remote_encoder import RemoteEncoder
from memgrpc.models.vector_cache import VectorCache, key_of
from memgrpc.pacing import working_for
from memgrpc.settings import Settings, load_settings
from tests.support import contents, eventually


class Handler(BaseHTTPRequestHandler):
    """`answer` gives JSON, or a status with a body and headers, or None to trickle for ever."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append(body)
        self.server.headers = self.headers
        reply = self.server.answer(body)
        status, reply, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        try:
            while reply is None and not self.server.hung_up.wait(0.01):
                self.wfile.write(b" ")
            self.wfile.write(json.dumps(reply).encode())
        except OSError:
            self.server.hung_up.set()

    def log_message(self, *arguments):
        pass


def vectors(body):
    seeds = (np.random.default_rng(zlib.crc32(text.encode())) for text in body["input"])
    return {"embeddings": [seed.normal(size=16).tolist() for seed in seeds]}


def said(**more):
    return {"choices": [{"message": {"content": '{"facts": []}'}}], **more}


@pytest.fixture
def remote():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.answer, server.hung_up = [], vectors, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.hung_up.set()
        server.shutdown()


@pytest.fixture
def tasks():
    started = Tasks()
    yield started
    started.close()


@pytest.fixture
def post(remote, tasks):
    def post(**settings):
        given = Settings(llm_url=remote.url, **settings)
        return Endpoint("llm", given, str, tasks.detached).post({"model": "m"})

    return post


@pytest.fixture
def ask(remote, tasks, monkeypatch):
    monkeypatch.setattr(llm_module, "_FIRST_PAUSE", 0)
    llm = Llm(Settings(llm_url=remote.url), tasks.detached)
    schema = strict_object(facts={})
    return lambda text: llm.ask(("Read.", text), schema, dict, lambda: None, Spent())


@pytest.fixture
def opened(tmp_path, remote):
    return lambda embedder="m", **more: memgrpc.open(
        tmp_path, embedder=embedder, embedder_url=remote.url, **more
    )


def gone_once(condition):
    def check():
        if condition():
            raise DeadlineExceeded("gone")

    return check


def test_a_trickle_is_cut_off_at_the_deadline(remote, post):
    remote.answer = lambda _: None
    with pytest.raises(ModelError, match="llm_timeout"):
        post(llm_timeout=0.1)
    assert remote.hung_up.wait(10)


def test_the_connection_ends_when_the_caller_goes(remote, post):
    remote.answer = lambda _: None
    with working_for(gone_once(lambda: remote.seen)), pytest.raises(DeadlineExceeded):
        post()
    assert remote.hung_up.wait(10)


def test_a_reply_has_a_size_limit_and_no_redirect_is_followed(remote, post, monkeypatch):
    monkeypatch.setattr(endpoint_module, "_MAX_REPLY_BYTES", 1000)
    remote.answer = lambda _: "x" * 1000
    with pytest.raises(ModelError, match="more than"):
        post()
    remote.answer = lambda _: (302, {}, {"Location": remote.url})
    with pytest.raises(ModelError, match="HTTP 302"):
        post()


def test_the_headers_suit_azure_and_gateways(remote, post, tmp_path):
    remote.answer = lambda _: {}
    (tmp_path / "config.yaml").write_text("llm_openai_default_header: {X-Team: blue}")
    post(llm_api_key="k", llm_headers=load_settings(tmp_path / "config.yaml").llm_headers)
    sent = [remote.headers[name] for name in ("Authorization", "api-key", "X-Team")]
    assert sent == ["Bearer k", "k", "blue"] and "memgrpc" in remote.headers["User-Agent"]
    post(llm_api_key="k", llm_headers={"Authorization": ""})
    assert "Authorization" not in remote.headers


@pytest.mark.parametrize("how", ["cut", "halved", "barely cut", "refused"])
@pytest.mark.parametrize("messages", [1, 40])
def test_a_chat_that_overflows_the_context_is_read_in_parts(tmp_path, remote, how, messages):
    words, read = [f"w{n}x" for n in range(1600)], set()
    window = 1700 if how == "barely cut" else 1024

    def answer(body):
        prompt = " ".join(message["content"] for message in body["messages"]).split()
        if len(prompt) <= window:
            read.update(word.strip('"') for word in prompt)
        elif how == "refused":
            return 400, {"error": {"code": "context_length_exceeded"}}, {}
        count = window // 2 + 2 if how == "halved" and len(prompt) > window else len(prompt)
        return said(usage={"prompt_tokens": min(count, window)}, system_fingerprint="fp_ollama")

    remote.answer = answer
    with memgrpc.open(tmp_path, embedder="none", llm_url=remote.url, flush_tokens=10**6) as client:
        ana = client.scope("ana", "m")
        ana.observe(
            [
                {"role": "user", "content": " ".join(part)}
                for part in np.array_split(words, messages)
            ]
        )
        assert ana.flush().state == "succeeded" and read >= set(words)


def test_a_chat_is_kept_if_no_part_of_it_fits(tmp_path, remote):
    remote.answer = lambda _: said(usage={"prompt_tokens": 256}, system_fingerprint="fp_ollama")
    with memgrpc.open(tmp_path, embedder="none", llm_url=remote.url) as client:
        ana = client.scope("ana", "m")
        ana.observe([{"role": "user", "content": "I keep bees. " * 50}])
        assert "larger context" in ana.flush().reason and len(ana.buffer().blobs) == 1


@pytest.mark.parametrize(
    "refusal",
    [
        (400, {"error": {"code": "content_filter"}}, {}),
        (400, {}, {}),
        (500, {}, {}),
        {"choices": [{"message": {}, "finish_reason": "content_filter"}]},
    ],
)
def test_a_chat_is_blamed_only_if_the_llm_takes_another(remote, ask, refusal):
    remote.answer = lambda body: refusal if "POISON" in str(body) else said()
    with pytest.raises(TextRefused):
        ask("POISON")
    remote.answer = lambda _: refusal
    with pytest.raises(ModelError) as raised:
        ask("bees")
    assert not isinstance(raised.value, TextRefused)


def test_the_schema_is_dropped_only_after_it_has_been_refused_twice(remote, ask):
    remote.answer = lambda body: (400, {}, {}) if "response_format" in body else said()
    firsts = []
    for _ in range(3):
        remote.seen.clear()
        ask("bees")
        firsts.append("response_format" in remote.seen[0])
    assert firsts == [True, True, False]


@pytest.mark.parametrize("status", [400, 500])
def test_a_refused_text_costs_only_itself(remote, opened, status):
    remote.answer = lambda body: (status, {}, {}) if "POISON" in str(body) else vectors(body)
    with opened() as client:
        ana, texts = client.scope("ana", "m"), [f"text {n}" for n in range(9)]
        ana.remember_many({"content": text} for text in [*texts[:4], "POISON", *texts[4:]])
        assert ana.search("POISON").keyword_only and client.health().embedder.state == "ready"
        for text in texts:
            assert contents(ana.search(text, mode="semantic", min_similarity=0.99)) == [text]


def test_a_silent_endpoint_keeps_few_workers_and_shows_in_health(remote, opened, monkeypatch):
    monkeypatch.setattr(silence, "PATIENCE", 0.1)
    with opened(workers=16) as client, ThreadPoolExecutor(4) as pool:
        ana = client.scope("ana", "m")
        ana.remember("bees")
        remote.answer = lambda body: remote.hung_up.wait(60) and vectors(body)
        searches = [pool.submit(ana.search, f"bees {n}") for n in range(4)]
        eventually(lambda: sum(search.done() for search in searches) == 3)
        assert "has not answered" in client.health().reason
        remote.hung_up.set()
        assert sum(search.result().keyword_only for search in searches) == 3
        assert client.health().status == "healthy"


def embedder_at(remote, tasks):
    settings = Settings(embedder_url=remote.url, embedding_threads=1)
    encoder = RemoteEncoder(settings, tasks.detached)
    encoder.batch_size = 1
    made = Embedder(lambda: encoder, settings, tasks.pool("e", 1), tasks.detached, tasks.stopping)
    made.start()
    return made


def test_retry_after_puts_off_the_next_request(remote, tasks, monkeypatch):
    embedder, pauses = embedder_at(remote, tasks), []
    embedder.wait(lambda: None)
    monkeypatch.setattr(
        embedder_module.Embedder, "_load_until_ready", lambda _, p: pauses.append(p)
    )
    remote.answer = lambda _: (429, {}, {"Retry-After": "40"})
    for _ in range(2):
        with pytest.raises(ModelError, match="429"):
            embedder.embed_query("bees", lambda: None)
    assert eventually(lambda: pauses) == [40] and len(remote.seen) == 1


def test_namespaces_take_turns_and_a_caller_that_has_gone_sends_no_more(remote, tasks):
    embedder, gate = embedder_at(remote, tasks), threading.Event()
    remote.answer = lambda body: gate.wait(60) and vectors(body)

    def embed(name, count, check):
        records = [("", f"{name} {n}") for n in range(count)]
        with suppress(DeadlineExceeded):
            embedder.embed_records(records, check, owner=(name, "ana"))

    with ThreadPoolExecutor(2) as pool:
        pool.submit(embed, "big", 500, gone_once(lambda: "small 4" in str(remote.seen)))
        eventually(lambda: remote.seen)
        pool.submit(embed, "small", 5, lambda: None)
        eventually(lambda: len(embedder._queues.get("small", ())) == 5)
        gate.set()
    names = [body["input"][0].split()[0] for body in remote.seen]
    assert [name for name in names if name != "The"] == ["big"] + ["big", "small"] * 5


def test_users_share_no_cached_embedding(remote, opened):
    with opened() as client:
        client.scope("ana", "m").remember("a secret")
        for user in ("ana", "eve", "eve"):
            client.scope(user, "m").search("a secret")
    assert [body["input"] for body in remote.seen[1:]] == [["a secret"]] * 2


def test_the_cache_counts_forgets_and_evicts_by_owner():
    cache, vector = VectorCache(6), np.ones(2, np.float32)
    for owner in [("bank", "ana"), ("bank", "bo")]:
        cache.keep(key_of(owner, "text"), vector, 0)
    for text in "abcdefgh":
        cache.keep(key_of(("shop", "ana"), text), vector, 0)
    assert (cache.count(), cache.count("bank"), cache.count("bank", "ana")) == (6, 2, 1)
    cache.forget("bank", "ana")
    cache.keep(key_of(("bank", "ana"), "begun before the erasure"), vector, 0)
    assert (cache.count(), cache.count("bank", "ana")) == (5, 0)


def test_a_new_store_uses_the_models_prefixes(remote, opened):
    with opened("nomic-embed-text:v1.5") as client:
        client.scope("ana", "m").remember("bees")
        client.scope("ana", "m").search("honey")
    sent = [body["input"] for body in remote.seen[1:]]
    assert sent == [["search_document: bees"], ["search_query: honey"]]
    with pytest.raises(FailedPrecondition, match="other prefixes"):
        opened(
            "nomic-embed-text:v1.5", embedder_query_prefix="none", embedder_document_prefix="none"
        )


def test_a_store_without_prefixes_goes_on_without_them(remote, opened, caplog):
    with opened("e5-small", embedder_query_prefix="none", embedder_document_prefix="none") as old:
        old.scope("ana", "m").remember("bees")
    with opened("e5-small") as client:
        assert contents(client.scope("ana", "m").search("bees", min_similarity=0.99)) == ["bees"]
    assert "reembed adds them" in caplog.text
    with pytest.raises(FailedPrecondition, match="--embedder-query-prefix 'q: '"):
        opened("e5-small", embedder_query_prefix="q: ")
