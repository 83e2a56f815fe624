from libc.stdint cimport uint32_t, uint64_t

from memgrpc.text._words cimport key_of


cdef extern from "search/postings.h":
    ctypedef struct Posting "mg_posting":
        uint32_t row
        uint32_t count

    ctypedef struct PostingList "mg_posting_list":
        uint64_t key
        Posting* items
        uint32_t size
        uint32_t capacity

    size_t mg_home_of(size_t capacity, uint64_t key)
    size_t mg_place_of(const PostingList* lists, size_t capacity, uint64_t key)


cdef class Postings:
    cdef PostingList* lists  # a hash table with linear probing
    cdef uint32_t* lengths  # per row: one more than its number of terms, or zero if not live
    cdef size_t list_count, list_capacity, row_count, row_capacity
    cdef bint has_deletes
    cdef readonly size_t live_count, total_length, nbytes

    cdef int post(self, uint32_t row, const uint64_t* keys, int count) except -1
    cdef PostingList* find(self, term) except? NULL
    cdef PostingList* find_or_create(self, uint64_t key) except NULL
    cdef int grow_table(self) except -1
