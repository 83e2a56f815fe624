"""Finds and deletes records that have expired, or are older than their kind is kept for."""

from collections.abc import Iterator
from itertools import takewhile

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.engine import Kind, Transaction
from memgrpc.engine.kinds import KINDS
from memgrpc.errors import invalid, quoted
from memgrpc.settings import Settings
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot

_KINDS = {kind.name: kind for kind in KINDS if kind.ages_by}


def kept_for(settings: Settings) -> dict[Kind, int]:
    """In microseconds."""
    for name in settings.retention_days.keys() - _KINDS.keys():
        raise invalid("retention_days", f"names {quoted(name)}; choose from {', '.join(_KINDS)}")
    return {_KINDS[name]: int(days * times.DAY) for name, days in settings.retention_days.items()}


class Expiry:
    """A rule finds candidates without reading any record, since one of them may be at fault."""

    def __init__(self, kind: Kind, before: int) -> None:
        self.kind, self.before, self.prefix = kind, before, kind.keys.expiries

    def candidates(self, snapshot: Snapshot, start: bytes) -> Iterator[tuple[bytes, bytes | None]]:
        """Each key under the prefix that is due, and the position of its record if it may go."""
        for key, record_id in self._due(snapshot, start):
            yield key, snapshot.get(self.kind.keys.ids + keys.digest(record_id.decode()))

    def delete(self, positions: list[bytes], transaction: Transaction) -> None:
        for position in positions:
            if stored := transaction.get(self.kind.keys.records + position):
                record = self.kind.message.FromString(stored)
                if self._is_due(transaction, record):
                    transaction.delete(self.kind, record)

    def _due(self, snapshot: Snapshot, start: bytes) -> Iterator[tuple[bytes, bytes]]:
        limit = keys.position(self.before, 0)
        return takewhile(lambda item: item[0] < limit, snapshot.scan(self.prefix, start))

    def _is_due(self, transaction: Transaction, record: Proto) -> bool:
        return record.HasField("expire_time") and times.micros(record.expire_time) < self.before


class Retention(Expiry):
    """Every time of a record must be that old, so that what is stored or changed today stays."""

    def __init__(self, kind: Kind, before: int) -> None:
        super().__init__(kind, before)
        self.prefix = kind.keys.records

    def candidates(self, snapshot: Snapshot, start: bytes) -> Iterator[tuple[bytes, bytes | None]]:
        for position, _ in self._due(snapshot, start):
            is_old = keys.time_and_sequence(position)[1] < self.before
            may_go = is_old and not self.kind.is_in_use(snapshot, position)
            yield position, position if may_go else None

    def _is_due(self, transaction: Transaction, record: Proto) -> bool:
        return self.kind.changed_at(transaction, record) < self.before
