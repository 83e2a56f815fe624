/* Ranks each group of a table, such as a file's passages, as one record: its best row stands for
 * it, with the group's best score from each ranker. This scores every row exactly. */
#include "search/steps.h"

static size_t code_of(const mg_facet *groups, size_t row) {
    return (size_t)groups->codes[groups->ends[row] - 1];
}

const mg_group *mg_group_of(const mg_work *work, mg_id id) {
    const mg_group *groups = work->groups[mg_table_number(id)];
    return groups ? &groups[code_of(&mg_table_of(work, id)->groups, mg_row(id))] : NULL;
}

static float highest(const mg_best *one) {
    return mg_higher(one->count ? (float)one->entries[0].score : 0, 1e-9f);
}

void mg_choose_from_groups(mg_work *work, size_t number, const double *rarities) {
    const mg_search *search = work->search;
    const mg_table *table = &search->tables[number];
    mg_best by_keyword = mg_best_new(work, 1), by_meaning = mg_best_new(work, 1);
    mg_offer_keywords(work, number, mg_scorer_new(work, number, MG_QUERY, rarities), &by_keyword);
    if (search->semantic_weight) mg_offer_vectors(work, number, MG_QUERY, &by_meaning);
    mg_finish_tasks(work);
    mg_best_sort(work, &by_keyword);
    mg_best_sort(work, &by_meaning);

    mg_group *groups = mg_take(work, table->group_count, mg_group);
    mg_scorer scorer = mg_scorer_new(work, number, MG_QUERY, rarities);
    for (size_t start = 0; start < table->size; start += MG_WINDOW) {
        mg_window window = {0};
        mg_score_window(&scorer, start, &window);
        for (size_t row = start; row < mg_smaller(start + MG_WINDOW, table->size); row++) {
            if (!mg_is_allowed(work, mg_id_of(number, row))) continue;
            const float bm25 = window.scores[row - start];
            const float cosine = mg_cosine(work, MG_QUERY, mg_id_of(number, row), NULL);
            float merit = bm25 / highest(&by_keyword);
            if (search->semantic_weight) merit += mg_higher(cosine, 0) / highest(&by_meaning);
            mg_group *group = &groups[code_of(&table->groups, row)];
            if (!group->row) *group = (mg_group){row + 1, merit, bm25, cosine};
            if (merit > group->merit) group->row = row + 1;
            group->merit = mg_higher(group->merit, merit);
            group->bm25 = mg_higher(group->bm25, bm25);
            group->cosine = mg_higher(group->cosine, cosine);
        }
    }
    work->groups[number] = groups;
}
