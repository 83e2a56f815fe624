"""Vectors as they are stored: int8, with a scale, one for each passage of a record.

After those come the vectors of its stray sentences. Each is marked by a negative scale, with its
values negated too, so the product is the same and a reader need not know the difference.
"""

import struct
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgrpc.store._fields import packed_of
from memgrpc.store._int8 import rounded, split_stored

FLOAT_BYTES = 4
_GENERATION = struct.Struct("<I")
_START_AND_SCALE = struct.Struct("<If")  # as layout_of has them


class Space(NamedTuple):
    """Vectors compare only with those of the same embedder, which the generation stands for."""

    generation: int
    dimension: int

    @property
    def tag(self) -> bytes:
        return _GENERATION.pack(self.generation)


class Quantised(NamedTuple):
    """values * scale has length one, so a scaled dot product is a cosine."""

    values: bytes  # of int8; most vectors go only to compiled code, and so never need an array
    scale: float

    @property
    def array(self) -> NDArray[np.int8]:
        return np.frombuffer(self.values, np.int8)


def vector_in(message: Any) -> bytes:
    """The floats of its `vector` field, end to end. Reading them one by one takes far longer."""
    if not message.vector:
        return b""
    number = message.DESCRIPTOR.fields_by_name["vector"].number
    return packed_of(number, message.SerializeToString())


def quantise(vector: NDArray[np.float32] | bytes) -> Quantised:
    """Raises ValueError unless the vector has a direction."""
    floats = vector if isinstance(vector, bytes) else np.asarray(vector, np.float32).tobytes()
    return Quantised(*rounded(floats))


@cache
def layout_of(dimension: int) -> np.dtype[Any]:
    return np.dtype([("start", "<u4"), ("scale", "<f4"), ("values", "i1", (dimension,))])


def pack(space: Space, passages: Sequence[tuple[int, NDArray[np.float32]]]) -> bytes:
    """The stored form of a record's passages, each given as its start in the text and a vector."""
    return space.tag + _rows(space, passages, negated=False)


def pack_whole(space: Space, vector: Quantised) -> bytes:
    """The stored form of a record that has one vector for all its text."""
    return space.tag + _START_AND_SCALE.pack(0, vector.scale) + vector.values


def pack_sentences(space: Space, sentences: Sequence[tuple[int, NDArray[np.float32]]]) -> bytes:
    """What is appended to a record's packed passages."""
    return _rows(space, sentences, negated=True)


def _rows(space: Space, vectors: Sequence[tuple[int, NDArray[np.float32]]], negated: bool) -> bytes:
    parts: list[bytes] = []
    for start, vector in vectors:
        if vector.shape != (space.dimension,):
            raise ValueError(f"a vector has shape {vector.shape}, not ({space.dimension},)")
        values, scale = quantise(-vector if negated else vector)
        parts += [_START_AND_SCALE.pack(start, -scale if negated else scale), values]
    return b"".join(parts)


def is_sentence(scales: NDArray[np.float32]) -> NDArray[np.bool_]:
    return scales < 0


def part_of(space: Space, stored: bytes, number: int) -> tuple[int, bool]:
    """Where in its record's text one of the vectors begins, and whether it is a sentence's."""
    offset = _GENERATION.size + number * (_START_AND_SCALE.size + space.dimension)
    start, scale = _START_AND_SCALE.unpack_from(stored, offset)
    return start, scale < 0


def unpack(space: Space, stored: bytes) -> np.ndarray[Any, Any]:
    return np.frombuffer(stored, layout_of(space.dimension), offset=_GENERATION.size)


def unpack_each(
    space: Space, stored: list[bytes | None]
) -> tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.int8]]:
    """How many vectors each record has in the space; then all their scales, and their values."""
    counts, scales, values = split_stored(stored, space.tag, space.dimension)
    rows = np.frombuffer(values, np.int8).reshape(-1, space.dimension)
    return np.frombuffer(counts, np.int32), np.frombuffer(scales, np.float32), rows
