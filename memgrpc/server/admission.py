"""Shares out the workers, and turns requests away once too many wait.

Requests come in lanes, such as one namespace's writes. A lane may take a quarter of the workers
and half of the queue, so a flood in one leaves room for the others.

A lane that is flooded gets fewer workers, since each one competes for the GIL with the thread that
takes in calls, and then refusals and health checks wait too. Once it has overflowed, it also gets
a short queue, so that what it does serve is fresh.
"""

import threading
import time
from collections import deque
from typing import TypeAlias

from memgrpc.engine import Call
from memgrpc.errors import DeadlineExceeded
from memgrpc.models.embedder import cores
from memgrpc.server.room import Room, overloaded
from memgrpc.settings import Settings

_FLOOD_SECONDS = 1
_FLOODED_QUEUE = 32
SLOW = "slow"  # the sort of lane whose calls mostly wait, and so leave the GIL alone
Lane: TypeAlias = tuple[str, str]  # a namespace and a sort


class Gate:
    def __init__(self, settings: Settings) -> None:
        self._workers, self._max_waiting = settings.workers, settings.max_waiting
        self._share = max(1, settings.workers // 4)
        self._narrow_share = min(self._share, max(1, cores() // 2))
        self._overflowed: dict[Lane, float] = {}  # when last
        self._room = Room(settings.max_message_bytes)  # for those that wait or run
        self._lock = threading.Lock()
        self._running: dict[Lane, int] = {}
        self._queues: dict[Lane, deque[threading.Event]] = {}
        self.running = self.waiting = 0

    def enter(self, lane: Lane, call: Call) -> None:
        """Returns when it is this call's turn. `leave` must follow."""
        self._room.take(lane[0], call.size)
        try:
            self._wait_for_turn(lane, call)
        except BaseException:
            self._room.give_back(lane[0], call.size)
            raise

    def _wait_for_turn(self, lane: Lane, call: Call) -> None:
        with self._lock:
            if self.running < self._workers and self._has_room(lane):
                self._running[lane] = self._running.get(lane, 0) + 1
                self.running += 1
                return
            queued = len(self._queues.get(lane, ()))
            is_full = self.waiting >= self._max_waiting or 2 * queued >= self._max_waiting
            if is_full or (queued >= _FLOODED_QUEUE and self._has_overflowed(lane)):
                self._overflowed = {
                    n: t for n, t in self._overflowed.items() if self._has_overflowed(n)
                }
                if lane[1] != SLOW:
                    self._overflowed[lane] = time.monotonic()
                raise overloaded("too many requests are waiting (max_waiting)")
            self._queues.setdefault(lane, deque()).append(turn := threading.Event())
            self.waiting += 1
        while not turn.wait(min(1, call.deadline - time.monotonic())):
            try:
                call.checkpoint()
            except DeadlineExceeded:
                with self._lock:
                    if not turn.is_set():
                        self._dequeue(lane, turn)
                        raise

    def leave(self, lane: Lane, call: Call) -> None:
        self._room.give_back(lane[0], call.size)
        with self._lock:
            self.running -= 1
            if others := self._running.pop(lane) - 1:
                self._running[lane] = others
            while self._queues and self.running < self._workers:
                ready = filter(self._has_room, self._queues)
                neediest = min(ready, key=lambda lane: self._running.get(lane, 0), default=None)
                if neediest is None:
                    break
                self._running[neediest] = self._running.get(neediest, 0) + 1
                self.running += 1
                turn = self._queues[neediest][0]
                self._dequeue(neediest, turn)
                turn.set()

    def _has_room(self, lane: Lane) -> bool:
        if (running := self._running.get(lane, 0)) < self._narrow_share:
            return True
        is_long = 4 * len(self._queues.get(lane, ())) > self._max_waiting and lane[1] != SLOW
        return running < self._share and not is_long and not self._has_overflowed(lane)

    def _has_overflowed(self, lane: Lane) -> bool:
        when = self._overflowed.get(lane)
        return when is not None and time.monotonic() < when + _FLOOD_SECONDS

    def _dequeue(self, lane: Lane, turn: threading.Event) -> None:
        queue = self._queues.pop(lane)
        queue.remove(turn)
        self.waiting -= 1
        if queue:
            self._queues[lane] = queue  # at the back, so that lanes take turns
