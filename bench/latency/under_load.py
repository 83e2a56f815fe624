"""Throughput and bulk loading against the floor's, and latency while the server is busy."""

import itertools
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import memgrpc
from bench.latency.corpus import Corpus
from bench.latency.floor import bare_embedding, empty_call
from bench.latency.load import at_rate, throughput
from bench.latency.timing import percentiles, turns
from memgrpc.settings import cores
from memgrpc.v1.memory_pb2 import SearchMemoriesRequest

_CALLERS, _ROUNDS, _BULK = 16, 30, 1000


def measure(corpus: Corpus) -> dict[str, Any]:
    questions, embed = itertools.cycle(corpus.questions), bare_embedding()
    rates: dict[str, list[float]] = {"search": [], "floor": [], "bulk": [], "bare embedder": []}
    with (
        corpus.served(10_000, embedding_cache_size=0) as (server, scope),
        empty_call("127.0.0.1:0", embeds=True) as floor,
        memgrpc.connect(server.address, timeout=600) as loader,
        ThreadPoolExecutor(cores()) as pool,
    ):

        def search(text: str) -> float:
            began, _ = time.perf_counter(), [hit.content for hit in scope.search(text)]
            return 1000 * (time.perf_counter() - began)

        def load(texts: list[str]) -> None:
            loader.scope("bulk", "bench").remember_many({"content": text} for text in texts)

        called = {"floor": lambda text: floor(text.encode()), "search": search}
        for name, _ in turns(called, range(_ROUNDS), 1):
            rates[name].append(throughput(called[name], questions, _CALLERS, 1))
        for turn in range(3):
            texts = corpus.texts[turn * _BULK :][:_BULK]
            for name, run in {
                "bulk": load,
                "bare embedder": lambda t: list(pool.map(embed, t)),
            }.items():
                began = time.perf_counter()
                run(texts)
                rates[name].append(_BULK / (time.perf_counter() - began))
        figures: dict[str, Any] = {
            f"{name} a second": statistics.median(own) for name, own in rates.items()
        }
        figures["idle"] = percentiles([search(next(questions)) for _ in range(600)])
        loading, samples = pool.submit(load, corpus.texts[: 3 * _BULK]), []
        while not loading.done():
            samples.append(search(next(questions)))
        figures["during a bulk load"] = percentiles(samples) | {"count": len(samples)}
        loading.result()
        loader.erase_user("bulk")
        requests = (SearchMemoriesRequest(scope=scope.ids, query={"text": q}) for q in questions)
        figures["at a fixed rate"] = {
            str(rate): at_rate(server.address, requests, rate, 5)["OK"]
            for rate in (
                round(share * figures["search a second"]) for share in (0.2, 0.4, 0.6, 0.8, 0.95)
            )
        }
    return figures
