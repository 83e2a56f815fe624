"""Changes to one scope's records, gathered into a batch.

Everything that is read becomes a precondition, so the batch applies only if it still holds.
"""

from __future__ import annotations

import heapq
import os
from bisect import bisect_left
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import TYPE_CHECKING

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.errors import AlreadyExists, NotFound, quoted
from memgrpc.pacing import checkpoint
from memgrpc.store import keys
from memgrpc.store.contract import Batch, Snapshot
from memgrpc.store.v1 import format_pb2
from memgrpc.v1.common_pb2 import TRUST_LEVEL_USER

if TYPE_CHECKING:
    from memgrpc.engine.kinds.kind import Kind

_TAG_BYTES = 4  # the embedder's generation, which leads stored vectors


class PositionTaken(AlreadyExists):
    pass


class Transaction:
    def __init__(self, partition: int, snapshot: Snapshot, actor: str) -> None:
        self.partition, self.snapshot, self.actor = partition, snapshot, actor
        self.batch = Batch()
        self.log = format_pb2.LogEntry(actor=actor, time=times.now())
        self.leaves_pending = False
        self.reads_ranges = False  # and so any other commit to the scope is a conflict
        self.gone_messages: set[str] = set()  # ids, to be taken out of what was derived from them
        self.mended: set[str] = set()  # the owners whose records are known to have their lookups
        self._new_lookups: list[bytes] = []  # in order; some may have been deleted again
        self._ids_by_owner: dict[Kind, dict[Hashable, list[str]]] = {}
        self._undo: list[tuple[bytes, bool, bytes | None]] | None = None

    def get(self, key: bytes) -> bytes | None:
        """Sees this transaction's own writes."""
        batch = self.batch
        if key in batch.writes:
            return batch.writes[key]
        if key not in batch.expected:
            batch.expected[key] = self.snapshot.get(key)
        return batch.expected[key]

    def put(self, key: bytes, value: bytes | None) -> None:
        if self._undo is not None:
            self._undo.append((key, key in self.batch.writes, self.batch.writes.get(key)))
        self.batch.writes[key] = value

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """If the block raises, its changes are undone and the earlier ones stay. Do not nest it."""
        counts, logged = dict(self.batch.counts), len(self.log.changes)
        gone, self._undo = set(self.gone_messages), []
        try:
            yield
        except Exception:
            for key, was_written, value in reversed(self._undo):
                self.batch.writes[key] = value
                if not was_written:
                    del self.batch.writes[key]
            self.batch.counts, self.gone_messages = counts, gone
            del self.log.changes[logged:]
            self.mended.clear()
            raise
        finally:
            self._undo = None

    def lookups(self, prefix: bytes, start: bytes = b"") -> Iterator[bytes]:
        """Lookup keys in order, with this transaction's own. Change none while reading them."""
        new, writes = self._new_lookups, self.batch.writes
        later = (new[at] for at in range(bisect_left(new, prefix + start), len(new)))
        own = takewhile(lambda key: key.startswith(prefix), later)
        stored = (prefix + rest for rest, _ in self.snapshot.scan(prefix, start))
        return heapq.merge(
            (key for key in own if writes.get(key) is not None),
            (key for key in stored if key not in writes),
        )

    def stored_ids_by_owner(self, kind: Kind) -> dict[Hashable, list[str]]:
        """As the snapshot has them. It reads every record of the kind, once."""
        if kind not in self._ids_by_owner:
            found: dict[Hashable, list[str]] = {}
            for _, stored in self.snapshot.scan(kind.keys.records):
                checkpoint()
                record = kind.message.FromString(stored)
                for owner in kind.facets["owner"](record):
                    found.setdefault(owner, []).append(record.id)
            self._ids_by_owner[kind] = found
        return self._ids_by_owner[kind]

    def mend(self, kind: Kind, record: Proto) -> None:
        """Adds the keys of a stored record that early releases left out."""
        self._set_lookups(kind, record, True)
        self._set_expiry(kind, record, True)

    def find(self, kind: Kind, record_id: str) -> Proto | None:
        position = self.get(kind.keys.ids + keys.digest(record_id))
        return position and kind.message.FromString(self.get(kind.keys.records + position))

    def require(self, kind: Kind, record_id: str, field: str) -> Proto:
        record = self.find(kind, record_id)
        if record is None:
            raise missing(field, record_id, kind.label)
        return record

    def vectors(self, kind: Kind, record: Proto) -> bytes | None:
        """None too if it was set aside without any, so that a record which takes them is tried."""
        vectors = self.get(kind.keys.vectors + kind.position(record))
        return vectors if vectors and len(vectors) > _TAG_BYTES else None

    def setback(self, key: bytes) -> format_pb2.Setback | None:
        stored = self.get(keys.SETBACKS + key)
        return None if stored is None else format_pb2.Setback.FromString(stored)

    def set_setback(self, key: bytes, setback: format_pb2.Setback | None) -> None:
        before = self.setback(key)
        if before or setback:
            self.put(keys.SETBACKS + key, setback.SerializeToString() if setback else None)
            was_aside, is_aside = (bool(s and s.HasField("item")) for s in (before, setback))
            if is_aside != was_aside:
                self.count(keys.SET_ASIDE, is_aside - was_aside)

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
        for key, value in kind.links(record, position).items():
            self.put(key, value)
        self._put_vectors(kind, position, vectors)
        self._set_lookups(kind, record, True)
        self._set_expiry(kind, record, True)
        for counter in (kind.keys.records, *kind.counters(record)):
            self.count(counter, 1)
        return position

    def _displace(self, kind: Kind, record: Proto) -> bytes:
        position = kind.position(record)
        self._set_pending(kind, position, False)
        self.set_setback(bytes([kind.code]) + position, None)
        self.put(kind.keys.records + position, None)
        for key in kind.links(record, position):
            self.put(key, None)
        self.put(kind.keys.vectors + position, None)
        self._set_lookups(kind, record, False)
        self._set_expiry(kind, record, False)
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

    def _set_lookups(self, kind: Kind, record: Proto, present: bool) -> None:
        own = [kind.keys.lookups + rest for rest in kind.lookups(record)]
        if not own or (self.get(own[0]) is not None) == present:
            return
        self.count(kind.keys.lookups, 1 if present else -1)
        for key in own:
            self.put(key, b"" if present else None)
            at = bisect_left(self._new_lookups, key)
            if present and self._new_lookups[at : at + 1] != [key]:
                self._new_lookups.insert(at, key)

    def _set_expiry(self, kind: Kind, record: Proto, present: bool) -> None:
        if not (possible := kind.expiry_keys(record)):
            return
        holders = {key: self.get(key) for key in possible}
        own = next((key for key, held in holders.items() if held == record.id.encode()), None)
        if own and not present:
            self.put(own, None)
        elif present and not own:
            self.put(next(key for key, held in holders.items() if not held), record.id.encode())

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
    record.id = record.id or _new_id()
    record.provenance.trust = record.provenance.trust or TRUST_LEVEL_USER
    event_time = times.micros(record.event_time) if record.HasField("event_time") else now
    times.set_time(record.event_time, event_time)
    times.set_time(record.create_time, now)
    return record


def _new_id() -> str:
    """str(uuid.uuid4()), which takes several times as long."""
    digits = os.urandom(16).hex()
    variant = "89ab"[int(digits[16], 16) & 3]
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:]}"
