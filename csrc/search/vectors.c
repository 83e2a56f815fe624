/* The semantic ranker. It scans every vector of a small table. In a larger one, the vectors' signs
 * or a graph name a few hundred rows, and only those are scored. */
#include "search/steps.h"

#define RUN 256  /* vectors for each call of a kernel; their scores stay in the first-level cache */
#define GLANCE 16 /* scores that are compared with the bar at once */
#define AHEAD 8   /* records, whose vectors are asked for early */

static void score_slots(const mg_work *work, const mg_vectors *vectors, mg_probe probe, size_t first,
                        size_t count, float *cosines) {
    const mg_search *search = work->search;
    int32_t products[RUN];
    search->kernel->dot_rows(vectors->values + first * search->width, search->probes[probe], count,
                             search->width, products);
    for (size_t at = 0; at < count; at++)
        cosines[at] = products[at] * vectors->scales[first + at] * search->probe_scales[probe];
}

float mg_cosine(const mg_work *work, mg_probe probe, mg_id id, int32_t *nearest_part) {
    const mg_vectors *vectors = &mg_table_of(work, id)->vectors;
    float best = -INFINITY, cosines[RUN];
    if (mg_row(id) >= vectors->rows || !work->search->probes[probe]) return best;
    const size_t first = (size_t)vectors->first_slots[mg_row(id)];
    const size_t parts = (size_t)vectors->slot_counts[mg_row(id)];
    for (size_t done = 0; done < parts; done += RUN) {
        const size_t count = mg_smaller(RUN, parts - done);
        score_slots(work, vectors, probe, first + done, count, cosines);
        for (size_t at = 0; at < count; at++) {
            if (nearest_part && cosines[at] > best) *nearest_part = (int32_t)(done + at);
            best = mg_higher(best, cosines[at]);
        }
    }
    return best;
}

/* A record misses every cache twice: for where its slots are, and then for them. */
void mg_prefetch_vectors(const mg_work *work, mg_numbers ids, size_t at) {
    if (at + 2 * AHEAD < ids.count) {
        const mg_id id = ids.items[at + 2 * AHEAD];
        const mg_vectors *vectors = &mg_table_of(work, id)->vectors;
        if (mg_row(id) < vectors->rows) {
            mg_prefetch(vectors->first_slots + mg_row(id));
            mg_prefetch(vectors->slot_counts + mg_row(id));
        }
    }
    if (at + AHEAD >= ids.count) return;
    const mg_id id = ids.items[at + AHEAD];
    const mg_vectors *vectors = &mg_table_of(work, id)->vectors;
    if (mg_row(id) >= vectors->rows) return;
    const size_t slot = (size_t)vectors->first_slots[mg_row(id)], width = work->search->width;
    for (size_t byte = 0; byte < width; byte += 64)
        mg_prefetch(vectors->values + slot * width + byte);
    mg_prefetch(vectors->scales + slot);
}

/* Takes the scores of slots in their order, and offers each row once, with its best. */
typedef struct {
    const mg_work *work;
    size_t table;
    mg_best *best;
    int32_t row; /* that waits in case its next slot is better, or -1 */
    float score;
} row_merger;

static void flush(row_merger *merger) {
    if (merger->row < 0) return;
    const mg_id id = mg_id_of(merger->table, (size_t)merger->row);
    mg_offer(merger->work, merger->best, id, merger->score);
    merger->row = -1;
}

static void merge(row_merger *merger, const int32_t *owners, const float *scores, size_t count) {
    for (size_t start = 0; start < count; start += GLANCE) {
        const float bar = (float)merger->best->bar;
        const size_t end = mg_smaller(start + GLANCE, count);
        if (end - start == GLANCE) {
            int reaching = 0;
#pragma GCC unroll 1 /* unrolled first, it would not be vectorised */
            for (size_t at = 0; at < GLANCE; at++) reaching |= scores[start + at] >= bar;
            if (!reaching) continue;
        }
        size_t places[GLANCE], found = 0; /* gathered with no branch to guess wrong */
        for (size_t at = start; at < end; at++) places[found] = at, found += scores[at] >= bar;
        for (size_t next = 0; next < found; next++) {
            const size_t at = places[next];
            if (owners[at] != merger->row) flush(merger);
            merger->score = merger->row < 0 ? scores[at] : mg_higher(merger->score, scores[at]);
            merger->row = owners[at];
        }
    }
}

