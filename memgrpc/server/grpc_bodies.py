"""Bounds the gRPC messages that are on their way in or out, in number and in time.

gRPC does not tell a message's size before it has read all of it, so each read must be counted as
the largest. A message that has arrived is read at once, so a few places serve a busy caller.
"""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import grpc

from memgrpc.errors import DeadlineExceeded
from memgrpc.server.door import Caller
from memgrpc.server.room import overloaded

log = logging.getLogger(__name__)
Share: TypeAlias = tuple[str, str, int]  # a sort, a name, and how many reads it may have at once
_WIDEST = 8
_EVERYONE: Share = ("namespace", "", _WIDEST)  # on a server without tokens
_PROMPT_SECONDS = 0.5


def shares_of(caller: Caller, peer: str) -> list[Share]:
    """One connection cannot fill its token's share, nor one token its namespace's."""
    shares = [("namespace", caller.namespace, _WIDEST)]
    if caller.token_id:
        shares.append(("token", caller.token_id, _WIDEST // 2))
    return [*shares, ("connection", f"{caller.token_id} {peer}", _WIDEST // 4)]


class Bodies:
    def __init__(self, threads: int) -> None:
        self._waiters_per_read = threads // (2 * _WIDEST)  # so a namespace leaves half of them
        self._lock = threading.Lock()
        self._reading: dict[Share, int] = {}
        self._waiting: dict[Share, int] = {}
        self._queue: dict[threading.Event, Sequence[Share]] = {}
        self._deadlines: dict[grpc.ServicerContext, float] = {}
        self._prompt_until: dict[grpc.ServicerContext, float] = {}  # reads in _EVERYONE's share

    def read(
        self,
        messages: Iterator[bytes],
        context: grpc.ServicerContext,
        shares: Sequence[Share],
        seconds: float,
        may_wait: bool = True,
    ) -> bytes | None:
        """The next message, or None if the caller sends no more."""
        self._enter(shares, context, may_wait)
        self._deadlines[context] = time.monotonic() + seconds
        if is_shared := shares[0] == _EVERYONE:
            self._prompt_until[context] = time.monotonic() + _PROMPT_SECONDS
        try:
            return next(messages, None)
        finally:
            self._deadlines.pop(context, None)
            was_excused = is_shared and not self._prompt_until.pop(context, 0.0)
            self._leave(shares[0], shares[1:] if was_excused else shares)

    def excuse_slow(self) -> None:
        """Without tokens, a slow read counts only for its connection, or a few would stop all."""
        for context, end in self._prompt_until.copy().items():
            if end < time.monotonic() and self._prompt_until.pop(context, 0.0):
                self._leave(_EVERYONE, [_EVERYONE])

    def limit_sending(self, context: grpc.ServicerContext, seconds: float) -> None:
        self._deadlines[context] = time.monotonic() + seconds
        if not context.add_callback(lambda: self._forget(context)):
            self._forget(context)

    def cancel_late(self) -> None:
        now = time.monotonic()
        late = [context for context, end in self._deadlines.copy().items() if end < now]
        for context in late:
            self._forget(context)
            context.cancel()
        if late:
            log.info("cancelled %d calls whose messages took too long (body_seconds)", len(late))

    def _forget(self, context: grpc.ServicerContext) -> None:
        self._deadlines.pop(context, None)

    def _enter(
        self, shares: Sequence[Share], context: grpc.ServicerContext, may_wait: bool
    ) -> None:
        with self._lock:
            if self._fits(shares):
                _count(self._reading, shares, 1)
                return
            # A connection may queue as many calls as its token, since most clients have just one.
            most = [self._waiters_per_read * max(share[2], _WIDEST // 2) for share in shares]
            queued = [self._waiting.get(share, 0) for share in shares]
            if not may_wait or any(n >= limit for n, limit in zip(queued, most, strict=True)):
                raise overloaded("too many of this caller's requests are still arriving")
            self._queue[turn := threading.Event()] = shares
            _count(self._waiting, shares, 1)
        while not turn.wait(1):
            with self._lock:
                if not turn.is_set() and not context.is_active():
                    _count(self._waiting, self._queue.pop(turn), -1)
                    raise DeadlineExceeded("the call ended before its request was read")

    def _leave(self, widest: Share, shares: Sequence[Share]) -> None:
        with self._lock:
            _count(self._reading, shares, -1)
            if widest not in self._waiting:
                return
            for turn, wanted in list(self._queue.items()):
                if self._reading.get(widest, 0) == widest[2]:
                    break
                if wanted[0] == widest and self._fits(wanted):
                    _count(self._waiting, self._queue.pop(turn), -1)
                    _count(self._reading, wanted, 1)
                    turn.set()

    def _fits(self, shares: Sequence[Share]) -> bool:
        return all(self._reading.get(share, 0) < share[2] for share in shares)


def _count(counts: dict[Share, int], shares: Sequence[Share], change: int) -> None:
    for share in shares:
        if count := counts.pop(share, 0) + change:
            counts[share] = count
