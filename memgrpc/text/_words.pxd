from libc.stdint cimport uint32_t, uint64_t


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void* address) noexcept nogil


cdef enum:
    LONGEST_WORD = 16


cdef struct Entry:
    uint64_t head, tail  # the word's letters, padded with zeros
    uint32_t number  # zero in a free place


cdef inline Entry entry_of(const char* word, Py_ssize_t length, uint32_t number) noexcept:
    cdef Entry entry = Entry(0, 0, number)
    cdef Py_ssize_t at
    for at in range(length):
        entry.tail = entry.tail << 8 | entry.head >> 56
        entry.head = entry.head << 8 | <unsigned char>word[at]
    return entry


cdef class WordTable:
    cdef Entry* entries  # a hash table with linear probing
    cdef size_t count, capacity

    cdef uint32_t get(self, const char* word, Py_ssize_t length) noexcept
    cdef void number_each(self, Entry* words, int count) noexcept
    cdef int put(self, const char* word, Py_ssize_t length, uint32_t number) except -1
    cdef int grow(self) except -1
