"""Tries each default limit exactly, one over and far over, on a server with capped memory, and
measures what ten times the input costs. Linux only. Exits with 1 if any case goes wrong.

python -m bench.faults.limits
"""

import argparse
import itertools
import re
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import memgrpc
from bench.harness import report, workplace
from memgrpc.errors import DeadlineExceeded, InvalidArgument, MemgrpcError
from memgrpc.settings import GIB, MIB, Settings
from tests.support.limit_cases import CASES, Case, records
from tests.support.server import Server

FAR = 30  # times the limit, but no more than LARGEST bytes
LARGEST = 256 * MIB
# What is timed with the embedder on: a case, and its usual size.
USUAL = {
    "content": ("max_content_bytes", "memory", 1000),
    "query": ("max_query_bytes", "query", 60),
    "batch": ("max_batch", "memories", 20),
    "messages": ("max_batch", "messages", 10),
    "metadata": ("max_metadata_bytes", "metadata", 500),
    "tags": ("max_tags", "tags", 5),
    "hits": ("max_results", "search", 10),
    "file": ("max_file_bytes", "file", 5000),
}


class Trial:
    def __init__(self, server: Server, client: memgrpc.Client) -> None:
        self._server, self._client, self._users = server, client, itertools.count()
        self._stocked = client.scope("stocked", "m")
        self._stocked.remember_many(records(1000))
        self._stocked.recall("note")

    def seconds(self, case: Case, size: int) -> float:
        """Until the input is stored and indexed, or answered. Making it is counted too."""
        client = self._client
        is_read = case.limit in ("max_query_bytes", "max_results") or "values" in case.name
        scope = self._stocked if is_read else client.scope(f"u{next(self._users)}", "m")
        began = time.perf_counter()
        reply: Any = case.send(client, scope, size)
        if case.name == "file":
            client.search_files(reply.workspace.name, "note", mode="keyword")
        elif not is_read:
            scope.recall("absent", mode="keyword")
        return time.perf_counter() - began

    def refusal_seconds(self, case: Case, size: int) -> float:
        began = time.perf_counter()
        try:
            case.send(self._client, self._stocked, size)
        except InvalidArgument as error:
            if re.search(f"{case.limit}|max_message_bytes|max_metadata_bytes", str(error)):
                return time.perf_counter() - began
            raise
        raise MemgrpcError(f"a size of {size:,} was taken")

    def settle(self) -> None:
        """Waits until deferred embedding no longer takes a core."""
        while self._client.health().embedder.pending_count:
            time.sleep(0.01)

    def peak_mib(self) -> float:
        status = Path(f"/proc/{self._server.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


@contextmanager
def capped(folder: Path, options: argparse.Namespace, **settings: Any) -> Iterator[Trial]:
    """The cap is on the heap and the stacks, and so leaves out the store's mapped file."""
    with Server(folder, **settings) as server:
        cap = int(options.memory_gib * GIB)
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (cap, cap))
        with memgrpc.connect(server.address, timeout=options.seconds) as client:
            yield Trial(server, client)


def at_the_limit(trial: Trial, case: Case) -> dict[str, float]:
    limit = getattr(Settings(), case.limit)
    tenth = trial.seconds(case, max(limit // 10, 10 if "bytes" in case.limit else 1))
    whole = trial.seconds(case, limit)
    trial.refusal_seconds(case, limit + 1)
    return {
        "seconds": whole,
        "times a tenth of it": whole / tenth,
        "far over, seconds to refuse": trial.refusal_seconds(case, min(FAR * limit, LARGEST)),
    }


def tenfold(trial: Trial, case: Case, usual: int) -> dict[str, float]:
    samples: dict[int, list[float]] = {usual: [], 10 * usual: []}
    for size in [*samples] * 3:  # in turns
        samples[size].append(trial.seconds(case, size))
        trial.settle()
    small, large = map(statistics.median, samples.values())
    return {"usual size": usual, "ms": 1000 * small, "ten times as much, ratio": large / small}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory-gib", type=float, default=2, help="the server's cap")
    parser.add_argument("--seconds", type=float, default=60, help="the cap on each case")
    parser.add_argument(
        "--embed-longest", action="store_true", help="also embed 1 MiB, which can take minutes"
    )
    options = parser.parse_args()
    figures: dict[str, Any] = {"caps": vars(options), "failures": {}}

    def attempt(section: str, label: str, measure: Callable[[], dict[str, float]]) -> None:
        try:
            found = figures.setdefault(section, {})[label] = measure()
            # The client gives a large write longer than its timeout.
            if found.get("seconds", 0) > options.seconds:
                raise DeadlineExceeded("it took longer than --seconds")
        except MemgrpcError as error:
            figures["failures"][label] = f"{type(error).__name__}: {error}"

    with workplace(None) as folder:
        # With no embedder, whose cost would hide that of everything else.
        with capped(folder / "limits", options, embedder="none") as trial:
            for case in CASES:
                attempt("limits", f"{case.limit}: {case.name}", partial(at_the_limit, trial, case))
            figures["peak resident MiB"] = trial.peak_mib()
        with capped(folder / "usual", options) as trial:
            by_name = {case[:2]: case for case in CASES}
            for label, (limit, name, usual) in USUAL.items():
                attempt("tenfold", label, partial(tenfold, trial, by_name[limit, name], usual))
            for label in ["query", "content"] if options.embed_longest else ["query"]:
                case = by_name[USUAL[label][:2]]
                attempt("limits", f"{label}, embedded", partial(at_the_limit, trial, case))
            figures["peak resident MiB, with the embedder"] = trial.peak_mib()
    report("limits", figures)
    sys.exit(bool(figures["failures"]))


if __name__ == "__main__":
    main()
