"""Fills the data folder's disk under a running server, then frees it. Needs root, for a tmpfs."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import memgrpc
from bench.harness import Server, report
from memgrpc.errors import MemgrpcError
from memgrpc.server.backup import verify
from memgrpc.settings import load_settings


def run(data: Path, shrink: Callable[[Server], Any], grow: Callable[[Server], Any]) -> dict:
    with (
        Server(data, embedder="none") as server,
        memgrpc.connect(server.address, retry_seconds=0) as client,
    ):
        ana, stored, refusals = client.scope("ana", "m"), [], set()
        shrink(server)
        for number in range(2000):
            try:
                stored.append(ana.remember(f"n{number} " * 1000).id)
            except MemgrpcError as error:
                refusals.add(f"{error.code}: {error}")
        assert refusals and all("disk" in refusal for refusal in refusals), refusals
        assert client.health().status == "critical" and ana.search("n0")[0].id == stored[0]
        grow(server)
        stored.append(ana.remember("room again").id)
        assert client.health().status == "healthy"
        assert [memory.id for memory in ana.memories()] == stored[::-1]
    assert not verify(load_settings(data=data)).problems
    return {"acknowledged": len(stored), "refusals": sorted(refusals)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:

        def mount(options: str) -> None:
            subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder], check=True)

        mount("size=4m")
        try:
            figures = run(Path(folder), lambda _: None, lambda _: mount("remount,size=64m"))
        finally:
            subprocess.run(["umount", folder], check=True)
    report("full_disk", figures)
