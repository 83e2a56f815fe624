"""The scan against the memory's bandwidth; and disk, memory and an idle server's CPU."""

import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from bench.latency.capacity import cpu_ms
from bench.latency.corpus import Corpus
from bench.latency.timing import in_turns
from memgrpc.maintenance.compact import compact
from memgrpc.search._scan import available_kernels, dot_rows
from memgrpc.settings import load_settings
from tests.support.server import Server

_ROWS = 1_000_000


def scan(corpus: Corpus) -> dict[str, Any]:
    """The bandwidth is that of the fastest of three plain reads of the same bytes, on one core."""
    vectors = np.random.default_rng(0).integers(1, 127, (_ROWS, 384), np.int8)
    flat = vectors.ravel()
    subjects = {
        "scan": lambda n: dot_rows(vectors, vectors[n]),
        "max": lambda _: flat.max(),
        "or": lambda _: np.bitwise_or.reduce(flat.view(np.uint64)),
        "count": lambda _: np.count_nonzero(flat),
    }
    ms = in_turns(subjects, range(35), warm_up=5, turn=5)
    rates = {name: vectors.nbytes / own["p50"] / 1e6 for name, own in ms.items()}
    scanned = rates.pop("scan")
    return {
        "kernel": available_kernels()[0],
        "scan GB/s": scanned,
        "memory GB/s": max(rates.values()),
    }


def size(corpus: Corpus) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for count in (10_000, 49_000):
        with corpus.served(count, warm=False, maintenance_seconds=1) as (server, scope):
            time.sleep(3)  # for freed memory to be given back
            before = server.memory()
            scope.search("this builds the index")
            time.sleep(3)
            own = {
                "index bytes a record": server.client.health().index_cache_bytes / count,
                "growth of the process, bytes a record": 1e6 * (server.memory() - before) / count,
            }
        with tempfile.TemporaryDirectory() as copy:
            shutil.copytree(corpus.folder / f"latency-{count}/store", Path(copy) / "store")
            (Path(copy) / "format").write_text("1\n")
            text = sum(len(text.encode()) for text in corpus.texts[:count])
            own["disk bytes a record, past its text"] = (
                compact(load_settings(data=copy))[1] - text
            ) / count
        figures[str(count)] = own
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        server.client.scope("ana", "m").remember("Plays the oboe")
        server.client.scope("ana", "m").search("music")
        before = cpu_ms(server.process.pid)
        time.sleep(31)  # so that a round of maintenance falls in it
        share = (cpu_ms(server.process.pid) - before) / 31_000
        return figures | {"idle": {"share of a core": share, "resident MB": server.memory("VmRSS")}}
