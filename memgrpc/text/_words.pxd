from libc.stdint cimport uint64_t


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void* address) noexcept nogil


cdef enum:
    LONGEST_WORD = 16


cdef struct Entry:
    uint64_t head, tail  # the word's letters, padded with zeros
    uint64_t number  # zero in a free place


cdef inline void add_letter(Entry* entry, unsigned char letter) noexcept:
    entry.tail = entry.tail << 8 | entry.head >> 56
    entry.head = entry.head << 8 | letter


cdef inline Entry entry_of(const char* word, Py_ssize_t length) noexcept:
    cdef Entry entry = Entry(0, 0, 0)
    cdef Py_ssize_t at
    for at in range(length):
        add_letter(&entry, word[at])
    return entry


cdef inline uint64_t key_of(str term) except 0:
    """What an index knows a term by. It is never zero, and holds only within this process."""
    # Python hashes a string's bytes in memory, which one wide letter can share with two narrow.
    return <uint64_t><Py_ssize_t>hash(term) + <uint64_t>len(term) or 1


cdef str word_of(Entry entry)


cdef class WordTable:
    cdef Entry* entries  # a hash table with linear probing
    cdef size_t count, capacity

    cdef uint64_t get(self, const char* word, Py_ssize_t length) noexcept
    cdef uint64_t number_of(self, Entry word) noexcept
    cdef void expect(self, Entry word) noexcept
    cdef int put(self, Entry word, uint64_t number) except -1
    cdef int grow(self) except -1
