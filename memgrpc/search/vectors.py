"""The semantic ranker: int8 vectors as they are stored, and the index part that scans them."""

import struct
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from memgrpc.search._scan import best_cosines
from memgrpc.search.arrays import Bools, Floats, Growing, Int8s, Ints, ranges
from memgrpc.search.index import Rows

_GENERATION = struct.Struct("<I")


class Space(NamedTuple):
    """Vectors compare only with those of the same embedder, which the generation stands for."""

    generation: int
    dimension: int

    @property
    def tag(self) -> bytes:
        return _GENERATION.pack(self.generation)


class Quantised(NamedTuple):
    """values * scale has length one, so a scaled dot product is a cosine."""

    values: Int8s
    scale: float


def quantise(vector: Floats) -> Quantised:
    """The vector is finite and not all zeros."""
    rounded = np.rint(vector / np.abs(vector).max() * 127)
    return Quantised(rounded.astype(np.int8), float(rounded @ rounded) ** -0.5)


@cache
def _layout(dimension: int) -> np.dtype[Any]:
    return np.dtype([("start", "<u4"), ("scale", "<f4"), ("values", "i1", (dimension,))])


def pack(space: Space, passages: Sequence[tuple[int, Floats]]) -> bytes:
    """The stored form of a record's passages, each given as its start in the text and a vector."""
    rows = [(start, q.scale, q.values) for start, vector in passages for q in [quantise(vector)]]
    return space.tag + np.array(rows, _layout(space.dimension)).tobytes()


def unpack(space: Space, stored: bytes) -> np.ndarray[Any, Any]:
    return np.frombuffer(stored, _layout(space.dimension), offset=_GENERATION.size)


class Vectors:
    """Each passage has a slot, and a row's slots lie together. A slot's content never changes."""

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
        tag, layout = self.space.tag, _layout(self.space.dimension)
        found = {
            row: stored[len(tag) :]
            for row, stored in zip(rows.numbers, rows.vectors, strict=True)
            if stored and stored.startswith(tag)
        }
        if not found:
            return
        owners = list(found)
        counts = np.array([len(stored) // layout.itemsize for stored in found.values()])
        self.first_slots.values[owners] = len(self.owners) + np.cumsum(counts) - counts
        self.slot_counts.values[owners] = counts
        passages = np.frombuffer(b"".join(found.values()), layout)
        self.values.extend(passages["values"])
        self.scales.extend(passages["scale"])
        self.owners.extend(np.repeat(owners, counts))
        self.live_slots += len(passages)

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
        return self.scales.values[own] @ self.values.values[own] if slots else None

    def scan(self, query: Quantised, allowed: Bools, best: Floats, slots: slice | Ints) -> None:
        """Raises best[row] to the cosine of each of these slots that an allowed row owns."""
        values, scales, owners = self.values.values, self.scales.values, self.owners.values
        best_cosines(values[slots], scales[slots], owners[slots], allowed, *query, best)

    def slots_of(self, rows: Ints) -> Ints:
        rows = rows[rows < len(self.slot_counts)]
        return ranges(self.first_slots.values[rows], self.slot_counts.values[rows])
