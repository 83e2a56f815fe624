"""The same records, vectors and questions for memgrpc and each peer, timed in turns."""

import pickle
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from bench.latency.corpus import REAL, Corpus
from bench.latency.floor import bare_embedding, bare_write
from bench.latency.timing import percentiles, turns
from memgrpc.search._bm25 import Postings
from memgrpc.search._ranking import Search
from memgrpc.search._table import Table
from memgrpc.settings import Settings
from memgrpc.text.analyzer import FUNCTION_WORDS, Analyzer
from tests.support.postgres import Postgres, free_port

ENVIRONMENT = Path(__file__).parents[2] / ".venv-peers"
PACKAGES = "chromadb lancedb mem0ai tantivy bm25s PyStemmer psycopg[binary] pgvector"
_TURN = 25
Timed = Callable[[list[Any]], list[tuple[float, Any]]]  # each call's milliseconds and result


class Peer:
    def __init__(self, stack: ExitStack, name: str, corpus: Corpus, size: int, *more: Any) -> None:
        python = ENVIRONMENT / "bin/python"
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
            subprocess.run([python, "-m", "pip", "install", "-q", *PACKAGES.split()], check=True)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=corpus.folder)))
        command = [python, "-P", Path(__file__).with_name("peers.py")]
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process: Any = stack.enter_context(subprocess.Popen(command, **pipes))
        stack.callback(pickle.dump, None, self._process.stdin)
        self.load = lambda: self.timed(name)([(folder, *corpus.block(0, size), *more)])[0][0]
        self.load()

    def timed(self, method: str) -> Timed:
        def run(calls: list[Any]) -> Any:
            pickle.dump((method, calls), self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)

        return run


def here(function: Callable[..., Any]) -> Timed:
    def once(given: Any) -> tuple[float, Any]:
        began, found = time.perf_counter(), function(*given)
        return 1000 * (time.perf_counter() - began), found

    return lambda calls: list(map(once, calls))


def in_turns(subjects: dict[str, Timed], calls: list[Any]) -> dict[str, Any]:
    """The first turn is not counted."""
    samples: dict[str, list[float]] = {name: [] for name in subjects}
    for name, some in turns(subjects, calls, _TURN):
        samples[name] += (ms for ms, _ in subjects[name](some))
    return {name: percentiles(ms[_TURN:]) for name, ms in samples.items()}


def measure(corpus: Corpus) -> dict[str, Any]:
    with Postgres(shared_buffers="1GB", maintenance_work_mem="1GB") as postgres:
        return {str(size): _at(corpus, size, postgres) for size in corpus.sizes if size <= REAL}


def _at(corpus: Corpus, size: int, postgres: Postgres) -> dict[str, Any]:
    calls = list(zip(corpus.questions, corpus.queries, strict=False))
    setups = {"Chroma": [free_port()], "LanceDb": [], "PgVector": [postgres.new_database()]}
    setups |= {"Mem0": []} if size < REAL else {}  # its local store is not meant for so many
    with ExitStack() as stack:
        peers = {name: Peer(stack, name, corpus, size, *more) for name, more in setups.items()}
        _, scope = stack.enter_context(corpus.served(size))

        def theirs(method: str) -> dict[str, Timed]:
            return {name: peer.timed(method) for name, peer in peers.items()}

        search = here(
            lambda text, vector: [hit.content for hit in scope.search(text, vector=vector)]
        )
        # A turn of one of these takes seconds, in which the machine's speed may change.
        quick = {"memgrpc": search} | theirs("search")
        slow = {name: quick.pop(name) for name in ("LanceDb", "Mem0") if name in quick}
        figures = {"search": in_turns(quick, calls) | in_turns(slow, calls[:225])}
        ours = here(
            lambda _, v: [hit.metadata["n"] for hit in scope.search(vector=v, mode="semantic")]
        )
        for name, nearest in ({"memgrpc": ours} | theirs("nearest")).items():
            found = [numbers for _, numbers in nearest(calls[:50])]
            figures["search"][name]["vector recall@10"] = corpus.recall(size, found.__getitem__, 50)
        figures["text in"] = in_turns(
            {
                "memgrpc": here(lambda text: [hit.content for hit in scope.search(text)]),
                "Chroma": _with_embedder(peers["Chroma"], 1),
                "Chroma, two threads": _with_embedder(peers["Chroma"], 2),
            },
            [[question] for question in corpus.questions[len(calls) :][:425]],
        )
        write = here(lambda text, vector: scope.remember(text, vector=vector, bank="new"))
        floor = here(stack.enter_context(bare_write(corpus.folder)))
        figures["write"] = in_turns(
            {"memgrpc": write, "floor": floor} | theirs("write"), calls[:425]
        )
        scope.forget_where(bank="new")
    return figures


def _with_embedder(peer: Peer, threads: int) -> Timed:
    """Each question is embedded by the same int8 model in onnxruntime, and then sent."""
    embed, search = here(bare_embedding(threads)), peer.timed("search")

    def run(calls: list[Any]) -> list[tuple[float, Any]]:
        embedded = embed(calls)
        found = search([("", vectors[0]) for _, vectors in embedded])
        return [(a + b, hits) for (a, _), (b, hits) in zip(embedded, found, strict=True)]

    return run


def measure_keywords(corpus: Corpus) -> dict[str, Any]:
    """The bare engines, each in its caller's process; and a cold scope against indexing it."""
    analyzer, postings, numbers = Analyzer(), Postings(), np.arange(REAL)
    for row, keys in enumerate(analyzer.keys_of_each(corpus.texts)):
        postings.add(row, keys)
    table = Table(numbers, numbers, np.ones(REAL, bool))
    table.set_keywords(postings, ())

    def search(text: str, _: None) -> list[int]:
        terms, ranker = dict.fromkeys(analyzer.query_terms(text), 1.0), Search([table])
        ranker.by_keyword(terms, 1, Settings.bm25_k1, Settings.bm25_b)
        return [ranked.row for ranked in ranker.run(10)[0]]

    # memgrpc drops a question's function words, so the others are spared them too.
    words = (re.findall(r"[a-z0-9]+", question.lower()) for question in corpus.questions[:1025])
    calls = [(" ".join(w for w in own if w not in FUNCTION_WORDS) or "the", None) for own in words]
    with ExitStack() as stack:
        subjects = {
            name: Peer(stack, name, corpus, REAL).timed("search") for name in ("Tantivy", "Bm25s")
        }
        subjects["memgrpc"] = here(search)
        figures = in_turns(subjects, calls)
        found = {
            name: [set(top) for _, top in subject(calls[:200])]
            for name, subject in subjects.items()
        }
        for name, tops in found.items():
            shared = [len(a & b) for a, b in zip(tops, found["Bm25s"], strict=True)]
            figures[name]["shared with bm25s"] = sum(shared) / (10 * len(shared))
        tantivy, cold = Peer(stack, "Tantivy", corpus, 10_000), []
        for question in corpus.questions[:31]:
            with corpus.served(10_000, warm=False) as (_, scope):
                cold.append((here(scope.search)([[question]])[0][0], tantivy.load()))
    medians = np.median(cold, axis=0).tolist()
    return figures | dict(zip(["first search", "tantivy's indexing"], medians, strict=True))
