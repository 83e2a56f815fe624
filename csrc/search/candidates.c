/* The first step of a ranking: each ranker looks through all the tables, and offers its best. */
#include "search/steps.h"

static void offer_groups(const mg_work *work, size_t table, mg_offers *offers) {
    for (size_t code = 0; code < work->search->tables[table].group_count; code++) {
        const mg_group *group = &work->groups[table][code];
        if (!group->row) continue;
        const mg_id id = mg_id_of(table, group->row - 1);
        if (group->bm25 > 0) mg_best_add(work, &offers->by_keyword[MG_QUERY], id, group->bm25);
        mg_best_add(work, &offers->by_meaning[MG_QUERY], id, group->cosine);
    }
}

static void offer_matches(mg_work *work, size_t table, mg_probe probe, mg_offers *offers) {
    mg_best *by_keyword = &offers->by_keyword[probe], *by_meaning = &offers->by_meaning[probe];
    if (by_keyword->room) {
        const mg_scorer scorer = mg_scorer_new(work, table, probe, offers->rarities[probe]);
        mg_offer_keywords(work, table, scorer, by_keyword);
    }
    if (by_meaning->room) mg_offer_vectors(work, table, probe, by_meaning);
    mg_finish_tasks(work);
}

mg_offers mg_gather_offers(mg_work *work) {
    const mg_search *search = work->search;
    for (size_t table = 0; table < search->table_count; table++)
        mg_prefetch_terms(search, &search->tables[table].keywords);
    mg_offers offers = {
        .rarities = {mg_rarities(work, search->terms), mg_rarities(work, search->history_terms)},
        .by_keyword = {mg_best_new(work, search->keyword_weight ? search->depth : 0),
                       mg_best_new(work, search->history_terms.count ? MG_FROM_HISTORY : 0)},
        .by_meaning = {mg_best_new(work, search->semantic_weight ? search->depth : 0),
                       mg_best_new(work, search->probes[MG_HISTORY] ? MG_CANDIDATES : 0)},
        .by_period = mg_best_new(work, search->period_count ? search->depth : 0),
    };
    for (size_t table = 0; table < search->table_count; table++) {
        if (search->tables[table].group_count) {
            mg_choose_from_groups(work, table, offers.rarities[MG_QUERY]);
            offer_groups(work, table, &offers);
        } else {
            offer_matches(work, table, MG_QUERY, &offers);
        }
        offer_matches(work, table, MG_HISTORY, &offers);
        if (search->period_count) mg_offer_periods(work, table, &offers.by_period);
    }
    for (mg_probe probe = 0; probe < MG_PROBES; probe++) {
        mg_best_sort(work, &offers.by_keyword[probe]);
        mg_best_sort(work, &offers.by_meaning[probe]);
    }
    mg_best_sort(work, &offers.by_period);
    return offers;
}
