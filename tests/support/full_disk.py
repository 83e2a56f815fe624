"""Fills the data folder's disk under a running server, then frees it."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import memgrpc
from memgrpc.errors import MemgrpcError
from memgrpc.maintenance.backup import verify
from memgrpc.settings import load_settings
from tests.support.server import Server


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
        # With no more room on the disk, a deletion and an erasure must make some.
        bo = client.scope("bo", "m")
        ana.forget(stored.pop())
        assert ana.forget_where(all=True) == len(stored)
        acknowledged, stored = len(stored) + 1, []
        refilled = 0
        with suppress(MemgrpcError):
            while True:
                bo.remember(f"n{refilled} " * 1000)  # of the same size, so the counts compare
                refilled += 1
        assert refilled > acknowledged // 2, (refilled, acknowledged)
        assert client.erase_user("bo").record_counts["memory"] == refilled
        stored.append(ana.remember("room by deleting").id)
        grow(server)
        stored.append(ana.remember("room again").id)
        assert client.health().status == "healthy"
        assert [memory.id for memory in ana.memories()] == stored[::-1]
    assert not verify(load_settings(data=data)).problems
    return {"acknowledged": acknowledged, "refusals": sorted(refusals)}
