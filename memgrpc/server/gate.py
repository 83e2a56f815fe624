"""Shares out the workers, and turns requests away once too many wait.

Requests come in lanes, such as one namespace's writes. A lane may take a quarter of the workers
and half of the queue, so a flood in one leaves room for the others.
"""

import threading
import time
from collections import Counter, deque
from collections.abc import Hashable

from memgrpc.errors import DeadlineExceeded, ResourceExhausted
from memgrpc.services.core.call import Call
from memgrpc.settings import Settings

_SMALL = 64 << 10  # bytes: the number of such requests bounds their memory well enough


class Gate:
    def __init__(self, settings: Settings) -> None:
        self._workers, self._max_waiting = settings.workers, settings.max_waiting
        self._share = max(1, settings.workers // 4)
        self._room = 2 * settings.max_message_bytes  # for large requests, waiting or running
        self._lock = threading.Lock()
        self._running: Counter[Hashable] = Counter()
        self._queues: dict[Hashable, deque[threading.Event]] = {}
        self.running = self.waiting = 0

    def enter(self, lane: Hashable, call: Call) -> None:
        """Returns when it is this call's turn. `leave` must follow."""
        size = call.size if call.size > _SMALL else 0
        with self._lock:
            if size > self._room:
                raise _overloaded("too many large requests are under way")
            if self.running < self._workers and self._running[lane] < self._share:
                self._running[lane] += 1
                self.running += 1
                self._room -= size
                return
            queued = len(self._queues.get(lane, ()))
            if self.waiting >= self._max_waiting or 2 * queued >= self._max_waiting:
                raise _overloaded("too many requests are waiting (max_waiting)")
            self._queues.setdefault(lane, deque()).append(turn := threading.Event())
            self.waiting += 1
            self._room -= size
        while not turn.wait(min(1, call.deadline - time.monotonic())):
            try:
                call.checkpoint()
            except DeadlineExceeded:
                with self._lock:
                    if not turn.is_set():
                        self._dequeue(lane, turn)
                        self._room += size
                        raise

    def leave(self, lane: Hashable, call: Call) -> None:
        with self._lock:
            self._room += call.size if call.size > _SMALL else 0
            self.running -= 1
            self._running[lane] -= 1
            if not self._running[lane]:
                del self._running[lane]
            if self._queues:
                neediest = min(self._queues, key=self._running.__getitem__)
                if self._running[neediest] < self._share:
                    self._running[neediest] += 1
                    self.running += 1
                    turn = self._queues[neediest][0]
                    self._dequeue(neediest, turn)
                    turn.set()

    def _dequeue(self, lane: Hashable, turn: threading.Event) -> None:
        queue = self._queues.pop(lane)
        queue.remove(turn)
        self.waiting -= 1
        if queue:
            self._queues[lane] = queue  # at the back, so that lanes take turns


def _overloaded(cause: str) -> ResourceExhausted:
    return ResourceExhausted(f"the server is overloaded: {cause}", reason="OVERLOADED")
