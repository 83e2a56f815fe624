"""Fills each thing that holds memory in a server, one at a time, and then looks for a leak.

It counts the bytes that glibc has handed out and not got back, so it is exact where the size of a
process is not. Python's own allocator is switched off, or its objects would not be counted.
"""

import argparse
import ctypes
import gc
import os
import random
import sys
from collections.abc import Callable
from typing import Any

import memgrpc
from bench.harness import report, workplace
from memgrpc.models.onnx_encoder import OnnxEncoder
from memgrpc.settings import DEFAULT_EMBEDDER
from memgrpc.text.analyzer import Analyzer
from memgrpc.text.memos import Memos
from tests.support import app_of
from tests.support.soak import mixed_call

rng = random.Random(0)


class _Mallinfo(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_size_t)
        for name in ("arena", "a", "b", "c", "mapped", "d", "e", "used", "free", "f")
    ]


def in_use() -> float:
    """In MB."""
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _Mallinfo
    facts = mallinfo()
    return (facts.used + facts.mapped) / 1e6


def growth(work: Callable[[], object], rounds: int) -> list[float]:
    """MB above the start, after each round."""
    start, sizes = in_use(), []
    for _ in range(rounds):
        work()
        sizes.append(in_use() - start)
    return sizes


def new_words(count: int) -> str:
    return " ".join(f"{rng.getrandbits(32):x}" for _ in range(count))


def analyzer() -> dict[str, Any]:
    subject, memos = Analyzer(), Memos()

    def work() -> None:
        with memos.owned_by("ana"):
            subject.query_terms(new_words(15_000))

    return {"MB after each 15,000 new words": growth(work, 12)}


def model() -> dict[str, Any]:
    """onnxruntime keeps the working memory of its largest run, and the tokenizer has a cache."""
    encoder = OnnxEncoder(DEFAULT_EMBEDDER, native=False)
    lengths = iter([8, 32, 128, 254, 254, 254])
    return {
        "MB after 8, 32, 128 and thrice 254 tokens": growth(
            lambda: encoder.encode(["tea " * next(lengths)]), 6
        ),
        "MB after each 100 new texts": growth(
            lambda: encoder.encode([new_words(rng.randint(1, 4)) for _ in range(100)]), 3
        ),
        "MB after tokenizing each 50,000 new words": growth(
            lambda: [encoder.count_tokens(new_words(10)) for _ in range(5000)], 3
        ),
    }


def server(calls: int, rounds: int, embedder: str) -> dict[str, Any]:
    """With every cache emptied after each round, all that can still grow is a leak."""
    with workplace(None) as folder, memgrpc.open(folder, embedder=embedder) as client:
        app, users = app_of(client), [client.scope(f"user{n}", "m") for n in range(50)]

        def work() -> None:
            for _ in range(calls):
                mixed_call(rng.choice(users), f"I love tea {new_words(1)}", rng)
            app.indexes.memos.forget()
            app.embedding.embedder.forget()
            before, counted = in_use(), app.indexes.nbytes / 1e6
            count = app.indexes.count
            for partition in app.indexes.partitions():
                app.indexes.forget(partition)
            uncounted.append(round(1e6 * (before - in_use() - counted) / count))

        uncounted: list[int] = []
        work()  # imports, threads and the model's working memory
        return {
            f"MB left after each {calls} calls": growth(work, rounds),
            "bytes of each index that the cache does not count": uncounted,
        }


if __name__ == "__main__":
    if os.environ.get("PYTHONMALLOC") != "malloc":
        os.execve(sys.executable, sys.orig_argv, os.environ | {"PYTHONMALLOC": "malloc"})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1000, help="in each round")
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    parts = {"analyzer": analyzer(), "model": model()}
    for name in ("none", DEFAULT_EMBEDDER):
        parts[f"server with embedder {name}"] = server(given.calls, given.rounds, name)
    report("memory", parts)
