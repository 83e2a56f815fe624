"""Locks whose waits end with their caller, and the order in which all locks are taken.

A thread that holds one of these may take those below it, and never one above:

1. A workspace's, held for a whole sync; and claims on work, which are never waited for.
2. A scope's write lock (engine.Writer), and then its head row in PostgreSQL. One scope at a time.
3. Indexes' locks, by rising partition and kind; and then an index's lock for building a part.
4. A graph's lock, which a search only ever tries.
5. A node's copy of a partition, a connection to PostgreSQL, and LMDB's turn to commit.

Every other lock guards a few fields in memory, and its holder takes none of the first three.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from weakref import WeakValueDictionary

from memgrpc.pacing import WAIT_STEP, checkpoint


class ReadWriteLock:
    """Many readers or one writer. A waiting writer holds back new readers. Not reentrant."""

    def __init__(self) -> None:
        self._lock = threading.Lock()  # readers take it as it is, which is quicker
        self._changed = threading.Condition(self._lock)
        self._readers = 0
        self._writers = 0  # waiting or at work
        self._writing = False

    def acquire_read(self, wait: bool = True) -> bool:
        with self._lock:
            while self._writers:
                if not wait:
                    return False
                self._wait()
            self._readers += 1
            return True

    def release_read(self) -> None:
        with self._lock:
            self._readers -= 1
            if self._writers and not self._readers:
                self._changed.notify_all()

    def reading(self) -> AbstractContextManager[None]:
        return _Reading(self)

    @contextmanager
    def writing(self, then_read: bool = False) -> Iterator[None]:
        """With then_read, a block that succeeds ends holding a read lock, with no gap between."""
        with self._changed:
            self._writers += 1
            try:
                while self._writing or self._readers:
                    self._wait()
            except BaseException:
                self._writers -= 1
                self._changed.notify_all()
                raise
            self._writing = True
        readers = 0
        try:
            yield
            readers = int(then_read)
        finally:
            with self._changed:
                self._writers -= 1
                self._writing = False
                self._readers += readers
                self._changed.notify_all()

    def _wait(self) -> None:
        self._changed.wait(WAIT_STEP)
        self._changed.release()  # a checkpoint may pause, or ask the database
        try:
            checkpoint()
        finally:
            self._changed.acquire()


class _Reading:
    """A class and not a generator, since every write enters one."""

    __slots__ = ("_lock",)

    def __init__(self, lock: ReadWriteLock) -> None:
        self._lock = lock

    def __enter__(self) -> None:
        self._lock.acquire_read()

    def __exit__(self, *exception: object) -> None:
        self._lock.release_read()


class PartitionLocks:
    """A lock for each partition, so that no scope waits for another's. It lasts while in use."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[int, ReadWriteLock] = WeakValueDictionary()
        self._making = threading.Lock()

    def __getitem__(self, partition: int) -> ReadWriteLock:
        with self._making:
            return self._locks.get(partition) or self._locks.setdefault(partition, ReadWriteLock())


@contextmanager
def holding(lock: "threading.Lock | threading.RLock | threading.Semaphore") -> Iterator[None]:
    """Like `with lock`, for one that may be held for long."""
    while not lock.acquire(timeout=WAIT_STEP):
        checkpoint()
    try:
        yield
    finally:
        lock.release()
