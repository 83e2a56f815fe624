"""How an adapter reaches memory: with little patience, and so that a failure stops no agent."""

import asyncio
import copy
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar

from memgrpc.client import asynchronous, blocking
from memgrpc.client.asynchronous import AsyncClient, AsyncScope
from memgrpc.client.blocking import Client, Scope
from memgrpc.client.methods import Asynchronous
from memgrpc.client.steps import Steps
from memgrpc.errors import MemgrpcError, invalid, quoted
from memgrpc.integrations.plain_values import check_type

T = TypeVar("T")
C = TypeVar("C", bound=Client | AsyncClient)
log = logging.getLogger("memgrpc")
_RETRY_SECONDS = 0.2


@contextmanager
def or_warn(consequence: str, errors: type[Exception] = MemgrpcError) -> Iterator[None]:
    """If the block fails, a warning says what follows and why, and the code after it runs."""
    try:
        yield
    except errors as error:
        warn(consequence, error)


def warn(consequence: str, error: Exception) -> None:
    log.warning("%s: %s", consequence, error)


def impatient(client: C, timeout: float | None) -> C:
    """A client on the same connection, which gives up sooner."""
    # Or else every call would fail, and the agent would go on with no memory.
    if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
        raise invalid("timeout", f"must be a number of seconds above 0, not {quoted(timeout)}")
    own = copy.copy(client)
    own.timeout, own.retry_seconds = timeout, min(client.retry_seconds, _RETRY_SECONDS)
    return own


async def run(caller: Any, steps: Steps[T]) -> T:
    """Through a client or scope of either kind, without blocking the event loop."""
    if isinstance(caller, Asynchronous):
        return await asynchronous.run(caller, steps)
    return await asyncio.to_thread(blocking.run, caller, steps)


class Link:
    """A scope of either client, whose calls have `timeout` seconds each."""

    def __init__(self, scope: Scope | AsyncScope, timeout: float) -> None:
        check_type("scope", scope, Scope | AsyncScope, "a scope, from client.scope()")
        self.scope = type(scope)(impatient(scope._client, timeout), scope.ids)

    async def run(self, steps: Steps[T]) -> T:
        return await run(self.scope, steps)

    def __deepcopy__(self, memo: object) -> Self:
        """Frameworks copy their agents, and a connection cannot be copied."""
        return self
