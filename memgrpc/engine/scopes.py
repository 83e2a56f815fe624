"""The list of scopes, which gives each the number of its partition."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from memgrpc.engine.call import Call
from memgrpc.engine.fences import check_fence
from memgrpc.engine.orders import KeyOrders
from memgrpc.engine.transaction import Transaction
from memgrpc.store import keys
from memgrpc.store.contract import Batch, Head, Snapshot, Store
from memgrpc.store.v1.format_pb2 import CatalogueEntry
from memgrpc.v1.common_pb2 import Scope

# Stands for every scope that does not exist. It is never written, so reading it finds nothing.
NOWHERE = 2**62
DEFAULT_NAMESPACE = "default"
_AT_ONCE = 64
_MOST_RECENT = 1000


class ScopeId(NamedTuple):
    namespace: str
    user_id: str
    model_id: str


class Catalogue:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_age = KeyOrders(_place_of, grows_at_end=True)
        self._namespaces = {NOWHERE: ""}  # by partition, whose number is never reused
        self._recent: tuple[Head | None, dict[ScopeId, int]] = None, {}  # for calls admitted then

    def find(self, scope: ScopeId, writer: Call | None = None) -> int:
        """A writer is refused if the user was erased after its call began."""
        with self._store.read(keys.SYSTEM) as system:
            # Only a later commit than the one that admitted the call can have raised such a fence.
            if writer and writer.admitted_at != system.head:
                check_fence(system, writer, scope.namespace, scope.user_id)
            entry = system.get(_key(scope))
        if not entry:
            return NOWHERE
        partition = CatalogueEntry.FromString(entry).partition
        if partition not in self._namespaces:
            self._namespaces[partition] = sys.intern(scope.namespace)
        return partition

    def for_writer(self, call: Call, scope: ScopeId) -> int:
        """Like `find` for a writer, with no read if nothing has changed since it was admitted."""
        if (head := call.admitted_at) and head == self._store.system_head:
            partition = self.known_to(call, scope)
            if head == self._store.system_head:  # or else an erasure may have come in between
                return partition
        return self.find(scope, call)

    def known_to(self, call: Call, scope: ScopeId) -> int:
        """The scope's partition, at some moment since the call was admitted. It heeds no fence."""
        head, found = self._recent
        if head != call.admitted_at or len(found) > _MOST_RECENT:
            self._recent = call.admitted_at, (found := {})
        partition = found.get(scope) or self.find(scope)
        if partition != NOWHERE and call.admitted_at:  # the call itself may yet make the scope
            found[scope] = partition
        return partition

    def forget_recent(self) -> None:
        """They may name a user who has been erased."""
        self._recent = None, {}

    def namespaces(self, partitions: Iterable[int]) -> dict[int, str]:
        """It may be empty for a scope that is gone. The list is read once at most."""
        wanted, known = list(partitions), self._namespaces
        if any(partition not in known for partition in wanted):
            known.update({e.partition: sys.intern(e.namespace) for e in self.entries()})
        return {partition: known.setdefault(partition, "") for partition in wanted}

    def entries(self, *leading_ids: str) -> list[CatalogueEntry]:
        """All scopes, or those of a namespace, or of a namespace and user. Oldest first."""
        with self._store.read(keys.SYSTEM) as system:
            return _entries(system, leading_ids)

    def reached(self, namespace: str, user_id: str) -> list[CatalogueEntry]:
        """The scopes that a request's optional namespace and user id stand for."""
        return self.entries(*ids_reached(namespace, user_id))

    def entries_after(self, partition: int, *leading_ids: str) -> Iterator[CatalogueEntry]:
        """Those of `entries` beyond a partition, for a page: it costs only what is taken."""
        place, count = keys.position(0, max(partition, 0)), 4
        while True:
            with self._store.read(keys.SYSTEM) as system:
                some = list(islice(self._by_age.after(system, _key(leading_ids), place), count))
            yield from (CatalogueEntry.FromString(stored) for _, stored in some)
            if len(some) < count:
                return
            place, count = some[-1][0], min(2 * count, _AT_ONCE)

    def last_partition(self) -> int:
        """Every scope that is made from now on lies beyond it."""
        with self._store.read(keys.SYSTEM) as system:
            return int(system.get(keys.LAST_PARTITION) or 0)

    def retired(self, namespace: str | None = None) -> list[int]:
        with self._store.read(keys.SYSTEM) as system:
            drops = list(system.scan(keys.DROPS))
        return [int(p) for p, own in drops if namespace is None or own == keys.digest(namespace)]

    def mark_emptied(self, partition: int) -> None:
        self._store.commit(
            keys.SYSTEM, Batch({keys.DROPS + b"%d" % partition: None}, makes_room=True)
        )


def ids_reached(namespace: str, user_id: str) -> list[str]:
    if user_id:
        return [namespace or DEFAULT_NAMESPACE, user_id]
    return [namespace] if namespace else []


def add_scope(call: Call, scope: ScopeId, system: Transaction) -> None:
    check_fence(system, call, scope.namespace, scope.user_id)
    if system.get(_key(scope)) is None:
        partition = int(system.get(keys.LAST_PARTITION) or 0) + 1
        entry = CatalogueEntry(partition=partition, **scope._asdict())
        system.put(_key(scope), entry.SerializeToString())
        system.put(keys.LAST_PARTITION, b"%d" % partition)


def retire_scopes(system: Transaction, *leading_ids: str) -> list[CatalogueEntry]:
    """Makes scopes unreachable, and records that they are yet to be emptied."""
    entries, system.batch.makes_room = _entries(system.snapshot, leading_ids), True
    for entry in entries:
        system.put(_key([entry.namespace, entry.user_id, entry.model_id]), None)
        system.put(keys.DROPS + b"%d" % entry.partition, keys.digest(entry.namespace))
    return entries


def scope_in(entry: CatalogueEntry) -> Scope:
    return Scope(namespace=entry.namespace, user_id=entry.user_id, model_id=entry.model_id)


def _entries(system: Snapshot, leading_ids: Iterable[str]) -> list[CatalogueEntry]:
    found = (CatalogueEntry.FromString(value) for _, value in system.scan(_key(leading_ids)))
    return sorted(found, key=lambda entry: entry.partition)


def _place_of(stored: bytes) -> bytes:
    return keys.position(0, CatalogueEntry.FromString(stored).partition)


def _key(ids: Iterable[str]) -> bytes:
    return keys.SCOPES + b"".join(map(keys.digest, ids))
