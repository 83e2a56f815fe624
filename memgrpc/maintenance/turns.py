"""Shares out the workers of one kind of background work, so that namespaces take turns."""

import heapq
import threading
from collections import Counter, OrderedDict
from collections.abc import Callable

from memgrpc import times
from memgrpc.engine import Tasks


class Turns:
    """A turn is one step in one scope, and no scope has two at once.

    A namespace gets its first worker whatever the others are doing, unless `most` are busy. It
    gets more only while fewer than `shared` are busy. `step` is given the partition and the
    namespace, must not raise, and returns when the scope should have another turn, if ever.
    """

    def __init__(
        self,
        tasks: Tasks,
        name: str,
        step: Callable[[int, str], int | None],
        shared: int,
        most: int,
    ) -> None:
        self._pool, self._step = tasks.pool(name, most), step
        self._shared, self._most, self._stopping = shared, most, tasks.stopping
        self._lock = threading.Lock()  # guards what follows
        self._ready: OrderedDict[str, OrderedDict[int, None]] = OrderedDict()  # by namespace
        self._running: dict[int, bool] = {}  # whether each was asked for again meanwhile
        self._workers: Counter[str] = Counter()
        self._due: dict[int, int] = {}  # of the scopes whose turn is later
        self._alarms: list[tuple[int, int, str]] = []  # a heap, which may hold outdated times

    @property
    def busy(self) -> int:
        """How many scopes have a turn, or wait for a worker."""
        with self._lock:
            return len(self._running) + sum(map(len, self._ready.values()))

    def expects(self, partition: int) -> bool:
        """Whether its turn is running, or set for later."""
        return partition in self._running or partition in self._due

    def add(self, partition: int, namespace: str) -> None:
        with self._lock:
            self._make_ready(partition, namespace)
            self._start()

    def tick(self) -> None:
        """Starts the turns that have become due."""
        now = times.now()
        with self._lock:
            while self._alarms and self._alarms[0][0] <= now:
                due, partition, namespace = heapq.heappop(self._alarms)
                if self._due.get(partition) == due:
                    self._make_ready(partition, namespace)
            self._start()

    def _make_ready(self, partition: int, namespace: str) -> None:
        self._due.pop(partition, None)
        if partition in self._running:
            self._running[partition] = True
        else:
            self._ready.setdefault(namespace, OrderedDict())[partition] = None

    def _start(self) -> None:
        while self._ready and len(self._running) < self._most and not self._stopping.is_set():
            namespace = next((name for name in self._ready if not self._workers[name]), None)
            if namespace is None:
                if len(self._running) >= self._shared:
                    return
                namespace = next(iter(self._ready))
            waiting = self._ready.pop(namespace)
            partition, _ = waiting.popitem(last=False)
            if waiting:
                self._ready[namespace] = waiting  # at the back
            try:
                self._pool.submit(self._take, partition, namespace)
            except RuntimeError:  # the process is ending, and the store still has the work
                return
            self._running[partition] = False
            self._workers[namespace] += 1

    def _take(self, partition: int, namespace: str) -> None:
        due = None
        try:
            due = self._step(partition, namespace)
        finally:
            with self._lock:
                self._workers -= Counter([namespace])
                if self._running.pop(partition) or (due is not None and due <= times.now()):
                    self._make_ready(partition, namespace)
                elif due is not None:
                    self._due[partition] = due
                    heapq.heappush(self._alarms, (due, partition, namespace))
                if namespace in self._ready:
                    self._ready.move_to_end(namespace)
                self._start()
