"""The time that ten times the items take, as a ratio. About 10 is linear, and 100 is quadratic."""

import argparse
import random
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import memgrpc
from bench.harness import report, workplace
from memgrpc.server.http.metrics import Metrics
from memgrpc.v1.transfer_pb2 import Record
from tests.support import app_of
from tests.support.lists import LISTS, fill_lists, walk
from tests.support.postgres import Postgres

QUIET: dict[str, Any] = {"embedder": "none", "maintenance_seconds": 1e6, "watch_seconds": 1e6}


def seconds(work: Callable[[], Any], tries: int = 3) -> float:
    """The best of some tries."""
    taken = []
    for _ in range(tries):
        began = time.perf_counter()
        work()
        taken.append(time.perf_counter() - began)
    return min(taken)


def paging(client: memgrpc.Client, page_size: int) -> dict[str, float]:
    def all_pages(name: str) -> int:
        return sum(1 for _ in walk(client, LISTS[name], page_size))

    return {f"all pages of {name}": seconds(partial(all_pages, name), 2) for name in LISTS}


def versions(client: memgrpc.Client, count: int) -> dict[str, float]:
    days, first = list(range(count)), datetime(1990, 1, 1, tzinfo=UTC)
    orders = {"oldest first": days, "newest first": days[::-1]}
    orders["shuffled"] = random.Random(0).sample(days, count)
    taken = {}
    for order, numbers in orders.items():
        for skip in (False, True):
            name = f"versions, {order}" + ", skipping duplicates" * skip
            common = {"key": "weight", "skip_duplicate": skip}
            writes = [
                {"content": f"{n} kg", "event_time": first + timedelta(n), **common}
                for n in numbers
            ]
            scope = client.scope(f"{name} {count}", "m", "versions")
            taken[name] = seconds(partial(scope.remember_many, writes), 1)
    return taken


def filters(client: memgrpc.Client, count: int) -> dict[str, float]:
    scope, where = client.scope(f"u{count}", "m", "filters"), {f"k{n}": n for n in range(64)}
    scope.remember_many([{"content": "note", "metadata": where}] * count)

    def ask() -> None:
        next(iter(scope.memories(where=where, page_size=1)))

    return {"filter on 64 keys, cold": seconds(ask, 1), "filter on 64 keys, warm": seconds(ask)}


def upkeep(client: memgrpc.Client, back_end: str) -> dict[str, float]:
    app = app_of(client)
    metrics = Metrics(app.pipeline, app.admin, app.flusher)
    works = {"health": client.health, "metrics": metrics.text, "sweep": app.maintain}
    return {f"{name} on {back_end}": seconds(work) for name, work in works.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=500, help="the smaller size")
    parser.add_argument("--page-size", type=int, default=20)
    parser.add_argument("--no-postgres", action="store_true")
    options = parser.parse_args()
    steps = [range(options.items), range(options.items, 10 * options.items)]
    small, large = runs = [dict[str, float](), dict[str, float]()]
    with workplace(None) as folder:
        with memgrpc.open(folder / "lists", **QUIET) as client:
            for taken, numbers in zip(runs, steps, strict=True):
                fill_lists(client, numbers)
                taken |= paging(client, options.page_size) | upkeep(client, "LMDB")
        with memgrpc.open(folder / "writes", **QUIET) as client:
            for taken, numbers in zip(runs, steps, strict=True):
                taken |= versions(client, numbers.stop) | filters(client, numbers.stop)
        if not options.no_postgres:
            with (
                Postgres(fsync="off") as postgres,
                memgrpc.open(folder / "node", store=postgres.new_database(), **QUIET) as client,
            ):
                for taken, numbers in zip(runs, steps, strict=True):
                    scopes = ({"user_id": f"u{n}", "model_id": "m"} for n in numbers)
                    client.import_records(Record(scope=s, memory={"content": "x"}) for s in scopes)
                    taken |= upkeep(client, "PostgreSQL")
    figures = {
        name: {
            "ms for n": 1000 * taken,
            "ms for 10n": 1000 * large[name],
            "ratio": large[name] / taken,
        }
        for name, taken in small.items()
    }
    report("scaling", {"n": options.items, "page size": options.page_size, **figures})


if __name__ == "__main__":
    main()
