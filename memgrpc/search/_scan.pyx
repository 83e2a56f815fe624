# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Chooses among the kernels of csrc/scan, and calls one by itself for tests and benchmarks."""

import numpy as np

TILE = MG_TILE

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


def count_votes(const uint64_t[:, ::1] planes, const uint64_t[:, ::1] votes, size_t start,
                size_t kernel=0):
    """A plane for each binary digit of the vectors' counters. A vote is as in kernels.h."""
    cdef const mg_kernel* chosen = kernel_at(kernel)
    cdef size_t count = votes.shape[0], words = planes.shape[1]
    if not 0 < count <= MG_MOST_VOTES or count % MG_VOTE_MULTIPLE or votes.shape[1] != 2:
        raise ValueError("the votes have the wrong shape")
    if not 0 < words <= MG_STRETCH_WORDS or words % MG_TILE_WORDS:
        raise ValueError("votes are counted for a few whole tiles")
    if int(np.max(votes[:, 0])) + int(words) > planes.size:
        raise ValueError("a plane that is voted on is missing")
    cdef mg_ballot ballot = mg_ballot(<const mg_vote*>&votes[0, 0], count, 0)
    counters = np.zeros((mg_digits_for(count), MG_STRETCH_WORDS), np.uint64)
    cdef uint64_t[:, ::1] out = counters
    with nogil:
        chosen.count_votes(&planes[0, 0], words, &ballot, start, <void*>&out[0, 0])
    return counters[:, :words]
