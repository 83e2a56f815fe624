# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""BM25 over postings that take appends and deletes.

A deleted row stays in the postings with a length of zero, and is skipped when they are read, so
statistics always count live rows only. Readers may run together; a writer must be alone.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t
from libc.stdlib cimport free, realloc

cdef enum:
    TERM_OVERHEAD = 130  # bytes for a term's string, number and dictionary slot

cdef struct Posting:
    uint32_t row
    uint32_t count

cdef struct PostingList:
    Posting* items
    uint32_t size
    uint32_t capacity


cdef void* resized(void* memory, size_t size) except NULL:
    cdef void* moved = realloc(memory, size)
    if moved == NULL:
        raise MemoryError()
    return moved


@cython.final
cdef class Postings:
    cdef dict term_numbers
    cdef PostingList* lists
    cdef uint32_t* lengths  # per row: one more than its number of terms, or zero if not live
    cdef size_t list_count, list_capacity, row_count, row_capacity
    cdef bint has_deletes
    cdef readonly size_t live_count, total_length, nbytes

    def __cinit__(self):
        self.term_numbers = {}

    def __dealloc__(self):
        cdef size_t number
        for number in range(self.list_count):
            free(self.lists[number].items)
        free(self.lists)
        free(self.lengths)

    def add(self, uint32_t row, list terms not None):
        """Index a row, which must be higher than every row so far."""
        cdef PostingList* postings
        cdef size_t capacity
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
        self.lengths[row] = len(terms) + 1
        self.total_length += len(terms)
        self.live_count += 1

        for term in terms:
            postings = self.find(term)
            if postings == NULL:
                postings = self.create(term)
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

    def score(self, dict weights not None, double k1, double b, double average_length,
              const uint8_t[::1] allowed, float[::1] scores):
        """Add each term's weight (its IDF) times its saturated count to the allowed rows."""
        if allowed.shape[0] != scores.shape[0] or <size_t>scores.shape[0] < self.row_count:
            raise ValueError("allowed and scores must cover every row")
        if self.total_length == 0 or not weights:
            return
        cdef float base = k1 * (1 - b), slope = k1 * b / average_length
        cdef size_t found = 0, term_at, at
        cdef PostingList* postings
        cdef Posting posting
        cdef uint32_t length
        cdef PostingList** wanted = NULL
        cdef float* factors = NULL
        try:
            wanted = <PostingList**>resized(NULL, len(weights) * sizeof(PostingList*))
            factors = <float*>resized(NULL, len(weights) * sizeof(float))
            for term, weight in weights.items():
                wanted[found] = self.find(term)
                factors[found] = weight * (k1 + 1)
                found += wanted[found] != NULL
            with nogil:
                for term_at in range(found):
                    postings = wanted[term_at]
                    for at in range(postings.size):
                        posting = postings.items[at]
                        length = self.lengths[posting.row]
                        if length and allowed[posting.row]:
                            scores[posting.row] += factors[term_at] * posting.count / (
                                posting.count + base + slope * (length - 1))
        finally:
            free(wanted)
            free(factors)

    cdef PostingList* find(self, term) except? NULL:
        number = self.term_numbers.get(term)
        return NULL if number is None else &self.lists[<size_t>number]

    cdef PostingList* create(self, term) except NULL:
        cdef size_t capacity
        if self.list_count == self.list_capacity:
            capacity = self.list_count + self.list_count // 2 + 16
            self.lists = <PostingList*>resized(self.lists, capacity * sizeof(PostingList))
            self.nbytes += (capacity - self.list_capacity) * sizeof(PostingList)
            self.list_capacity = capacity
        self.lists[self.list_count] = PostingList(NULL, 0, 0)
        self.term_numbers[term] = self.list_count
        self.list_count += 1
        self.nbytes += TERM_OVERHEAD
        return &self.lists[self.list_count - 1]
