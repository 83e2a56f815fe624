/* Measures how well each record on the short list matches: by keyword, by meaning, by related
 * words, by time, and with the turns before the query. */
#include "search/steps.h"

static float *keyword_scores(mg_work *work, const mg_offers *offers, mg_probe probe,
                             const mg_short_list *list) {
    float *scores = mg_take(work, list->ids.count, float);
    for (size_t table = 0; table < work->search->table_count; table++) {
        const mg_numbers ids = mg_ids_in_table(list, table);
        const mg_scorer scorer = mg_scorer_new(work, table, probe, offers->rarities[probe]);
        mg_score_rows(work, scorer, ids, scores + (ids.items - list->ids.items));
    }
    return scores;
}

static float highest(const float *scores, size_t count, float least) {
    for (size_t at = 0; at < count; at++) least = mg_higher(least, scores[at]);
    return least;
}

/* Embedders differ in their cosines' range, so the last candidate marks what is unrelated. */
static double unrelated(const mg_best *ranking) {
    return ranking->entries[mg_smaller(ranking->count, MG_CANDIDATES) - 1].score;
}

static float share_of_spread(const mg_best *ranking, float cosine) {
    if (!ranking->count) return 0;
    const double best = ranking->entries[0].score, last = unrelated(ranking);
    const float spread = 1.5f * mg_higher(mg_higher(best - last, 0.25 * (1 - last)), 1e-6f);
    return mg_higher((cosine + (float)(spread - best)) / spread, 0);
}

static float share_by_rank(const mg_search *search, int32_t rank) {
    return rank ? (float)((search->k + 1) / (search->k + rank)) : 0;
}

static void measure_rankers(mg_work *work, const mg_offers *offers, mg_short_list *list) {
    const mg_search *search = work->search;
    const float *scores = keyword_scores(work, offers, MG_QUERY, list);
    float best_bm25 = 1e-30f, best_fused = 1e-30f;
    for (size_t at = 0; at < list->ids.count; at++) {
        mg_hit *hit = &list->candidates[at].hit;
        mg_prefetch_vectors(work, list->ids, at);
        const float cosine = mg_cosine(work, MG_QUERY, hit->id, &hit->nearest_part);
        const mg_group *group = mg_group_of(work, hit->id);
        hit->bm25 = group ? group->bm25 : scores[at];
        hit->cosine = group ? group->cosine : cosine;
        best_bm25 = mg_higher(best_bm25, hit->bm25);
        best_fused = mg_higher(best_fused, list->candidates[at].fused);
    }
    const mg_best *by_meaning = &offers->by_meaning[MG_QUERY];
    for (mg_candidate *one = list->candidates; one < list->candidates + list->ids.count; one++) {
        one->rrf = one->fused / best_fused;
        if (search->uses_margins) {
            one->keyword = one->hit.bm25 / best_bm25;
            one->meaning = share_of_spread(by_meaning, one->hit.cosine);
        } else {
            one->keyword = share_by_rank(search, one->hit.keyword_rank);
            one->meaning = share_by_rank(search, one->hit.semantic_rank);
        }
    }
    if (by_meaning->count) {
        const double last = unrelated(by_meaning);
        list->doubt = 0.5 - (by_meaning->entries[0].score - last) / fmax(1 - last, 1e-6);
    }
}

static void measure_history(mg_work *work, const mg_offers *offers, mg_short_list *list) {
    const bool has_terms = work->search->history_terms.count;
    const bool has_vector = work->search->probes[MG_HISTORY];
    if (!has_terms && !has_vector) return;
    const float *scores = keyword_scores(work, offers, MG_HISTORY, list);
    const float best = highest(scores, list->ids.count, 1e-30f);
    for (size_t at = 0; at < list->ids.count; at++) {
        const float cosine = mg_cosine(work, MG_HISTORY, list->ids.items[at], NULL);
        const float both = scores[at] / best + share_of_spread(offers->by_meaning + MG_HISTORY, cosine);
        list->candidates[at].history = has_terms && has_vector ? both : 2 * both;
    }
}

/* Once rows have been deleted, working one out again would read all of the term's postings. */
static float rarity_of(mg_work *work, const mg_offers *offers, const mg_term *term) {
    const mg_terms known = work->search->terms;
    for (size_t at = 0; at < known.count; at++)
        if (known.items[at].key == term->key) return (float)offers->rarities[MG_QUERY][at];
    return (float)*mg_rarities(work, (mg_terms){term, 1});
}

/* For each word in turn, how nearly each record holds it, once the tasks are finished. */
static const float *likenesses_of(mg_work *work, const mg_short_list *list) {
    const mg_search *search = work->search;
    float *likenesses = mg_take(work, search->word_count * list->ids.count, float);
    for (size_t word = 0; word < search->word_count; word++) {
        for (size_t table = 0; table < search->table_count; table++) {
            const mg_numbers ids = mg_ids_in_table(list, table);
            float *own = likenesses + word * list->ids.count + (ids.items - list->ids.items);
            mg_cover(work, table, search->words[word], ids, own);
        }
    }
    return likenesses;
}

/* A word's share is its rarity, times how nearly it is there, out of all that the list holds. */
static void measure_words(mg_work *work, const mg_offers *offers, const float *likenesses,
                          mg_short_list *list) {
    const mg_search *search = work->search;
    const size_t count = list->ids.count, words = search->word_count;
    float *shares = mg_take(work, count * words, float), whole = 0;
    for (size_t word = 0; word < words; word++, likenesses += count) {
        const float rarity = rarity_of(work, offers, search->words[word].items);
        for (size_t at = 0; at < count; at++) shares[at * words + word] = likenesses[at] * rarity;
        whole += highest(likenesses, count, 0) * rarity;
    }
    for (size_t at = 0; at < count * words; at++) shares[at] /= mg_higher(whole, 1e-9f);
    for (size_t at = 0; at < count; at++) list->candidates[at].words = shares + at * words;
}

void mg_measure_matches(mg_work *work, const mg_offers *offers, mg_short_list *list) {
    const float *likenesses = likenesses_of(work, list);
    measure_rankers(work, offers, list);
    measure_history(work, offers, list);
    mg_finish_tasks(work);
    measure_words(work, offers, likenesses, list);
    for (size_t at = 0; work->search->period_count && at < list->ids.count; at++) {
        list->candidates[at].said_within = mg_said_within(work, list->ids.items[at]);
        list->candidates[at].speaks_of = mg_speaks_of(work, list->ids.items[at]);
    }
}
