/* Finds the records from the time that a query asks about, and those that speak of that time. */
#include "search/steps.h"

/* 1 within a period, and less with distance. */
static float closeness(const mg_search *search, int64_t time) {
    float close = 0;
    for (size_t at = 0; at < search->period_count; at++) {
        const mg_period *period = &search->periods[at];
        if (period->start <= time && time < period->end) return 1;
        const int64_t distance = time < period->start ? period->start - time : time + 1 - period->end;
        /* The step at the edge keeps "yesterday" apart from the first minutes of today. */
        close = mg_higher(close, (float)(0.7 * period->half / (period->half + distance)));
    }
    return close;
}

/* 1 if a row's text names days that all lie within a period, and less if some do. Its mentions
 * begin at *next, which is moved past them. */
static float mentioning(const mg_search *search, const mg_table *table, size_t row, size_t *next) {
    float inside = 0;
    for (; *next < table->mention_count && (size_t)table->mentions[*next].row == row; ++*next) {
        const mg_mention days = table->mentions[*next];
        for (size_t at = 0; at < search->period_count; at++) {
            const mg_period *period = &search->periods[at];
            int32_t shared = days.end_day < period->end_day ? days.end_day : period->end_day;
            shared -= days.first_day > period->first_day ? days.first_day : period->first_day;
            if (shared > 0)
                inside = mg_higher(inside, sqrtf((float)shared / (days.end_day - days.first_day)));
        }
    }
    return inside;
}

float mg_said_within(const mg_work *work, mg_id id) {
    return closeness(work->search, mg_table_of(work, id)->times[mg_row(id)]);
}

float mg_speaks_of(const mg_work *work, mg_id id) {
    const mg_table *table = mg_table_of(work, id);
    size_t first = 0;
    for (size_t end = table->mention_count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if ((size_t)table->mentions[middle].row < mg_row(id)) first = middle + 1;
        else end = middle;
    }
    return mentioning(work->search, table, mg_row(id), &first);
}

/* A quick test that all pass whose closeness is above a half. */
static bool is_near(const mg_search *search, int64_t time) {
    bool is_near = false;
    for (const mg_period *one = search->periods; one < search->periods + search->period_count; one++)
        is_near |= (one->start - one->half <= time) & (time < one->end + one->half);
    return is_near;
}

/* A query such as "what happened yesterday" resembles none of its answers. */
void mg_offer_periods(const mg_work *work, size_t number, mg_best *best) {
    const mg_table *table = &work->search->tables[number];
    for (size_t row = 0, next = 0; row < table->size; row++) {
        const bool names_days = next < table->mention_count && (size_t)table->mentions[next].row == row;
        if (!names_days && !is_near(work->search, table->times[row])) continue;
        const float close = mg_higher(closeness(work->search, table->times[row]),
                                      mentioning(work->search, table, row, &next));
        const mg_id id = mg_id_of(number, row);
        if (close <= 0.5f || !mg_is_allowed(work, id)) continue;
        const mg_group *group = mg_group_of(work, id);
        const float cosine = group ? group->cosine : mg_cosine(work, MG_QUERY, id, NULL);
        mg_best_add(work, best, id, close + mg_higher(cosine, 0));
    }
}
