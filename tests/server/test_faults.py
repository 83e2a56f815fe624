"""Quick forms of the runs in bench/faults. tests/models and tests/search damage other files."""

import json
import resource
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

import memgrpc
from memgrpc.errors import ResourceExhausted
from tests.support import crashes, eventually, full_disk, http, soak
from tests.support.scripted_llm import ScriptedLlm
from tests.support.server import Server


def test_no_acknowledged_write_is_lost_to_sigkill(tmp_path):
    assert crashes.run(tmp_path, kills=5, with_model_every=3)["acknowledged writes"] > 10


def test_a_full_disk_refuses_writes_serves_reads_and_recovers(tmp_path):
    def limit(server, size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    found = full_disk.run(tmp_path, lambda s: limit(s, 300_000), lambda s: limit(s, 1 << 40))
    assert found["acknowledged"] > 10


def test_many_scopes_are_served_from_a_small_cache(tmp_path):
    texts = [f"note number {n}" for n in range(50)]
    assert soak.run(tmp_path, texts, 40, 1 << 20, 2)["most cached"] <= 1 << 20


def metrics(server):
    families = text_string_to_metric_families(http(f"{server.metrics_url}/metrics")[1])
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


def test_under_overload_it_refuses_at_once_answers_probes_serves_others_and_recovers(tmp_path):
    release = threading.Event()
    sizes = {"workers": 8, "max_waiting": 6, "metrics": "127.0.0.1:0", "embedder": "none"}
    with (
        ScriptedLlm(lambda _: release.wait(60) and '{"summary": "Fine."}') as llm,
        Server(tmp_path, llm_url=llm.url, **sizes) as server,
        memgrpc.connect(server.address, retry_seconds=0) as client,
        ThreadPoolExecutor(50) as pool,
    ):
        greedy = client.scope("ana", "m", "greedy")
        greedy.log_tool_call("search")
        calls = [pool.submit(greedy.reflect, summarize=True) for _ in range(50)]
        try:
            eventually(lambda: sum(call.done() for call in calls) == 45)
            refusals = [call.exception() for call in calls if call.done()]
            assert {(type(e), e.reason) for e in refusals} == {(ResourceExhausted, "OVERLOADED")}
            found = metrics(server)
            assert (found["memgrpc_requests_running",], found["memgrpc_requests_waiting",]) == (
                2,
                3,
            )
            assert http(f"{server.metrics_url}/healthz")[0] == 200
            assert http(f"{server.metrics_url}/readyz")[0] == 200
            with grpc.insecure_channel(server.address) as channel:
                probed = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
            assert probed.status == probed.SERVING and client.health().status == "healthy"
            assert client.scope("bo", "m", "other").remember("x").version == 1
        finally:
            release.set()
        assert sum(call.exception() is None for call in calls) == 5
        greedy = server.client.scope("ana", "m", "greedy")  # this client retries
        assert greedy.reflect(summarize=True).summary == "Fine."


def test_metrics_and_json_logs(tmp_path):
    settings = {"metrics": "127.0.0.1:0", "log_format": "json", "log_level": "debug"}
    with Server(tmp_path, embedder="none", **settings) as server:
        ana = server.client.scope("zebedee", "m")
        ana.remember("quokka")
        assert list(ana.search("quokka", time_stages=True).stages)[-2:] == ["rank", "describe"]
        found = metrics(server)
        assert http(f"{server.metrics_url}/api/v1/healthcheck")[0] == 404
    assert found["memgrpc_requests_total", "OK", "SearchMemories"] == 1
    assert found["memgrpc_stage_seconds_count", "CreateMemory", "commit"] == 1
    assert found["memgrpc_request_seconds_sum", "SearchMemories"] > 0
    assert found["memgrpc_records", "memory"] == found["memgrpc_health",] == 1
    assert found["memgrpc_store_bytes",] and found["memgrpc_index_cache_bytes",]
    lines = list(map(json.loads, server.log.splitlines()))
    assert {"method": "CreateMemory", "code": "OK"}.items() <= next(
        line for line in lines if "method" in line
    ).items()
    assert not [word for word in ("quokka", "zebedee") if word in server.log + str(found)]
