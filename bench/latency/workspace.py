"""A folder of notes through the command line: a cold start, syncing, and a warm search."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from bench.harness import arguments, report, workplace
from bench.latency.timing import in_turns
from memgrpc.client.local import connect_local

QUERIES = ["publish to github pages", "daily journal", "rename a note", "backlinks", "templates"]


def main() -> None:
    notes = arguments(__doc__).parse_args().data.resolve() / "dendron/vault"
    with workplace(None) as scratch:

        def run(data: Path, *words: str) -> str:
            command = [Path(sys.executable).with_name("memgrpc"), *words, "--data", data, "--json"]
            return subprocess.run(command, check=True, capture_output=True, text=True).stdout

        def search(data: Path, query: str, *more: str) -> None:
            assert json.loads(run(data, "search", query, "--in", str(notes), *more))

        colds = []
        for number, query in enumerate(QUERIES):
            began = time.perf_counter()
            search(scratch / f"cold{number}", query, "--keyword")
            colds.append(time.perf_counter() - began)
            run(scratch / f"cold{number}", "stop")

        data = scratch / "warm"
        run(data, "health")
        try:
            with connect_local(data) as client:
                name, began = client.add_workspace(notes).name, time.perf_counter()
                first = client.sync_workspace(name)
                read = time.perf_counter() - began
                while next(client.workspaces()).pending_count:
                    time.sleep(0.2)
                embedded = time.perf_counter() - began
                again = in_turns({"sync": client.sync_workspace}, [name] * 100)["sync"]
            subjects = {
                "import grpc": lambda _: subprocess.run([sys.executable, "-c", "import grpc"]),
                "search": lambda query: search(data, query),
            }
            ms = in_turns(subjects, [f"{QUERIES[n % 5]} {n}" for n in range(45)], warm_up=5, turn=1)
        finally:
            run(data, "stop")
    report(
        "workspace",
        {
            "files": first.added_count,
            "passages": first.workspace.passage_count,
            "cold keyword search, s": {"median": median(colds), "slowest": max(colds)},
            "first sync, s": {"read": read, "read and embedded": embedded},
            "sync with no change, ms": again["p50"],
            "as a share of the first": {
                "read": again["p50"] / 1000 / read,
                "read and embedded": again["p50"] / 1000 / embedded,
            },
            "warm, ms": {name: times["p50"] for name, times in ms.items()},
            "search / import grpc": ms["search"]["p50"] / ms["import grpc"]["p50"],
        },
    )


if __name__ == "__main__":
    main()
