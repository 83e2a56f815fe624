# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The int8 vector scan and top-k selection. Shapes are checked, then the GIL is released once."""

from libc.float cimport FLT_MIN
from libc.math cimport INFINITY, nextafterf
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t

import numpy as np

cdef extern from "scan/dot.h" nogil:
    ctypedef void mg_dot_rows(const int8_t*, const int8_t*, size_t, size_t, int32_t*) noexcept
    ctypedef struct mg_kernel:
        const char* name
        mg_dot_rows* dot_rows
    enum: MG_MAX_KERNELS
    size_t mg_available_kernels(mg_kernel* kernels)

cdef enum:
    RUN = 256  # vectors per kernel call; their products stay in the first-level cache
    BLOCK = 32  # scores that are compared at once

cdef mg_kernel kernels[MG_MAX_KERNELS]
cdef size_t kernel_count = mg_available_kernels(kernels)


def available_kernels():
    """Names of the kernels that this CPU runs. Searches use the first."""
    return [kernels[i].name.decode() for i in range(kernel_count)]


def dot_rows(const int8_t[:, ::1] rows, const int8_t[::1] query, size_t kernel=0):
    """The dot product of query with each row."""
    if rows.shape[1] != query.shape[0] or kernel >= kernel_count:
        raise ValueError("rows and query disagree in width, or there is no such kernel")
    products = np.zeros(rows.shape[0], np.int32)
    cdef int32_t[::1] out = products
    if rows.shape[0] and rows.shape[1]:
        with nogil:
            kernels[kernel].dot_rows(&rows[0, 0], &query[0], rows.shape[0], rows.shape[1], &out[0])
    return products


def best_cosines(const int8_t[:, ::1] vectors, const float[::1] scales,
                 const int32_t[::1] owners, const uint8_t[::1] allowed,
                 const int8_t[::1] query, float query_scale, float[::1] best):
    """Raise best[row] to the cosine of each vector that an allowed row owns.

    An owner outside allowed, such as -1, marks a vector that is no longer in use.
    """
    cdef Py_ssize_t count = vectors.shape[0], width = vectors.shape[1], start = 0, end, slot
    cdef size_t rows = allowed.shape[0]
    cdef int32_t products[RUN]
    cdef float cosine
    if not (count == scales.shape[0] == owners.shape[0] and 0 < width == query.shape[0]
            and allowed.shape[0] == best.shape[0]):
        raise ValueError("the arrays disagree in shape")
    with nogil:
        while start < count:
            end = start
            while (end < count and end - start < RUN
                   and <size_t>owners[end] < rows and allowed[owners[end]]):
                end += 1
            if end == start:
                start += 1
                continue
            kernels[0].dot_rows(&vectors[start, 0], &query[0], end - start, width, products)
            for slot in range(start, end):
                cosine = products[slot - start] * scales[slot] * query_scale
                if cosine > best[owners[slot]]:
                    best[owners[slot]] = cosine
            start = end


cdef struct Order:
    const float* scores
    const int64_t* times
    const int64_t* sequences


cdef inline bint worse(const Order* order, int64_t a, int64_t b) noexcept nogil:
    if order.scores[a] != order.scores[b]:
        return order.scores[a] < order.scores[b]
    if order.times[a] != order.times[b]:
        return order.times[a] < order.times[b]
    return order.sequences[a] < order.sequences[b]


cdef void sink(const Order* order, int64_t* heap, Py_ssize_t size, Py_ssize_t at) noexcept nogil:
    """Restore, below at, a heap that has its worst row on top."""
    cdef int64_t row = heap[at]
    cdef Py_ssize_t child = 2 * at + 1
    while child < size:
        if child + 1 < size and worse(order, heap[child + 1], heap[child]):
            child += 1
        if not worse(order, heap[child], row):
            break
        heap[at] = heap[child]
        at = child
        child = 2 * at + 1
    heap[at] = row


cdef inline Py_ssize_t last_reaching(const float* scores, Py_ssize_t row, float bar) noexcept nogil:
    """The last row up to this one that scores at least bar, or -1."""
    cdef int reaching
    cdef Py_ssize_t at
    while row >= BLOCK and not scores[row] >= bar:
        reaching = 0
        for at in range(BLOCK):  # with no branch, so that the compiler vectorises it
            reaching |= scores[row - BLOCK + 1 + at] >= bar
        if reaching:
            break
        row -= BLOCK
    while row >= 0 and not scores[row] >= bar:
        row -= 1
    return row


def top_rows(const float[::1] scores, const int64_t[::1] times, const int64_t[::1] sequences,
             Py_ssize_t k, float above=-INFINITY):
    """The k best rows that score more than above, best first.

    Ties go to the later time, then the later sequence number, so row order never matters.
    """
    cdef Py_ssize_t count = scores.shape[0], size = 0, row = count - 1, at
    if times.shape[0] != count or sequences.shape[0] != count:
        raise ValueError("the arrays disagree in shape")
    k = min(k, count)
    if k <= 0:
        return np.empty(0, np.int64)
    result = np.empty(k, np.int64)
    cdef int64_t[::1] heap = result
    cdef Order order = Order(&scores[0], &times[0], &sequences[0])
    # Not a subnormal number, which a library in this process may have told the CPU to read as 0.
    cdef float bar = nextafterf(above, INFINITY) if above else FLT_MIN
    with nogil:
        # Backwards, since later rows are usually newer and so win ties without displacing any.
        while size < k:
            row = last_reaching(order.scores, row, bar)
            if row < 0:
                break
            heap[size] = row
            size += 1
            row -= 1
        for at in range(size // 2 - 1, -1, -1):
            sink(&order, &heap[0], size, at)
        while row >= 0:
            row = last_reaching(order.scores, row, scores[heap[0]])
            if row >= 0 and worse(&order, heap[0], row):
                heap[0] = row
                sink(&order, &heap[0], size, 0)
            row -= 1
        for at in range(size - 1, 0, -1):
            heap[0], heap[at] = heap[at], heap[0]
            sink(&order, &heap[0], at, 0)
    return result[:size]
