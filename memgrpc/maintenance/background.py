"""Runs the server's own work on a scope, so that it ends with the scope and fails by itself."""

import logging
import math
import time
from collections.abc import Callable, Container
from typing import TypeVar

from memgrpc.engine import Call, ScopeMissing
from memgrpc.engine.scopes import Catalogue
from memgrpc.errors import DeadlineExceeded
from memgrpc.logs import cause_of, log_fault
from memgrpc.models.files import ModelError
from memgrpc.pacing import WAIT_STEP, working_for
from memgrpc.store.contract import Store

log = logging.getLogger(__name__)

T = TypeVar("T")
_TOLD_AT_ONCE = 3


class Background:
    def __init__(self, store: Store, catalogue: Catalogue, call: Call) -> None:
        self._store, self._catalogue, self.call = store, catalogue, call
        self._failures: dict[tuple[int, str], str] = {}  # by partition and job, until it succeeds
        self._drops = 0

    def run(
        self, partition: int, job: str, step: Callable[[Call], T | None], failed: T
    ) -> T | None:
        """Never raises. Gives None if the scope is gone, or the server is stopping."""
        try:
            call = self._call_for(partition)
            with working_for(call.checkpoint):
                result = step(call)
        except (_Ended, ScopeMissing):
            pass
        except Exception as error:
            if self.call.is_wanted():
                log_fault(log, f"background {job} failed, and will be tried again", error)
                cause = error if isinstance(error, ModelError) else cause_of(error)
                self.note_failure(partition, job, f"background {job} failed: {cause}")
                return failed
        else:
            self.note_failure(partition, job, "")
            return result
        self.note_failure(partition, job, "")
        return None

    def note_failure(self, partition: int, job: str, reason: str) -> None:
        """An empty reason says that the job works again."""
        if reason:
            self._failures[partition, job] = reason
        else:
            self._failures.pop((partition, job), None)

    def failing(self, job: str = "") -> set[int]:
        """The partitions where this job fails, or any."""
        return {partition for partition, own in self._failures.copy() if job in ("", own)}

    def reasons(self, reached: Container[int]) -> list[str]:
        """Why work fails in these partitions. A caller is told of no others."""
        own = (why for (partition, _), why in self._failures.copy().items() if partition in reached)
        return list(dict.fromkeys(own))[-_TOLD_AT_ONCE:]

    def note_dropped(self) -> None:
        """Makes all running work look at its scope at its next checkpoint."""
        self._drops += 1

    def forget_dropped(self) -> None:
        if failing := self.failing():
            gone = self._store.dropped(failing)
            for key in [key for key in self._failures.copy() if key[0] in gone]:
                self._failures.pop(key, None)

    def _call_for(self, partition: int) -> Call:
        # A look at a shared store is a round trip, and a parser has many checkpoints.
        pause = WAIT_STEP if self._store.is_shared else 0
        looked, drops = -math.inf, self._drops

        def is_wanted() -> bool:
            nonlocal looked, drops
            if drops != self._drops or time.monotonic() - looked >= pause:
                looked, drops = math.inf, self._drops  # a wait within the look has checkpoints too
                try:
                    if self._store.is_dropped(partition):
                        drops = -1
                        raise _Ended("the scope has been deleted")
                finally:
                    looked = time.monotonic()
            return self.call.is_wanted()

        namespace = self._catalogue.namespaces([partition])[partition]  # whose turn it takes
        return Call(is_wanted=is_wanted, actor=self.call.actor, owner=(namespace, ""))


class _Ended(DeadlineExceeded):
    """Unlike another deadline, it is no reason to try again."""
