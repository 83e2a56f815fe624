# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""BM25 over postings that take appends and deletes.

A deleted row stays in the postings with a length of zero, and is skipped when they are read, so
statistics always count live rows only. Readers may run together; a writer must be alone.

A term is known by its keyed 64-bit hash, as its text would take more room than its postings.
Among a million terms, the chance that any two share one is 3 in 100 million.
"""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc

cdef enum:
    MALLOC_OVERHEAD = 16


cdef void* resized(void* memory, size_t size) except NULL:
    cdef void* moved = realloc(memory, size)
    if moved == NULL:
        raise MemoryError()
    return moved


cdef inline uint64_t key_of(str term) except 0:
    # Python hashes a string's bytes in memory, which one wide letter can share with two narrow.
    return <uint64_t><Py_ssize_t>hash(term) + <uint64_t>len(term) or 1


cdef inline PostingList* place_of(PostingList* table, size_t capacity, uint64_t key) noexcept:
    """Where the key is, or else the free place for it."""
    cdef size_t at = key % capacity
    while table[at].key != key and table[at].key != 0:
        at = at + 1 if at + 1 < capacity else 0
    return &table[at]


cdef inline size_t first_reaching(PostingList* postings, size_t at, int64_t row) noexcept:
    """The first place after `at` with that row or a later one, found in steps that double."""
    cdef size_t step = 1
    while step:
        if at + step < postings.size and postings.items[at + step].row < row:
            at += step
            step *= 2
        else:
            step //= 2
    return at + 1


cdef class Postings:
    def __cinit__(self):
        self.grow_table()

    def __dealloc__(self):
        cdef size_t number
        for number in range(self.list_capacity):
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
            postings = self.find_or_create(key_of(term))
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

    def cover(self, list alternatives not None, const int64_t[::1] rows, float[::1] covered):
        """Raise each of the rising rows to the likeness of each (term, likeness) that it holds."""
        if rows.shape[0] != covered.shape[0]:
            raise ValueError("rows and covered disagree in length")
        cdef PostingList* postings
        cdef size_t ours, theirs
        cdef float likeness
        for term, likeness in alternatives:
            postings = self.find(term)
            ours = theirs = 0
            while postings != NULL and ours < postings.size and theirs < <size_t>rows.shape[0]:
                if postings.items[ours].row > rows[theirs]:
                    theirs += 1
                elif postings.items[ours].row < rows[theirs]:
                    ours = first_reaching(postings, ours, rows[theirs])
                else:
                    covered[theirs] = max(covered[theirs], likeness)
                    theirs += 1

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
