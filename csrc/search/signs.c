/* Finds the rows whose vectors' signs look most like a probe. The probe's largest values decide
 * most of a cosine, so only the planes of those are read. */
#include "search/steps.h"

#define BISECTIONS 24 /* as many as a float has digits */
#define SAMPLED 16    /* tiles at most, which show where the bar will end up */
#define APART 16      /* tiles at least, from one of those to the next */
#define STRETCHES 8   /* in a task */
#define LEEWAY 4      /* times as many slots as a task expects, which it has room for */
#define ENOUGH 32     /* vectors that have reached the bar, for a batch */

static size_t votes_at_rate(const float *offsets, size_t width, float rate) {
    int32_t votes = 0;
    for (size_t at = 0; at < width; at++) votes += (int32_t)(fabsf(offsets[at]) * rate);
    return (size_t)votes;
}

/* Each value gets votes in proportion to its distance from the centre's, rounded down. */
static mg_ballot ballot_of(mg_work *work, mg_probe probe, const mg_vectors *vectors) {
    const mg_search *search = work->search;
    const size_t width = search->width, wanted = vectors->votes;
    float *offsets = mg_take(work, width, float), sum = 0;
    for (size_t at = 0; at < width; at++) {
        offsets[at] = search->probes[probe][at] * search->probe_scales[probe] - vectors->centre[at];
        offsets[at] += copysignf(1e-9f, offsets[at]); /* for a probe that is the centre */
        sum += fabsf(offsets[at]);
    }
    float too_low = 0, rate = 2 * (wanted + width) / sum;
    for (int step = 0; step < BISECTIONS; step++) {
        const float middle = (too_low + rate) / 2;
        if (votes_at_rate(offsets, width, middle) < wanted) too_low = middle;
        else rate = middle;
    }
    mg_vote *votes = mg_take(work, wanted, mg_vote);
    for (size_t at = 0, count = 0; at < width; at++)
        for (size_t own = votes_at_rate(offsets + at, 1, rate); own-- && count < wanted;)
            votes[count++] = (mg_vote){at * vectors->plane_words, offsets[at] > 0 ? 0 : UINT64_MAX};
    return (mg_ballot){.votes = votes, .count = wanted};
}

/* The counters of a stretch. They start so high that the top digit is set in just those that reach
 * the bar. */
typedef struct {
    mg_counters counters;
    size_t first, words, bar, top;
} tally;

/* Some vectors that reach the bar. Each misses the cache for its row, and again for whether that is
 * live. In a batch, they wait for memory together. */
typedef struct {
    size_t count;
    uint32_t places[ENOUGH + 64]; /* in the stretch */
    int32_t rows[ENOUGH + 64];
} batch;

/* Fills a batch from this word of the stretch on, and returns the first word of the next. */
static size_t fill(batch *some, const tally *counted, const mg_table *table, size_t word) {
    const int32_t *owners = table->vectors.owners + 64 * counted->first;
    for (some->count = 0; word < counted->words && some->count < ENOUGH; word++) {
        for (uint64_t bits = counted->counters[counted->top][word]; bits; bits &= bits - 1) {
            const uint32_t place = (uint32_t)(64 * word + (size_t)__builtin_ctzll(bits));
            mg_prefetch(owners + (some->places[some->count++] = place));
        }
    }
    for (size_t at = 0; at < some->count; at++) {
        const int32_t row = some->rows[at] = owners[some->places[at]];
        if (row >= 0 && table->live) mg_prefetch(table->live + row);
    }
    return word;
}

static size_t votes_of(const tally *counted, size_t place) {
    size_t above = 0;
    for (size_t digit = counted->top; digit--;)
        above = 2 * above + (counted->counters[digit][place / 64] >> place % 64 & 1);
    return counted->bar + above;
}

typedef struct {
    int32_t row;
    uint32_t votes;
} passed_slot;

/* Counts the votes in some words of each step, and takes the allowed slots that reach the bar. */
typedef struct {
    size_t table;
    mg_ballot ballot;
    size_t words, first, end;
    mg_best best;
    int32_t waiting; /* a row, in case its next slot is better; or -1 */
    size_t most;
    /* A task only lists them here. If it counts more than there is room for, it has given up. */
    passed_slot *listed;
    size_t count, room;
} poll;

static void flush(const mg_work *work, poll *own) {
    if (own->waiting >= 0)
        mg_best_add(work, &own->best, mg_id_of(own->table, (size_t)own->waiting), own->most);
}

