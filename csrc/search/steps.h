/* What the steps of a search share. */
#ifndef MEMGRPC_STEPS_H
#define MEMGRPC_STEPS_H

#include <math.h>
#include <setjmp.h>

#include "search/search.h"

#define MG_CANDIDATES 100 /* a ranker's last candidate among so many marks what is unrelated */
#define MG_FROM_HISTORY 40 /* records that each ranker offers for the earlier turns */

static inline mg_id mg_id_of(size_t table, size_t row) { return (mg_id)(table << 32 | row); }
static inline size_t mg_table_number(mg_id id) { return (size_t)(id >> 32); }
static inline size_t mg_row(mg_id id) { return (size_t)(id & UINT32_MAX); }
static inline size_t mg_smaller(size_t a, size_t b) { return a < b ? a : b; }
/* fmaxf is a call on x86, for the sake of NaN, which no score is. */
static inline float mg_higher(float a, float b) { return a > b ? a : b; }

/* Asks for memory without waiting for it. gcc drops the calls of a function that only prefetches,
 * as having no effect, so this gives it one. */
static inline void mg_prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}

typedef struct {
    size_t row; /* that stands for it, plus one; or zero if none of its rows passes */
    float merit, bm25, cosine;
} mg_group;

typedef struct {
    const mg_search *search;
    mg_result *result;
    mg_group **groups; /* by table and then by code, or NULL */
    struct mg_helper *helper; /* while it runs */
    jmp_buf out_of_memory;
} mg_work;

static inline const mg_table *mg_table_of(const mg_work *work, mg_id id) {
    return &work->search->tables[mg_table_number(id)];
}

/* memory.c: zeros that last until mg_release. It does not return if there are none. */
void *mg_take_bytes(mg_work *work, size_t count, size_t size);
#define mg_take(work, count, type) ((type *)mg_take_bytes(work, count, sizeof(type)))

/* helper.c: a task writes only to what its job names, which others leave alone until
 * mg_finish_tasks. It cannot call mg_take. With no helper, a task is done as it is added. */
typedef void mg_task(const mg_work *work, void *job);

void mg_call_helper(mg_work *work);
void mg_add_task(mg_work *work, mg_task *task, void *job);
void mg_finish_tasks(mg_work *work);
void mg_dismiss_helper(mg_work *work); /* so that it ends while the caller goes on */
void mg_await_helper(mg_work *work);   /* which must come before the memory is released */

/* best.c: the best so many records. Ties go to the newer, so the order of rows never matters. */
typedef struct {
    double score;
    mg_id id;
    int64_t time, sequence; /* read only when it is sorted */
} mg_entry;

typedef struct {
    mg_entry *entries; /* more than its room, and in the order they came, until it is sorted */
    double *scratch;
    size_t count, room;
    double bar; /* no lower score can enter */
} mg_best;

mg_best mg_best_new(mg_work *work, size_t room);
void mg_best_add(const mg_work *work, mg_best *best, mg_id id, double score);
void mg_best_prune(mg_best *best); /* leaves the best, and all that tie with the last of them */
void mg_best_sort(const mg_work *work, mg_best *best);

/* filter.c */
bool mg_among(mg_numbers rising, int64_t number);
size_t mg_first_from(mg_numbers rising, int64_t number);
bool mg_is_allowed(const mg_work *work, mg_id id);

/* Most records score too low, so the filter is asked only about the others. */
static inline void mg_offer(const mg_work *work, mg_best *best, mg_id id, double score) {
    if (score >= best->bar && mg_is_allowed(work, id)) mg_best_add(work, best, id, score);
}

/* bm25.c */
#define MG_WINDOW 2048 /* rows that are scored at once */

typedef struct {
    const mg_posting *at, *end;
    float factor;
} mg_cursor;

typedef struct {
    const mg_keywords *keywords;
    mg_cursor *cursors;
    size_t cursor_count;
    mg_numbers favoured; /* those that are still to come */
    const float *favours;
    float base, slope;
} mg_scorer;

