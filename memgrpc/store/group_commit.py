"""Lets writes that arrive together share one commit, and so one sync of the disk.

Jobs gather while a group is being written, and one of their threads then writes them all. A write
that finds nobody at work is written at once by its own thread.
"""

import threading
from collections.abc import Callable, Sequence
from typing import Generic, TypeAlias, TypeVar

from memgrpc.errors import Unavailable

T = TypeVar("T")
Outcome: TypeAlias = int | Exception


class _Job(Generic[T]):
    __slots__ = ("change", "outcome")

    def __init__(self, change: T) -> None:
        self.change = change
        self.outcome: Outcome | None = None


class GroupCommit(Generic[T]):
    def __init__(self, write: Callable[[list[T]], Sequence[Outcome]]) -> None:
        """`write` gives an outcome for each change, and runs in one thread at a time."""
        self._write = write
        self._lock = threading.Lock()  # guards the fields below
        self._turn = threading.Condition(self._lock)
        self.waiting: list[_Job[T]] = []
        self._is_writing = self._closed = False

    def submit(self, change: T) -> int:
        """Returns the change's outcome, or raises it."""
        job, group = _Job(change), []
        try:
            with self._lock:
                if self._closed:
                    raise Unavailable("the server is stopping")
                self.waiting.append(job)
                while self._is_writing and job.outcome is None:
                    self._turn.wait()
                if job.outcome is None:
                    group, self.waiting, self._is_writing = self.waiting, [], True
            if group:
                outcomes = self._write([member.change for member in group])
                for member, outcome in zip(group, outcomes, strict=True):
                    member.outcome = outcome
        finally:
            if group or job.outcome is None:  # one that another thread wrote need wake nobody
                self._leave(job, group)
        assert job.outcome is not None
        if isinstance(job.outcome, Exception):
            raise job.outcome
        return job.outcome

    def close(self) -> None:
        """Refuses new changes, and waits for the rest."""
        with self._lock:
            self._closed = True
            self._turn.wait_for(lambda: not self.waiting and not self._is_writing)

    def _leave(self, job: _Job[T], group: list[_Job[T]]) -> None:
        """Ctrl-C, in a process that opened the folder, must strand nobody."""
        with self._lock:
            if job in self.waiting:
                self.waiting.remove(job)
            for member in group:
                if member.outcome is None:
                    member.outcome = Unavailable("the write was interrupted")
            self._is_writing &= not group
            self._turn.notify_all()
