# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Rounds one vector to int8. On so few numbers, NumPy's own overhead would be most of the time."""

from libc.math cimport INFINITY, fabsf, isnan, rintf
from libc.stdint cimport int8_t, int64_t


cdef float peak_of(const float[:] vector) noexcept:
    """The largest magnitude, or zero if any value is not finite."""
    cdef float peak = 0, magnitude
    cdef Py_ssize_t at
    for at in range(vector.shape[0]):
        magnitude = fabsf(vector[at])
        if isnan(magnitude) or magnitude == INFINITY:
            return 0
        peak = max(peak, magnitude)
    return peak


def has_direction(const float[:] vector not None):
    """Whether it is finite and not all zeros."""
    return peak_of(vector) > 0


def rounded(const float[:] vector not None):
    """Its int8 values, the largest of which is 127, and the scale that gives them length one."""
    cdef float peak = peak_of(vector)
    if peak == 0:
        raise ValueError("a vector must be finite and not all zeros")
    cdef bytearray values = bytearray(vector.shape[0])
    cdef int8_t* out = <int8_t*><char*>values
    cdef int64_t squares = 0
    cdef Py_ssize_t at
    for at in range(vector.shape[0]):
        out[at] = <int8_t>rintf(vector[at] / peak * <float>127)
        squares += out[at] * out[at]
    return values, float(squares) ** -0.5
