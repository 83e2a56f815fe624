# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The postings that BM25 is scored from. They take appends and deletes.

A deleted row stays in the postings with a length of zero, and is skipped when they are read, so
statistics always count live rows only. Readers may run together; a writer must be alone.

A term is known by its keyed 64-bit hash, as its text would take more room than its postings.
Among a million terms, the chance that any two share one is 3 in 100 million.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcpy

from memgrpc.text._words cimport prefetch

import numpy as np

cdef enum:
    MALLOC_OVERHEAD = 16
    TERMS_AT_ONCE = 32


cdef void* resized(void* memory, size_t size) except NULL:
    cdef void* moved = realloc(memory, size)
    if moved == NULL:
        raise MemoryError()
    return moved


cdef inline PostingList* place_of(PostingList* table, size_t capacity, uint64_t key) noexcept:
    return &table[mg_place_of(table, capacity, key)]


cdef class Postings:
    def __cinit__(self):
        self.grow_table()

    def __dealloc__(self):
        cdef size_t number
        for number in range(self.list_capacity):
            free(self.lists[number].items)
        free(self.lists)
        free(self.lengths)

    def add(self, uint32_t row, bytes keys not None):
        """Indexes a row, which must be higher than every row so far, by the keys of its terms."""
        cdef size_t capacity, length = len(keys) // sizeof(uint64_t)
        if row < self.row_count:
            raise ValueError("rows must be added in rising order")
        if row >= self.row_capacity:
            capacity = <size_t>row + row // 4 + 16
            self.lengths = <uint32_t*>resized(self.lengths, capacity * sizeof(uint32_t))
            self.nbytes += (capacity - self.row_capacity) * sizeof(uint32_t)
            self.row_capacity = capacity
        while self.row_count <= row:
            self.lengths[self.row_count] = 0
            self.row_count += 1
        self.lengths[row] = length + 1
        self.total_length += length
        self.live_count += 1

        cdef uint64_t some[TERMS_AT_ONCE]
        cdef size_t count, done = 0
        while done < length:
            count = min(length - done, <size_t>TERMS_AT_ONCE)
            memcpy(some, <const char*>keys + done * sizeof(uint64_t), count * sizeof(uint64_t))
            self.post(row, some, count)
            done += count

    cdef int post(self, uint32_t row, const uint64_t* keys, int count) except -1:
        """Asks for all these lists' memory first, since waiting for it is most of the work."""
        cdef PostingList* found[TERMS_AT_ONCE]
        cdef PostingList* postings
        cdef size_t capacity, places = 0
        cdef int at
        for at in range(count):
            prefetch(&self.lists[mg_home_of(self.list_capacity, keys[at])])
        while places != self.list_capacity:  # again if the table grew, since that moves the lists
            places = self.list_capacity
            for at in range(count):
                postings = self.find_or_create(keys[at])
                if postings.size:
                    prefetch(&postings.items[postings.size - 1])
                found[at] = postings
        for at in range(count):
            postings = found[at]
            if postings.size and postings.items[postings.size - 1].row == row:
                postings.items[postings.size - 1].count += 1
                continue
            if postings.size == postings.capacity:
                capacity = <size_t>postings.size + postings.size // 4 + 2
                postings.items = <Posting*>resized(postings.items, capacity * sizeof(Posting))
                self.nbytes += (capacity - postings.capacity) * sizeof(Posting)
                postings.capacity = capacity
            postings.items[postings.size] = Posting(row, 1)
            postings.size += 1
        return 0

    def remove(self, uint32_t row):
        if row < self.row_count and self.lengths[row]:
            self.total_length -= self.lengths[row] - 1
            self.live_count -= 1
            self.lengths[row] = 0
            self.has_deletes = True

    def frequency(self, term):
        """How many live rows hold the term."""
        cdef PostingList* postings = self.find(term)
        cdef size_t at, live = 0
        if postings == NULL:
            return 0
        if not self.has_deletes:
            return postings.size
        for at in range(postings.size):
            live += self.lengths[postings.items[at].row] != 0
        return live

    def rows_with(self, term):
        """The rising rows that hold the term, deleted ones too."""
        cdef PostingList* postings = self.find(term)
        cdef size_t at, count = postings.size if postings else 0
        rows = np.empty(count, np.int64)
        cdef int64_t[::1] out = rows
        for at in range(count):
            out[at] = postings.items[at].row
        return rows

    cdef PostingList* find(self, term) except? NULL:
        cdef PostingList* place = place_of(self.lists, self.list_capacity, key_of(term))
        return place if place.key else NULL

    cdef PostingList* find_or_create(self, uint64_t key) except NULL:
        if 5 * self.list_count >= 4 * self.list_capacity:
            self.grow_table()
        cdef PostingList* place = place_of(self.lists, self.list_capacity, key)
        if not place.key:
            place.key = key
            self.list_count += 1
            self.nbytes += MALLOC_OVERHEAD
        return place

    cdef int grow_table(self) except -1:
        cdef size_t at, capacity = self.list_capacity + self.list_capacity // 2 + 16
        cdef PostingList* table = <PostingList*>calloc(capacity, sizeof(PostingList))
        if table == NULL:
            raise MemoryError()
        for at in range(self.list_capacity):
            if self.lists[at].key:
                place_of(table, capacity, self.lists[at].key)[0] = self.lists[at]
        free(self.lists)
        self.nbytes += (capacity - self.list_capacity) * sizeof(PostingList)
        self.lists, self.list_capacity = table, capacity
        return 0
