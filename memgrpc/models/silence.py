"""Keeps an endpoint that has stopped answering from holding the server's workers."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from memgrpc.models.files import ModelError
from memgrpc.pacing import also_for

PATIENCE = 2.0  # seconds


class GaveUp(ModelError):
    """This caller goes on without the endpoint, which may yet answer others."""


class Silence:
    """The endpoint may only be slow, so a few callers wait on. The rest give up."""

    def __init__(self, patient_callers: int) -> None:
        self._places = threading.Semaphore(patient_callers)
        self._since: float | None = None

    def begin(self) -> None:
        self._since = self._since or time.monotonic()

    def end(self) -> None:
        self._since = None

    @property
    def problem(self) -> str:
        since = self._since
        if since is None or (seconds := time.monotonic() - since) < PATIENCE:
            return ""
        return f"the embedder's endpoint has not answered for {seconds:.0f} s"

    @contextmanager
    def waiting(self) -> Iterator[None]:
        has_place = self._places.acquire(blocking=False)

        def check() -> None:
            if not has_place and (problem := self.problem):
                raise GaveUp(problem)

        try:
            with also_for(check):
                yield
        finally:
            if has_place:
                self._places.release()
