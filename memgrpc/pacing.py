"""Lets long work at any depth stop once nobody waits for it.

A request or a background job names its caller with `working_for`. Whatever it then runs, from a
parser to a wait for a lock, calls `checkpoint` between steps, and needs no argument for that.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_check: ContextVar[Callable[[], None]] = ContextVar("check", default=lambda: None)
WAIT_STEP = 0.05  # seconds between the checkpoints of a wait


def checkpoint() -> None:
    """Raises DeadlineExceeded if the caller's time has run out, or the caller has gone."""
    _check.get()()


@contextmanager
def working_for(check: Callable[[], None]) -> Iterator[None]:
    before = _check.set(check)
    try:
        yield
    finally:
        _check.reset(before)
