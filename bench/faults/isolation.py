"""One caller's search times, idle and while another namespace sends each of the loads.

Each load gets a new server, and comes from another process. The target is a p99 within three times
the idle one.
"""

import argparse
import multiprocessing
import random
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import memgrpc
from bench.faults.loads import LOADS, Target, endpoint, send, sentences
from bench.harness import report, workplace
from bench.latency.timing import percentiles
from memgrpc.client.local import connect_local
from memgrpc.errors import MemgrpcError
from memgrpc.settings import Settings
from tests.support.server import Server

TARGET = 3


def searches(scope: Any, queries: Iterator[str], go_on: Callable[[], bool]) -> dict[str, float]:
    samples, failures, pauses = [], 0, random.Random(0)
    while go_on() or not samples:
        query, began = next(queries), time.perf_counter()
        try:
            scope.search(query)
        except MemgrpcError:
            failures += 1
        samples.append(1000 * (time.perf_counter() - began))
        time.sleep(pauses.uniform(0.005, 0.015))
    return percentiles(samples) | {"max": max(samples), "count": len(samples), "failures": failures}


def lasting(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() < end


def measure(name: str, folder: Path, options: argparse.Namespace) -> dict[str, Any]:
    processes = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        settings = {"http": "127.0.0.1:0", "embedder": options.embedder, "drain_seconds": 0}
        if name == "hanging_llm":
            settings["llm_url"] = stack.enter_context(endpoint())
        if name == "hanging_embedder":
            settings |= {"embedder": "mock", "embedder_url": stack.enter_context(endpoint())}
        server = Server(folder, **settings)
        stack.callback(server.process.wait)
        stack.callback(server.process.kill)  # it may have a backlog
        with connect_local(folder) as owner:
            quiet, noisy = (owner.create_token("admin", namespace=n).secret for n in ("q", "n"))
        client = stack.enter_context(memgrpc.connect(server.address, quiet, retry_seconds=0))
        ana, texts = client.scope("ana", "m"), sentences(1)
        ana.remember_many({"content": next(texts)} for _ in range(options.records))
        searches(ana, texts, lasting(0.5))
        idle = searches(ana, texts, lasting(options.seconds / 2))

        ours, theirs = processes.Pipe()
        target = Target(server.address, server.http_url, noisy, options.erased, options.nice)
        sender = processes.Process(target=send, args=(name, target, options.seconds, theirs))
        sender.start()
        stack.callback(sender.kill)
        theirs.close()
        ours.recv()  # it has stored what it needs
        loaded = searches(ana, texts, lambda: not ours.poll())
        return {
            "p99 ratio": loaded["p99"] / idle["p99"],
            "idle": idle,
            "loaded": loaded,
            "the load's calls": ours.recv(),
            "peak MB": server.memory("VmHWM"),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=LOADS, default=list(LOADS))
    parser.add_argument("--seconds", type=float, default=5, help="of each load")
    parser.add_argument("--records", type=int, default=300, help="in the scope that is searched")
    parser.add_argument("--erased", type=int, default=100_000, help="records of the erased user")
    parser.add_argument("--nice", type=int, default=19, help="of the process that sends a load")
    parser.add_argument("--embedder", default=Settings.embedder)
    options, figures = parser.parse_args(), {}
    for name in options.only:
        with workplace(None) as folder:
            figures[name] = measure(name, folder, options)
    report("isolation", figures)
    missed = []
    for name, found in figures.items():
        ratio, idle, loaded = found["p99 ratio"], found["idle"], found["loaded"]
        print(
            f"{name:18} p99 {idle['p99']:6.1f} ms idle, {loaded['p99']:7.1f} loaded: x{ratio:.1f}"
        )
        missed += [name] * (ratio > TARGET or loaded["failures"] > 0)
    raise SystemExit(f"missed the target: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
