"""The audit, which is read from the scopes' logs and so costs a write nothing."""

import struct
from collections.abc import Generator, Iterator
from itertools import chain

from memgrpc import times
from memgrpc.api import enum_word
from memgrpc.engine import DEFAULT_NAMESPACE, Call, Catalogue, check_time, scope_in
from memgrpc.engine.kinds import KINDS
from memgrpc.engine.scopes import ids_reached
from memgrpc.store import keys
from memgrpc.store.contract import Store
from memgrpc.store.v1.format_pb2 import OPERATION_EMBED, LogEntry, Operation
from memgrpc.v1.access_pb2 import AuditEntry, ListAuditEntriesRequest
from memgrpc.v1.common_pb2 import Scope

_CURSOR = struct.Struct(">QQQ")  # partition, revision, and the number of the change
_KINDS = {kind.code: kind for kind in KINDS}


def audit_entries(
    store: Store, catalogue: Catalogue, call: Call, request: ListAuditEntriesRequest, after: bytes
) -> Generator[tuple[bytes, AuditEntry], None, None]:
    since = check_time("start_time", request, "start_time") or 0
    first, revision, change = _CURSOR.unpack(after.ljust(_CURSOR.size, b"\0")[: _CURSOR.size])
    entries = catalogue.entries_after(first - 1, *ids_reached(request.namespace, request.user_id))
    scopes = ((entry.partition, scope_in(entry)) for entry in entries)
    for partition, scope in chain([(keys.SYSTEM, None)], scopes):
        if partition < first:
            continue
        with store.peek(partition) as snapshot:
            seen = min(revision - 1, snapshot.head.revision) if partition == first else 0
            for number, stored in snapshot.changes(max(seen, snapshot.head.trimmed_through)):
                call.checkpoint()
                logged = LogEntry.FromString(stored)
                if logged.time < since or request.actor not in ("", logged.actor):
                    continue
                start = change if (partition, number) == (first, revision) else 0
                found = _in_scope(logged, scope, start) if scope else _outside(logged, request)
                for at, entry in found:
                    cursor = _CURSOR.pack(partition, number, at)
                    if cursor > after and request.record_id in ("", entry.record_id):
                        entry.actor, entry.method = logged.actor, logged.method
                        times.set_time(entry.time, logged.time)
                        yield cursor, entry


def _in_scope(logged: LogEntry, scope: Scope, start: int) -> Iterator[tuple[int, AuditEntry]]:
    if logged.method and not logged.changes:
        yield 0, AuditEntry(scope=scope)
    for at in range(start, len(logged.changes)):
        change = logged.changes[at]
        kind = _KINDS[change.kind]
        if change.operation != OPERATION_EMBED:
            entry = AuditEntry(scope=scope, kind=kind.name, record_id=change.id)
            entry.operation = enum_word("Operation", Operation.Name(change.operation))
            if kind.public_id:
                entry.record_id = kind.public_id(change.id)
            yield at, entry


def _outside(
    logged: LogEntry, request: ListAuditEntriesRequest
) -> Iterator[tuple[int, AuditEntry]]:
    namespace = request.namespace or DEFAULT_NAMESPACE * bool(request.user_id)
    is_of_user = not request.user_id or keys.digest(request.user_id) == logged.user_digest
    if logged.method and namespace in ("", logged.namespace) and is_of_user:
        for at, token_id in enumerate([logged.token_id, *logged.erased_token_ids]):
            entry = AuditEntry(scope=Scope(namespace=logged.namespace, user_id=request.user_id))
            if token_id:
                entry.kind, entry.record_id = "token", token_id
                entry.operation = "create" if logged.method == "CreateToken" else "delete"
            yield at, entry
