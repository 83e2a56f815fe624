"""Prometheus metrics. No label names a namespace, user or token."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from memgrpc.engine import Call
from memgrpc.errors import MemgrpcError
from memgrpc.server.pipeline import Pipeline
from memgrpc.services.admin import AdminService
from memgrpc.services.profile.flusher import Flusher
from memgrpc.v1.access_pb2 import Token
from memgrpc.v1.admin_pb2 import HEALTH_STATUS_CRITICAL, GetHealthRequest

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_BUCKETS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60]


class Metrics(Collector):
    def __init__(self, pipeline: Pipeline, admin: AdminService, flusher: Flusher) -> None:
        self._gate, self._admin, self._flusher = pipeline.gate, admin, flusher
        self._registry = registry = CollectorRegistry()
        requests = Counter(
            "memgrpc_requests", "Calls that have ended.", ["method", "code"], registry=registry
        )
        seconds, stages = (
            Histogram(name, text, labels, registry=registry, buckets=_BUCKETS)
            for name, text, labels in [
                ("memgrpc_request_seconds", "The time of a call.", ["method"]),
                ("memgrpc_stage_seconds", "The time of a stage of a call.", ["method", "stage"]),
            ]
        )
        # Finding a series by its labels costs more than adding to it.
        self._requests = cache(requests.labels)
        self._seconds, self._stages = cache(seconds.labels), cache(stages.labels)
        self._watchers = pipeline.watchers
        ProcessCollector(registry=registry)
        registry.register(self)
        pipeline.observe = self._observe

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def text_for(self, token: Token) -> bytes:
        """Only what the token reaches: the rest would tell it what other tenants do."""
        registry = CollectorRegistry()
        registry.register(_Holdings(self._admin, token))
        return generate_latest(registry)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        admin = self._admin
        gauges = [
            ("requests_running", "Calls that have a worker.", self._gate.running),
            ("requests_waiting", "Calls that wait for one.", self._gate.waiting),
            ("streams_open", "Streams of Watch.", len(self._watchers)),
            ("flushes_running", "Scopes whose buffers are being flushed.", self._flusher.busy),
            ("index_cache_bytes", "The memory of cached indexes.", admin.indexes.nbytes),
            ("indexes_cached", "How many there are.", admin.indexes.count),
            ("embeddings_cached", "Recent embeddings.", admin.embedding.embedder.cached_count),
        ]
        with suppress(MemgrpcError):  # the gauge of health tells
            gauges.append(("store_bytes", "The space that the store uses.", admin.store.size()))
        yield from _families(gauges)
        yield from _Holdings(admin, None).collect()

    def _observe(self, method: str, code: str, seconds: float, stages: dict[str, float]) -> None:
        self._requests(method, code).inc()
        self._seconds(method).observe(seconds)
        for stage, taken in stages.items():
            self._stages(method, stage).observe(taken)


class _Holdings(Collector):
    """What GetHealth tells a token, or the owner."""

    def __init__(self, admin: AdminService, token: Token | None) -> None:
        self._admin, self._token = admin, token

    def collect(self) -> Iterator[GaugeMetricFamily]:
        records = GaugeMetricFamily("memgrpc_records", "Records stored.", labels=["kind"])
        gauges = []
        try:
            health = self._admin.get_health(GetHealthRequest(), Call(token=self._token))
            status, waiting = health.status, health.embedder.pending_count
            gauges.append(("embeddings_waiting", "Records yet to be embedded.", waiting))
            gauges.append(("scopes", "Scopes and workspaces.", health.scope_count))
            for kind, count in sorted(health.record_counts.items()):
                records.add_metric([kind], count)
        except MemgrpcError:
            status = HEALTH_STATUS_CRITICAL
        yield records
        yield from _families(
            [*gauges, ("health", "1 is healthy, 2 degraded and 3 critical.", status)]
        )


def _families(gauges: list[tuple[str, str, int]]) -> Iterator[GaugeMetricFamily]:
    return (GaugeMetricFamily(f"memgrpc_{name}", text, value) for name, text, value in gauges)
