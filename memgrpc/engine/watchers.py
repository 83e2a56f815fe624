"""Counts the open streams, and wakes each when it may have something to tell or must end.

A commit on this node wakes its scope's streams itself. `look` finds the rest for all streams at
once: other nodes' commits, and scopes and tokens that have come or gone.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from memgrpc.engine.scopes import Catalogue, ScopeId
from memgrpc.engine.tokens import Tokens
from memgrpc.errors import MemgrpcError, ResourceExhausted, Unauthenticated, Unavailable
from memgrpc.store import keys
from memgrpc.store.contract import Head, Store


@dataclass(eq=False)
class Watcher:
    scope: ScopeId
    secret: str | None  # None for the owner, who needs no token
    wake: Callable[[], None]  # it must not wait
    hears_of_scopes: bool = False  # that are new, besides its own scope's changes
    end: MemgrpcError | None = None  # why the stream cannot go on
    # As `look` last saw them.
    partition: int | None = None
    head: Head | None = None
    system: Head | None = None


class Watchers:
    def __init__(self, most: int, store: Store, catalogue: Catalogue, tokens: Tokens) -> None:
        self._most, self._store, self._catalogue, self._tokens = most, store, catalogue, tokens
        self.alarm = threading.Event()  # asks for a look
        self._lock = threading.Lock()  # held to add a stream, and to close
        self._open: set[Watcher] = set()
        self._is_closed = False

    def __len__(self) -> int:
        return len(self._open)

    def add(self, watcher: Watcher) -> None:
        """It is woken soon after, so that it misses nothing that came before."""
        with self._lock:
            if self._is_closed:
                raise _stopping()
            # A namespace takes no more than it leaves free, so that others still find room.
            own = sum(other.scope.namespace == watcher.scope.namespace for other in [*self._open])
            if own >= self._most - len(self._open):
                raise ResourceExhausted(
                    f"the namespace has {own} open streams, and the server {len(self._open)} of "
                    f"{self._most} (max_streams); a namespace may hold as many as are left free",
                    reason="TOO_MANY_STREAMS",
                )
            self._open.add(watcher)
        self.alarm.set()

    def remove(self, watcher: Watcher) -> None:
        """Takes no lock, since the garbage collector may call it."""
        self._open.discard(watcher)

    def note_commit(self, partition: int) -> None:
        for watcher in [*self._open]:
            if partition == keys.SYSTEM:
                self.alarm.set()
                return
            if watcher.partition == partition:
                watcher.wake()

    def look(self) -> None:
        if not (watchers := [*self._open]):
            return
        try:
            known = {watcher.partition or keys.SYSTEM for watcher in watchers}
            heads = self._store.heads(known | {keys.SYSTEM})
            if stale := [watcher for watcher in watchers if watcher.system != heads[keys.SYSTEM]]:
                with self._store.caught_up(lambda: [keys.SYSTEM]):
                    for watcher in stale:
                        self._check(watcher)
                        watcher.system = heads[keys.SYSTEM]
        except Unavailable as error:  # silence would pass for a scope in which nothing happens
            for watcher in watchers:
                _end(watcher, Unavailable(str(error), reason=error.reason))
            return
        for watcher in watchers if self._store.is_shared else ():
            if watcher.head != (head := heads.get(watcher.partition or keys.SYSTEM)):
                watcher.head = head
                watcher.wake()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for watcher in [*self._open]:
            _end(watcher, _stopping())

    def _check(self, watcher: Watcher) -> None:
        try:
            if watcher.secret is not None:
                self._tokens.find(watcher.secret)
        except Unauthenticated as error:
            _end(watcher, error)
            return
        partition = self._catalogue.find(watcher.scope)
        if watcher.partition != partition or watcher.hears_of_scopes:
            watcher.partition = partition
            watcher.wake()


def _end(watcher: Watcher, error: MemgrpcError) -> None:
    watcher.end = error
    watcher.wake()


def _stopping() -> Unavailable:
    return Unavailable("the server is stopping")
