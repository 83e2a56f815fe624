/* Finds the rows whose vectors' signs look most like a probe. The probe's largest values decide
 * most of a cosine, so only the planes of those are read. */
#include "search/steps.h"

#define BISECTIONS 24 /* as many as a float has digits */
#define SAMPLED 16    /* tiles at most, which show where the bar will end up */
#define APART 16      /* tiles at least, from one of those to the next */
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

/* The best rows among those with at least so many votes, in some words of each step. */
static mg_best poll(mg_work *work, size_t table, mg_ballot ballot, size_t words, size_t room,
                    double least) {
    const mg_table *own = &work->search->tables[table];
    const size_t end = own->vectors.signed_slots / 64;
    mg_best best = mg_best_new(work, room);
    best.bar = fmax(best.bar, least);
    tally counted;
    batch some;
    counted.top = mg_digits_for(ballot.count) - 1;
    mg_id waiting = -1; /* a row, in case its next slot is better */
    size_t most = 0;
    for (counted.first = 0; counted.first < end; counted.first += ballot.step) {
        counted.words = mg_smaller(words, end - counted.first);
        counted.bar = (size_t)fmin(best.bar, ballot.count);
        work->search->kernel->count_votes(own->vectors.signs + counted.first, counted.words, &ballot,
                                          ((size_t)1 << counted.top) - counted.bar, counted.counters);
        for (size_t word = 0; word < counted.words;) {
            word = fill(&some, &counted, own, word);
            for (size_t at = 0; at < some.count; at++) {
                if (some.rows[at] < 0) continue;
                const mg_id id = mg_id_of(table, (size_t)some.rows[at]);
                if (id != waiting) {
                    if (!mg_is_allowed(work, id)) continue;
                    if (waiting >= 0) mg_best_add(work, &best, waiting, most);
                    waiting = id, most = 0;
                }
                const size_t votes = votes_of(&counted, some.places[at]);
                most = votes > most ? votes : most;
            }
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
    mg_ballot ballot = ballot_of(work, probe, vectors);
    const size_t tiles = vectors->signed_slots / MG_TILE;
    const size_t apart = tiles > SAMPLED * APART ? (tiles + SAMPLED - 1) / SAMPLED : APART;
    const size_t sampled = (tiles + apart - 1) / apart;
    const double above_chance = floor(ballot.count / 2 + sqrt(ballot.count));
    ballot.step = apart * MG_TILE_WORDS;
    const mg_best sample = poll(work, table, ballot, MG_TILE_WORDS,
                                2 * vectors->rescored * sampled / tiles + 1, above_chance);
    ballot.step = MG_STRETCH_WORDS;
    if (sample.count >= sample.room) {
        const mg_best best = poll(work, table, ballot, ballot.step, vectors->rescored, sample.bar);
        if (best.count >= best.room) return best;
    }
    return poll(work, table, ballot, ballot.step, vectors->rescored, 0);
}
