"""Bounds the memory of large requests, and keeps part of it from any one namespace."""

import threading
from collections import Counter

from memgrpc.errors import ResourceExhausted

SMALL = 64 << 10  # bytes: the number of such messages bounds their memory well enough


class Room:
    """A namespace may fill two thirds, so that the largest request of another always fits."""

    def __init__(self, max_message_bytes: int) -> None:
        self._free, self._share = 3 * max_message_bytes, 2 * max_message_bytes
        self._lock = threading.Lock()
        self._taken: Counter[str] = Counter()

    def take(self, namespace: str, size: int) -> None:
        """An empty namespace is one that is not known yet."""
        if size <= SMALL:
            return
        with self._lock:
            if size > self._free or (namespace and self._taken[namespace] + size > self._share):
                raise overloaded("too many large requests are under way")
            self._free -= size
            self._taken[namespace] += size

    def give_back(self, namespace: str, size: int) -> None:
        if size > SMALL:
            with self._lock:
                self._free += size
                self._taken -= Counter({namespace: size})


def overloaded(cause: str) -> ResourceExhausted:
    return ResourceExhausted(f"the server is overloaded: {cause}", reason="OVERLOADED")
