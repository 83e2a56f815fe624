"""Serves many small scopes from a small index cache, under mixed load, and watches memory."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import memgrpc
from tests.support.server import Server

RECORDS = 100


def mixed_call(user: memgrpc.Scope, text: str, rng: random.Random) -> None:
    match rng.randrange(10):
        case 0:
            user.forget(user.remember(text).id)
        case 1:
            user.add_message("chat", "user", text)
        case 2:
            user.log_tool_call("search", {"q": text})
        case 3:
            user.observe([{"role": "user", "content": text}])
        case 4:
            user.context(text)
        case _:
            user.search(text)


def run(
    data: Path, texts: list[str], scopes: int, cache_bytes: int, seconds: float, **settings: Any
) -> dict[str, Any]:
    """Stored vectors are random, which costs a search the same as real ones."""
    vectors = np.random.default_rng(0).normal(size=(1000, 384)).round(2).tolist()
    with Server(data, index_cache_bytes=cache_bytes, **settings) as server:
        users = [server.client.scope(f"user{n}", "m") for n in range(scopes)]

        def fill(n: int) -> None:
            numbers = range(n * RECORDS, (n + 1) * RECORDS)
            users[n].remember_many(
                {"content": f"{texts[i % len(texts)]} own{n}", "vector": vectors[i % 1000]}
                for i in numbers
            )

        def visit(n: int) -> float:
            began = time.perf_counter()
            hits = users[n].search(f"own{n}", vector=vectors[0])
            assert len(hits) == 10 and all(hit.content.endswith(f" own{n}") for hit in hits)
            return 1000 * (time.perf_counter() - began)

        def mixed_load(seed: int) -> int:
            rng, end = random.Random(seed), time.monotonic() + seconds
            count = 0
            while time.monotonic() < end:
                count += 1
                user = users[int(scopes * rng.random() ** 3)]  # some are far busier than others
                text = f"{rng.choice(texts)} {rng.getrandbits(32):x}"
                mixed_call(user, text, rng)
            return count

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(fill, range(scopes)))
            figures: dict[str, Any] = {"first search": list(map(visit, range(scopes)))}  # in ms
            loads = [pool.submit(mixed_load, seed) for seed in range(4)]
            memory, cached = [], []
            for _ in range(20):
                time.sleep(seconds / 20)
                memory.append(round(server.memory()))
                cached.append(server.client.health().index_cache_bytes)
            figures["calls"] = sum(load.result() for load in loads)
        assert server.client.health().status == "healthy" and "ERROR" not in server.log
    return figures | {"MB at each twentieth": memory, "most cached": max(cached)}
