"""Opens a read's views, with what the clock makes current in place of a kind's last versions.

That costs nothing in a scope where no record is timed. Past versions are read only while some
record waits for its start.
"""

from contextlib import AbstractContextManager
from typing import Any, Generic

from memgrpc import times
from memgrpc.search.cache import IndexCache
from memgrpc.search.index import Index
from memgrpc.search.plan import CURRENT_FROM, Between, K, Source, Sources
from memgrpc.search.schema import Schema
from memgrpc.search.view import View
from memgrpc.store.contract import Snapshot, Store


class Opened(Generic[K]):
    """A context with a view for each source, showing every write acknowledged before it.

    It may add sources after those that were given. Do not nest these blocks, or write inside one.
    It keeps its own lists of locks and snapshots, since an ExitStack is much slower.
    """

    def __init__(self, store: Store, cache: IndexCache, sources: Sources[K]) -> None:
        self._store, self._cache, self.sources = store, cache, sources
        self.origins: list[int] = []  # if any were added, which given source each stands for
        self._used: list[Index] = []
        self._locked: list[Index] = []
        self._snapshots: list[AbstractContextManager[Snapshot]] = []

    def __enter__(self) -> "Opened[K]":
        try:
            self._open_all()
            for index in self._used:
                if index.has_timed:
                    self._go_by_the_clock()
                    break
        except BaseException as error:
            self.__exit__(type(error), error, error.__traceback__)
            raise
        return self

    def __exit__(self, *exception: Any) -> None:
        used, self._used = self._used, []
        try:
            self._cache.account(used)  # a build that was cut short takes room too
            while self._snapshots:
                self._snapshots.pop().__exit__(*exception)
        finally:
            while self._locked:
                self._locked.pop().lock.release_read()

    def _open_all(self) -> None:
        if len(self.sources) == 1:
            partition, source = self.sources[0]
            self.views = [self._open(partition, source.kind)]
            return
        kinds = {(partition, source.kind.code): source.kind for partition, source in self.sources}
        # One order of locking, so no deadlock.
        views = {key: self._open(key[0], kinds[key]) for key in sorted(kinds)}
        self.views = [views[partition, source.kind.code] for partition, source in self.sources]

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

    def _go_by_the_clock(self) -> None:
        now = times.now()
        held = Between(CURRENT_FROM, high=now), Between("valid_until", low=now + 1)
        sources: list[tuple[int, Source[K]]] = []
        added: dict[int, tuple[int, Source[K]]] = {}
        for at, (view, (home, source)) in enumerate(zip(self.views, self.sources, strict=True)):
            if stand_in := source.stand_in:
                source = source._replace(conditions=source.conditions + held)
                if _any_waits(view, now):
                    added[at] = home, source._replace(kind=stand_in)
            sources.append((home, source))
        self.sources = [*sources, *added.values()]
        if added:
            self.origins = [*range(len(sources)), *added]
            self.__exit__(None, None, None)
            self._open_all()  # all again, since their locks are taken in one order


def _any_waits(view: View, now: int) -> bool:
    if not view.index.has_timed:
        return False
    begins = view.numbers(CURRENT_FROM)
    return bool((view.index.live.values[: len(begins)] & (begins > now)).any())
