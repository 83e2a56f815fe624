# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The one compiled call of a search. It is described and checked first, and runs without the GIL.

csrc/search has the steps.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int8_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

from memgrpc.search._bm25 cimport key_of
from memgrpc.search._scan cimport kernel_at
from memgrpc.search._search cimport (
    MG_HISTORY,
    MG_LATEST,
    MG_ONE_RANKER,
    MG_QUERY,
    MG_RRF,
    MG_SIGNALS,
    mg_hit,
    mg_passes,
    mg_period,
    mg_rank,
    mg_release,
    mg_result,
    mg_rivalry,
    mg_rivals,
    mg_search,
    mg_signal,
    mg_signal_count,
    mg_signals,
    mg_table,
    mg_term,
    mg_terms,
)
from memgrpc.search._table cimport Holder, Table

import numpy as np


cdef tuple described(const mg_signal* signal):
    """Its name, what it is known of, the ranker whose weight scales it, and its family."""
    subject = ("any record", "history", "messages")[signal.subject]
    return signal.name.decode(), subject, signal.ranker.decode(), signal.family.decode()


SIGNALS = [described(&mg_signals[at]) for at in range(mg_signal_count)]
cdef list signal_names = [signal[0] for signal in SIGNALS]


@cython.final
cdef class Ranked:
    """A row that a search has found. _ranking.pxd has its fields."""


