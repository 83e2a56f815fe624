"""Hybrid search, text in and ten records out, in turns with the floor."""

import tempfile
from typing import Any

import numpy as np

from bench.latency.corpus import Corpus
from bench.latency.floor import bare_embedding, empty_call
from bench.latency.timing import in_turns

QUERIES = 850


def measure(corpus: Corpus) -> dict[str, Any]:
    figures = {str(size): _at(corpus, size, "127.0.0.1:0", "127.0.0.1:0") for size in corpus.sizes}
    with tempfile.TemporaryDirectory() as sockets:
        return figures | {
            "10000, unix": _at(corpus, 10_000, f"unix:{sockets}/a", f"unix:{sockets}/b")
        }


def _at(corpus: Corpus, size: int, ours: str, floors: str) -> dict[str, Any]:
    with (
        corpus.served(size, listen=ours) as (_, scope),
        empty_call(floors) as call,
        empty_call(floors + "e" * floors.startswith("unix"), embeds=True) as embedding_call,
    ):
        subjects = {
            "embedding": bare_embedding(),
            "embedding on two threads": bare_embedding(2),
            "empty call": lambda _: call(),
            "a call that only embeds": lambda text: embedding_call(text.encode()),
            "search": lambda text: [hit.content for hit in scope.search(text)],
        }
        ms = in_turns(subjects, corpus.questions[:QUERIES])
        stages = [
            scope.search(q, time_stages=True).stages for q in corpus.questions[QUERIES:][:200]
        ]

        def nearest(n: int) -> list[int]:
            return [
                hit.metadata["n"] for hit in scope.search(vector=corpus.queries[n], mode="semantic")
            ]

        recall = corpus.recall(size, nearest)
    floor, search = ms["embedding"]["p50"] + ms["empty call"]["p50"], ms["search"]
    return ms | {
        "floor": floor,
        "p50 / floor": search["p50"] / floor,
        "p50 / floor on two threads": search["p50"]
        / (ms["embedding on two threads"]["p50"] + ms["empty call"]["p50"]),
        "p99 / p50": search["p99"] / search["p50"],
        "stages": {name: float(np.median([each[name] for each in stages])) for name in stages[0]},
        "vector recall@10": recall,
    }
