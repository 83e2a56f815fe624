"""Sends prepared requests at a fixed rate, whether or not the earlier ones have been answered."""

import itertools
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import grpc

from bench.latency.timing import percentiles
from memgrpc.api import METHODS
from memgrpc.client.channel import Target


def at_rate(address: str, requests: Iterable[Any], rate: float, seconds: float) -> dict[str, Any]:
    """By status code, the count and the latency, from when each request was due to be sent."""
    samples, ended = defaultdict(list), threading.Semaphore(0)

    def note(due: float, call: Any) -> None:
        samples[call.code().name].append(1000 * (time.perf_counter() - due))
        ended.release()

    with Target(address, "").channel(grpc) as channel:
        grpc.channel_ready_future(channel).result()
        stubs = {request: channel.unary_unary(m.path) for request, m in METHODS.items()}
        began, sent = time.perf_counter(), 0
        for request in itertools.islice(requests, int(rate * seconds)):
            due = began + sent / rate
            time.sleep(max(0, due - time.perf_counter()))
            call = stubs[type(request)].future(request.SerializeToString(), timeout=60)
            call.add_done_callback(partial(note, due))
            sent += 1
        achieved = sent / (time.perf_counter() - began)
        for _ in range(sent):
            ended.acquire()
    by_code = {code: {"count": len(ms)} | percentiles(ms) for code, ms in samples.items()}
    return {"sent a second": achieved} | by_code


def throughput(call: Any, inputs: Iterable[Any], callers: int, seconds: float) -> float:
    """Calls a second, when each caller sends its next as soon as it has a reply."""
    inputs, began = iter(inputs), time.perf_counter()

    def keep_calling(_: int) -> int:
        count = 0
        while time.perf_counter() < began + seconds:
            call(next(inputs))
            count += 1
        return count

    with ThreadPoolExecutor(callers) as pool:
        return sum(pool.map(keep_calling, range(callers))) / (time.perf_counter() - began)
