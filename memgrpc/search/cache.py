"""The indexes that are in memory, bounded by bytes."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from memgrpc.search.index import Index
from memgrpc.search.schema import Schema
from memgrpc.search.view import View
from memgrpc.store.contract import Store


class IndexCache:
    """Evicts the least recently used. Those of the latest request stay, whatever their size."""

    def __init__(self, store: Store, max_bytes: int) -> None:
        self._store, self._max_bytes = store, max_bytes
        self._lock = threading.Lock()
        self._indexes: OrderedDict[tuple[int, int], Index] = OrderedDict()
        self._sizes: dict[tuple[int, int], int] = {}
        self.nbytes = 0

    @contextmanager
    def views(self, wanted: Sequence[tuple[int, Schema]]) -> Iterator[list[View]]:
        """A view of each partition and kind, showing every write acknowledged before the call.

        Do not nest these blocks, or write inside one.
        """
        kinds = {(partition, kind.code): kind for partition, kind in wanted}
        indexes, views = {}, {}
        with ExitStack() as stack:
            try:
                for key in sorted(kinds):  # one order of locking, so no deadlock
                    indexes[key] = self._index(key, kinds[key])
                    views[key] = self._open(indexes[key], stack)
                yield [views[partition, kind.code] for partition, kind in wanted]
            finally:  # a build that was cut short takes room too
                self._account(indexes)

    def cached(self) -> list[Index]:
        with self._lock:
            return list(self._indexes.values())

    def evict(self, partition: int) -> None:
        with self._lock:
            for key in [key for key in self._indexes if key[0] == partition]:
                self._drop(key)

    def _index(self, key: tuple[int, int], kind: Schema) -> Index:
        with self._lock:
            if key not in self._indexes:
                self._indexes[key] = Index(key[0], kind)
            self._indexes.move_to_end(key)
            return self._indexes[key]

    def _open(self, index: Index, stack: ExitStack) -> View:
        # The snapshot is taken under the lock, so the index can never be ahead of it.
        with ExitStack() as attempt:
            index.lock.acquire_read()
            attempt.callback(index.lock.release_read)
            snapshot = attempt.enter_context(self._store.read(index.partition))
            if index.is_at(snapshot):
                stack.push(attempt.pop_all())
                return View(index, snapshot)
        with index.lock.writing(then_read=True):
            snapshot = stack.enter_context(self._store.read(index.partition))
            index.catch_up(snapshot)
        stack.callback(index.lock.release_read)
        return View(index, snapshot)

    def _account(self, used: dict[tuple[int, int], Index]) -> None:
        sizes = {key: index.nbytes for key, index in used.items()}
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
