"""Synced writes a second with one caller and with 16, in one scope and in a scope each."""

import argparse
import itertools
import os
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

import memgrpc
from bench.harness import report, workplace
from bench.latency.load import throughput
from tests.support.server import Server

_CALLERS, _TURNS = 16, 3
_TEXT = "The violin lessons were moved to Thursday evenings, from the first week of May."
_VECTORS = np.random.default_rng(0).normal(size=(1000, 384)).astype(np.float32)


def syncs_a_second(file: Path, seconds: float) -> float:
    """Of one page that is overwritten. A commit takes two."""
    with file.open("wb", buffering=0) as out:
        began, count = time.perf_counter(), 0
        while time.perf_counter() < began + seconds:
            os.pwrite(out.fileno(), bytes(4096), 0)
            getattr(os, "fdatasync", os.fsync)(out.fileno())
            count += 1
    return count / (time.perf_counter() - began)


def _write(scopes: list[memgrpc.Scope], number: int) -> None:
    scopes[number % len(scopes)].remember(_TEXT, vector=_VECTORS[number % len(_VECTORS)])


def measure(folder: Path, records: int, seconds: float) -> dict[str, float]:
    with Server(folder / "writes", embedder="none") as server:
        scopes = [server.client.scope(f"user {n}", "bench") for n in range(_CALLERS)]
        vectors = itertools.islice(itertools.cycle(_VECTORS), records)
        scopes[0].remember_many({"content": _TEXT, "vector": vector} for vector in vectors)
        for number in range(_CALLERS):
            _write(scopes, number)
        one, many = partial(_write, scopes[:1]), partial(_write, scopes)
        subjects = {
            "bare syncs": partial(syncs_a_second, folder / "page"),
            "one caller": partial(throughput, one, itertools.count(), 1),
            "16 callers, one scope": partial(throughput, one, itertools.count(), _CALLERS),
            "16 callers, 16 scopes": partial(throughput, many, itertools.count(), _CALLERS),
        }
        turns = [{name: run(seconds) for name, run in subjects.items()} for _ in range(_TURNS)]
    return {f"{name}, a second": median(turn[name] for turn in turns) for name in subjects}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=10_000, help="in the scope beforehand")
    parser.add_argument("--seconds", type=float, default=2, help="of each turn")
    options = parser.parse_args()
    with workplace(None) as folder:
        report("writes", measure(folder, options.records, options.seconds))


if __name__ == "__main__":
    main()
