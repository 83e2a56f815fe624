"""Lets only so many threads run a model at once."""

import threading
from collections import deque


class CoreQueue:
    """Namespaces take turns, so the calls of one wait behind few of another's."""

    def __init__(self, cores: int) -> None:
        self._lock, self._free = threading.Lock(), cores
        # A held lock for each waiting thread, by namespace, whose turn comes in this order.
        self._waiting: dict[str, deque[threading.Lock]] = {}

    def take(self, namespace: str) -> None:
        with self._lock:
            if self._free:
                self._free -= 1
                return
            turn = threading.Lock()
            turn.acquire()
            self._waiting.setdefault(namespace, deque()).append(turn)
        try:
            turn.acquire()
        except BaseException:  # such as Ctrl-C, in a program that runs the engine itself
            if not self._leave(namespace, turn):
                self.give_back()
            raise

    def give_back(self) -> None:
        """The core goes straight to the next thread, so no other wakes, and none cuts in."""
        with self._lock:
            if not self._waiting:
                self._free += 1
                return
            queue = self._waiting.pop(namespace := next(iter(self._waiting)))
            queue.popleft().release()
            if queue:
                self._waiting[namespace] = queue

    def _leave(self, namespace: str, turn: "threading.Lock") -> bool:
        """False if its turn has already come."""
        with self._lock:
            queue = self._waiting.get(namespace)
            if not queue or turn not in queue:
                return False
            queue.remove(turn)
            if not queue:
                del self._waiting[namespace]
            return True
