"""Lets long work at any depth stop once nobody waits for it, and give way to quick calls.

A request or a background job names its caller with `working_for`. Whatever it then runs, from a
parser to a wait for a lock, calls `checkpoint` between steps, and needs no argument for that.

Threads share the GIL, so a quick call beside a long one takes many times its own time. Work that
has run long therefore pauses at its checkpoints while another namespace has a young read.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

WAIT_STEP = 0.05  # seconds between the checkpoints of a wait
_LONG = 0.01  # seconds after which work gives way
_YOUNG = 0.03  # seconds for which a read is given way to
_PAUSE_PER_RUN = 3  # so that long work keeps a quarter of its time, however many reads come
_MOST_SAVED = 0.1  # seconds of pausing that work can save up


@dataclass(slots=True)
class _Work:
    check: Callable[[], None]
    counted_until: float  # its running has earned pauses up to this time
    namespace: str = ""  # empty for background work
    may_pause: float = 0.0  # seconds


_work: ContextVar[_Work | None] = ContextVar("work", default=None)
_count_wait: ContextVar[Callable[[int], None]] = ContextVar("wait", default=lambda step: None)
# A lock that each running read holds, with its namespace and the end of its youth.
_reads: dict["threading.Lock", tuple[str, float]] = {}
_turns: set["Turn"] = set()  # of all running requests, since a write may search too


def checkpoint() -> None:
    """Raises DeadlineExceeded if the caller's time has run out, or the caller has gone."""
    if work := _work.get():
        work.check()  # a call's own checkpoint, which also gives way


def give_way() -> None:
    """The half of a checkpoint that never raises, for work that must not stop halfway."""
    if not _reads or not (work := _work.get()) or (now := time.monotonic()) < work.counted_until:
        return
    earned = _PAUSE_PER_RUN * (now - work.counted_until)
    until = now + min(_MOST_SAVED, work.may_pause + earned)
    for running, (namespace, young_until) in _reads.copy().items():
        seconds = min(until, young_until) - time.monotonic()
        if namespace != work.namespace and seconds > 0 and running.acquire(timeout=seconds):
            running.release()
    work.counted_until = time.monotonic()
    work.may_pause = until - work.counted_until


def is_alone() -> bool:
    """Whether no other request is running, so that this one may use a second core."""
    return len(_turns) <= 1


class working_for:
    """A class and not a generator, since every call enters one."""

    __slots__ = ("_before", "_check")

    def __init__(self, check: Callable[[], None]) -> None:
        self._check = check

    def __enter__(self) -> None:
        outer = _work.get()
        namespace = outer.namespace if outer else ""
        self._before = _work.set(_Work(self._check, time.monotonic() + _LONG, namespace))

    def __exit__(self, *exception: object) -> None:
        _work.reset(self._before)


@contextmanager
def also_for(check: Callable[[], None]) -> Iterator[None]:
    """Adds a reason to stop to those that already hold."""
    outer = _work.get() or _Work(lambda: None, time.monotonic() + _LONG)

    def both() -> None:
        outer.check()
        check()

    before = _work.set(replace(outer, check=both))
    try:
        yield
    finally:
        _work.reset(before)


class Turn:
    """A request's time with a worker, inside its `working_for`."""

    __slots__ = ("_is_read", "_namespace", "_running")

    def __init__(self, namespace: str, is_read: bool) -> None:
        self._namespace, self._is_read, self._running = namespace, is_read, threading.Lock()

    def __enter__(self) -> None:
        now = time.monotonic()
        _turns.add(self)
        if work := _work.get():
            work.namespace, work.counted_until = self._namespace, now + _LONG
        if self._is_read:
            self._running.acquire()
            _reads[self._running] = self._namespace, now + _YOUNG

    def __exit__(self, *exception: object) -> None:
        _turns.discard(self)
        if self._is_read:
            del _reads[self._running]
            self._running.release()


@contextmanager
def waiting_outside() -> Iterator[None]:
    """Marks a wait for another machine. If the process dies in it, the work is not to blame."""
    count = _count_wait.get()
    count(1)
    try:
        yield
    finally:
        count(-1)


@contextmanager
def on_waiting_outside(count: Callable[[int], None]) -> Iterator[None]:
    """`count` is given 1 as each such wait begins, and -1 as it ends."""
    before = _count_wait.set(count)
    try:
        yield
    finally:
        _count_wait.reset(before)
