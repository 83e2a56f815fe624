"""Starts and stops every thread of a server. Other parts are handed an executor, or a loop."""

import logging
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from memgrpc.engine.call import BACKGROUND, Call
from memgrpc.errors import DeadlineExceeded
from memgrpc.logs import cause_of, log_fault
from memgrpc.models.files import ModelError
from memgrpc.pacing import working_for

log = logging.getLogger(__name__)

_NICENESS = 5  # mild, since a thread that waits for a core may be holding the GIL


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere it would lower the whole process
        with suppress(OSError):  # a sandbox may forbid it, and the work is the same without
            os.nice(_NICENESS)


class _Detached(Executor):
    def submit(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        done: Future[Any] = Future()

        def run() -> None:
            try:
                done.set_result(work(*args, **kwargs))
            except BaseException as error:
                done.set_exception(error)

        threading.Thread(target=run, name=work.__name__, daemon=True).start()
        return done


class Tasks:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.call = Call(is_wanted=lambda: not self.stopping.is_set(), actor=BACKGROUND)
        self.failures: dict[str, str] = {}  # by loop, until it next succeeds
        # A thread for each job, which `close` does not wait for: it may be stuck on a network.
        self.detached: Executor = _Detached()
        self._loops: list[tuple[Future[None], threading.Event]] = []
        self._pools: list[ThreadPoolExecutor] = []

    def pool(self, name: str, size: int, low_priority: bool = False) -> ThreadPoolExecutor:
        start = _lower_priority if low_priority else None
        self._pools.append(ThreadPoolExecutor(size, name, start))
        return self._pools[-1]

    def repeat(
        self,
        name: str,
        step: Callable[[], None],
        seconds: float,
        wake: threading.Event | None = None,
    ) -> None:
        """Runs a step now, every so many seconds, and whenever `wake` is set."""
        alarm = wake or threading.Event()

        def loop() -> None:
            while not self.stopping.is_set():
                try:
                    with working_for(self.call.checkpoint):
                        step()
                    self.failures.pop(name, None)
                except (DeadlineExceeded, ModelError):
                    pass  # stopping, or the embedder is down, which health tells already
                except Exception as error:
                    log_fault(log, f"background {name} failed, and will be tried again", error)
                    self.failures[name] = f"background {name} failed: {cause_of(error)}"
                alarm.wait(seconds)
                alarm.clear()

        loop.__name__ = name
        self._loops.append((self.detached.submit(loop), alarm))

    def close(self) -> None:
        self.stopping.set()
        for ended, alarm in self._loops:
            alarm.set()
            ended.result()
        for pool in reversed(self._pools):  # a later pool's work may wait for an earlier one
            pool.shutdown(cancel_futures=True)
