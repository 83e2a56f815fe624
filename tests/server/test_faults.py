"""Quick forms of the runs in bench/faults. tests/models and tests/search damage other files."""

import json
import resource
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

import memgrpc
from memgrpc.engine.call import Call
from memgrpc.errors import DeadlineExceeded, ResourceExhausted
from memgrpc.server.admission import Gate
from memgrpc.settings import Settings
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


def test_the_gate_bounds_bytes_and_forgets_a_caller_that_gives_up():
    gate, large = Gate(Settings(workers=1, max_message_bytes=1 << 20)), Call(size=1 << 20)
    gate.enter(("a", "read"), large)
    with pytest.raises(DeadlineExceeded):
        gate.enter(("b", "read"), Call(time.monotonic(), size=1 << 20))
    with pytest.raises(ResourceExhausted, match="large"):
        gate.enter(("a", "write"), Call(size=3 << 19))
    gate.leave(("a", "read"), large)
    gate.enter(("b", "read"), Call(size=2 << 20))
    assert (gate.running, gate.waiting) == (1, 0)


def test_a_lane_that_has_overflowed_keeps_a_short_queue_for_a_while(monkeypatch):
    monkeypatch.setattr("memgrpc.server.admission._FLOOD_SECONDS", 600)
    gate, lane = Gate(Settings(workers=4, max_waiting=80)), ("a", "read")
    with ThreadPoolExecutor(41) as pool:
        for _ in range(41):
            pool.submit(gate.enter, lane, Call(time.monotonic() + 60))
        eventually(lambda: gate.waiting == 40)
        for _ in range(9):  # the first overflows, and the rest find more than 31 waiting
            with pytest.raises(ResourceExhausted):
                gate.enter(lane, Call(time.monotonic()))
            gate.leave(lane, Call())
        with pytest.raises(DeadlineExceeded):
            gate.enter(lane, Call(time.monotonic()))
        gate.enter(("b", "read"), Call(time.monotonic()))
        while gate.waiting:
            gate.leave(lane, Call())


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
