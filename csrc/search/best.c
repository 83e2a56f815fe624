/* Keeps the best so many of the records that it is given. */
#include <float.h>

#include "search/steps.h"

static inline bool is_worse(const mg_entry *a, const mg_entry *b) {
    if (a->score != b->score) return a->score < b->score;
    if (a->time != b->time) return a->time < b->time;
    return a->sequence != b->sequence ? a->sequence < b->sequence : a->id < b->id;
}

/* Puts an entry in the heap's free place, or as far below it as it belongs. */
static void sink(mg_entry *heap, size_t count, size_t at, mg_entry entry) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count) child += is_worse(&heap[child + 1], &heap[child]);
        if (!is_worse(&heap[child], &entry)) break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

static void heapify(mg_best *best) {
    for (size_t at = best->count / 2; at--;) sink(best->entries, best->count, at, best->entries[at]);
}

mg_best mg_best_new(mg_work *work, size_t room) {
    size_t records = 0;
    for (size_t at = 0; at < work->search->table_count; at++)
        records += work->search->tables[at].size;
    room = mg_smaller(room, records);
    return (mg_best){mg_take(work, room, mg_entry), 0, room, room ? -FLT_MAX : INFINITY};
}

void mg_best_add(const mg_work *work, mg_best *best, mg_id id, double score) {
    if (!(score >= best->bar)) return;
    const mg_table *table = mg_table_of(work, id);
    mg_entry entry = {score, table->times[mg_row(id)], table->sequences[mg_row(id)], id};
    if (best->count < best->room) {
        best->entries[best->count++] = entry;
        if (best->count < best->room) return;
        heapify(best);
    } else if (is_worse(&best->entries[0], &entry)) {
        sink(best->entries, best->count, 0, entry);
    }
    best->bar = best->entries[0].score;
}

void mg_best_sort(mg_best *best) {
    if (best->count < best->room) heapify(best);
    for (size_t count = best->count; count > 1; count--) {
        mg_entry last = best->entries[count - 1];
        best->entries[count - 1] = best->entries[0];
        sink(best->entries, count - 1, 0, last);
    }
}
