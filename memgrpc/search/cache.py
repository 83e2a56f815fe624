"""The indexes that are in memory, bounded by bytes."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from memgrpc.search.index import Index
from memgrpc.search.schema import Schema
from memgrpc.search.view import View
from memgrpc.store.contract import Snapshot, Store


class IndexCache:
    """Evicts the least recently used. Those of the latest request stay, whatever their size."""

    def __init__(self, store: Store, max_bytes: int) -> None:
        self._store, self._max_bytes = store, max_bytes
        self._lock = threading.Lock()
        self._indexes: OrderedDict[tuple[int, int], Index] = OrderedDict()
        self._sizes: dict[tuple[int, int], int] = {}
        self.nbytes = 0

    def views(self, wanted: Sequence[tuple[int, Schema]]) -> AbstractContextManager[list[View]]:
        """A view of each partition and kind, showing every write acknowledged before the call.

        Do not nest these blocks, or write inside one.
        """
        return _Reading(self, self._store, wanted)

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
        if self.nbytes <= self._max_bytes and not any(index.size_is_stale for index in used):
            return
        for index in used:
            index.size_is_stale = False
        sizes = {(index.partition, index.kind.code): index.nbytes for index in used}
        with self._lock:
            for key, size in sizes.items():
                if key in self._indexes:
                    self.nbytes += size - self._sizes.get(key, 0)
                    self._sizes[key] = size
                    self._indexes.move_to_end(key)
            while self.nbytes > self._max_bytes and len(self._indexes) > len(used):
                self._drop(next(iter(self._indexes)))

    def _drop(self, key: tuple[int, int]) -> None:
        del self._indexes[key]
        self.nbytes -= self._sizes.pop(key, 0)


class _Reading:
    """Holds read locks and snapshots. Every search makes one, and an ExitStack is much slower."""

    def __init__(
        self, cache: IndexCache, store: Store, wanted: Sequence[tuple[int, Schema]]
    ) -> None:
        self._cache, self._store, self._wanted = cache, store, wanted
        self._used: list[Index] = []
        self._locked: list[Index] = []
        self._snapshots: list[AbstractContextManager[Snapshot]] = []

    def __enter__(self) -> list[View]:
        kinds = {(partition, kind.code): kind for partition, kind in self._wanted}
        try:  # one order of locking, so no deadlock
            views = {key: self._open(key[0], kinds[key]) for key in sorted(kinds)}
        except BaseException as error:
            self.__exit__(type(error), error, error.__traceback__)
            raise
        return [views[partition, kind.code] for partition, kind in self._wanted]

    def __exit__(self, *exception: Any) -> None:
        try:
            self._cache.account(self._used)  # a build that was cut short takes room too
            while self._snapshots:
                self._snapshots.pop().__exit__(*exception)
        finally:
            for index in self._locked:
                index.lock.release_read()

    def _open(self, partition: int, kind: Schema) -> View:
        self._used.append(index := self._cache.index(partition, kind))
        # The snapshot is taken under the lock, so the index can never be ahead of it.
        index.lock.acquire_read()
        self._locked.append(index)
        snapshot = self._snapshot(partition)
        if not index.is_at(snapshot):
            self._snapshots.pop().__exit__(None, None, None)
            self._locked.pop().lock.release_read()
            with index.lock.writing(then_read=True):
                snapshot = self._snapshot(partition)
                index.catch_up(snapshot)
            self._locked.append(index)
        return View(index, snapshot)

    def _snapshot(self, partition: int) -> Snapshot:
        reading = self._store.read(partition)
        snapshot = reading.__enter__()
        self._snapshots.append(reading)
        return snapshot
