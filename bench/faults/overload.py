"""Five and ten times the load that the server can take, and a bulk load beside searches."""

import contextlib
import itertools
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import memgrpc
from bench.faults.flood import flood
from bench.harness import arguments, report, workplace
from bench.latency.load import throughput
from bench.latency.timing import percentiles
from bench.quality import datasets
from memgrpc.errors import MemgrpcError
from memgrpc.v1.memory_pb2 import SearchMemoriesRequest
from tests.support.server import Server


def timed(call: Any, until: Any, pause: float) -> dict[str, float]:
    samples, failures = [], 0
    while not until():
        began = time.perf_counter()
        try:
            call()
        except (MemgrpcError, OSError):
            failures += 1
        samples.append(1000 * (time.perf_counter() - began))
        time.sleep(pause)
    return percentiles(samples) | {"count": len(samples), "failures": failures}


def after(seconds: float) -> Any:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="of each flood")
    options = parser.parse_args()
    quarter = options.seconds / 4
    texts = datasets.sentences(options.data, 60_000)
    questions = itertools.cycle(datasets.questions(options.data))
    figures: dict[str, Any] = {}
    with (
        workplace(None) as folder,
        Server(folder, metrics="127.0.0.1:0", embedding_cache_size=0) as server,
        memgrpc.connect(server.address, retry_seconds=0) as client,
        ThreadPoolExecutor(100) as pool,
    ):
        ana = client.scope("ana", "m", "quiet")
        ana.remember_many({"content": text} for text in texts[:3000])

        def search() -> None:
            ana.search(next(questions))

        figures["sustainable a second"] = most = throughput(ana.search, questions, 8, quarter)
        figures["search before"] = timed(search, after(quarter), 0.01)
        figures["MB before"], peak = server.memory(), [0.0]
        requests = (SearchMemoriesRequest(scope=ana.ids, query={"text": q}) for q in questions)
        probes = {
            "/healthz": lambda: urllib.request.urlopen(f"{server.metrics_url}/healthz").close(),
            "GetHealth": lambda: (peak.append(server.memory()), client.health()),
        }
        for times in (5, 10):
            sent = pool.submit(flood, server.address, requests, times * most, options.seconds)
            probing = {n: pool.submit(timed, call, sent.done, 0.2) for n, call in probes.items()}
            figures[f"{times} times"] = sent.result() | {n: f.result() for n, f in probing.items()}
            time.sleep(2)
        figures["MB at the peak"] = max(peak)
        figures["search after"] = timed(search, after(quarter), 0.01)

        done, loaded = threading.Event(), []
        batches = ([{"content": t} for t in texts[n : n + 100]] for n in range(3000, 60_000, 100))
        waiting = list(batches)

        def load() -> None:
            with contextlib.suppress(IndexError):
                while not done.is_set():
                    bulk = server.client.scope("bo", "m", "bulk")
                    loaded.append(len(bulk.remember_many(waiting.pop())))

        began, loaders = time.monotonic(), [pool.submit(load) for _ in range(80)]
        figures["search beside 80 bulk loaders"] = timed(search, after(15), 0.01)
        figures["loaded a second"] = sum(loaded) / (time.monotonic() - began)
        done.set()
        for loader in loaders:
            loader.result()
    report("overload", figures)


if __name__ == "__main__":
    main()
