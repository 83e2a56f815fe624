"""An index and a snapshot at the same revision, which is what every read works on."""

from collections.abc import Callable

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.search._table import Table
from memgrpc.search.arrays import Ints
from memgrpc.search.columns import NumberColumn, ValueColumn
from memgrpc.search.index import Index, P
from memgrpc.search.plan import NEVER
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot


class View:
    """Valid only inside the `Opened` block that made it."""

    def __init__(self, index: Index, snapshot: Snapshot) -> None:
        self.index, self.snapshot, self.kind = index, snapshot, index.kind
        self.times, self.sequences = index.times.values, index.sequences.values
        self.size = len(self.times)

    def part(self, name: str, make: Callable[[], P]) -> P:
        return self.index.part(name, make, self.snapshot)

    def facet(self, name: str) -> ValueColumn:
        values_of = self.kind.facets[name]
        return self.part(name, lambda: ValueColumn(lambda rows: map(values_of, rows.records)))

    def numbers(self, name: str) -> Ints:
        """One of the kind's numbers or times, by row. Only live rows are sure to have one."""
        if name in ("event_time", self.kind.sequence_field):
            return self.times if name == "event_time" else self.sequences
        number_of = self.kind.numbers.get(name) or (
            lambda record: times.micros(getattr(record, name)) if record.HasField(name) else NEVER
        )
        return self.part(name, lambda: NumberColumn(number_of)).numbers.values

    def present(self) -> Table:
        """A new table of the rows that are live and have not expired, nor have their owners."""
        live = self.index.live.values if self.index.live_count < self.size else None
        kind, table = self.kind, Table(self.times, self.sequences, live)
        # Early releases gave records that share a sequence only one expiry key between them.
        if kind.expires and (self.index.shares_sequences or self.index.has_expired):
            table.keep_between(self.numbers("expire_time"), times.now() + 1, NEVER)
        if kind.owner and (gone := list(kind.owner.expired_ids(self.snapshot))):
            owners = self.facet("owner")
            table.keep_codes(owners, owners.codes_of(gone), is_negated=True)
        return table

    def position(self, row: int) -> bytes:
        return keys.position(self.times.item(row), self.sequences.item(row))

    def record(self, row: int) -> Proto:
        return self.record_at(self.position(row))

    def record_at(self, position: bytes) -> Proto:
        return self.kind.message.FromString(self.stored_at(position))

    def stored_at(self, position: bytes) -> bytes:
        """The record as callers see it, encoded."""
        kind = self.kind
        stored = self.snapshot.get(kind.keys.records + position)
        assert stored is not None
        if kind.public_id:
            stored = kind.public(kind.message.FromString(stored)).SerializeToString()
        return stored
