"""Times a search of 10,000 memories from the Python, Go and TypeScript clients, in turns.

Each client times its own calls, in its own process, and reads each hit's content.
"""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import memgrpc
from bench.harness import arguments, report, workplace
from bench.latency.timing import percentiles, turns
from bench.quality import datasets
from tests.support.clients import go_project, shell, typescript_project
from tests.support.server import Server

HERE = Path(__file__).parent
TURN, WARM_UP = 25, 200  # JavaScript is compiled as it runs, so it needs the longer warm-up
Searcher = Callable[[list[str]], list[float]]


def in_python(scope: memgrpc.Scope, texts: list[str]) -> list[float]:
    times = []
    for text in texts:
        began = time.perf_counter()
        contents = [hit.content for hit in scope.search(text)]
        times.append(1000 * (time.perf_counter() - began))
        assert len(contents) == 10
    return times


def commands(folder: Path) -> dict[str, list[str | Path]]:
    """Installs the packages of this tree, and returns how to start each one's program."""
    go, variables = go_project(folder / "go")
    shutil.copy(HERE / "clients_search.go", go)
    shell("go mod tidy && go build -o search", go, **variables)
    script = shutil.copy(HERE / "clients_search.mjs", typescript_project(folder / "typescript"))
    return {"Go": [go / "search"], "TypeScript": ["node", script]}


@contextmanager
def started(command: list[str | Path], address: str) -> Iterator[Searcher]:
    """A program that answers each line of texts with a line of milliseconds, both as JSON."""
    variables, pipe = os.environ | {"MEMGRPC_ADDRESS": address}, subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=variables) as program:

        def search(texts: list[str]) -> list[float]:
            print(json.dumps(texts), file=program.stdin, flush=True)
            return json.loads(program.stdout.readline())

        yield search


def measure(data: Path, folder: Path, size: int, count: int) -> dict[str, Any]:
    questions = datasets.questions(data)
    if len(questions) < 3 * (count + WARM_UP):
        raise SystemExit(f"{len(questions)} questions are too few for --count {count}")
    with ExitStack() as stack:
        programs = commands(stack.enter_context(workplace(None)))
        server = stack.enter_context(Server(folder / f"latency-clients-{size}"))
        scope = server.client.scope("sentences", "bench")
        if (stored := server.client.health().record_counts["memory"]) < size:
            scope.remember_many({"content": t} for t in datasets.sentences(data, size)[stored:])
        searchers: dict[str, Searcher] = {"Python": partial(in_python, scope)}
        for name, command in programs.items():
            searchers[name] = stack.enter_context(started(command, server.address))
        times: dict[str, list[float]] = {name: [] for name in searchers}
        for name, calls in turns(searchers, range(count + WARM_UP), TURN):
            # No two calls get the same text, or the second would find its vector in the cache.
            times[name] += searchers[name]([questions.pop() for _ in calls])
    ms = {name: percentiles(own[WARM_UP:]) for name, own in times.items()}
    return ms | {f"{name} / Python": ms[name]["p50"] / ms["Python"]["p50"] for name in programs}


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--size", type=int, default=10_000, help="the memories that are searched")
    parser.add_argument("--count", type=int, default=800, help="the timed calls of each client")
    given = parser.parse_args()
    with workplace(given.keep) as kept:
        report("clients", measure(given.data, kept, given.size, given.count))
