"""Nodes under mixed load, while they are killed and restarted."""

import random
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import memgrpc
from memgrpc.maintenance.backup import verify
from memgrpc.settings import load_settings
from tests.support.history import History
from tests.support.postgres import free_port, wait_for
from tests.support.recorded_load import recorded_load
from tests.support.server import Server


class Nodes(list[Server]):
    def __init__(self, folder: Path, url: str, count: int = 3, **settings: Any) -> None:
        self._folder, self._settings = folder, {"store": url, "maintenance_seconds": 1} | settings
        self._addresses = [f"127.0.0.1:{free_port()}" for _ in range(count)]
        self._secret = ""
        with ThreadPoolExecutor(count) as pool:  # together, so that they race to make the schema
            super().__init__(pool.map(self._start, range(count)))

    def under_load(self) -> AbstractContextManager[History]:
        """The load makes tokens, so from now on every caller needs one."""
        self._secret = self[0].client.create_token("admin").secret
        for node in self:
            self._sign_in(node)
        return recorded_load(self._addresses, self._secret)

    def restart(self, at: int) -> None:
        self[at].stop(signal.SIGKILL)
        self[at] = self._start(at)

    def _start(self, at: int) -> Server:
        node = Server(self._folder / f"node{at}", listen=self._addresses[at], **self._settings)
        self._sign_in(node)
        return node

    def _sign_in(self, node: Server) -> None:
        if self._secret:
            node.client.close()
            node.client = memgrpc.connect(node.address, token=self._secret, timeout=600)


@contextmanager
def running(folder: Path, url: str, count: int = 3, **settings: Any) -> Iterator[Nodes]:
    nodes = Nodes(folder, url, count, **settings)
    try:
        yield nodes
    finally:
        for node in nodes:
            node.stop(signal.SIGKILL)


def run(folder: Path, url: str, kills: int, count: int = 3, **settings: Any) -> dict[str, Any]:
    """With no URL, the one node has its store in its data folder."""
    rng = random.Random(0)
    with running(folder, url, count, **settings) as nodes:
        with nodes.under_load() as history:
            for _ in range(kills):
                time.sleep(rng.uniform(1, 3))
                nodes.restart(rng.randrange(len(nodes)))
            wait_for(lambda: sum(map(len, list(history.erasures.values()))) >= 5)
        if settings.get("embedder") != "none":
            wait_for(lambda: not nodes[0].client.health().embedder.pending_count)
        kept = history.writes.keys() - history.erasures.keys()
        # Only texts that are still stored, since an empty ranking does not count as alike.
        left = {u: [t for t in history.writes[u] if t not in history.deletes] for u in kept}
        queries = [(user, text) for user, texts in left.items() for text in texts[:5]]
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
        "ranked alike": sum(
            bool(first) and all(other == first for other in others)
            for first, *others in zip(*rankings, strict=True)
        ),
        "problems": verify(
            load_settings(data=folder / ("check" if url else "node0"), store=url)
        ).problems,
    }
