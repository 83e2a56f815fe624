/* Finds pairs among the best hits that may state the same fact, where the lower is of the time
 * that the query wants. memgrpc/search/signals/recency.py reads their texts, and decides. */
#include "search/steps.h"

/* The slot of a hit that may state a fact in one passage, or -1. */
static int32_t only_slot(const mg_work *work, mg_id id) {
    const mg_table *table = mg_table_of(work, id);
    const size_t row = mg_row(id);
    const bool has_one = row < table->vectors.rows && table->vectors.slot_counts[row] == 1;
    return table->states_facts && has_one ? table->vectors.first_slots[row] : -1;
}

static double cosine_between(const mg_work *work, mg_id one, mg_id other) {
    const mg_vectors *ours = &mg_table_of(work, one)->vectors;
    const mg_vectors *theirs = &mg_table_of(work, other)->vectors;
    const size_t a = (size_t)only_slot(work, one), b = (size_t)only_slot(work, other);
    const size_t width = work->search->width;
    int32_t product;
    work->search->kernel->dot_rows(ours->values + a * width, theirs->values + b * width, 1, width,
                                   &product);
    return (double)product * ours->scales[a] * theirs->scales[b];
}

static int64_t time_of(const mg_work *work, mg_id id) {
    return mg_table_of(work, id)->times[mg_row(id)];
}

void mg_find_rivals(mg_work *work) {
    const mg_rivalry wanted = work->search->rivalry;
    mg_result *result = work->result;
    const size_t count = mg_smaller(wanted.compared, result->hit_count);
    result->rivals = mg_take(work, count * count, mg_rivals);
    for (size_t upper = 0; upper < count; upper++) {
        for (size_t lower = upper + 1; lower < count; lower++) {
            const mg_hit *high = &result->hits[upper], *low = &result->hits[lower];
            if (only_slot(work, high->id) < 0 || only_slot(work, low->id) < 0) continue;
            if (wanted.direction * (time_of(work, low->id) - time_of(work, high->id)) <= 0) continue;
            const double cosine = cosine_between(work, high->id, low->id);
            const double lean = (high->cosine - low->cosine) / sqrt(fmax(2 - 2 * cosine, 1e-6));
            if (cosine >= wanted.least_cosine && lean <= wanted.most_lean)
                result->rivals[result->rival_count++] = (mg_rivals){upper, lower, cosine, lean};
        }
    }
}
