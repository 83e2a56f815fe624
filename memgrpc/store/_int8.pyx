# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Rounds one vector to int8. On so few numbers, NumPy's own overhead would be most of the time."""

from cpython.float cimport PyFloat_AsDouble
from cpython.list cimport PyList_GetItem
from libc.math cimport INFINITY, fabsf, isnan, rintf
from libc.stdint cimport int8_t, int64_t


cdef float peak_of(const float* vector, Py_ssize_t size) noexcept:
    """The largest magnitude, or zero if any value is not finite."""
    cdef float peak = 0, magnitude
    cdef Py_ssize_t at
    for at in range(size):
        magnitude = fabsf(vector[at])
        if isnan(magnitude) or magnitude == INFINITY:
            return 0
        peak = max(peak, magnitude)
    return peak


cdef tuple rounded_floats(const float* vector, Py_ssize_t size):
    cdef Py_ssize_t at
    cdef float peak = peak_of(vector, size)
    if peak == 0:
        raise ValueError("a vector must be finite and not all zeros")
    cdef bytearray values = bytearray(size)
    cdef int8_t* out = <int8_t*><char*>values
    cdef int64_t squares = 0
    for at in range(size):
        out[at] = <int8_t>rintf(vector[at] / peak * <float>127)
        squares += out[at] * out[at]
    return values, float(squares) ** -0.5


def rounded(const float[::1] vector not None):
    """Its int8 values, the largest of which is 127, and the scale that gives them length one."""
    return rounded_floats(&vector[0] if vector.shape[0] else NULL, vector.shape[0])


def rounded_list(list numbers not None):
    """The same for Python's floats."""
    cdef Py_ssize_t at, size = len(numbers)
    cdef bytearray memory = bytearray(size * sizeof(float))
    cdef float* vector = <float*><char*>memory
    for at in range(size):
        vector[at] = <float>PyFloat_AsDouble(<object>PyList_GetItem(numbers, at))
    return rounded_floats(vector, size)
