/* Decides for one record at a time whether the search may find it. */
#include "search/steps.h"

size_t mg_first_from(mg_numbers rising, int64_t number) {
    size_t first = 0, count = rising.count;
    if (!count) return 0;
    for (size_t half; (half = count / 2); count -= half) /* with no branch to guess wrong */
        first += rising.items[first + half - 1] < number ? half : 0;
    return first + (rising.items[first] < number);
}

bool mg_among(mg_numbers rising, int64_t number) {
    size_t at = mg_first_from(rising, number);
    return at < rising.count && rising.items[at] == number;
}

static bool has_code(const mg_test *test, size_t row) {
    const mg_facet *facet = &test->facet;
    if (row >= facet->rows) return false;
    for (int32_t at = row ? facet->ends[row - 1] : 0; at < facet->ends[row]; at++)
        if (test->kind == MG_ANY_CODE || mg_among(test->among, facet->codes[at])) return true;
    return false;
}

static bool holds(const mg_test *test, size_t row) {
    const int64_t *numbers = test->column.items;
    switch (test->kind) {
    case MG_BETWEEN:
        return row < test->column.count && test->low <= numbers[row] && numbers[row] <= test->high;
    case MG_NUMBER_AMONG:
        return row < test->column.count && mg_among(test->among, numbers[row]);
    case MG_ROW_AMONG:
        return mg_among(test->among, (int64_t)row);
    default:
        return has_code(test, row);
    }
}

bool mg_passes(const mg_table *table, size_t row) {
    if (row >= table->size || (table->live && !table->live[row])) return false;
    for (const mg_test *test = table->tests; test; test = test->next)
        if (holds(test, row) == test->is_negated) return false;
    return true;
}

bool mg_is_allowed(const mg_work *work, mg_id id) {
    const mg_search *search = work->search;
    if (!mg_passes(mg_table_of(work, id), mg_row(id))) return false;
    if (work->groups[mg_table_number(id)]) return mg_group_of(work, id)->row == mg_row(id) + 1;
    return !search->has_least_cosine || mg_cosine(work, MG_QUERY, id, NULL) >= search->least_cosine;
}
