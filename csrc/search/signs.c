/* Finds the rows whose vectors' signs look most like a probe. The probe's largest values decide
 * most of a cosine, so only the planes of those are read. */
#include "search/steps.h"

#define BISECTIONS 24 /* as many as a float has digits */
#define SAMPLED 16    /* one tile in so many shows where the bar will end up */
#define HELD 8        /* tiles that are counted before their rows are offered, */
#define ENOUGH 32     /* unless so many vectors have reached the bar */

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
            votes[count++] = (mg_vote){at * MG_PLANE_WORDS, offsets[at] > 0 ? 0 : UINT64_MAX};
    return (mg_ballot){.votes = votes, .count = wanted};
}

/* The counters of a few tiles, and the vectors that reach the bar. Each of those misses the cache
 * for its row, and again for whether that is live. In a batch, they wait for memory together. */
typedef struct {
    mg_counters counters[HELD];
    size_t bar, top; /* they start so high that the top digit is set in just those that reach it */
    struct {
        size_t slot;
        uint32_t tile;
        int32_t row;
    } reaching[ENOUGH + MG_TILE];
    size_t count;
} batch;

static void list_reaching(batch *held, uint32_t tile, size_t first, const int32_t *owners) {
    for (size_t word = 0; word < MG_PLANE_WORDS; word++) {
        for (uint64_t bits = held->counters[tile][held->top][word]; bits; bits &= bits - 1) {
            const size_t slot = first + 64 * word + (size_t)__builtin_ctzll(bits);
            __builtin_prefetch(owners + slot);
            held->reaching[held->count].slot = slot;
            held->reaching[held->count++].tile = tile;
        }
    }
}

/* Fills a batch from the tile of this slot on, and returns the first slot of the next. */
static size_t fill(batch *held, const mg_search *search, const mg_table *table, mg_ballot ballot,
                   size_t first, size_t step) {
    const mg_vectors *vectors = &table->vectors;
    ballot.tile_step = step / 8 * search->width;
    held->count = 0;
    for (uint32_t tile = 0; tile < HELD && held->count < ENOUGH && first < vectors->signed_slots;
         tile++, first += step) {
        search->kernel->count_votes(vectors->signs + first / 64 * search->width, &ballot,
                                    ((size_t)1 << held->top) - held->bar, held->counters[tile]);
        list_reaching(held, tile, first, vectors->owners);
    }
    for (size_t at = 0; at < held->count; at++) {
        const int32_t row = held->reaching[at].row = vectors->owners[held->reaching[at].slot];
        if (row >= 0) __builtin_prefetch(table->live + row);
    }
    return first;
}

static size_t votes_of(const batch *held, size_t at) {
    const size_t tile = held->reaching[at].tile, place = held->reaching[at].slot % MG_TILE;
    size_t above = 0;
    for (size_t digit = held->top; digit--;)
        above = 2 * above + (held->counters[tile][digit][place / 64] >> place % 64 & 1);
    return held->bar + above;
}

/* The best rows of one tile in every so many, among those with at least so many votes. */
static mg_best poll(mg_work *work, size_t table, mg_ballot ballot, size_t every, size_t room,
                    double least) {
    const mg_table *own = &work->search->tables[table];
    mg_best best = mg_best_new(work, room);
    best.bar = fmax(best.bar, least);
    batch held;
    held.top = mg_digits_for(ballot.count) - 1;
    mg_id waiting = -1; /* a row, in case its next slot is better */
    size_t most = 0;
    for (size_t first = 0; first < own->vectors.signed_slots;) {
        held.bar = (size_t)fmin(best.bar, ballot.count);
        first = fill(&held, work->search, own, ballot, first, every * MG_TILE);
        for (size_t at = 0; at < held.count; at++) {
            if (held.reaching[at].row < 0) continue;
            const mg_id id = mg_id_of(table, (size_t)held.reaching[at].row);
            if (id != waiting) {
                if (!mg_is_allowed(work, id)) continue;
                if (waiting >= 0) mg_best_add(work, &best, waiting, most);
                waiting = id, most = 0;
            }
            const size_t votes = votes_of(&held, at);
            most = votes > most ? votes : most;
        }
    }
    if (waiting >= 0) mg_best_add(work, &best, waiting, most);
    mg_best_prune(&best);
    return best;
}

/* A bar that rises from nothing lets in ten times as many rows as stay. So it starts where a sample
 * says that twice as many will reach it. If too few do, the guess is dropped, so it loses none. */
mg_best mg_best_by_signs(mg_work *work, size_t table, mg_probe probe) {
    const mg_vectors *vectors = &work->search->tables[table].vectors;
    const mg_ballot ballot = ballot_of(work, probe, vectors);
    const size_t tiles = vectors->signed_slots / MG_TILE, sampled = (tiles + SAMPLED - 1) / SAMPLED;
    const double above_chance = floor(ballot.count / 2 + sqrt(ballot.count));
    const mg_best sample = poll(work, table, ballot, SAMPLED,
                                2 * vectors->rescored * sampled / tiles + 1, above_chance);
    if (sample.count >= sample.room) {
        const mg_best best = poll(work, table, ballot, 1, vectors->rescored, sample.bar);
        if (best.count >= best.room) return best;
    }
    return poll(work, table, ballot, 1, vectors->rescored, 0);
}
