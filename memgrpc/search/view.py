"""An index and a snapshot at the same revision, which is what every read works on."""

from collections.abc import Callable

import numpy as np

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.search.arrays import Bools, Ints
from memgrpc.search.columns import NumberColumn, ValueColumn
from memgrpc.search.index import Index, P
from memgrpc.search.plan import NEVER
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot


class View:
    """Valid only inside the `IndexCache.views` block that made it."""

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
        """One of the kind's numbers or times, for each row. Only live rows' mean anything."""
        if name in ("event_time", self.kind.sequence_field):
            return self.times if name == "event_time" else self.sequences
        number_of = self.kind.numbers.get(name) or (
            lambda record: times.micros(getattr(record, name)) if record.HasField(name) else NEVER
        )
        numbers = self.part(name, lambda: NumberColumn(number_of)).numbers.values
        return numbers if len(numbers) == self.size else np.resize(numbers, self.size)

    def present(self) -> Bools:
        """A new mask of the rows that are live and have not expired, nor have their owners."""
        kind, mask = self.kind, self.index.live.values.copy()
        # Early releases gave records that share a sequence only one expiry key between them.
        if kind.expires and (self.index.shares_sequences or any(kind.expired_ids(self.snapshot))):
            mask &= self.numbers("expire_time") > times.now()
        if kind.owner and (gone := list(kind.owner.expired_ids(self.snapshot))):
            mask &= ~self.facet("owner").having(gone, self.size)
        return mask

    def position(self, row: int) -> bytes:
        return keys.position(self.times.item(row), self.sequences.item(row))

    def record(self, row: int) -> Proto:
        return self.record_at(self.position(row))

    def record_at(self, position: bytes) -> Proto:
        """As callers see it."""
        stored = self.snapshot.get(self.kind.keys.records + position)
        return self.kind.public(self.kind.message.FromString(stored))
