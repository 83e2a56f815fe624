/* The steps of a search, in order. */
#include "search/steps.h"

static void find_latest(mg_work *work) {
    const mg_search *search = work->search;
    mg_best latest = mg_best_new(work, search->limit);
    for (size_t number = 0; number < search->table_count && latest.room; number++) {
        const mg_table *table = &search->tables[number];
        /* Backwards, since later rows are mostly newer, and then few others need a closer look. */
        for (size_t row = table->size; row--;)
            mg_offer(work, &latest, mg_id_of(number, row), (double)table->times[row]);
    }
    mg_best_sort(work, &latest);
    mg_hit *hits = work->result->hits = mg_take(work, latest.count, mg_hit);
    for (size_t at = 0; at < latest.count; at++)
        hits[at] = (mg_hit){.id = latest.entries[at].id, .cosine = -INFINITY};
    work->result->hit_count = latest.count;
}

static void score(mg_work *work, mg_short_list *list) {
    const mg_search *search = work->search;
    if (search->order == MG_SIGNALS) {
        mg_link_messages(work, list);
        mg_score_by_signals(list);
        return;
    }
    for (mg_candidate *one = list->candidates; one < list->candidates + list->ids.count; one++) {
        const float cosine = fmaxf(-1, fminf(one->hit.cosine, 1)); /* rounding may pass either */
        const float own = search->keyword_weight ? one->hit.bm25 : cosine;
        one->hit.score = search->order == MG_RRF ? one->fused : own;
    }
}

static void keep_best(mg_work *work, const mg_short_list *list) {
    mg_best best = mg_best_new(work, work->search->limit);
    for (size_t at = 0; at < list->ids.count; at++)
        mg_best_add(work, &best, list->ids.items[at], list->candidates[at].hit.score);
    mg_best_sort(work, &best);
    mg_hit *hits = work->result->hits = mg_take(work, best.count, mg_hit);
    for (size_t at = 0; at < best.count; at++) {
        const mg_candidate *one = mg_find_candidate(list, best.entries[at].id);
        hits[at] = one->hit;
        if (work->search->order == MG_SIGNALS) hits[at].parts = mg_parts_of(work, list, one);
    }
    work->result->hit_count = best.count;
}

static void find_matches(mg_work *work) {
    if (work->search->is_helped) mg_call_helper(work);
    const mg_offers offers = mg_gather_offers(work);
    mg_short_list list = mg_short_list_new(work, &offers);
    mg_measure_matches(work, &offers, &list);
    mg_dismiss_helper(work);
    score(work, &list);
    keep_best(work, &list);
    mg_find_rivals(work);
    mg_await_helper(work);
}

bool mg_rank(const mg_search *search, mg_result *result) {
    mg_work work = {.search = search, .result = result};
    if (setjmp(work.out_of_memory)) return false;
    work.groups = mg_take(&work, search->table_count, mg_group *);
    if (search->order == MG_LATEST) find_latest(&work);
    else find_matches(&work);
    return true;
}
