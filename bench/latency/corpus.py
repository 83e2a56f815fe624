"""The texts, questions and vectors that every system gets, and servers loaded with them."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

import memgrpc
from bench.quality import datasets
from memgrpc.models.onnx_encoder import OnnxEncoder
from memgrpc.settings import DEFAULT_EMBEDDER
from tests.support.server import Server

REAL = 100_000


def embedded(texts: list[str], saved: Path) -> np.ndarray:
    if not saved.exists():
        encoder = OnnxEncoder(DEFAULT_EMBEDDER)
        with ThreadPoolExecutor(2) as pool:
            np.save(saved, np.concatenate(list(pool.map(lambda t: encoder.encode([t]), texts))))
    return np.load(saved)


def add_messages(scope: memgrpc.Scope, data: Path, left: int = 6000) -> None:
    for chat in [*datasets.locomo(data), *datasets.realtalk(data)]:
        for name, turns in chat.sessions.items():
            scope.add_messages(f"{chat.name} {name}", [t | {"id": None} for t in turns[:left]])
            left = max(0, left - len(turns))


class Corpus:
    def __init__(self, data: Path, folder: Path, million: bool = False) -> None:
        self.folder, self.sizes = folder, [1000, 10_000, REAL] + [10 * REAL] * million
        self.data = data
        self.texts, self.questions = datasets.sentences(data, REAL), datasets.questions(data)
        self.vectors = embedded(self.texts, folder / f"sentences-{REAL}.npy")
        self.queries = embedded(self.questions[:1000], folder / "questions.npy")

    def block(self, start: int, end: int) -> tuple[list[str], np.ndarray]:
        """Past the real text, a record is half of each of two, with a vector between theirs."""
        if end <= REAL:
            return self.texts[start:end], self.vectors[start:end]
        numbers = np.arange(start, end)
        first, second = numbers % REAL, (numbers + numbers // REAL * 7919) % REAL
        mixed = 0.6 * self.vectors[first] + 0.4 * self.vectors[second]
        pairs = (
            (self.texts[a].split(), self.texts[b].split())
            for a, b in zip(first, second, strict=True)
        )
        texts = [" ".join(a[: len(a) // 2] + b[len(b) // 2 :]) for a, b in pairs]
        return texts, mixed / np.linalg.norm(mixed, axis=1, keepdims=True)

    def blocks(self, size: int) -> Iterator[tuple[int, list[str], np.ndarray]]:
        for start in range(0, size, 1000):
            yield start, *self.block(start, start + 1000)

    @contextmanager
    def served(
        self, size: int, warm: bool = True, **settings: Any
    ) -> Iterator[tuple[Server, memgrpc.Scope]]:
        """A new process each time, so that its cache has seen no question."""
        with Server(self.folder / f"latency-{size}", **settings) as server:
            scope = server.client.scope("sentences", "bench")
            stored = server.client.health().record_counts["memory"]
            for start, texts, vectors in self.blocks(size) if stored < size else ():
                if start >= stored:
                    scope.remember_many(
                        {"content": text, "vector": vector, "metadata": {"n": n}}
                        for n, (text, vector) in enumerate(zip(texts, vectors, strict=True), start)
                    )
            server.client.scope("other", "bench").search("this waits for the model")
            if warm:
                scope.search("this builds the index")
            yield server, scope

    @contextmanager
    def served_messages(self) -> Iterator[memgrpc.Scope]:
        with Server(self.folder / "latency-messages") as server:
            scope = server.client.scope("chats", "bench")
            if not server.client.health().record_counts["message"]:
                add_messages(scope, self.data)
            scope.search_messages("this builds the index of what was said yesterday")
            yield scope

    def recall(self, size: int, nearest: Callable[[int], list[int]], count: int = 100) -> float:
        """Of the 10 nearest by exact float search. Any that is as near as the tenth is right."""
        exact = np.hstack([self.queries[:count] @ vectors.T for _, _, vectors in self.blocks(size)])
        tenths = np.partition(exact, -10)[:, -10] - 1e-6
        return float(np.mean([sum(exact[n, nearest(n)] >= tenths[n]) / 10 for n in range(count)]))
