cimport cython
from libc.stdint cimport int64_t


@cython.final
cdef class Ranked:
    cdef public double score
    cdef public dict signals
    cdef public object keyword_rank, keyword_score, semantic_rank, similarity  # or None
    cdef public bytes stored  # its record, once that has been read
    cdef readonly Py_ssize_t source, row, nearest_part
    cdef readonly int64_t time, sequence
