"""Bounds the gRPC requests that are on their way in, in number and in time.

gRPC does not tell a message's size before it has read all of it, so each read must be counted as
the largest. A message that has arrived is read at once, so a few places serve a busy caller.
"""

import threading
import time
from collections.abc import Sequence
from typing import TypeAlias

from memgrpc.errors import DeadlineExceeded
from memgrpc.server.door import Caller
from memgrpc.server.grpc_loop import Exchange
from memgrpc.server.room import overloaded

Share: TypeAlias = tuple[str, str, int]  # a sort, a name, and how many reads it may have at once
_WIDEST = 8
_EVERYONE: Share = ("namespace", "", _WIDEST)  # on a server without tokens
_PROMPT_SECONDS = 0.5
_OVERTAKEN_SECONDS = 0.05


def shares_of(caller: Caller, peer: bytes) -> list[Share]:
    """One connection cannot fill its token's share, nor one token its namespace's."""
    shares = [("namespace", caller.namespace, _WIDEST)]
    if caller.token_id:
        shares.append(("token", caller.token_id, _WIDEST // 2))
    return [*shares, ("connection", f"{caller.token_id} {peer!r}", _WIDEST // 4)]


class _Waiter:
    def __init__(self, shares: Sequence[Share]) -> None:
        self.shares, self.woken = shares, threading.Event()
        self.overtaken_until = time.monotonic() + _OVERTAKEN_SECONDS


class Bodies:
    def __init__(self, threads: int) -> None:
        self._waiters_per_read = threads // (2 * _WIDEST)  # so a namespace leaves half of them
        self._lock = threading.Lock()
        self._reading: dict[Share, int] = {}
        self._waiting: dict[Share, int] = {}
        self._queue: dict[_Waiter, None] = {}  # oldest first

    def read(
        self, exchange: Exchange, shares: Sequence[Share], seconds: float, may_wait: bool = True
    ) -> bytes | None:
        """The next message, or None if the caller sends no more."""
        self.enter(exchange, shares, may_wait)
        widest = shares[0]
        try:
            if not exchange.has_message(min(seconds, _PROMPT_SECONDS)):
                # Without tokens, a slow read counts only for its connection, or a few stop all.
                if widest == _EVERYONE:
                    self.leave(widest, [widest])
                    shares = shares[1:]
                exchange.has_message(seconds - _PROMPT_SECONDS)
        finally:
            self.leave(widest, shares)
        return exchange.take_message()

    def enter(self, exchange: Exchange, shares: Sequence[Share], may_wait: bool = True) -> None:
        with self._lock:
            if self._fits(shares):
                _count(self._reading, shares, 1)
                return
            # A connection may queue as many calls as its token, since most clients have just one.
            most = [self._waiters_per_read * max(share[2], _WIDEST // 2) for share in shares]
            queued = [self._waiting.get(share, 0) for share in shares]
            if not may_wait or any(n >= limit for n, limit in zip(queued, most, strict=True)):
                raise overloaded("too many of this caller's requests are still arriving")
            self._queue[waiter := _Waiter(shares)] = None
            _count(self._waiting, shares, 1)
        while True:
            is_wanted = waiter.woken.wait(1) or exchange.is_active()
            with self._lock:
                if waiter not in self._queue:  # it was handed a place
                    return
                if self._fits(shares):
                    self._let_in(waiter)
                    return
                if not is_wanted:
                    self._dequeue(waiter)
                    raise DeadlineExceeded("the call ended before its request was read")
                waiter.woken.clear()

    def leave(self, widest: Share, shares: Sequence[Share]) -> None:
        """A thread takes longer to wake than to read, so a place is rarely kept for a waiter.

        If it were, every later call would have to wait too, for as long as calls keep coming.
        """
        with self._lock:
            _count(self._reading, shares, -1)
            if widest not in self._waiting:
                return
            now = time.monotonic()
            for waiter in list(self._queue):
                if self._reading.get(widest, 0) == widest[2]:
                    break
                if waiter.shares[0] == widest and self._fits(waiter.shares):
                    waiter.woken.set()
                    if now < waiter.overtaken_until:
                        break
                    self._let_in(waiter)

    def _let_in(self, waiter: _Waiter) -> None:
        self._dequeue(waiter)
        _count(self._reading, waiter.shares, 1)

    def _dequeue(self, waiter: _Waiter) -> None:
        del self._queue[waiter]
        _count(self._waiting, waiter.shares, -1)

    def _fits(self, shares: Sequence[Share]) -> bool:
        for share in shares:  # noqa: SIM110, as a generator would take longer than all the rest
            if self._reading.get(share, 0) >= share[2]:
                return False
        return True


def _count(counts: dict[Share, int], shares: Sequence[Share], change: int) -> None:
    for share in shares:
        if count := counts.pop(share, 0) + change:
            counts[share] = count
