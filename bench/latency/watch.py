"""How soon a change reaches a stream, and what open streams cost a writer."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import memgrpc
from bench.harness import report, workplace
from bench.latency.timing import in_turns, percentiles
from tests.support.postgres import Postgres, programs
from tests.support.server import Server

_TEXT = "The violin lessons were moved to Thursday evenings."
_STREAMS = 100


def _write_and_see(scope: memgrpc.Scope, changes: Iterator[Any]) -> None:
    made = scope.remember(_TEXT)
    assert next(changes).id == made.id


def on_one_node(folder: Path) -> dict[str, Any]:
    with (
        Server(folder / "quiet", embedder="none") as quiet,
        Server(folder / "watched", embedder="none") as watched,
        ExitStack() as streams,
    ):
        for number in range(_STREAMS):
            streams.enter_context(watched.client.scope(f"user {number}", "bench").watch())
        plain, followed = (quiet.client.scope(user, "bench") for user in ("plain", "followed"))
        beside = watched.client.scope("beside", "bench")
        changes = streams.enter_context(followed.watch())
        subjects = {
            "a write": lambda _: plain.remember(_TEXT),
            "a write, until a stream has it": lambda _: _write_and_see(followed, changes),
            f"a write, with {_STREAMS} streams on other scopes": lambda _: beside.remember(_TEXT),
        }
        return in_turns(subjects, range(500))


def across_nodes(folder: Path) -> dict[str, float]:
    with Postgres() as postgres:
        settings = {"store": postgres.new_database(), "embedder": "none"}
        with Server(folder / "a", **settings) as one, Server(folder / "b", **settings) as other:
            scope, samples = one.client.scope("ana", "bench"), []
            with other.client.scope("ana", "bench").watch() as changes:
                for number in range(50):
                    time.sleep(0.002 * number)  # so that writes fall all over the pause in looking
                    began = time.perf_counter()
                    _write_and_see(scope, changes)
                    samples.append(1000 * (time.perf_counter() - began))
            return percentiles(samples)


if __name__ == "__main__":
    with workplace(None) as place:
        figures = on_one_node(place)
        if programs():
            figures["a write, until a stream on another node has it"] = across_nodes(place)
    report("watch", figures)
