"""One bit for each value of each vector, which a large index scans in place of the vectors.

A bit says whether the value is above that of the vectors' centre. Embeddings lean one way, so
plain signs would be much the same in all of them.
"""

import threading

import numpy as np

from memgrpc.locks import holding
from memgrpc.pacing import checkpoint
from memgrpc.search._scan import SIGN_BLOCK
from memgrpc.search.arrays import Bits, Floats, Growing
from memgrpc.search.index import Part, Rows
from memgrpc.search.vectors import Vectors

_SAMPLE = 4096  # vectors, whose mean is the centre
_SIGNED_AT_ONCE = 1024
# Among so many vectors the scan waits for memory, so a third of the bits are left out.
_MANY, _LEAST_WORDS = 250_000, 4


class Signs(Part):
    """An index part that follows the vectors' slots, in whole blocks, and not the rows."""

    def __init__(self, dimension: int) -> None:
        self._words = self._all_words = -(-dimension // 64)
        self._lock = threading.Lock()
        self._blocks = Growing(np.uint64, self._words, SIGN_BLOCK)
        self._centre, self._centred_on = np.zeros(dimension, np.float32), 0

    @property
    def nbytes(self) -> int:
        return self._blocks.nbytes + self._centre.nbytes

    def add(self, rows: Rows) -> None:
        pass

    def of(self, vectors: Vectors) -> tuple[Bits, Floats]:
        """The blocks and their centre. The caller holds the index's read lock."""
        values, scales = vectors.values.values, vectors.scales.values[:, None]
        end = len(values) - len(values) % SIGN_BLOCK
        with holding(self._lock):
            if end > 2 * self._centred_on:  # the later vectors may lie elsewhere
                step = end // _SAMPLE + 1
                self._centre, self._centred_on = (values[::step] * scales[::step]).mean(0), end
                if end >= _MANY and self._all_words > _LEAST_WORDS:
                    self._words = max(_LEAST_WORDS, 2 * self._all_words // 3)
                self._blocks = Growing(np.uint64, self._words, SIGN_BLOCK, room=end // SIGN_BLOCK)
            for start in range(len(self._blocks) * SIGN_BLOCK, end, _SIGNED_AT_ONCE):
                own = slice(start, min(start + _SIGNED_AT_ONCE, end))
                self._blocks.extend(self._packed(values[own] * scales[own]))
                checkpoint()
            return self._blocks.values, self._centre

    def _packed(self, vectors: Floats) -> Bits:
        is_above = np.zeros((len(vectors), 64 * self._all_words), bool)
        is_above[:, : vectors.shape[1]] = vectors > self._centre
        words = np.packbits(is_above, axis=1, bitorder="little").view("<u8")[:, : self._words]
        return words.reshape(-1, SIGN_BLOCK, self._words).transpose(0, 2, 1)