static void scan(const mg_work *work, size_t table, mg_probe probe, size_t first, mg_best *best) {
    const mg_vectors *vectors = &work->search->tables[table].vectors;
    row_merger merger = {work, table, best, -1, 0};
    float cosines[RUN];
    for (; first < vectors->slots; first += RUN) {
        const size_t count = mg_smaller(RUN, vectors->slots - first);
        for (size_t slot = first; slot < first + count; slot += 64 / sizeof(float)) {
            mg_prefetch(vectors->scales + slot); /* these arrive while the kernel runs */
            mg_prefetch(vectors->owners + slot);
        }
        score_slots(work, vectors, probe, first, count, cosines);
        merge(&merger, vectors->owners + first, cosines, count);
    }
    flush(&merger);
}

/* The first slot of the row that owns this one, or else the slot itself. */
static size_t row_start(const mg_vectors *vectors, size_t slot) {
    if (slot >= vectors->slots || vectors->owners[slot] < 0) return slot;
    return (size_t)vectors->first_slots[vectors->owners[slot]];
}

typedef struct {
    mg_probe probe;
    mg_numbers ids;
    float *cosines;
} rescoring;

static void rescore_some(const mg_work *work, void *job) {
    const rescoring own = *(rescoring *)job;
    for (size_t at = 0; at < own.ids.count; at++) {
        mg_prefetch_vectors(work, own.ids, at);
        own.cosines[at] = mg_cosine(work, own.probe, own.ids.items[at], NULL);
    }
}

/* Scores these rows exactly, except those whose slots the scan from `rest` on will reach. */
static void rescore(mg_work *work, const mg_vectors *vectors, mg_probe probe, const mg_best *rough,
                    size_t rest, mg_best *best) {
    const size_t count = rough->count, middle = count / 2;
    if (!count) return;
    mg_id *ids = mg_take(work, count, mg_id);
    for (size_t at = 0; at < count; at++) ids[at] = rough->entries[at].id;
    float *cosines = mg_take(work, count, float);
    rescoring *halves = mg_take(work, 2, rescoring);
    halves[0] = (rescoring){probe, {ids, middle}, cosines};
    halves[1] = (rescoring){probe, {ids + middle, count - middle}, cosines + middle};
    mg_add_task(work, rescore_some, &halves[0]);
    mg_add_task(work, rescore_some, &halves[1]);
    mg_finish_tasks(work);
    for (size_t at = 0; at < count; at++) {
        const bool may_enter = cosines[at] >= best->bar; /* which spares most a cache miss */
        if (may_enter && (size_t)vectors->first_slots[mg_row(ids[at])] < rest)
            mg_best_add(work, best, ids[at], cosines[at]);
    }
}

/* The graph knows no filter. This fails if the filter shuts out most of what it found. */
static bool take_nearby(mg_work *work, size_t table, mg_probe probe, size_t wanted, mg_best *rough) {
    const mg_vectors *vectors = &work->search->tables[table].vectors;
    const mg_numbers slots = vectors->nearby[probe];
    *rough = mg_best_new(work, slots.count);
    size_t rows = 0;
    int32_t last = -1;
    for (size_t at = 0; at < slots.count; at++) {
        const int32_t row = vectors->owners[slots.items[at]];
        if (row < 0 || row == last) continue;
        mg_offer(work, rough, mg_id_of(table, (size_t)(last = row)), 0);
        rows++;
    }
    return rough->count >= wanted && 2 * rough->count >= rows;
}

void mg_offer_vectors(mg_work *work, size_t table, mg_probe probe, mg_best *best) {
    const mg_vectors *vectors = &work->search->tables[table].vectors;
    mg_best rough = {0};
    size_t rest = 0;
    if (vectors->nearby[probe].count && take_nearby(work, table, probe, best->room, &rough)) {
        rest = row_start(vectors, vectors->graph_slots[probe]);
    } else if (vectors->signed_slots) {
        rough = mg_best_by_signs(work, table, probe);
        rest = row_start(vectors, vectors->signed_slots);
    }
    rescore(work, vectors, probe, &rough, rest, best);
    scan(work, table, probe, rest, best);
}
