"""What a search and a write cost a node and PostgreSQL in CPU time, and in round trips."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench.harness import arguments, report, workplace
from bench.quality import datasets
from tests.support.postgres import Postgres
from tests.support.relay import CountingRelay
from tests.support.server import Server


def cpu_ms(pid: int) -> float:
    """Of a process with its children, living or not."""
    try:
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except FileNotFoundError:
        return 0
    own = 1000 * sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return own + sum(cpu_ms(int(child)) for child in children)


def main() -> None:
    given = arguments(__doc__).parse_args()
    texts, questions = datasets.sentences(given.data, 2000), datasets.questions(given.data)[:1000]
    figures: dict[str, Any] = {}
    with workplace(None) as folder, Postgres() as postgres:
        relay = CountingRelay(postgres.port)
        url = postgres.new_database().replace(str(postgres.port), str(relay.port))
        quiet = {"embedding_cache_size": 0, "maintenance_seconds": 1e6}
        with (
            Server(folder / "a", **quiet) as alone,
            Server(folder / "b", store=url, **quiet) as node,
        ):

            def cost(server: Server, call: Callable[[Any], Any], inputs: Any) -> dict[str, float]:
                def meters() -> list[float]:
                    return [
                        cpu_ms(server.process.pid),
                        cpu_ms(postgres.process.pid),
                        relay.round_trips,
                    ]

                before = meters()
                for item in inputs:
                    call(item)
                spent = [(b - a) / len(inputs) for a, b in zip(before, meters(), strict=True)]
                return dict(zip(["node ms", "database ms", "round trips"], spent, strict=True))

            for name, server in {"lmdb": alone, "postgres": node}.items():
                ana = server.client.scope("ana", "m")
                ana.remember_many({"content": text} for text in texts[:1000])
                for question in questions[:50]:
                    ana.search(question)
                figures[name] = {
                    "search": cost(server, ana.search, questions),
                    "write": cost(server, ana.remember, texts[1000:]),
                }
        with Server(
            folder / "c", store=url, index_cache_bytes=1, store_cache_bytes=1, **quiet
        ) as cold:
            users = [cold.client.scope(f"user{n}", "m") for n in range(2)]
            for user in users:  # with no room for caches, each evicts the other
                user.remember_many({"content": text} for text in texts[:1000])
            figures["postgres"]["cold search"] = cost(
                cold, lambda n: users[n % 2].search(questions[n]), range(40)
            )
    report("capacity", figures)


if __name__ == "__main__":
    main()