static void take(const mg_work *work, poll *own, passed_slot slot) {
    if (slot.row != own->waiting) {
        flush(work, own);
        own->waiting = slot.row, own->most = 0;
    }
    if (slot.votes > own->most) own->most = slot.votes;
}

static void run(const mg_work *work, void *job) {
    poll own = *(poll *)job; /* a copy, since other threads write next to it */
    const mg_table *table = &work->search->tables[own.table];
    tally counted;
    batch some;
    counted.top = mg_digits_for(own.ballot.count) - 1;
    for (; own.first < own.end && own.count <= own.room; own.first += own.ballot.step) {
        counted.first = own.first, counted.words = mg_smaller(own.words, own.end - own.first);
        counted.bar = (size_t)fmin(own.best.bar, own.ballot.count);
        work->search->kernel->count_votes(table->vectors.signs + own.first, counted.words, &own.ballot,
                                          ((size_t)1 << counted.top) - counted.bar, counted.counters);
        for (size_t word = 0; word < counted.words;) {
            word = fill(&some, &counted, table, word);
            for (size_t at = 0; at < some.count; at++) {
                const int32_t row = some.rows[at];
                if (row < 0 || !mg_is_allowed(work, mg_id_of(own.table, (size_t)row))) continue;
                const passed_slot slot = {row, (uint32_t)votes_of(&counted, some.places[at])};
                if (!own.listed) take(work, &own, slot);
                else if (own.count++ < own.room) own.listed[own.count - 1] = slot;
            }
        }
    }
    *(poll *)job = own;
}

/* The same in tasks, which takes a bar that lets about twice as many in as will stay. */
static void run_in_tasks(mg_work *work, poll *whole) {
    const size_t span = STRETCHES * whole->ballot.step, count = (whole->end + span - 1) / span;
    poll *parts = mg_take(work, count, poll);
    for (size_t at = 0; at < count; at++) {
        poll *part = &parts[at];
        *part = *whole;
        part->first = at * span, part->end = mg_smaller(part->first + span, whole->end);
        part->room = LEEWAY * 2 * whole->best.room / count;
        part->listed = mg_take(work, part->room, passed_slot);
        mg_add_task(work, run, part);
    }
    mg_finish_tasks(work);
    for (size_t at = 0; at < count; at++) {
        const poll *part = &parts[at];
        if (part->count > part->room) {
            whole->first = at * span, whole->end = part->end;
            run(work, whole);
        } else {
            for (size_t slot = 0; slot < part->count; slot++) take(work, whole, part->listed[slot]);
        }
    }
}

/* The best rows among those with at least so many votes, in some words of each step. */
static mg_best best_of(mg_work *work, size_t table, mg_ballot ballot, size_t words, size_t room,
                       double least, bool is_shared) {
    poll own = {.table = table, .ballot = ballot, .words = words, .waiting = -1};
    own.end = work->search->tables[table].vectors.signed_slots / 64;
    own.best = mg_best_new(work, room);
    own.best.bar = fmax(own.best.bar, least);
    if (is_shared) run_in_tasks(work, &own);
    else run(work, &own);
    flush(work, &own);
    mg_best_prune(&own.best);
    return own.best;
}

/* A bar that rises from nothing lets in ten times as many rows as stay. So it starts where a sample
 * says that twice as many will reach it. If too few do, the guess is dropped, so it loses none. */
mg_best mg_best_by_signs(mg_work *work, size_t table, mg_probe probe) {
    const mg_vectors *vectors = &work->search->tables[table].vectors;
    mg_ballot ballot = ballot_of(work, probe, vectors);
    const size_t tiles = vectors->signed_slots / MG_TILE, wanted = vectors->rescored;
    const size_t apart = tiles > SAMPLED * APART ? (tiles + SAMPLED - 1) / SAMPLED : APART;
    const size_t sampled = (tiles + apart - 1) / apart;
    const double above_chance = floor(ballot.count / 2 + sqrt(ballot.count));
    ballot.step = apart * MG_TILE_WORDS;
    const mg_best sample = best_of(work, table, ballot, MG_TILE_WORDS,
                                   2 * wanted * sampled / tiles + 1, above_chance, false);
    ballot.step = MG_STRETCH_WORDS;
    if (sample.count >= sample.room) {
        const mg_best best = best_of(work, table, ballot, ballot.step, wanted, sample.bar, work->helper);
        if (best.count >= best.room) return best;
    }
    return best_of(work, table, ballot, ballot.step, wanted, 0, false);
}
