"""Three nodes over PostgreSQL under mixed load, while nodes are killed and restarted."""

import random
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import memgrpc
from memgrpc.maintenance.backup import verify
from memgrpc.settings import load_settings
from tests.support.history import recorded_load
from tests.support.postgres import free_port, wait_for
from tests.support.server import Server


class Nodes(list[Server]):
    def __init__(self, folder: Path, url: str, count: int = 3, **settings: Any) -> None:
        self._folder, self._settings = folder, {"store": url, "maintenance_seconds": 1} | settings
        self._addresses = [f"127.0.0.1:{free_port()}" for _ in range(count)]
        with ThreadPoolExecutor(count) as pool:  # together, so that they race to make the schema
            super().__init__(pool.map(self._start, range(count)))
        self.clients = [memgrpc.connect(address, retry_seconds=0) for address in self._addresses]

    def restart(self, at: int) -> None:
        self[at].stop(signal.SIGKILL)
        self[at] = self._start(at)

    def _start(self, at: int) -> Server:
        return Server(self._folder / f"node{at}", listen=self._addresses[at], **self._settings)


@contextmanager
def running(folder: Path, url: str, count: int = 3, **settings: Any) -> Iterator[Nodes]:
    nodes = Nodes(folder, url, count, **settings)
    try:
        yield nodes
    finally:
        for node, client in zip(nodes, nodes.clients, strict=True):
            client.close()
            node.stop(signal.SIGKILL)


def run(folder: Path, url: str, kills: int) -> dict[str, Any]:
    rng = random.Random(0)
    with running(folder, url) as nodes:
        with recorded_load(nodes.clients) as history:
            for _ in range(kills):
                time.sleep(rng.uniform(1, 3))
                nodes.restart(rng.randrange(len(nodes)))
        wait_for(lambda: not nodes[0].client.health().embedder.pending_count)
        queries = [
            (user, text) for user, texts in history.writes.items() for text in list(texts)[:5]
        ]
        rankings = [
            [
                [(hit.id, hit.score) for hit in node.client.scope(u, "m").recall(q)]
                for u, q in queries
            ]
            for node in nodes
        ]
    return history.figures() | {
        "kills": kills,
        "queries": len(queries),
        "ranked alike": sum(a == b == c and bool(a) for a, b, c in zip(*rankings, strict=True)),
        "problems": verify(load_settings(data=folder / "check", store=url)).problems,
    }
