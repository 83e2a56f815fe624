# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Makes and reads int8 vectors. On so few numbers, NumPy's overhead would be most of the time."""

from libc.stdint cimport int8_t, int32_t, int64_t
from libc.string cimport memcpy

cdef enum:
    MAGNITUDE = 0x7FFFFFFF  # a float's bits without its sign, which sort as its magnitude does
    INFINITE = 0x7F800000  # those of a NaN are higher still

cdef enum:  # as vectors.layout_of has them
    SCALE_AT = 4
    HEADER_BYTES = 8


cdef float peak_of(const char* floats, Py_ssize_t size) noexcept:
    """The largest magnitude, or zero if any value is not finite."""
    cdef int32_t bits, highest = 0
    cdef float peak
    cdef Py_ssize_t at
    for at in range(size):
        memcpy(&bits, floats + at * sizeof(float), sizeof(float))
        highest = max(highest, bits & <int32_t>MAGNITUDE)
    memcpy(&peak, &highest, sizeof(float))
    return peak if highest < INFINITE else 0


cdef inline int8_t nearest(float number) noexcept:
    """As rintf, which on x86 is a call. A float as large as this has no room for a fraction."""
    cdef float large = 3 << 22
    return <int8_t>((number + large) - large)


def rounded(bytes floats not None):
    """Its int8 values, the largest of which is 127, and the scale that gives them length one."""
    cdef Py_ssize_t at, size = len(floats) // sizeof(float)
    cdef const char* given = floats
    cdef float number, peak = peak_of(given, size)
    if peak == 0:
        raise ValueError("a vector must be finite and not all zeros")
    cdef bytearray values = bytearray(size)
    cdef int8_t* out = <int8_t*><char*>values
    cdef int64_t squares = 0
    for at in range(size):
        memcpy(&number, given + at * sizeof(float), sizeof(float))
        out[at] = nearest(number / peak * <float>127)
        squares += out[at] * out[at]
    return bytes(values), float(squares) ** -0.5


def split_stored(list stored not None, bytes tag not None, Py_ssize_t dimension):
    """How many vectors each record has with this tag; then all their scales, and their values."""
    cdef Py_ssize_t at, part, slot = 0, size = HEADER_BYTES + dimension
    cdef bytes one
    cdef bytearray counts = bytearray(len(stored) * sizeof(int32_t))
    cdef int32_t* count_of = <int32_t*><char*>counts
    if dimension < 1:
        raise ValueError("a vector has at least one dimension")
    for at, one in enumerate(stored):
        if one is not None and one.startswith(tag):
            if (len(one) - len(tag)) % size:
                raise ValueError("a stored vector is cut short")
            count_of[at] = (len(one) - len(tag)) // size
            slot += count_of[at]

    cdef bytearray scales = bytearray(slot * sizeof(float)), values = bytearray(slot * dimension)
    cdef const char* vector
    slot = 0
    for at, one in enumerate(stored):
        for part in range(count_of[at]):
            vector = <const char*>one + len(tag) + part * size
            memcpy(<char*>scales + slot * sizeof(float), vector + SCALE_AT, sizeof(float))
            memcpy(<char*>values + slot * dimension, vector + HEADER_BYTES, dimension)
            slot += 1
    return counts, scales, values
