"""Keeps a call that began before an erasure from bringing anything of the user back.

An erasure leaves a fence in the system partition, with its revision. A call notes the revision at
which it was admitted, and may not pass a later fence. Revisions compare across nodes, as clocks
do not.
"""

import struct
import threading
from contextlib import suppress

from memgrpc import times
from memgrpc.engine.call import Call, user_erased
from memgrpc.engine.transaction import Transaction
from memgrpc.store import keys
from memgrpc.store.contract import Batch, Conflict, Head, Snapshot, Store

_FENCE = struct.Struct(">qq")
_KEPT_FOR = times.DAY  # longer than any call runs
_PATIENCE = 5  # seconds; a call that takes longer to notice is stopped by the fence all the same


def add_fence(system: Transaction, namespace: str, user_id: str) -> None:
    """The transaction runs alone, so it knows the revision that it will be."""
    system.put(
        _key(namespace, user_id), _FENCE.pack(system.snapshot.head.revision + 1, times.now())
    )


def check_fence(system: Snapshot | Transaction, call: Call, namespace: str, user_id: str) -> None:
    if _is_behind(system, call, namespace, user_id):
        raise user_erased()


class Fences:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._running: set[Call] = set()
        self._ended = threading.Condition(threading.Lock())

    def admit(self, call: Call, head: Head) -> None:
        """Its token must hold at that head of the system partition, or a later one.

        `release` must follow.
        """
        call.admitted_at = head
        self._running.add(call)

    def release(self, call: Call) -> None:
        self._running.discard(call)
        if call.is_erased:  # nobody waits for any other
            with self._ended:
                self._ended.notify_all()

    def stop_erased(self) -> None:
        """Ends this node's calls for erased users, before more text reaches a cache or a model."""
        calls = [call for call in self._running.copy() if call.owner[1]]
        if not calls:
            return
        with self._store.read(keys.SYSTEM) as system:
            erased = {call for call in calls if _is_behind(system, call, *call.owner)}
        for call in erased:
            call.is_erased = True
        with self._ended:
            self._ended.wait_for(lambda: self._running.isdisjoint(erased), _PATIENCE)

    def forget_old(self) -> None:
        with self._store.read(keys.SYSTEM) as system:
            before = times.now() - _KEPT_FOR
            fences = system.scan(keys.FENCES)
            old = {keys.FENCES + k: v for k, v in fences if _FENCE.unpack(v)[1] < before}
        if old:
            with suppress(Conflict):  # one was raised anew; the rest go next time
                batch = Batch(dict.fromkeys(old), expected={**old}, makes_room=True)
                self._store.commit(keys.SYSTEM, batch)


def _is_behind(system: Snapshot | Transaction, call: Call, namespace: str, user_id: str) -> bool:
    fence = system.get(_key(namespace, user_id))
    return bool(fence and call.admitted_at and _FENCE.unpack(fence)[0] > call.admitted_at.revision)


def _key(namespace: str, user_id: str) -> bytes:
    return keys.FENCES + keys.digest(namespace) + keys.digest(user_id)
