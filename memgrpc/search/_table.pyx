# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""What the compiled search is told of one index: its arrays, and the tests that a row must pass.

Nothing is copied. Sizes are checked here, while the GIL is held; that the rows, slots and codes in
the arrays point where they should is up to the index parts that wrote them.
"""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytearray cimport PyByteArray_AS_STRING
from libc.stdint cimport SIZE_MAX, int8_t, int16_t, int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport qsort

from memgrpc.search._bm25 cimport Postings, key_of
from memgrpc.search._scan cimport MG_MOST_VOTES, MG_TILE, MG_VOTE_MULTIPLE
from memgrpc.search._search cimport (
    MG_ANY_CODE,
    MG_BETWEEN,
    MG_CODE_AMONG,
    MG_LINKS,
    MG_NUMBER_AMONG,
    MG_PROBES,
    MG_ROW_AMONG,
    mg_keywords,
    mg_mention,
    mg_threads,
    mg_vectors,
)

import numpy as np


cdef class Holder:
    """Keeps alive the memory that a C structure points to."""

    def __cinit__(self):
        self.held = []

    cdef void* take(self, size_t size) except NULL:
        """So many zeros."""
        memory = bytearray(size + 1)
        self.held.append(memory)
        return PyByteArray_AS_STRING(memory)

    cdef const void* hold(self, array, size_t item_size, Py_ssize_t count) except? NULL:
        """A typed memoryview would do, but takes ten times as long, and a search needs dozens."""
        cdef Py_buffer buffer
        PyObject_GetBuffer(array, &buffer, PyBUF_C_CONTIGUOUS)
        cdef const void* items = buffer.buf
        cdef bint fits = <size_t>buffer.itemsize == item_size and (
            buffer.len == count * buffer.itemsize)
        PyBuffer_Release(&buffer)
        if not fits:
            raise ValueError(f"an array should have {count} items of {item_size} bytes")
        self.held.append(array)
        return items


cdef class Table(Holder):
    """Valid while the index's read lock is held. It starts with every live row passing."""

    def __init__(self, times, sequences, live):
        """If `live` is None, every row is live."""
        self.own.size = len(times)
        self.own.times = <const int64_t*>self.hold(times, 8, self.own.size)
        self.own.sequences = <const int64_t*>self.hold(sequences, 8, self.own.size)
        if live is not None:
            self.own.live = <const uint8_t*>self.hold(live, 1, self.own.size)

    def copy(self):
        cdef Table other = Table.__new__(Table)
        other.own, other.width, other.held = self.own, self.width, [self]
        return other

    def keep_between(self, column, int64_t low, int64_t high):
        cdef mg_test* test = self.new_test(False)
        test.kind, test.low, test.high, test.column = MG_BETWEEN, low, high, self.numbers(column)

    def keep_numbers(self, column, among):
        cdef mg_test* test = self.new_test(False)
        test.kind, test.column = MG_NUMBER_AMONG, self.numbers(column)
        test.among = self.numbers(np.unique(np.array(among, np.int64)))

    def keep_codes(self, column, among, bint is_negated=False):
        """The rows that have any of these codes in a facet. None stands for all its codes."""
        cdef mg_test* test = self.new_test(is_negated)
        test.kind, test.facet = MG_ANY_CODE if among is None else MG_CODE_AMONG, self.facet(column)
        if among is not None:
            test.among = self.rising(among, SIZE_MAX)

    def keep_rows(self, rows, bint is_negated=False):
        cdef mg_test* test = self.new_test(is_negated)
        test.kind, test.among = MG_ROW_AMONG, self.rising(rows, self.own.size)

    def set_keywords(self, Postings postings not None, names):
        """The names are the terms of the query that name a speaker here."""
        if postings.row_count > self.own.size:
            raise ValueError("the postings have more rows than the table")
        cdef mg_keywords* keywords = &self.own.keywords
        cdef uint64_t* keys = <uint64_t*>self.take(len(names) * sizeof(uint64_t))
        for at, name in enumerate(names):
            keys[at] = key_of(name)
        self.held.append(postings)
        keywords.lists, keywords.list_capacity = postings.lists, postings.list_capacity
        keywords.lengths, keywords.has_deletes = postings.lengths, postings.has_deletes
        keywords.live_count, keywords.total_length = postings.live_count, postings.total_length
        keywords.names, keywords.name_count = keys, len(names)

    def favour(self, rows, favours):
        """Adds these to the keyword scores of some rising rows, in place of any earlier favours."""
        self.own.keywords.favours = <const float*>self.hold(favours, 4, len(rows))
        self.own.keywords.favoured = self.rising(rows, self.own.size)

    def set_vectors(self, part, bint states_facts):
        cdef mg_vectors* vectors = &self.own.vectors
        owners, first_slots = part.owners.values, part.first_slots.values
        cdef size_t slots = len(owners), rows = len(first_slots), width = part.space.dimension
        vectors.values = <const int8_t*>self.hold(part.values.values, 1, slots * width)
        vectors.scales = <const float*>self.hold(part.scales.values, 4, slots)
        vectors.owners = <const int32_t*>self.hold(owners, 4, slots)
        vectors.first_slots = <const int32_t*>self.hold(first_slots, 4, rows)
        vectors.slot_counts = <const int32_t*>self.hold(part.slot_counts.values, 4, rows)
        vectors.slots, vectors.rows, self.width = slots, rows, width
        self.own.states_facts = states_facts

    def set_signs(self, planes, size_t tiles, centre, size_t votes, size_t rescored):
        """The planes may have room for more tiles. The votes are rounded up to suit the kernels."""
        cdef mg_vectors* vectors = &self.own.vectors
        cdef size_t words = planes.shape[1], slots = tiles * MG_TILE
        if tiles > min(vectors.slots, 64 * words) // MG_TILE:
            raise ValueError("there are more tiles than the table or the planes have")
        vectors.signs = <const uint64_t*>self.hold(planes, 8, words * self.width)
        vectors.plane_words = words
        vectors.centre = <const float*>self.hold(centre, 4, self.width)
        votes = max(<size_t>1, min(votes, <size_t>MG_MOST_VOTES)) + MG_VOTE_MULTIPLE - 1
        vectors.votes = votes - votes % MG_VOTE_MULTIPLE
        vectors.signed_slots, vectors.rescored = slots, rescored

    def ask_graph(self, size_t probe, values, size_t count, hnsw, members, size_t covered):
        """Has hnswlib find the nodes near the query or the history, whose slots are then scored.

        Its package has no headers to compile against, so this calls it through its binding.
        """
        cdef size_t width = len(values)
        if probe >= MG_PROBES or covered > self.own.vectors.slots or width != self.width:
            raise ValueError("the probe or the graph does not fit the table")
        cdef mg_numbers nodes = self.numbers(hnsw.knn_query(values, count, 1)[0][0])
        cdef mg_numbers firsts = self.numbers(members.firsts), ends = self.numbers(members.ends)
        cdef mg_numbers slots = self.numbers(members.slots)
        cdef size_t node, found = 0
        cdef int64_t at
        for node in nodes.items[:nodes.count]:
            if node >= min(firsts.count, ends.count) or not (
                0 <= firsts.items[node] <= ends.items[node] <= <int64_t>slots.count
            ):
                raise ValueError("a node's slots are not in the list")
            found += ends.items[node] - firsts.items[node]
        cdef int64_t* nearby = <int64_t*>self.take(found * sizeof(int64_t))
        found = 0
        for node in nodes.items[:nodes.count]:
            for at in range(firsts.items[node], ends.items[node]):
                nearby[found] = slots.items[at]
                found += 1
        qsort(nearby, found, sizeof(int64_t), lowest_first)
        self.own.vectors.nearby[probe] = checked_rising(mg_numbers(nearby, found), covered)
        self.own.vectors.graph_slots[probe] = covered

    def set_threads(self, part, named_voices):
        cdef mg_threads* threads = &self.own.threads
        cdef size_t rows = len(part.voices.values)
        threads.conversations = <const int32_t*>self.hold(part.conversations.values, 4, rows)
        threads.voices = <const int32_t*>self.hold(part.voices.values, 4, rows)
        threads.links = <const int32_t*>self.hold(part.links.values, 4, rows * MG_LINKS)
        threads.says = <const int16_t*>self.hold(part.says.values, 2, rows)
        threads.is_assistant = <const uint8_t*>self.hold(part.is_assistant.values, 1, rows)
        threads.lengths = <const float*>self.hold(part.lengths.values, 4, rows)
        threads.named_voices, threads.rows = self.rising(named_voices, SIZE_MAX), rows

    def set_mentions(self, spans):
        self.own.mentions = <const mg_mention*>self.hold(spans, 4, 3 * len(spans))
        self.own.mention_count = len(spans)

    def set_groups(self, column):
        """Ranks the rows that share a value of this facet as one record."""
        self.keep_codes(column, None)
        self.own.groups, self.own.group_count = self.facet(column), len(column.code_of)

    cdef mg_test* new_test(self, bint is_negated) except NULL:
        cdef mg_test* test = <mg_test*>self.take(sizeof(mg_test))
        test.is_negated, test.next = is_negated, self.own.tests
        self.own.tests = test
        return test

    cdef mg_numbers numbers(self, array) except *:
        return mg_numbers(<const int64_t*>self.hold(array, 8, len(array)), len(array))

    cdef mg_numbers rising(self, numbers, size_t end) except *:
        """From a list or an array."""
        if not len(numbers):
            return mg_numbers(NULL, 0)
        return checked_rising(self.numbers(np.ascontiguousarray(numbers, np.int64)), end)

    cdef mg_facet facet(self, column) except *:
        ends, codes = column.ends.values, column.codes.values
        return mg_facet(<const int32_t*>self.hold(ends, 4, len(ends)),
                        <const int32_t*>self.hold(codes, 4, len(codes)), len(ends))


cdef mg_numbers checked_rising(mg_numbers own, size_t end) except *:
    """Each must be above the last and below the end."""
    cdef size_t at
    for at in range(own.count):
        if own.items[at] <= (own.items[at - 1] if at else -1) or <size_t>own.items[at] >= end:
            raise ValueError("the numbers do not rise, or lie outside the table")
    return own


cdef int lowest_first(const void* one, const void* other) noexcept nogil:
    cdef int64_t a = (<const int64_t*>one)[0], b = (<const int64_t*>other)[0]
    return (a > b) - (a < b)
