"""NumPy type names, and an array that grows."""

import math
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Bits: TypeAlias = NDArray[np.uint64]
Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float32]
Int8s: TypeAlias = NDArray[np.int8]
Int32s: TypeAlias = NDArray[np.int32]
Ints: TypeAlias = NDArray[np.int64]

T = TypeVar("T", bound=np.generic)
_OWN_BYTES = 450  # of a Growing and its two array objects, which outweigh a small scope's data
_LARGE, _ALIGNMENT = 1 << 16, 128  # bytes; a CPU fetches two cache lines at once


def aligned(shape: tuple[int, ...], dtype: np.dtype[T]) -> NDArray[T]:
    """A large array is aligned, so that reading some of its rows fetches no more than those."""
    size = math.prod(shape) * dtype.itemsize
    if size < _LARGE:
        return np.empty(shape, dtype)
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _ALIGNMENT)


class Growing(Generic[T]):
    """Appends in amortised constant time. An earlier `values` stays valid after an append."""

    def __init__(self, dtype: type[T], *row_shape: int, room: int = 0) -> None:
        self._buffer: NDArray[T] = aligned((room, *row_shape), np.dtype(dtype))
        self.values: NDArray[T] = self._buffer[:0]

    def __len__(self) -> int:
        return len(self.values)

    @property
    def nbytes(self) -> int:
        return _OWN_BYTES + self._buffer.nbytes

    def extend(self, items: ArrayLike) -> None:
        added = np.asarray(items, self._buffer.dtype)
        self._grow(len(self) + len(added), added)

    def pad_to(self, length: int, filler: Any) -> None:
        if length > len(self):
            self._grow(length, filler)

    def _grow(self, length: int, content: Any) -> None:
        used = len(self)
        if length > len(self._buffer):
            shape = (max(length, used + used // 8), *self._buffer.shape[1:])
            self._buffer = aligned(shape, self._buffer.dtype)
            self._buffer[:used] = self.values
        self._buffer[used:length] = content
        self.values = self._buffer[:length]
