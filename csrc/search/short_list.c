/* Joins the rankers' offers and their neighbours in one list, and fuses the ranks by RRF. */
#include "search/steps.h"

#define WITH_NEIGHBOURS 30 /* of each ranker's best */
enum { TURNS_BACK = 2, TURNS_ON = 3 }; /* an answer may take a few turns */

typedef struct {
    mg_id *ids;
    size_t count;
} gathered;

static void add_neighbours(const mg_work *work, mg_id id, int link, int steps, gathered *all) {
    while (steps-- && (id = mg_linked(work, id, link)) >= 0)
        if (mg_is_allowed(work, id)) all->ids[all->count++] = id;
}

static void add_offers(const mg_work *work, const mg_best *offers, size_t most, gathered *all) {
    for (size_t at = 0; at < mg_smaller(offers->count, most); at++) {
        const mg_id id = all->ids[all->count++] = offers->entries[at].id;
        if (at < WITH_NEIGHBOURS && work->search->adds_neighbours) {
            add_neighbours(work, id, MG_BEFORE, TURNS_BACK, all);
            add_neighbours(work, id, MG_AFTER, TURNS_ON, all);
        }
    }
}

/* A radix sort, which passes over the bytes that are zero in every id. */
static mg_numbers sorted_once_each(mg_work *work, gathered all) {
    mg_id *from = all.ids, *to = mg_take(work, all.count, mg_id), used = 0;
    for (size_t at = 0; at < all.count; at++) used |= from[at];
    for (int shift = 0; shift < 64; shift += 8) {
        if (!(used >> shift & 255)) continue;
        size_t starts[257] = {0};
        for (size_t at = 0; at < all.count; at++) starts[(from[at] >> shift & 255) + 1]++;
        for (size_t byte = 1; byte < 256; byte++) starts[byte] += starts[byte - 1];
        for (size_t at = 0; at < all.count; at++) to[starts[from[at] >> shift & 255]++] = from[at];
        mg_id *spare = from;
        from = to, to = spare;
    }
    size_t count = 0;
    for (size_t at = 0; at < all.count; at++)
        if (!count || from[at] != from[count - 1]) from[count++] = from[at];
    return (mg_numbers){from, count};
}

mg_candidate *mg_find_candidate(const mg_short_list *list, mg_id id) {
    const size_t at = mg_first_from(list->ids, id);
    return at < list->ids.count && list->ids.items[at] == id ? &list->candidates[at] : NULL;
}

mg_numbers mg_ids_in_table(const mg_short_list *list, size_t table) {
    const size_t first = mg_first_from(list->ids, mg_id_of(table, 0));
    const size_t end = mg_first_from(list->ids, mg_id_of(table + 1, 0));
    return (mg_numbers){list->ids.items + first, end - first};
}

static void fuse(const mg_offers *offers, mg_short_list *list) {
    const mg_search *search = list->search;
    const mg_best *by_keyword = &offers->by_keyword[MG_QUERY];
    const mg_best *by_meaning = &offers->by_meaning[MG_QUERY];
    for (size_t at = 0; at < by_keyword->count; at++) {
        mg_candidate *found = mg_find_candidate(list, by_keyword->entries[at].id);
        found->hit.keyword_rank = (int32_t)at + 1;
        found->fused += search->keyword_weight / (search->k + found->hit.keyword_rank);
    }
    for (size_t at = 0; at < by_meaning->count; at++) {
        mg_candidate *found = mg_find_candidate(list, by_meaning->entries[at].id);
        found->hit.semantic_rank = (int32_t)at + 1;
        found->fused += search->semantic_weight / (search->k + found->hit.semantic_rank);
    }
}

mg_short_list mg_short_list_new(mg_work *work, const mg_offers *offers) {
    const mg_best *each[] = {offers->by_keyword + MG_QUERY, offers->by_meaning + MG_QUERY,
                             offers->by_keyword + MG_HISTORY, offers->by_meaning + MG_HISTORY,
                             &offers->by_period};
    enum { OFFERS = sizeof each / sizeof *each };
    size_t room = OFFERS * WITH_NEIGHBOURS * (TURNS_BACK + TURNS_ON);
    for (size_t at = 0; at < OFFERS; at++) room += each[at]->count;
    gathered all = {mg_take(work, room, mg_id), 0};
    for (size_t at = 0; at < OFFERS; at++) {
        const bool is_history = each[at] == offers->by_meaning + MG_HISTORY;
        add_offers(work, each[at], is_history ? MG_FROM_HISTORY : SIZE_MAX, &all);
    }

    mg_short_list list = {.search = work->search, .ids = sorted_once_each(work, all)};
    list.candidates = mg_take(work, list.ids.count, mg_candidate);
    for (size_t at = 0; at < list.ids.count; at++) {
        const mg_id id = list.candidates[at].hit.id = list.ids.items[at];
        list.candidates[at].time = mg_table_of(work, id)->times[mg_row(id)];
    }
    fuse(offers, &list);
    return list;
}
