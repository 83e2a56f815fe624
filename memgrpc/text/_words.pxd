from libc.stdint cimport uint32_t, uint64_t

cdef enum:
    LONGEST_WORD = 16


cdef struct Entry:
    uint64_t head, tail  # the word's letters, padded with zeros
    uint32_t number  # zero in a free place


cdef class WordTable:
    cdef Entry* entries  # a hash table with linear probing
    cdef size_t count, capacity

    cdef uint32_t get(self, const char* word, Py_ssize_t length) noexcept
    cdef int put(self, const char* word, Py_ssize_t length, uint32_t number) except -1
    cdef int grow(self) except -1
