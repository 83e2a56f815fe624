"""The list of scopes, which gives each the number of its partition."""

from collections.abc import Iterable
from typing import NamedTuple

from memgrpc.engine.call import Call
from memgrpc.engine.fences import check_fence
from memgrpc.engine.transaction import Transaction
from memgrpc.store import keys
from memgrpc.store.contract import Batch, Snapshot, Store
from memgrpc.store.v1.format_pb2 import CatalogueEntry
from memgrpc.v1.common_pb2 import Scope

# Stands for every scope that does not exist. It is never written, so reading it finds nothing.
NOWHERE = 2**62
DEFAULT_NAMESPACE = "default"


class ScopeId(NamedTuple):
    namespace: str
    user_id: str
    model_id: str


class Catalogue:
    def __init__(self, store: Store) -> None:
        self._store = store

    def find(self, scope: ScopeId, writer: Call | None = None) -> int:
        """A writer is refused if the user was erased after its call began."""
        with self._store.read(keys.SYSTEM) as system:
            if writer:
                check_fence(system, writer, scope.namespace, scope.user_id)
            entry = system.get(_key(scope))
        return CatalogueEntry.FromString(entry).partition if entry else NOWHERE

    def entries(self, *leading_ids: str) -> list[CatalogueEntry]:
        """All scopes, or those of a namespace, or of a namespace and user. Oldest first."""
        with self._store.read(keys.SYSTEM) as system:
            return _entries(system, leading_ids)

    def reached(self, namespace: str, user_id: str) -> list[CatalogueEntry]:
        """The scopes that a request's optional namespace and user id stand for."""
        if user_id:
            return self.entries(namespace or DEFAULT_NAMESPACE, user_id)
        return self.entries(namespace) if namespace else self.entries()

    def retired(self, namespace: str | None = None) -> list[int]:
        with self._store.read(keys.SYSTEM) as system:
            drops = list(system.scan(keys.DROPS))
        return [int(p) for p, own in drops if namespace is None or own == keys.digest(namespace)]

    def mark_emptied(self, partition: int) -> None:
        self._store.commit(
            keys.SYSTEM, Batch({keys.DROPS + b"%d" % partition: None}, makes_room=True)
        )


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


def _key(ids: Iterable[str]) -> bytes:
    return keys.SCOPES + b"".join(map(keys.digest, ids))
