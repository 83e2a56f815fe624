"""One bit for each value of each vector, which a large index scans in place of the vectors.

A bit says whether the value is above that of the vectors' centre. Embeddings lean one way, so
plain signs would be much the same in all of them. csrc/scan/kernels.h describes their layout.
"""

import threading

import numpy as np

from memgrpc.locks import holding
from memgrpc.pacing import checkpoint
from memgrpc.search._scan import TILE
from memgrpc.search.arrays import Bits, Floats, aligned
from memgrpc.search.index import Part, Rows
from memgrpc.search.vectors import Vectors

_WORDS = TILE // 64
_SAMPLE = 4096  # vectors, whose mean is the centre
_MANY = 250_000  # vectors, among which the scan takes most of a search's time
_LONG, _LEAST_VOTES = 384, 256  # a shorter vector has few bits to spare


def votes_for(dimension: int, count: int) -> int:
    """How many votes a probe casts. They go to its largest values, whose bits alone are read."""
    if count >= _MANY and dimension >= _LONG:
        return dimension // 4  # which reads about a quarter of the bits
    return max(2 * dimension // 3, min(dimension, _LEAST_VOTES))  # about half of a long vector's


class Signs(Part):
    """An index part that follows the vectors' slots, in whole tiles, and not the rows."""

    def __init__(self, dimension: int) -> None:
        self._lock = threading.Lock()
        self._planes: Bits = np.empty((dimension, 0), np.uint64)
        self._tiles = 0  # that are filled in
        self._centre, self._centred_on = np.zeros(dimension, np.float32), 0

    @property
    def nbytes(self) -> int:
        return self._planes.nbytes + self._centre.nbytes

    def add(self, rows: Rows) -> None:
        pass

    def of(self, vectors: Vectors) -> tuple[Bits, int, Floats]:
        """The planes, their tiles and their centre. The caller holds the index's read lock."""
        values, scales = vectors.values.values, vectors.scales.values[:, None]
        end = len(values) - len(values) % TILE
        with holding(self._lock):
            if end > 2 * self._centred_on:  # the later vectors may lie elsewhere
                step = end // _SAMPLE + 1
                self._centre, self._centred_on = (values[::step] * scales[::step]).mean(0), end
                self._tiles = 0
            if not self._tiles or end > 64 * self._planes.shape[1]:
                self._make_room(max(end // TILE, self._tiles + self._tiles // 8))
            for tile in range(self._tiles, end // TILE):
                own = slice(tile * TILE, (tile + 1) * TILE)
                is_above = (values[own] * scales[own] > self._centre).T.copy()
                bits = np.packbits(is_above, axis=1, bitorder="little").view("<u8")
                self._planes[:, tile * _WORDS : (tile + 1) * _WORDS], self._tiles = bits, tile + 1
                checkpoint()
            return self._planes, self._tiles, self._centre

    def _make_room(self, tiles: int) -> None:
        """In a new array, since searches may be reading the old one."""
        # With an odd number, the planes do not all fall into the same sets of the CPU's caches.
        planes = aligned((len(self._planes), (tiles | 1) * _WORDS), np.dtype(np.uint64))
        filled = self._tiles * _WORDS
        planes[:, :filled], self._planes = self._planes[:, :filled], planes
