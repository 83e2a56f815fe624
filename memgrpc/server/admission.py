"""Shares out the workers, and turns requests away once too many wait.

Requests come in lanes, such as one namespace's writes. A lane may take a quarter of the workers
and half of the queue, so a flood in one leaves room for the others.

Reads that only compute take turns at the GIL, so each one that runs holds up all the others. While
several namespaces are reading, a lane therefore runs about one for each core, not counting those
that have turned out to be long. A namespace that is alone is quicker without that queue.

A lane that is flooded gets fewer workers, since each one competes for the GIL with the threads that
take in calls, and then refusals and health checks wait too. Once it has overflowed, it also gets a
short queue, so that what it does serve is fresh.
"""

import math
import threading
import time
from collections import deque
from typing import NamedTuple, TypeAlias

from memgrpc.engine import Call
from memgrpc.errors import MemgrpcError
from memgrpc.server.room import Room, overloaded
from memgrpc.settings import Settings, cores

_FLOOD_SECONDS = 1
_FLOODED_QUEUE = 32
_QUICK_SECONDS = 0.025  # a read that takes longer is building an index, say, or waits for a lock
_COMPANY_SECONDS = 60  # for which a change of reader shows that several namespaces are reading
READ, WRITE = "read", "write"
SLOW = "slow"  # the sort of lane whose calls mostly wait, and so leave the GIL alone
Lane: TypeAlias = tuple[str, str]  # a namespace and a sort


class _Waiter(NamedTuple):
    call: Call
    turn: "threading.Lock"  # released when it may run


class Gate:
    def __init__(self, settings: Settings) -> None:
        reads_wait = settings.store or settings.embedder_url  # for another machine
        self._most_quick = settings.workers if reads_wait else cores() + 1
        self._workers, self._max_waiting = settings.workers, settings.max_waiting
        self._share = max(1, settings.workers // 4)
        self._narrow_share = min(self._share, max(1, cores() // 2))
        self._overflowed: dict[Lane, float] = {}  # when last
        self._room = Room(settings.max_message_bytes)  # for those that wait or run
        self._lock = threading.Lock()
        self._running: dict[Lane, dict[Call, float]] = {}  # since when, oldest first
        self._queues: dict[Lane, deque[_Waiter]] = {}
        self._last_reader: str | None = None
        self._has_company_until = -math.inf
        self.running = self.waiting = 0

    def enter(self, lane: Lane, call: Call) -> None:
        """Returns when it is this call's turn. `leave` must follow."""
        self._room.take(lane[0], call.size)
        try:
            with self._lock:
                if lane[1] == READ and lane[0] != self._last_reader:
                    self._note_reader(lane[0])
                is_first = lane not in self._queues
                if is_first and self.running < self._workers and self._has_room(lane):
                    self._start(lane, call)
                    return
                waiter, place = self._enqueue(lane, call)
            self._wait_for_turn(lane, waiter, place)
        except BaseException:
            self._room.give_back(lane[0], call.size)
            raise

    def leave(self, lane: Lane, call: Call) -> None:
        self._room.give_back(lane[0], call.size)
        with self._lock:
            self.running -= 1
            running = self._running[lane]
            del running[call]
            if not running:
                del self._running[lane]
            self._hand_out()

    def _note_reader(self, namespace: str) -> None:
        if self._last_reader is not None:
            self._has_company_until = time.monotonic() + _COMPANY_SECONDS
        self._last_reader = namespace

    def _enqueue(self, lane: Lane, call: Call) -> tuple[_Waiter, int]:
        queued = len(self._queues.get(lane, ()))
        is_full = self.waiting >= self._max_waiting or 2 * queued >= self._max_waiting
        if is_full or (queued >= _FLOODED_QUEUE and self._has_overflowed(lane)):
            self._overflowed = {
                n: t for n, t in self._overflowed.items() if self._has_overflowed(n)
            }
            if lane[1] != SLOW:
                self._overflowed[lane] = time.monotonic()
            raise overloaded("too many requests are waiting (max_waiting)")
        waiter = _Waiter(call, threading.Lock())
        waiter.turn.acquire()
        self._queues.setdefault(lane, deque()).append(waiter)
        self.waiting += 1
        return waiter, queued + 1

    def _wait_for_turn(self, lane: Lane, waiter: _Waiter, place: int) -> None:
        """Nothing tells when a running read has become long, so those near the front look."""
        call, turn = waiter
        step = min(1, place * _QUICK_SECONDS) if lane[1] == READ else 1
        while not turn.acquire(timeout=max(0, min(step, call.deadline - time.monotonic()))):
            try:
                call.checkpoint()
            except MemgrpcError:
                with self._lock:
                    if turn.locked():
                        self._dequeue(lane, waiter)
                        raise
            with self._lock:
                self._hand_out()

    def _hand_out(self) -> None:
        while self._queues and self.running < self._workers:
            ready = filter(self._has_room, self._queues)
            neediest = min(ready, key=lambda lane: len(self._running.get(lane, ())), default=None)
            if neediest is None:
                return
            waiter = self._queues[neediest][0]
            self._dequeue(neediest, waiter)
            self._start(neediest, waiter.call)
            waiter.turn.release()

    def _start(self, lane: Lane, call: Call) -> None:
        self._running.setdefault(lane, {})[call] = time.monotonic()
        self.running += 1

    def _has_room(self, lane: Lane) -> bool:
        running = self._running.get(lane)
        if not running or len(running) < self._narrow_share:
            return True
        is_long = 4 * len(self._queues.get(lane, ())) > self._max_waiting and lane[1] != SLOW
        if len(running) >= self._share or is_long or self._has_overflowed(lane):
            return False
        if lane[1] != READ or len(running) < self._most_quick:
            return True
        if (now := time.monotonic()) > self._has_company_until:
            return True
        return [*running.values()][-self._most_quick] < now - _QUICK_SECONDS

    def _has_overflowed(self, lane: Lane) -> bool:
        when = self._overflowed.get(lane)
        return when is not None and time.monotonic() < when + _FLOOD_SECONDS

    def _dequeue(self, lane: Lane, waiter: _Waiter) -> None:
        queue = self._queues.pop(lane)
        queue.remove(waiter)
        self.waiting -= 1
        if queue:
            self._queues[lane] = queue  # at the back, so that lanes take turns
