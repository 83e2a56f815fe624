/* Lets a second thread run the keyword ranker while the caller scans the vectors. In a large table
 * both mostly wait for memory, and two cores can wait at once. The thread writes only to its
 * scorer and its list of the best. It must never call mg_take, which is for the caller alone. */
#include <pthread.h>

#include "search/steps.h"

struct mg_helper {
    pthread_t thread;
    const mg_work *work;
    size_t table;
    mg_scorer scorer;
    mg_best *best;
};

static void *help(void *argument) {
    const struct mg_helper *job = argument;
    mg_best best = *job->best; /* which shares a cache line with the caller's */
    mg_offer_keywords(job->work, job->table, job->scorer, &best);
    *job->best = best;
    return NULL;
}

static bool is_worth_a_thread(const mg_search *search, const mg_scorer *scorer) {
    size_t postings = 0;
    for (size_t at = 0; at < scorer->cursor_count; at++)
        postings += (size_t)(scorer->cursors[at].end - scorer->cursors[at].at);
    return search->helped_from && postings >= search->helped_from;
}

bool mg_hand_over_keywords(mg_work *work, size_t table, mg_scorer scorer, mg_best *best) {
    if (!is_worth_a_thread(work->search, &scorer)) return false;
    struct mg_helper *job = mg_take(work, 1, struct mg_helper);
    *job = (struct mg_helper){.work = work, .table = table, .scorer = scorer, .best = best};
    if (pthread_create(&job->thread, NULL, help, job)) return false;
    work->helper = job;
    return true;
}

void mg_await_helper(mg_work *work) {
    if (work->helper) pthread_join(work->helper->thread, NULL);
    work->helper = NULL;
}