typedef struct {
    float scores[MG_WINDOW];
    uint64_t is_scored[MG_WINDOW / 64];
} mg_window;

void mg_prefetch_terms(const mg_search *search, const mg_keywords *keywords);
const double *mg_rarities(mg_work *work, mg_terms terms);
mg_scorer mg_scorer_new(mg_work *work, size_t table, mg_probe probe, const double *rarities);
void mg_score_window(mg_scorer *scorer, size_t start, mg_window *window);
void mg_score_rows(mg_work *work, mg_scorer scorer, mg_numbers ids, float *scores);
/* These two add a task. */
void mg_offer_keywords(mg_work *work, size_t table, mg_scorer scorer, mg_best *best);
void mg_cover(mg_work *work, size_t table, mg_terms word, mg_numbers ids, float *likenesses);

/* vectors.c: a row's cosine is that of its best vector, and minus infinity if it has none. */
float mg_cosine(const mg_work *work, mg_probe probe, mg_id id, int32_t *nearest_part);
void mg_prefetch_vectors(const mg_work *work, mg_numbers ids, size_t at); /* of those after it */
void mg_offer_vectors(mg_work *work, size_t table, mg_probe probe, mg_best *best);

/* signs.c: a row's score is the most votes that one of its vectors gets. */
mg_best mg_best_by_signs(mg_work *work, size_t table, mg_probe probe);

/* groups.c */
void mg_choose_from_groups(mg_work *work, size_t table, const double *rarities);
const mg_group *mg_group_of(const mg_work *work, mg_id id);

/* periods.c: each is from 0 to 1. */
float mg_said_within(const mg_work *work, mg_id id);
float mg_speaks_of(const mg_work *work, mg_id id);
void mg_offer_periods(const mg_work *work, size_t table, mg_best *best);

/* candidates.c: what each ranker offers, best first. */
typedef struct {
    const double *rarities[MG_PROBES];
    mg_best by_keyword[MG_PROBES], by_meaning[MG_PROBES], by_period;
} mg_offers;

mg_offers mg_gather_offers(mg_work *work);

/* short_list.c: the few hundred records that are scored, and what the signals may know of them. */
typedef struct {
    float keyword, meaning; /* the best among its messages on the list */
    double rrf;             /* their sum */
} mg_conversation;

typedef struct mg_candidate {
    mg_hit hit;
    int64_t time;
    float fused;
    /* How well it matches, from 0 for not at all to 1 for the best of all. */
    float rrf, keyword, meaning;
    float history; /* by keyword plus by meaning; if there is only one of them, it counts twice */
    float said_within, speaks_of;
    const float *words; /* each word's share of the query, if it or a related word is there */
    /* Only a message has the rest. A link to one that is not on the list leads to zeros. */
    const mg_conversation *conversation;
    const struct mg_candidate *earlier, *before, *after, *later, *question;
    float length;
    int says;
    bool is_assistant, is_named, is_opening;
} mg_candidate;

typedef struct mg_short_list {
    const mg_search *search;
    mg_candidate *candidates;
    mg_numbers ids; /* rising, and in the same order */
    double doubt;   /* above zero if even the best record is not much like the query */
} mg_short_list;

mg_short_list mg_short_list_new(mg_work *work, const mg_offers *offers);
mg_candidate *mg_find_candidate(const mg_short_list *list, mg_id id);
mg_numbers mg_ids_in_table(const mg_short_list *list, size_t table);

/* matches.c, threads.c and model.c fill the list in, in this order. */
void mg_measure_matches(mg_work *work, const mg_offers *offers, mg_short_list *list);
void mg_link_messages(mg_work *work, mg_short_list *list);
void mg_score_by_signals(mg_short_list *list);
const double *mg_parts_of(mg_work *work, const mg_short_list *list, const mg_candidate *candidate);

/* threads.c: the message that one is linked to, or -1. It takes -1 too. */
mg_id mg_linked(const mg_work *work, mg_id id, int link);

/* rivals.c */
void mg_find_rivals(mg_work *work);

#endif
