"""Hybrid search, text in and ten records out, in turns with the floor."""

import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bench.latency.corpus import Corpus
from bench.latency.floor import bare_embedding, empty_call
from bench.latency.timing import in_turns

QUERIES = 3050  # so many that a measurement outlasts most changes in a shared machine's speed
LOOPBACK = "127.0.0.1:0"


def measure(corpus: Corpus) -> dict[str, Any]:
    figures = {str(size): _at(corpus, size) for size in corpus.sizes}
    with tempfile.TemporaryDirectory() as sockets:
        figures["10000, unix"] = _at(corpus, 10_000, f"unix:{sockets}/a", f"unix:{sockets}/b")
    figures["10000, one thread"] = _at(corpus, 10_000, query_threads=1)
    with corpus.served(10_000) as (_, scope):
        search = partial(scope.search, semantic_weight=0)
        figures["10000, semantic_weight=0"] = _beside_the_floor(corpus, search)
    with corpus.served_messages() as scope:
        figures["6000 messages"] = _beside_the_floor(corpus, scope.search_messages)
    return figures


def _at(
    corpus: Corpus, size: int, ours: str = LOOPBACK, floors: str = LOOPBACK, **settings: Any
) -> dict[str, Any]:
    with corpus.served(size, listen=ours, **settings) as (_, scope):

        def nearest(n: int) -> list[int]:
            hits = scope.search(vector=corpus.queries[n], mode="semantic")
            return [hit.metadata["n"] for hit in hits]

        figures = _beside_the_floor(corpus, scope.search, floors)
        return figures | {"vector recall@10": corpus.recall(size, nearest, 300)}


def _beside_the_floor(
    corpus: Corpus, find: Callable[..., Any], address: str = LOOPBACK
) -> dict[str, Any]:
    with (
        empty_call(address) as call,
        empty_call(address + "e" * address.startswith("unix"), embeds=True) as embedding_call,
    ):
        subjects = {
            "embedding": bare_embedding(),
            "embedding on two threads": bare_embedding(2),
            "empty call": lambda _: call(),
            "a call that only embeds": lambda text: embedding_call(text.encode()),
            "search": lambda text: [hit.content for hit in find(text)],
        }
        ms = in_turns(subjects, corpus.questions[:QUERIES])
    stages = [find(q, time_stages=True).stages for q in corpus.questions[QUERIES:][:200]]
    floor, search = ms["embedding"]["p50"] + ms["empty call"]["p50"], ms["search"]
    return ms | {
        "floor": floor,
        "p50 / floor": search["p50"] / floor,
        "p50 / floor on two threads": search["p50"]
        / (ms["embedding on two threads"]["p50"] + ms["empty call"]["p50"]),
        "p50 / empty call": search["p50"] / ms["empty call"]["p50"],
        "p99 / p50": search["p99"] / search["p50"],
        "stages": {name: float(np.median([each[name] for each in stages])) for name in stages[0]},
    }