@cython.final
cdef class Search(Holder):
    """It finds the latest records, unless it is given a ranker."""

    cdef mg_search own
    cdef list tables

    def __init__(self, list tables not None, size_t kernel=0, bint is_helped=False):
        """A search that is helped shares its work with a second thread."""
        self.own.is_helped = is_helped
        self.tables, self.own.kernel, self.own.order = tables, kernel_at(kernel), MG_LATEST

    def by_keyword(self, dict terms not None, double weight, double k1, double b):
        """Each term comes with its share. With no weight they are only counted."""
        self.own.term_count, self.own.keyword_weight = len(terms), weight
        self.own.k1, self.own.b, self.own.order = k1, b, MG_ONE_RANKER
        if weight:
            self.own.terms = self.terms_of(list(terms.items()))

    def by_meaning(self, vector, double weight, least_cosine):
        """With no weight, the vector only gives the hits' similarities."""
        self.own.width, self.own.semantic_weight = len(vector.values), weight
        self.own.order = MG_ONE_RANKER
        self.set_probe(MG_QUERY, vector)
        if least_cosine is not None:
            self.own.has_least_cosine, self.own.least_cosine = True, least_cosine

    def fuse(self, double k):
        self.own.k, self.own.order = k, MG_RRF

    def by_signals(self, weights, list words not None, dict related not None, unsigned asks,
                   int64_t reference_time, bint uses_margins, bint adds_neighbours):
        """The weights are a line for messages, and one for other records.

        The words are terms of the query. `related` may give one some more, as packed mg_terms.
        """
        cdef mg_terms* own_words = <mg_terms*>self.take(len(words) * sizeof(mg_terms))
        cdef size_t at
        for at, word in enumerate(words):
            own_words[at] = self.word_of(word, related.get(word, b""))
        self.own.words, self.own.word_count = own_words, len(words)
        self.own.message_weights = <const double*>self.hold(weights, 8, 2 * mg_signal_count)
        self.own.other_weights = self.own.message_weights + mg_signal_count
        self.own.asks, self.own.reference_time, self.own.order = asks, reference_time, MG_SIGNALS
        self.own.uses_margins, self.own.adds_neighbours = uses_margins, adds_neighbours

    def with_history(self, dict terms not None, vector):
        self.own.history_terms = self.terms_of(list(terms.items()))
        if vector is not None:
            self.set_probe(MG_HISTORY, vector)

    def with_periods(self, list periods not None):
        cdef mg_period* own = <mg_period*>self.take(len(periods) * sizeof(mg_period))
        cdef size_t at
        for at, (start, end, half, first_day, end_day) in enumerate(periods):
            own[at] = mg_period(start, end, half, first_day, end_day)
        self.own.periods, self.own.period_count = own, len(periods)

    def with_rivals(self, size_t compared, int direction, double least_cosine, double most_lean):
        self.own.rivalry = mg_rivalry(compared, direction, least_cosine, most_lean)

    def run(self, size_t limit, size_t depth=0):
        """The best records, of which each ranker offers `depth`; and the rivals among them."""
        cdef mg_table* tables = <mg_table*>self.take(len(self.tables) * sizeof(mg_table))
        cdef Table table
        cdef size_t at
        for at, table in enumerate(self.tables):
            if table is None or (self.own.width and table.width != self.own.width):
                raise ValueError("a table's vectors are not as long as the query's")
            tables[at] = table.own
        self.own.tables, self.own.table_count = tables, len(self.tables)
        self.own.limit, self.own.depth = limit, depth or limit

        cdef mg_result result
        cdef mg_rivals pair
        cdef bint is_done
        memset(&result, 0, sizeof(result))
        try:
            with nogil:
                is_done = mg_rank(&self.own, &result)
            if not is_done:
                raise MemoryError()
            rivals = []
            for pair in result.rivals[:result.rival_count]:
                rivals.append((pair.upper, pair.lower, pair.cosine, pair.lean))
            return [ranked(tables, &result.hits[at]) for at in range(result.hit_count)], rivals
        finally:
            mg_release(&result)

    cdef mg_terms terms_of(self, list shares) except *:
        cdef mg_term* terms = <mg_term*>self.take(len(shares) * sizeof(mg_term))
        cdef size_t at
        for at, (term, share) in enumerate(shares):
            terms[at] = mg_term(key_of(term), share)
        return mg_terms(terms, len(shares))

    cdef mg_terms word_of(self, str term, bytes related) except *:
        cdef size_t size = len(related)
        if size % sizeof(mg_term):
            raise ValueError("a related term is cut short")
        cdef mg_term* terms = <mg_term*>self.take(sizeof(mg_term) + size)
        terms[0] = mg_term(key_of(term), 1)
        memcpy(terms + 1, <const char*>related, size)
        return mg_terms(terms, 1 + size // sizeof(mg_term))

    cdef int set_probe(self, size_t probe, vector) except -1:
        if not self.own.width:
            raise ValueError("the query has no vector")
        self.own.probes[probe] = <const int8_t*>self.hold(vector.values, 1, self.own.width)
        self.own.probe_scales[probe] = vector.scale
        return 0


cdef Ranked ranked(const mg_table* tables, const mg_hit* hit):
    cdef Ranked one = Ranked.__new__(Ranked)
    cdef size_t at
    one.source, one.row, one.score = hit.id >> 32, hit.id & <int64_t>0xFFFFFFFF, hit.score
    one.time = tables[one.source].times[one.row]
    one.sequence = tables[one.source].sequences[one.row]
    one.nearest_part, one.signals = hit.nearest_part, {}
    if hit.keyword_rank:
        one.keyword_rank = hit.keyword_rank
    if hit.bm25 > 0:
        one.keyword_score = hit.bm25
    if hit.semantic_rank:
        one.semantic_rank = hit.semantic_rank
    if hit.cosine > -INFINITY:
        one.similarity = max(-1, min(hit.cosine, 1))
    for at in range(mg_signal_count if hit.parts else 0):
        if hit.parts[at]:
            one.signals[signal_names[at]] = hit.parts[at]
    if hit.kind_part:
        one.signals["kind"] = hit.kind_part
    return one


def passing(Table table not None, const int64_t[::1] rows=None):
    """For each of the rows, or else for each of the table's, whether it passes the tests."""
    cdef bint is_all = rows is None
    cdef size_t at, count = table.own.size if is_all else <size_t>rows.shape[0]
    mask = np.empty(count, bool)
    cdef uint8_t[::1] out = mask.view(np.uint8)
    with nogil:
        for at in range(count):
            out[at] = mg_passes(&table.own, at if is_all else <size_t>rows[at])
    return mask
