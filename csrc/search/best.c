/* Keeps the best so many of the records that it is given. It gathers twice as many and then drops
 * the worse half. That costs a third of what a heap does, whose branches no CPU can foresee. */
#include <float.h>
#include <stdlib.h>

#include "search/steps.h"

static size_t capacity_for(size_t room) { return 2 * room + 8; }

mg_best mg_best_new(mg_work *work, size_t room) {
    size_t records = 0;
    for (size_t at = 0; at < work->search->table_count; at++)
        records += work->search->tables[at].size;
    room = mg_smaller(room, records);
    if (!room) return (mg_best){.bar = INFINITY};
    return (mg_best){.entries = mg_take(work, capacity_for(room), mg_entry),
                     .scratch = mg_take(work, capacity_for(room), double),
                     .room = room,
                     .bar = -FLT_MAX};
}

/* Moves the scores above the pivot to the front, and returns their number. */
static size_t partition(double *scores, size_t count, double pivot) {
    size_t front = 0;
    for (size_t at = 0; at < count; at++) {
        const double score = scores[at];
        scores[at] = scores[front];
        scores[front] = score;
        front += score > pivot;
    }
    return front;
}

/* The score that would be at this place if they were sorted, highest first. */
static double score_at(double *scores, size_t count, size_t place) {
    for (;;) {
        const double pivot = scores[count / 2];
        const size_t reaching = partition(scores, count, nextafter(pivot, -INFINITY));
        if (place >= reaching) {
            scores += reaching, count -= reaching, place -= reaching;
            continue;
        }
        count = reaching < count ? reaching : partition(scores, count, pivot);
        if (place >= count) return pivot;
    }
}

void mg_best_prune(mg_best *best) {
    if (best->count <= best->room) return;
    for (size_t at = 0; at < best->count; at++) best->scratch[at] = best->entries[at].score;
    const double bar = best->bar = score_at(best->scratch, best->count, best->room - 1);
    size_t kept = 0;
    for (size_t at = 0; at < best->count; at++) {
        best->entries[kept] = best->entries[at];
        kept += best->entries[at].score >= bar;
    }
    best->count = kept;
}

static int best_first(const void *one, const void *other) {
    const mg_entry *a = one, *b = other;
    if (a->score != b->score) return a->score > b->score ? -1 : 1;
    if (a->time != b->time) return a->time > b->time ? -1 : 1;
    if (a->sequence != b->sequence) return a->sequence > b->sequence ? -1 : 1;
    return a->id > b->id ? -1 : 1;
}

void mg_best_sort(const mg_work *work, mg_best *best) {
    mg_best_prune(best);
    if (!best->count) return;
    for (mg_entry *entry = best->entries; entry < best->entries + best->count; entry++) {
        const mg_table *table = mg_table_of(work, entry->id);
        entry->time = table->times[mg_row(entry->id)];
        entry->sequence = table->sequences[mg_row(entry->id)];
    }
    qsort(best->entries, best->count, sizeof(mg_entry), best_first);
    best->count = mg_smaller(best->count, best->room);
}

void mg_best_add(const mg_work *work, mg_best *best, mg_id id, double score) {
    if (!(score >= best->bar)) return;
    best->entries[best->count++] = (mg_entry){.score = score, .id = id};
    if (best->count < capacity_for(best->room)) return;
    mg_best_prune(best);
    if (best->count > best->room + best->room / 2) mg_best_sort(work, best); /* to break ties */
}
