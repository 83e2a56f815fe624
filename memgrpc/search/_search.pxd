"""csrc/search/search.h, which explains each field."""

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t

from memgrpc.search._bm25 cimport PostingList
from memgrpc.search._scan cimport mg_kernel


cdef extern from "search/search.h" nogil:
    ctypedef struct mg_numbers:
        const int64_t* items
        size_t count

    ctypedef struct mg_facet:
        const int32_t* ends
        const int32_t* codes
        size_t rows

    ctypedef enum mg_test_kind:
        MG_BETWEEN, MG_NUMBER_AMONG, MG_CODE_AMONG, MG_ANY_CODE, MG_ROW_AMONG

    ctypedef struct mg_test:
        mg_test_kind kind
        bint is_negated
        mg_numbers column, among
        mg_facet facet
        int64_t low, high
        const mg_test* next

    ctypedef struct mg_keywords:
        const PostingList* lists
        const uint32_t* lengths
        size_t list_capacity, live_count, total_length, name_count
        bint has_deletes
        const uint64_t* names
        mg_numbers favoured
        const float* favours

    enum: MG_QUERY, MG_HISTORY, MG_PROBES, MG_LINKS

    ctypedef struct mg_vectors:
        const int8_t* values
        const float* scales
        const int32_t* owners
        const int32_t* first_slots
        const int32_t* slot_counts
        const uint64_t* signs
        const float* centre
        size_t slots, rows, plane_words, signed_slots, votes, rescored
        mg_numbers nearby[2]
        size_t graph_slots[2]

    ctypedef struct mg_threads:
        size_t rows
        const int32_t* conversations
        const int32_t* voices
        const int32_t* links
        const int16_t* says
        const uint8_t* is_assistant
        const float* lengths
        mg_numbers named_voices

    ctypedef struct mg_mention:
        pass

    ctypedef struct mg_table:
        size_t size, mention_count, group_count
        const int64_t* times
        const int64_t* sequences
        const uint8_t* live
        const mg_test* tests
        mg_keywords keywords
        mg_vectors vectors
        mg_threads threads
        const mg_mention* mentions
        mg_facet groups
        bint states_facts

    ctypedef struct mg_term:
        uint64_t key
        double share

    ctypedef struct mg_terms:
        const mg_term* items
        size_t count

    ctypedef struct mg_period:
        int64_t start, end, half
        int32_t first_day, end_day

    ctypedef struct mg_rivalry:
        size_t compared
        int direction
        double least_cosine, most_lean

    ctypedef enum mg_order:
        MG_LATEST, MG_ONE_RANKER, MG_RRF, MG_SIGNALS

    ctypedef struct mg_search:
        const mg_kernel* kernel
        const mg_table* tables
        mg_order order
        size_t table_count, depth, limit, term_count, word_count, width, period_count
        bint is_helped
        mg_terms terms, history_terms
        const mg_terms* words
        double k1, b, k, keyword_weight, semantic_weight
        const int8_t* probes[2]
        float probe_scales[2]
        bint has_least_cosine, uses_margins, adds_neighbours
        float least_cosine
        const double* message_weights
        const double* other_weights
        const mg_period* periods
        int64_t reference_time
        unsigned asks
        mg_rivalry rivalry

    ctypedef struct mg_hit:
        int64_t id
        double score, kind_part
        float bm25, cosine
        int32_t keyword_rank, semantic_rank, nearest_part
        const double* parts

    ctypedef struct mg_rivals:
        size_t upper, lower
        double cosine, lean

    ctypedef struct mg_result:
        mg_hit* hits
        mg_rivals* rivals
        size_t hit_count, rival_count

    ctypedef enum mg_subject:
        MG_OF_ANY_RECORD, MG_OF_HISTORY, MG_OF_MESSAGES

    ctypedef struct mg_signal:
        const char* name
        mg_subject subject
        const char* ranker
        const char* family

    const mg_signal* mg_signals
    const size_t mg_signal_count

    bint mg_rank(const mg_search* search, mg_result* result)
    void mg_release(mg_result* result)
    bint mg_passes(const mg_table* table, size_t row)
