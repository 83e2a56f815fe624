# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Chooses among the kernels of csrc/scan, and calls one by itself for tests and benchmarks."""

import numpy as np

SIGN_BLOCK = MG_SIGN_BLOCK

cdef mg_kernel kernels[MG_MAX_KERNELS]
cdef size_t kernel_count = mg_available_kernels(kernels)


cdef const mg_kernel* kernel_at(size_t number) except NULL:
    if number >= kernel_count:
        raise ValueError("this CPU has no such kernel")
    return &kernels[number]


def available_kernels():
    """Names of the kernels that this CPU runs. Searches use the first."""
    return [kernels[i].name.decode() for i in range(kernel_count)]


def dot_rows(const int8_t[:, ::1] rows, const int8_t[::1] query, size_t kernel=0):
    """The dot product of query with each row."""
    cdef const mg_kernel* chosen = kernel_at(kernel)
    if rows.shape[1] != query.shape[0]:
        raise ValueError("rows and query disagree in width")
    products = np.zeros(rows.shape[0], np.int32)
    cdef int32_t[::1] out = products
    if rows.shape[0] and rows.shape[1]:
        with nogil:
            chosen.dot_rows(&rows[0, 0], &query[0], rows.shape[0], rows.shape[1], &out[0])
    return products


def compare_signs(const uint64_t[:, :, ::1] blocks, const uint64_t[:, ::1] query, size_t kernel=0):
    """For each vector of the blocks, minus the weight of the signs that are not the query's."""
    cdef const mg_kernel* chosen = kernel_at(kernel)
    if (blocks.shape[1], blocks.shape[2], query.shape[1]) != (query.shape[0], MG_SIGN_BLOCK, 3):
        raise ValueError("blocks and query disagree in shape")
    agreements = np.zeros(blocks.shape[0] * MG_SIGN_BLOCK, np.float32)
    cdef float[::1] out = agreements
    if blocks.shape[0] and blocks.shape[1]:
        with nogil:
            chosen.compare_signs(&blocks[0, 0, 0], <const mg_weighted_signs*>&query[0, 0],
                                 blocks.shape[0], blocks.shape[1], &out[0])
    return agreements
