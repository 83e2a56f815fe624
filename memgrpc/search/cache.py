"""The indexes that are in memory, bounded by bytes."""

import threading
from collections import OrderedDict

from memgrpc.search.index import Index
from memgrpc.search.schema import Schema


class IndexCache:
    """Evicts the least recently used. Those of the latest request stay, whatever their size."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._lock = threading.Lock()
        self._indexes: OrderedDict[tuple[int, int], Index] = OrderedDict()
        self._sizes: dict[tuple[int, int], int] = {}
        self._nbytes = 0

    @property
    def nbytes(self) -> int:
        """Under the lock, because `account` passes the limit for a moment before it evicts."""
        with self._lock:
            return self._nbytes

    def cached(self) -> list[Index]:
        with self._lock:
            return list(self._indexes.values())

    def evict(self, partition: int) -> None:
        with self._lock:
            for key in [key for key in self._indexes if key[0] == partition]:
                self._drop(key)

    def index(self, partition: int, kind: Schema) -> Index:
        key = partition, kind.code
        with self._lock:
            if key not in self._indexes:
                self._indexes[key] = Index(partition, kind)
            self._indexes.move_to_end(key)
            return self._indexes[key]

    def account(self, used: list[Index]) -> None:
        if self._nbytes <= self._max_bytes and not any(index.size_is_stale for index in used):
            return
        for index in used:
            index.size_is_stale = False
        sizes = {(index.partition, index.kind.code): index.nbytes for index in used}
        with self._lock:
            for key, size in sizes.items():
                if key in self._indexes:
                    self._nbytes += size - self._sizes.get(key, 0)
                    self._sizes[key] = size
                    self._indexes.move_to_end(key)
            while self._nbytes > self._max_bytes and len(self._indexes) > len(used):
                self._drop(next(iter(self._indexes)))

    def _drop(self, key: tuple[int, int]) -> None:
        del self._indexes[key]
        self._nbytes -= self._sizes.pop(key, 0)
