"""The index part that holds the semantic ranker's vectors."""

import numpy as np

from memgrpc.search.arrays import Floats, Growing, Ints
from memgrpc.search.index import Rows
from memgrpc.store.vectors import Space, is_sentence, unpack_each


class Vectors:
    """Each vector has a slot, and a row's slots lie together. A slot's content never changes."""

    def __init__(self, space: Space, room: int = 0) -> None:
        self.space = space
        self.values = Growing(np.int8, space.dimension, room=room)
        self.scales = Growing(np.float32)
        self.owners = Growing(np.int32)  # the slot's row, or -1 once removed
        self.first_slots, self.slot_counts = Growing(np.int32), Growing(np.int32)  # by row
        self.live_slots = 0

    @property
    def nbytes(self) -> int:
        arrays = (self.values, self.scales, self.owners, self.first_slots, self.slot_counts)
        return sum(array.nbytes for array in arrays)

    def add(self, rows: Rows) -> None:
        self.first_slots.pad_to(rows.numbers[-1] + 1, 0)
        self.slot_counts.pad_to(rows.numbers[-1] + 1, 0)
        counts, scales, values = unpack_each(self.space, rows.vectors)
        owners = np.array(rows.numbers)
        firsts = len(self.owners) + np.cumsum(counts) - counts
        self.first_slots.values[owners] = np.where(counts, firsts, 0)
        self.slot_counts.values[owners] = counts
        self.values.extend(values)
        self.scales.extend(scales)
        self.owners.extend(np.repeat(owners, counts))
        self.live_slots += len(scales)

    def remove(self, rows: Ints) -> None:
        for row in rows.tolist():
            if slots := self.slots(row):
                self.owners.values[slots.start : slots.stop] = -1
                self.slot_counts.values[row] = 0
                self.live_slots -= len(slots)

    def slots(self, row: int) -> range:
        if row >= len(self.slot_counts):
            return range(0)
        first = int(self.first_slots.values[row])
        return range(first, first + int(self.slot_counts.values[row]))

    def whole(self, row: int) -> Floats | None:
        """The sum of a row's passages, which has length one if there is only one."""
        slots = self.slots(row)
        own = slice(slots.start, slots.stop)
        scales = self.scales.values[own]
        return (scales * ~is_sentence(scales)) @ self.values.values[own] if slots else None
