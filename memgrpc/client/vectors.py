"""Puts a caller's vector into a request.

protobuf converts a list one number at a time, which takes longer than all the rest of a request.
Packed floats are the same on the wire as in an array, so they are handed over as bytes instead.
"""

import struct
import sys
from functools import cache, lru_cache
from typing import Any, TypeVar

from memgrpc.api import Proto
from memgrpc.client.values import build
from memgrpc.errors import invalid

M = TypeVar("M", bound=Proto)
_LENGTH_DELIMITED = 2  # protobuf's wire type


def with_vector(message: M, vector: Any) -> M:
    """Sets the message's `vector` field, unless the vector is None."""
    if vector is None:
        return message
    if _is_float32_array(vector):
        packed: bytes | None = vector.tobytes()
    else:
        vector = vector.tolist() if hasattr(vector, "tolist") else vector
        packed = _packed(vector)
    if packed is None:  # protobuf takes any iterable, and says what is wrong with anything else
        message.MergeFrom(build(type(message), vector=vector))
    elif packed:
        message.MergeFromString(_header(message.DESCRIPTOR, len(packed)) + packed)
    else:
        raise invalid("vector", "is empty")
    return message


def _is_float32_array(vector: Any) -> bool:
    numpy = sys.modules.get("numpy")  # which the client does not need, and so never imports
    is_array = type(vector) is getattr(numpy, "ndarray", None)
    return is_array and vector.ndim == 1 and vector.dtype == _float32(numpy)


@cache
def _float32(numpy: Any) -> Any:
    return numpy.dtype("<f4")


@lru_cache(16)
def _header(descriptor: Any, size: int) -> bytes:
    tag = descriptor.fields_by_name["vector"].number << 3 | _LENGTH_DELIMITED
    return _varint(tag) + _varint(size)


def _packed(vector: Any) -> bytes | None:
    if not isinstance(vector, (list, tuple)):
        return None
    try:
        return struct.Struct(f"<{len(vector)}f").pack(*vector)
    except (struct.error, OverflowError):
        return None


def _varint(number: int) -> bytes:
    digits = []
    while number > 0x7F:
        digits.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*digits, number])
