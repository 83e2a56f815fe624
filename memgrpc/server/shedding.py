"""Turns a flood away as it arrives, at a fraction of what a refusal by the pipeline costs.

If the threads that take in gRPC calls fall behind, calls wait unseen, health checks among them.
"""

import time
from collections.abc import Hashable

_SECONDS = 0.05  # in which a full queue is hardly served, so that the workers stay busy


class Shedder:
    """For a moment, refuses calls with the method, token and connection of one that was refused."""

    def __init__(self) -> None:
        self._shed: set[Hashable] = set()
        self._until = 0.0

    def shed(self, likeness: Hashable) -> None:
        if time.monotonic() > self._until:
            self._shed, self._until = set(), time.monotonic() + _SECONDS
        self._shed.add(likeness)

    def refuses(self, likeness: Hashable) -> bool:
        return time.monotonic() < self._until and likeness in self._shed
