"""An index and a snapshot at the same revision, which is what every read works on."""

from collections.abc import Callable

import numpy as np

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.search.arrays import Bools, Ints
from memgrpc.search.columns import NumberColumn, ValueColumn
from memgrpc.search.index import Index, P
from memgrpc.search.kind import Values
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot

NEVER = 2**63 - 1


class View:
    """Valid only inside the `IndexCache.view` block that made it."""

    def __init__(self, index: Index, snapshot: Snapshot) -> None:
        self.index, self.snapshot, self.kind = index, snapshot, index.kind
        self.times, self.sequences = index.times.values, index.sequences.values
        self.size = len(self.times)

    def part(self, name: str, make: Callable[[], P]) -> P:
        return self.index.part(name, make, self.snapshot)

    def column(self, name: str, values_of: Values) -> ValueColumn:
        return self.part(name, lambda: ValueColumn(values_of))

    def facet(self, name: str) -> ValueColumn:
        return self.column(name, self.kind.facets[name])

    def numbers(self, name: str, number_of: Callable[[Proto], int]) -> Ints:
        """One number for each row. Those of rows that are not live mean nothing."""
        numbers = self.part(name, lambda: NumberColumn(number_of)).numbers.values
        return numbers if len(numbers) == self.size else np.resize(numbers, self.size)

    def time_field(self, name: str) -> Ints:
        """A Timestamp field of each row, or NEVER where it is unset."""
        return self.numbers(
            name, lambda r: times.micros(getattr(r, name)) if r.HasField(name) else NEVER
        )

    def present(self) -> Bools:
        """A new mask of the rows that are live and have not expired."""
        mask = self.index.live.values.copy()
        if self.kind.expires and self._has_expired_rows():
            mask &= self.time_field("expire_time") > times.now()
        return mask

    def position(self, row: int) -> bytes:
        return keys.position(self.times.item(row), self.sequences.item(row))

    def stored(self, row: int) -> bytes:
        return self.snapshot.get(self.kind.keys.records + self.position(row)) or b""

    def record(self, row: int) -> Proto:
        return self.kind.message.FromString(self.stored(row))

    def _has_expired_rows(self) -> bool:
        for soonest, _ in self.snapshot.scan(self.kind.keys.expiries):
            return keys.time_and_sequence(soonest)[0] <= times.now()
        return False
