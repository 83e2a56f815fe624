"""Changes to one scope's records, gathered into a batch.

Everything that is read becomes a precondition, so the batch applies only if it still holds.
"""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.errors import AlreadyExists, NotFound, quoted
from memgrpc.store import keys
from memgrpc.store.contract import Batch, Snapshot
from memgrpc.store.v1 import format_pb2
from memgrpc.v1.common_pb2 import TRUST_LEVEL_USER

if TYPE_CHECKING:
    from memgrpc.engine.kinds.kind import Kind


class PositionTaken(AlreadyExists):
    pass


class Transaction:
    def __init__(self, partition: int, snapshot: Snapshot, actor: str) -> None:
        self.partition, self.snapshot, self.actor = partition, snapshot, actor
        self.batch = Batch()
        self.log = format_pb2.LogEntry(actor=actor, time=times.now())
        self.leaves_pending = False

    def get(self, key: bytes) -> bytes | None:
        """Sees this transaction's own writes."""
        if key in self.batch.writes:
            return self.batch.writes[key]
        value = self.batch.expected[key] = self.snapshot.get(key)
        return value

    def put(self, key: bytes, value: bytes | None) -> None:
        self.batch.writes[key] = value

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """If the block raises, its changes are undone and the earlier ones stay."""
        writes, counts = dict(self.batch.writes), dict(self.batch.counts)
        logged = len(self.log.changes)
        try:
            yield
        except Exception:
            self.batch.writes, self.batch.counts = writes, counts
            del self.log.changes[logged:]
            raise

    def find(self, kind: Kind, record_id: str) -> Proto | None:
        position = self.get(kind.keys.ids + keys.digest(record_id))
        return position and kind.message.FromString(self.get(kind.keys.records + position))

    def require(self, kind: Kind, record_id: str, field: str) -> Proto:
        record = self.find(kind, record_id)
        if record is None:
            raise missing(field, record_id, kind.label)
        return record

    def vectors(self, kind: Kind, record: Proto) -> bytes | None:
        return self.get(kind.keys.vectors + kind.position(record))

    def insert(self, kind: Kind, record: Proto, vectors: bytes | None, field: str = "id") -> None:
        """Without vectors, the record is left to be embedded in the background."""
        if self.get(kind.keys.ids + keys.digest(record.id)):
            problem = f"{field} {quoted(record.id)} belongs to another {kind.label}"
            raise AlreadyExists(problem, field=field)
        self._note(kind, format_pb2.OPERATION_CREATE, record, self._place(kind, record, vectors))

    def replace(self, kind: Kind, old: Proto, new: Proto, vectors: bytes | None) -> None:
        before, after = self._displace(kind, old), self._place(kind, new, vectors)
        self._note(
            kind, format_pb2.OPERATION_UPDATE, new, after, b"" if before == after else before
        )

    def delete(self, kind: Kind, record: Proto) -> None:
        """What was derived from it goes too."""
        kind.delete_derived(self, record)
        self._note(kind, format_pb2.OPERATION_DELETE, record, self._displace(kind, record))

    def set_vectors(self, kind: Kind, record: Proto, vectors: bytes | None) -> None:
        position = kind.position(record)
        self._put_vectors(kind, position, vectors)
        self._note(kind, format_pb2.OPERATION_EMBED, record, position)

    def _place(self, kind: Kind, record: Proto, vectors: bytes | None) -> bytes:
        position = kind.position(record)
        if self.get(kind.keys.records + position):
            raise PositionTaken("another record has the same event_time and create_time")
        self.put(kind.keys.records + position, record.SerializeToString())
        self.batch.writes.update(kind.links(record, position))
        self._put_vectors(kind, position, vectors)
        self._put_expiry(kind, record, record.id.encode())
        for counter in (kind.keys.records, *kind.counters(record)):
            self.count(counter, 1)
        return position

    def _displace(self, kind: Kind, record: Proto) -> bytes:
        position = kind.position(record)
        self._set_pending(kind, position, False)
        self.put(kind.keys.records + position, None)
        self.batch.writes.update(dict.fromkeys(kind.links(record, position)))
        self.put(kind.keys.vectors + position, None)
        self._put_expiry(kind, record, None)
        for counter in (kind.keys.records, *kind.counters(record)):
            self.count(counter, -1)
        return position

    def _put_vectors(self, kind: Kind, position: bytes, vectors: bytes | None) -> None:
        self.put(kind.keys.vectors + position, vectors)
        self._set_pending(kind, position, vectors is None and kind.is_searched)

    def _set_pending(self, kind: Kind, position: bytes, pending: bool) -> None:
        self.leaves_pending |= pending
        if (self.get(kind.keys.pending + position) is not None) != pending:
            self.put(kind.keys.pending + position, b"" if pending else None)
            self.count(kind.keys.pending, 1 if pending else -1)

    def _put_expiry(self, kind: Kind, record: Proto, value: bytes | None) -> None:
        if kind.expires and record.HasField("expire_time"):
            sequence = times.micros(getattr(record, kind.sequence_field))
            when = keys.position(times.micros(record.expire_time), sequence)
            self.put(kind.keys.expiries + when, value)

    def count(self, counter: bytes, step: int) -> None:
        self.batch.counts[counter] = self.batch.counts.get(counter, 0) + step

    def _note(
        self,
        kind: Kind,
        operation: format_pb2.Operation,
        record: Proto,
        position: bytes,
        old_position: bytes = b"",
    ) -> None:
        self.log.changes.add(
            kind=kind.code,
            operation=operation,
            id=record.id,
            position=position,
            old_position=old_position,
        )


def missing(field: str, given: str, label: str) -> NotFound:
    return NotFound(f"{field} {quoted(given)} names no {label} in this scope", field=field)


def copy_of(message: Proto) -> Proto:
    copy = type(message)()
    copy.CopyFrom(message)
    return copy


def new_record(given: Proto) -> Proto:
    """A copy with the defaults and output fields that every kind of record has."""
    record, now = copy_of(given), times.now()
    record.DiscardUnknownFields()
    record.id = record.id or str(uuid.uuid4())
    record.provenance.trust = record.provenance.trust or TRUST_LEVEL_USER
    event_time = times.micros(record.event_time) if record.HasField("event_time") else now
    times.set_time(record.event_time, event_time)
    times.set_time(record.create_time, now)
    return record
