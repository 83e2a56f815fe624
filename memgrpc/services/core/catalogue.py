"""The list of scopes, which gives each the number of its partition."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from memgrpc.store import keys
from memgrpc.store.contract import Batch, Conflict, Store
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
        self._creating = threading.Lock()  # spares creators from conflicting with each other

    def find(self, scope: ScopeId) -> int:
        with self._store.read(keys.SYSTEM) as system:
            entry = system.get(_key(scope))
        return CatalogueEntry.FromString(entry).partition if entry else NOWHERE

    def create(self, scope: ScopeId) -> None:
        with self._creating:
            while self.find(scope) == NOWHERE:
                with self._store.read(keys.SYSTEM) as system:
                    last = system.get(keys.LAST_PARTITION)
                partition = int(last or 0) + 1
                entry = CatalogueEntry(partition=partition, **scope._asdict()).SerializeToString()
                batch = Batch(
                    writes={_key(scope): entry, keys.LAST_PARTITION: b"%d" % partition},
                    expected={_key(scope): None, keys.LAST_PARTITION: last},
                )
                with suppress(Conflict):
                    self._store.commit(keys.SYSTEM, batch)

    def entries(self, *leading_ids: str) -> list[CatalogueEntry]:
        """All scopes, or those of a namespace, or of a namespace and user. Oldest first."""
        with self._store.read(keys.SYSTEM) as system:
            found = [CatalogueEntry.FromString(v) for _, v in system.scan(_key(leading_ids))]
        return sorted(found, key=lambda entry: entry.partition)

    def reached(self, namespace: str, user_id: str) -> list[CatalogueEntry]:
        """The scopes that a request's optional namespace and user id stand for."""
        if user_id:
            return self.entries(namespace or DEFAULT_NAMESPACE, user_id)
        return self.entries(namespace) if namespace else self.entries()

    def retire(self, *leading_ids: str, log_entry: bytes = b"") -> list[CatalogueEntry]:
        """Makes scopes unreachable in one step, and records that they are yet to be emptied."""
        while entries := self.entries(*leading_ids):
            batch = Batch(makes_room=True, log_entry=log_entry)
            for entry in entries:
                key = _key([entry.namespace, entry.user_id, entry.model_id])
                batch.expected[key] = entry.SerializeToString()
                batch.writes |= {key: None, keys.DROPS + b"%d" % entry.partition: b""}
            with suppress(Conflict):
                self._store.commit(keys.SYSTEM, batch)
                break
        return entries

    def retired(self) -> list[int]:
        with self._store.read(keys.SYSTEM) as system:
            return [int(partition) for partition, _ in system.scan(keys.DROPS)]

    def mark_emptied(self, partition: int) -> None:
        self._store.commit(
            keys.SYSTEM, Batch({keys.DROPS + b"%d" % partition: None}, makes_room=True)
        )


def scope_in(entry: CatalogueEntry) -> Scope:
    return Scope(namespace=entry.namespace, user_id=entry.user_id, model_id=entry.model_id)


def _key(ids: Iterable[str]) -> bytes:
    return keys.SCOPES + b"".join(map(keys.digest, ids))
