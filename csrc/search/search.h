/* One whole search, from the filter to the best hits. It takes plain arrays and changes none of
 * them, so it needs no GIL. rank.c has the order of the steps. */
#ifndef MEMGRPC_SEARCH_H
#define MEMGRPC_SEARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "scan/kernels.h"
#include "search/postings.h"

/* A record: the number of its table in the upper half, and its row there in the lower. */
typedef int64_t mg_id;

typedef struct {
    const int64_t *items;
    size_t count;
} mg_numbers;

/* A facet. The codes of a row's values end at ends[row], and begin where the last row's end. */
typedef struct {
    const int32_t *ends, *codes;
    size_t rows;
} mg_facet;

typedef enum { MG_BETWEEN, MG_NUMBER_AMONG, MG_CODE_AMONG, MG_ANY_CODE, MG_ROW_AMONG } mg_test_kind;

typedef struct mg_test {
    mg_test_kind kind;
    bool is_negated;
    mg_numbers column; /* by row */
    mg_facet facet;
    int64_t low, high;
    mg_numbers among; /* rising */
    const struct mg_test *next;
} mg_test;

typedef struct {
    const mg_posting_list *lists;
    size_t list_capacity;
    const uint32_t *lengths; /* by row: one more than its number of terms, or zero if deleted */
    size_t live_count, total_length;
    bool has_deletes;
    const uint64_t *names; /* terms of the query that name a speaker, and so are no keywords here */
    size_t name_count;
    mg_numbers favoured; /* rising rows, which hold a phrase of the query */
    const float *favours; /* what each adds to its score */
} mg_keywords;

/* A search has up to two vectors to look for. */
typedef enum { MG_QUERY, MG_HISTORY, MG_PROBES } mg_probe;

typedef struct {
    const int8_t *values; /* by slot; a row's slots lie together */
    const float *scales;
    const int32_t *owners; /* the slot's row, or -1 */
    size_t slots;
    const int32_t *first_slots, *slot_counts; /* by row */
    size_t rows;
    /* For a large table: planes with one bit of each value in the first slots, which says whether it
     * is above the centre's. A probe casts so many votes, and so many of the rows that get the most
     * are then scored exactly. */
    const uint64_t *signs;
    const float *centre;
    size_t plane_words, signed_slots, votes, rescored;
    /* For a very large one: the slots that its graph found, among the first so many. */
    mg_numbers nearby[MG_PROBES];
    size_t graph_slots[MG_PROBES];
} mg_vectors;

enum { MG_BEFORE, MG_AFTER, MG_QUESTION, MG_LINKS };
/* These are Says and Asks of memgrpc/text/cues.py. */
enum { MG_SAYS_FIRST_PERSON = 1, MG_SAYS_TIME = 2, MG_SAYS_NUMBER = 4 };
enum {
    MG_ASKS_WHEN = 1,
    MG_ASKS_AMOUNT = 2,
    MG_ASKS_OF_THE_PAST = 4,
    MG_ASKS_OF_THE_ASSISTANT = 8,
    MG_ASKS_FOLLOWS_ON = 16,
};

typedef struct {
    size_t rows; /* zero unless the table holds messages */
    const int32_t *conversations, *voices;
    const int32_t *links; /* MG_LINKS for each row; -1 stands for none */
    const int16_t *says;
    const uint8_t *is_assistant;
    const float *lengths;
    mg_numbers named_voices; /* rising */
} mg_threads;

/* Days that a record's text names, as ordinals. */
typedef struct {
    int32_t row, first_day, end_day;
} mg_mention;

/* The records of one kind in one scope. */
typedef struct {
    size_t size;
    const int64_t *times, *sequences;
    const uint8_t *live; /* NULL if all are, which spares each row a cache miss */
    const mg_test *tests;
    mg_keywords keywords;
    mg_vectors vectors;
    mg_threads threads;
    const mg_mention *mentions; /* by rising row */
    size_t mention_count;
    mg_facet groups; /* if each group is ranked as one record */
    size_t group_count;
    bool states_facts;
} mg_table;

typedef struct {
    uint64_t key;
    double share; /* of a related word: how alike it is */
} mg_term;

typedef struct {
    const mg_term *items;
    size_t count;
} mg_terms;

typedef struct {
    int64_t start, end;
    int64_t half;               /* at this distance from it, a record is half as close */
    int32_t first_day, end_day; /* equal, if no text's dates are to be compared with it */
} mg_period;

/* Which pairs of hits to report as rivals. */
typedef struct {
    size_t compared; /* of the best hits */
    int direction;   /* 1 if the lower must be the newer, and -1 if the older */
    double least_cosine, most_lean;
} mg_rivalry;

typedef enum { MG_LATEST, MG_ONE_RANKER, MG_RRF, MG_SIGNALS } mg_order;

typedef struct {
    const mg_kernel *kernel;
    const mg_table *tables;
    size_t table_count;
    mg_order order;
    size_t depth, limit; /* how many each ranker offers, and how many hits are wanted */
    bool is_helped;      /* by a second thread */

    size_t term_count; /* of the query, even if no keywords are sought */
    mg_terms terms, history_terms;
    const mg_terms *words; /* each a term of the query, and then those related to it */
    size_t word_count;
    double k1, b;

    size_t width;
    const int8_t *probes[MG_PROBES]; /* NULL where there is none */
    float probe_scales[MG_PROBES];
    bool has_least_cosine;
    float least_cosine;

    double k, keyword_weight, semantic_weight; /* of the fusion */
    const double *message_weights, *other_weights; /* in the order of mg_signals */
    bool uses_margins, adds_neighbours;
    const mg_period *periods;
    size_t period_count;
    int64_t reference_time;
    unsigned asks;
    mg_rivalry rivalry;
} mg_search;

typedef struct {
    mg_id id;
    double score;
    float bm25, cosine;                  /* zero, and minus infinity, if it has none */
    int32_t keyword_rank, semantic_rank; /* from one, or zero */
    int32_t nearest_part;                /* which of its vectors */
    const double *parts;                 /* of the score, if by signals */
    double kind_part;
} mg_hit;

/* Two hits of one passage each, whose vectors are alike. */
typedef struct {
    size_t upper, lower; /* their places */
    double cosine;
    double lean; /* the query's cosine with their difference */
} mg_rivals;

typedef struct {
    mg_hit *hits;
    size_t hit_count;
    mg_rivals *rivals;
    size_t rival_count;
    void *memory;
} mg_result;

/* False if memory ran out. The result starts as zeros, and mg_release follows either way. */
bool mg_rank(const mg_search *search, mg_result *result);
void mg_release(mg_result *result);

/* Whether a row is live and passes its table's tests. */
bool mg_passes(const mg_table *table, size_t row);

typedef enum { MG_OF_ANY_RECORD, MG_OF_HISTORY, MG_OF_MESSAGES } mg_subject;
struct mg_short_list;
struct mg_candidate;

typedef struct {
    const char *name;
    double (*feature)(const struct mg_short_list *, const struct mg_candidate *);
    mg_subject subject;
    const char *ranker; /* whose weight in a query scales it */
    const char *family; /* a name that switches several signals off at once */
} mg_signal;

extern const mg_signal mg_signals[];
extern const size_t mg_signal_count;

#endif
